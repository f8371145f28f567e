/* Asking a runtime in a child process, so that one which hangs or crashes does no harm. */
#pragma once

#include "probe/handle.h"

enum {
    PROBE_DEFAULT_TIMEOUT_MS = 30 * 1000,
};

enum probe_outcome {
    PROBE_ANSWERED,   /**< It gave a count, which is 0 if it said "no device". */
    PROBE_NO_RUNTIME, /**< None is installed. */
    PROBE_UNLOADABLE, /**< One is installed, but cannot be loaded. */
    PROBE_FAILED,     /**< The count or the initialisation gave an error. */
    PROBE_UNREADABLE, /**< It gave a count, but a device could not be described. */
    PROBE_HUNG,
    PROBE_CRASHED, /**< It died of a signal, or ended the process. */
};

struct probe_request {
    const struct vendor *vendor;
    /**
     * The runtime gets the masks and the device order from here, unchanged: a preloaded shim is
     * turned off. All other variables, such as LD_LIBRARY_PATH, are those of this process.
     */
    char *const *environment;
    bool describe;  /**< Also read the name, PCI address and UUID of each device. */
    int timeout_ms; /**< 0 for the default. */
    /** For `doctor --assume`: no runtime is asked, and the machine has this many devices. */
    bool is_assumed;
    int assumed_count;
};

struct probe {
    enum probe_outcome outcome;
    const char *library; /**< The runtime's path; NULL if none was found. */
    /** For numbering_make(). Valid with PROBE_ANSWERED, PROBE_FAILED and PROBE_UNREADABLE. */
    struct count_result answer;
    /** With PROBE_ANSWERED and `describe`: `answer.count` devices, by the runtime's ordinal. */
    const struct device *devices;
    /** What went wrong, ready to print; NULL with PROBE_ANSWERED. */
    struct finding *failure;
};

/**
 * Forks, so call it while the process has one thread. Whatever the runtime prints is kept from
 * stdout and stderr. Returns 0 whatever the outcome, or a negative errno if no child could run.
 */
int probe_runtime(struct arena *arena, const struct probe_request *request, struct probe *probe);

/** The answer that a runtime would give with `assumed_count` devices. It describes no device. */
struct probe probe_assumed(struct arena *arena, const struct probe_request *request);

/** The index in @p all of the only device with this address, and @p uuid if not NULL; else -1. */
int probe_find_device(const struct probe *all, const char *pci_address, const char *uuid);

/** The monotonic clock in milliseconds, for deadlines. */
int64_t now_ms(void);
