/* Masks: reading and writing one, computing with them, and the variables that hold them. */
#pragma once

#include "registry/vendor.h"
#include "util/environment.h"

enum {
    MASK_TEXT_LIMIT = 64 * 1024,
    MASK_ENTRY_LIMIT = 1024,
    /* `1.0` is a tile of card 1, and `1.0.2` a slice of that tile. Each slice is one bit. */
    TILE_LIMIT = 8,
    SLICE_LIMIT = 4,
    WHOLE_TILE = (1 << SLICE_LIMIT) - 1,
};

enum mask_flaw {
    MASK_MISSPELT = 1 << 0,  /**< Its meaning is certain, but runtimes would misread it: "0-3". */
    MASK_REPEATS = 1 << 1,   /**< It names a device twice. */
    MASK_CUT_SHORT = 1 << 2, /**< It has a bad entry, where most runtimes end the list. */
    MASK_TOO_LONG = 1 << 3,  /**< It is over a limit, and has no entries. */
};

struct mask_entry {
    int index;        /**< -1 for a name. */
    uint32_t tiles;   /**< For Intel's `1.0`: one bit for each slice; 0 for the whole card. */
    const char *name; /**< A UUID or a group, which only the runtime can resolve; else NULL. */
};

/** A parsed mask. `{0}` means that no mask is set. */
struct mask {
    bool limits; /**< False if the variable is unset or `all`, so that every device is visible. */
    bool has_names;
    bool was_sorted; /**< The parser sorted the entries, as its runtime does: "6,4" became 4,6. */
    int count;
    const struct mask_entry *entries; /**< In logical order. */
    unsigned flaws;                   /**< A set of enum mask_flaw. */
    const char *typed;                /**< The text as typed; NULL if the variable is unset. */
    const char *bad_entry;            /**< With MASK_CUT_SHORT: "two" in "4,two,6". */
};

/** Reads @p typed, which may be NULL. @p vendor adds its own grammar, and may be NULL. */
struct mask mask_parse(struct arena *arena, const char *typed, const struct vendor *vendor);

/** As mask_parse(), for a list in an argument. An empty list means no device for every vendor. */
struct mask mask_parse_list(struct arena *arena, const char *typed, const struct vendor *vendor);

/** The spelling that every runtime reads alike: `4,6`, `-1` for no device, NULL for no mask. */
const char *mask_text(struct arena *arena, const struct mask *mask);

/**
 * As mask_text(), for the real environment. Ray counts `-1` as a device, so an empty mask is
 * written as `NoDevFiles`, unless the vendor's runtime rejects words.
 */
const char *mask_value(struct arena *arena, const struct mask *mask, const struct vendor *vendor);

/** mask_text(), escaped for a message. `mask->limits` must be true. */
const char *mask_describe(struct arena *arena, const struct mask *mask);

/** The mask `0,1,...,count-1`. */
struct mask mask_first(struct arena *arena, int count);

/** The mask that lists @p count of these @p entries, which it does not copy. */
struct mask mask_of(const struct mask_entry *entries, int count);

/** Whether all of the typed text has a certain meaning. */
static inline bool mask_is_readable(const struct mask *mask)
{
    return !(mask->flaws & (MASK_CUT_SHORT | MASK_TOO_LONG));
}

/** Whether to replace the typed text by mask_text(). Only the user can correct a bad entry. */
static inline bool mask_is_repairable(const struct mask *mask)
{
    return mask->flaws && mask_is_readable(mask);
}

/** The highest index that @p mask lists, or -1. */
int mask_highest(const struct mask *mask);

/** The entries of @p mask that are in @p outer too. */
struct mask mask_intersect(struct arena *arena, const struct mask *mask, const struct mask *outer);

/** The same entries in ascending order. */
struct mask mask_sorted(struct arena *arena, const struct mask *mask);

bool mask_has_tiles(const struct mask *mask);

/** One entry for each card, tile or slice that @p mask lists. */
struct mask mask_split_tiles(struct arena *arena, const struct mask *mask);

/** Whether the indices never decrease. Always true for a mask that has names. */
bool mask_ascends(const struct mask *mask);

/** Applies @p upper to @p lower: `1` on `4,6` gives `6`. It stops at an entry out of range. */
struct mask mask_compose(struct arena *arena, const struct mask *lower, const struct mask *upper);

/**
 * Reads @p places as positions in @p base: `1` within `4,6` is `6`. It stops at a position that is
 * out of range. A UUID stays as it is, and a tile keeps the number that it has on its card.
 */
struct mask mask_from_relative(struct arena *arena, const struct mask *base,
                               const struct mask *places);

