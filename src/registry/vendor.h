/* Looking up vendors, their variables and their functions in the registry. */
#pragma once

#include "registry/registry.h"
#include "util/machine.h"

/** The vendor of that name, in any letter case; NULL if there is none. */
const struct vendor *vendor_find(const char *name);

/** The vendor's index in registry_vendors. For unknown_vendor, it is the number of vendors. */
size_t vendor_index(const struct vendor *vendor);

/** The vendor's bit in a set of vendors; 0 for unknown_vendor. */
uint32_t vendor_bit(const struct vendor *vendor);

/** The mask variable to recommend to users, such as HIP_VISIBLE_DEVICES. */
const char *vendor_variable(const struct vendor *vendor);

/** Walks the names of the vendor's aliases, and then that of its lower variable. */
#define FOR_EACH_MASK_NAME(name, vendor)                          \
    for (const char *name = vendor_next_name(vendor, NULL); name; \
         name = vendor_next_name(vendor, name))
const char *vendor_next_name(const struct vendor *vendor, const char *name);

/** Whether @p name is one of the vendor's aliases or its lower variable. */
bool vendor_reads(const struct vendor *vendor, const char *name);

bool vendor_is_launchers_alias(const struct vendor *vendor, const char *name);

/** Whether the vendor's variables have the same text in both environments. */
bool vendor_masks_match(const struct vendor *vendor, char *const *one, char *const *other);

/** As vendor_masks_match(), but it also compares the vendor's `order_variable`. */
bool vendor_views_match(const struct vendor *vendor, char *const *one, char *const *other);

bool vendor_offers(const struct vendor *vendor, const struct interface *api);

/** The first vendor that reads the variable @p name, or NULL. Its grammar is used for @p name. */
const struct vendor *vendor_reading(const char *name);

/** Whether programs name its devices by handle, so that none can be selected or renumbered. */
static inline bool vendor_has_handles(const struct vendor *vendor)
{
    return vendor->apis[0] && vendor->apis[0]->handles;
}

bool vendor_has_devices(const struct vendor *vendor, const struct machine *machine);

/** Whether the machine has the devices of a vendor, other than @p vendor, that reads @p name. */
bool vendor_has_rival_for(const struct vendor *vendor, const char *name,
                          const struct machine *machine);

/** Whether a daemon renumbers the devices, so that masks cannot be compared with an allocation. */
bool vendor_is_multiplexed(const struct vendor *vendor, char *const *environment,
                           const struct machine *machine);

/** The fix for a runtime that fails or has no device: `nvidia-smi  # check the driver`. */
const char *vendor_driver_fix(struct arena *arena, const struct vendor *vendor);

/** The set of vendors that offer @p api. */
uint32_t vendors_offering(const struct interface *api);

/** The subset of @p vendors that have one of their `path_markers` in @p path, or in a soname. */
uint32_t vendors_marked_among(uint32_t vendors, const char *path);
#define vendors_marked_in(path) vendors_marked_among(UINT32_MAX, path)

/** @p environment without any of the vendor's masks. NULL without memory. */
char **environment_without_masks(struct arena *arena, char *const *environment,
                                 const struct vendor *vendor);

/** A deep copy of every vendor's masks and the VISSHIM_* variables. NULL if none is set. */
char **environment_masks(struct arena *arena, char *const *environment);

/**
 * The row for the function @p symbol; never NULL. If no row has that name, it tries again without
 * the stream suffix (`_ptsz`, `_ptds`, `_spt`), and then without the version (`_v2`, `_V3`,
 * `R0600`).
 */
const struct function *interface_function(const struct interface *api, const char *symbol);

/** Whether @p symbol has one of the interface's prefixes. */
bool interface_claims(const struct interface *api, const char *symbol);

/** The function that a library must define, besides `count_function`, to offer @p api. */
static inline const char *interface_second_symbol(const struct interface *api)
{
    return api->set_function ? api->set_function : api->init_function;
}
