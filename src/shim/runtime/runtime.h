/* What the shim knows of each vendor's runtime, over all of its libraries. */
#pragma once

#include "core/bind/rule.h"
#include "shim/runtime/library.h"

/** One device of a runtime whose set-device is reference counted. */
struct runtime_device {
    _Atomic int program_references;
    _Atomic int own_references;
    _Atomic bool is_released;
};

struct runtime {
    _Atomic uint32_t generation; /**< It changes when the runtime is unloaded. */
    /* Under the environment's lock. Each holds a reference. */
    struct runtime_plan *_Atomic fixed;     /**< NULL until a library has found its devices. */
    struct runtime_plan *_Atomic last_read; /**< What its getenv() was last answered from. */
    /** This machine with the vendor's UUIDs (uuids.h); NULL until a plan has needed them. */
    const struct machine *_Atomic machine;

    const void *_Atomic initialiser; /**< Where the call that initialised it came from. */
    char initialising_function[FUNCTION_NAME_SIZE]; /**< Valid once `initialiser` is set. */
    _Atomic bool has_initialiser;
    _Atomic bool has_caller;
    _Atomic bool is_inherited; /**< A parent initialised it, and then forked. */

    /* The environment, at the last look for a late mask. */
    _Atomic uint32_t checked_changes;
    _Atomic uintptr_t checked_digest;
    _Atomic bool reported[FINDING_CODE_COUNT];

    _Atomic struct bind_process threads;
    /* The first call that opened device 0, for a `stray-context` that comes later. */
    struct hook *_Atomic opening_hook;
    const void *_Atomic opening_caller;
    struct runtime_device *_Atomic devices; /**< MASK_ENTRY_LIMIT of them, or NULL. */
};

/** The real functions that the shim calls on its own account. 0 where the library lacks one. */
struct own_calls {
    uintptr_t set_device;
    uintptr_t get_device;
    uintptr_t take_error;
    uintptr_t peek_error;
    uintptr_t pci_address;
    uintptr_t set_context;
    uintptr_t primary_retain;
    uintptr_t primary_release;
    uintptr_t primary_state;
    bool set_device_opens; /**< It takes memory on the device, as from CUDA 12 on. */
};

/** A library that has counted its devices, or was refused. It lasts, unchanged, as long as that. */
struct library_state {
    struct arena arena; /**< It holds this. */
    struct runtime *runtime;
    struct runtime_plan *planned;
    const struct mask_plan *plan;
    struct numbering numbering;
    struct chooser chooser;
    struct own_calls calls;
};

/** The program's call that the shim is dealing with. */
struct call {
    struct hook *hook;
    struct library *library;
    const struct interface *api;
    const struct function *function;
    const struct library_state *state; /**< NULL until the library has started. */
    const void *caller;
};

/** One for each vendor, and the last for unknown_vendor. */
extern struct runtime runtimes[VENDOR_LIMIT + 1];

struct runtime *runtime_of(const struct vendor *vendor);

/** NULL past MASK_ENTRY_LIMIT, or without memory. */
struct runtime_device *runtime_device(struct runtime *runtime, int logical);

/** Its last library was unloaded, so it starts afresh. */
void runtime_reset(struct runtime *runtime);

/** In a forked child. Returns whether it has inherited an initialised runtime. */
bool runtimes_note_fork(void);
