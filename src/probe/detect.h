/* Which vendor this machine and process belong to. Nothing is loaded and no runtime is called. */
#pragma once

#include "registry/vendor.h"

/** The evidence for a vendor, weakest first. */
enum detection_basis {
    DETECTED_NOTHING,
    DETECTED_INSTALLED, /**< Its runtime is installed, but none of its device nodes exists. */
    DETECTED_ON_PATH,   /**< The same, in a directory of LD_LIBRARY_PATH. */
    DETECTED_LOADED,    /**< The same, and this process has loaded it. */
    DETECTED_NODES,     /**< Its device nodes exist. From here on there is an accelerator. */
    DETECTED_IN_USE,    /**< They exist, and this process has loaded its runtime. */
    DETECTED_SETTING,   /**< VISSHIM_VENDOR names it. */
};

struct detection {
    /** NULL with DETECTED_NOTHING; &unknown_vendor if VISSHIM_VENDOR is not in the registry. */
    const struct vendor *vendor;
    enum detection_basis basis;
    /** A printable phrase: `/dev/kfd exists`. Never NULL. */
    const char *reason;
    /** Its GPU may be the processor's own graphics, so another vendor's card wins a tie. */
    bool is_built_in;
    /** Other vendors whose evidence is as good: the choice among them was a guess. */
    uint32_t rivals;
};

/**
 * @p environment gives VISSHIM_VENDOR and the masks, which break a tie. Libraries are sought
 * as this process would seek them, whatever @p environment holds.
 */
struct detection detect_vendor(struct arena *arena, char *const *environment);