/** The reverse: `6` within `4,6` is `1`. Returns @p devices unchanged if one is not in @p base. */
struct mask mask_to_relative(struct arena *arena, const struct mask *base,
                             const struct mask *devices);

/** Whether both list the same entries in the same order, or both are no mask. */
bool mask_equal(const struct mask *one, const struct mask *other);

enum mask_relation {
    MASK_INSIDE,
    MASK_OUTSIDE,
    MASK_INCOMPARABLE, /**< One has a UUID where the other has numbers. */
};

/** Whether every device that @p inner shows is shown by @p outer too. */
enum mask_relation mask_compare(const struct mask *inner, const struct mask *outer);

/**
 * How many entries of @p inner come before its first one outside @p outer, if that index is so high
 * that the machine may not have it: 2 for `0,1,9` and `0,1`. Otherwise -1.
 */
int mask_count_before_missing(const struct mask *inner, const struct mask *outer);

/** The logical index of @p physical, or -ENOENT if the mask hides that device. */
int mask_to_logical(const struct mask *mask, int physical);

/** The physical index of @p logical; -EINVAL outside the mask, -ENODATA if the entry is a name. */
int mask_to_physical(const struct mask *mask, int logical);

/** All of one vendor's masks, which alias wins, and the devices that they leave together. */
struct layers {
    const struct vendor *vendor;
    /** Each alias as it is typed, in the registry's order. */
    struct mask aliases[VENDOR_VARIABLE_LIMIT];
    /** The alias that takes effect, or NULL if no alias holds a mask. */
    const struct variable *winner;
    /** With HIP="" and CUDA="2" this is HIP. Some releases then show no device, others device 2. */
    const struct variable *empty_alias;
    /** The winner's mask, which indexes what `lower` leaves. A double mask is corrected here. */
    struct mask upper;
    struct mask lower;
    /** The physical devices, in logical order. */
    struct mask devices;
    /** Under VISSHIM_MASKS=relative, the allocation in which masks are positions; else no mask. */
    struct mask base;
};

struct layers layers_read(struct arena *arena, const struct vendor *vendor,
                          char *const *environment);

/** The mask in @p alias, which is one of the vendor's variables. No mask if @p alias is NULL. */
const struct mask *layers_alias(const struct layers *layers, const struct variable *alias);

static inline bool layers_are_readable(const struct layers *layers)
{
    return mask_is_readable(&layers->lower) && mask_is_readable(&layers->upper);
}

/** The variable that is applied last: the winner, or else the lower one. NULL if neither is set. */
const char *layers_variable(const struct layers *layers);

/** The upper mask, up to its first entry past what the lower one leaves. */
struct mask layers_shown(const struct layers *layers);

/** Whether @p upper repeats physical numbers of @p lower, as HIP="4,6" does with ROCR="4,6". */
bool layers_are_doubled(const struct mask *lower, const struct mask *upper);

/** The indices into @p lower that such a doubled @p upper means: `0,1` in that example. */
struct mask layers_undouble(struct arena *arena, const struct mask *lower,
                            const struct mask *upper);

/** One alias as it is typed, for a message: `HIP_VISIBLE_DEVICES="4,6"`. */
const char *layers_describe_alias(struct arena *arena, const struct layers *layers,
                                  const struct variable *alias);

/** The variables in force, for a message: `HIP_VISIBLE_DEVICES="4,6"`. NULL if there are none. */
const char *layers_describe(struct arena *arena, const struct layers *layers);

/** Which aliases to write, to give a list of devices to a child or in a fix. */
enum aliases {
    ALIASES_IN_USE, /**< Those that hold a mask now, or vendor_variable() if none does. */
    /** All but an unset one that precedes vendor_variable(): it would overrule a launcher. */
    ALIASES_ALL,
    ALIASES_FEWEST, /**< As ALIASES_ALL, but only the vendor's `sole_alias` if it has one. */
};

/** Adds edits that set the aliases to @p upper, which indexes the lower mask of @p now. */
void variables_set_upper(struct arena *arena, struct edit **edits, const struct layers *now,
                         const struct mask *upper, enum aliases aliases);

/** Adds edits that show the physical @p devices. They use the lower mask if @p now has one. */
void variables_set_devices(struct arena *arena, struct edit **edits, const struct layers *now,
                           const struct mask *devices, enum aliases aliases);

/** Adds edits that set RAY_EXPERIMENTAL_NOSET_*, so that Ray leaves the vendor's masks alone. */
void variables_set_ray_flags(struct arena *arena, struct edit **edits, const struct vendor *vendor);
