/* Which of a vendor's variables decide, and the devices that they leave together. */
#pragma once

#include "core/mask/mask.h"
#include "registry/registry.h"

struct layers {
    const struct vendor *vendor;
    /** Each alias as it is typed, in the registry's order. */
    struct mask aliases[VENDOR_VARIABLE_LIMIT];
    /** The alias that decides, or NULL if none is a mask. */
    const struct variable *winner;
    /** With HIP="" and CUDA="2" this is HIP. Some releases then show no device, others device 2. */
    const struct variable *empty_alias;
    /** The winner's mask, once a doubled list is undone. It indexes what `lower` leaves. */
    struct mask upper;
    struct mask lower;
    /** The physical devices, in logical order. */
    struct mask devices;
    /** The allocation, where masks that are set count within it (relative.h). */
    struct mask base;
};

struct layers layers_read(struct arena *arena, const struct vendor *vendor,
                          char *const *environment);

/** The mask in @p alias, which is one of the vendor's variables. No mask if that is NULL. */
const struct mask *layers_alias(const struct layers *layers, const struct variable *alias);

/** The variable that is applied last: the winner, or else the lower one. NULL if neither is set. */
const char *layers_variable(const struct layers *layers);

/** The upper mask, up to its first entry past what the lower one leaves. */
struct mask layers_shown(const struct layers *layers);

/** Whether @p upper holds physical numbers from @p lower, and so would pick others or none. */
bool layers_doubled(const struct mask *lower, const struct mask *upper);

/** What such an @p upper means, as indices into @p lower. */
struct mask layers_undouble(struct arena *arena, const struct mask *lower,
                            const struct mask *upper);

/** One alias as it is typed, for a message: `HIP_VISIBLE_DEVICES="4,6"`. */
const char *layers_describe_alias(struct arena *arena, const struct layers *layers,
                                  const struct variable *alias);

/** The variables in force, for a message: `HIP_VISIBLE_DEVICES="4,6"`. NULL if there are none. */
const char *layers_describe(struct arena *arena, const struct vendor *vendor,
                            const struct layers *layers);
