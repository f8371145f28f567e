/* Detects which vendor's accelerators this machine has, without loading or calling a runtime. */
#pragma once

#include "registry/vendor.h"

/** The evidence for a vendor, weakest first. */
enum detection_basis {
    DETECTED_NOTHING,
    DETECTED_INSTALLED, /**< Its runtime is installed, but none of its device nodes exists. */
    DETECTED_ON_PATH,   /**< As INSTALLED, but the runtime is in LD_LIBRARY_PATH. */
    DETECTED_LOADED,    /**< As INSTALLED, but this process has loaded the runtime. */
    DETECTED_NODES,     /**< Its device nodes exist. This and higher mean real hardware. */
    DETECTED_IN_USE,    /**< Its device nodes exist, and this process has loaded its runtime. */
    DETECTED_SETTING,   /**< VISSHIM_VENDOR names it. */
};

struct detection {
    /** NULL with DETECTED_NOTHING; &unknown_vendor if VISSHIM_VENDOR is not in the registry. */
    const struct vendor *vendor;
    enum detection_basis basis;
    /** The evidence as a printable phrase, such as `/dev/kfd exists`. Never NULL. */
    const char *reason;
    /** The GPU may be the CPU's integrated graphics, so another vendor's card wins a tie. */
    bool is_built_in;
    /** The vendor_bit() of each other vendor with equal evidence. If not 0, `vendor` is a guess. */
    uint32_t rivals;
};

/**
 * Returns the vendor with the strongest evidence. @p environment gives VISSHIM_VENDOR, and the
 * masks, which break a tie. The search for libraries always uses this process's own environment.
 */
struct detection detect_vendor(struct arena *arena, char *const *environment);
