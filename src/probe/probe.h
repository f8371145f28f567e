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
     * The runtime reads this one's masks and device order, exactly as they stand: a preloaded shim
     * stays out of it. All other variables, the loader's among them, are those of this process.
     */
    char *const *environment;
    bool describe;  /**< Read each device too. */
    int timeout_ms; /**< 0 for the default. */
    /** For `doctor --assume`: no runtime is asked, and the machine has this many devices. */
    bool is_assumed;
    int assumed_count;
};

struct probe {
    enum probe_outcome outcome;
    const char *library; /**< The runtime's path; NULL if none was found. */
    /** For numbering_make(). Valid with PROBE_ANSWERED, PROBE_FAILED and PROBE_UNREADABLE. */
    struct answer answer;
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

/** The answer for an assumed machine, whose devices have no description. */
struct probe probe_assumed(struct arena *arena, const struct probe_request *request);

/** The one device of @p all that has this address, and this @p uuid unless it is NULL; else -1. */
int probe_find_device(const struct probe *all, const char *pci_address, const char *uuid);

/** The time for deadlines, on the monotonic clock. */
int64_t now_ms(void);
