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
    MASK_MISSPELT = 1 << 0,  /**< Its meaning is certain, but runtimes would misread it. */
    MASK_REPEATS = 1 << 1,   /**< It names a device twice. */
    MASK_CUT_SHORT = 1 << 2, /**< It has a bad entry, where most runtimes end the list. */
    MASK_TOO_LONG = 1 << 3,  /**< It is over a limit, and has no entries. */
};

struct mask_entry {
    int index;        /**< -1 for a name. */
    uint32_t tiles;   /**< The parts of that card, as bits; 0 for all of it. */
    const char *name; /**< A UUID or a group, which only the runtime can resolve; else NULL. */
};

/** `{0}` is no mask. */
struct mask {
    bool limits; /**< False for an unset variable and for `all`: every device is visible. */
    bool has_names;
    bool was_sorted; /**< It was typed in another order, which its runtime ignores. */
    int count;
    const struct mask_entry *entries; /**< In logical order. */
    unsigned flaws;                   /**< A set of enum mask_flaw. */
    const char *typed;                /**< NULL if the variable is unset. */
    const char *bad_entry;            /**< With MASK_CUT_SHORT. */
};

/** Reads @p typed, which may be NULL. @p vendor adds its own grammar, and may be NULL. */
struct mask mask_parse(struct arena *arena, const char *typed, const struct vendor *vendor);

/** The same for a list in an argument, where an empty one is no device for every vendor. */
struct mask mask_parse_list(struct arena *arena, const char *typed, const struct vendor *vendor);

/** The spelling that every runtime reads alike: `4,6`, `-1` for no device, NULL for no mask. */
const char *mask_text(struct arena *arena, const struct mask *mask);

/**
 * The same for the real environment. Ray counts `-1` as a device, so none is `NoDevFiles` wherever
 * the runtime takes that.
 */
const char *mask_value(struct arena *arena, const struct mask *mask, const struct vendor *vendor);

/** mask_text(), escaped for a message. @p mask is not `all`. */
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

/** Whether the typed text is to be replaced by mask_text(). A bad one is left for its owner. */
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

/** Whether its indices ascend. Names have no order. */
bool mask_ascends(const struct mask *mask);

/** What @p upper picks from the devices that @p lower leaves, up to its first entry past them. */
struct mask mask_compose(struct arena *arena, const struct mask *lower, const struct mask *upper);

/**
 * The devices at the @p places of @p base, up to the first place that it does not have. A name
 * means the same everywhere, and tiles keep the numbers that they have on their card.
 */
struct mask mask_from_relative(struct arena *arena, const struct mask *base,
                               const struct mask *places);

/** The reverse: 6 within 4,6 is 1. Returns @p devices as they are if one is not in @p base. */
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
 * How many devices @p inner shows before it leaves @p outer, if it leaves it for an index so high
 * that the machine may not have it: 2 for `0,1,9` and `0,1`. Otherwise -1.
 */
int mask_count_before_doubt(const struct mask *inner, const struct mask *outer);

/** The logical index of @p physical, or -ENOENT if the mask hides that device. */
int mask_to_logical(const struct mask *mask, int physical);

/** The physical index of @p logical; -EINVAL outside the mask, -ENODATA if the entry is a name. */
int mask_to_physical(const struct mask *mask, int logical);

/** Which of a vendor's variables decide, and the devices that they leave together. */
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
    /** The allocation, where masks that are set count within it (plan/relative.c). */
    struct mask base;
};

struct layers layers_read(struct arena *arena, const struct vendor *vendor,
                          char *const *environment);

/** The mask in @p alias, which is one of the vendor's variables. No mask if that is NULL. */
const struct mask *layers_alias(const struct layers *layers, const struct variable *alias);

static inline bool layers_are_readable(const struct layers *layers)
{
    return mask_is_readable(&layers->lower) && mask_is_readable(&layers->upper);
}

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
const char *layers_describe(struct arena *arena, const struct layers *layers);

/** Which aliases to write, to give a list of devices to a child or in a fix. */
enum aliases {
    ALIASES_IN_USE, /**< Those that hold a mask; the usual one if none does. */
    ALIASES_ALL,    /**< Also each that cannot overrule a launcher which narrows the usual one. */
    ALIASES_FEWEST, /**< The same, or just one where frameworks raise if two differ. */
};

/** Sets the aliases to @p upper, which counts what the lower mask of @p now leaves. */
void variables_set_upper(struct arena *arena, struct edit **edits, const struct layers *now,
                         const struct mask *upper, enum aliases aliases);

/** Makes the physical @p devices visible, through the layers that are in use @p now. */
void variables_set_devices(struct arena *arena, struct edit **edits, const struct layers *now,
                           const struct mask *devices, enum aliases aliases);

/** Sets the flags that stop Ray from rewriting the vendor's mask. */
void variables_set_ray_flags(struct arena *arena, struct edit **edits, const struct vendor *vendor);
