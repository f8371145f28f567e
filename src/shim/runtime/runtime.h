/* What the shim knows of each vendor's runtime, over all of its libraries. */
#pragma once

#include "core/bind/choice.h"
#include "shim/runtime/library.h"

/** What one thread has selected. Only that thread writes `selection`, one word at a time. */
struct selector {
    struct selection selection;
    _Atomic int thread_id; /**< 0 while this is free, and -1 while it is being filled in. */
    _Atomic bool had_asked;
    char apart[43]; /**< No two threads write to one cache line. */
};

enum {
    SELECTOR_LIMIT = 512,
};

/** One device of a runtime whose set-device is reference counted. */
struct runtime_device {
    _Atomic int program_references;
    _Atomic int own_references;
    _Atomic bool is_released;
};

struct runtime_tables {
    struct selector workers[SELECTOR_LIMIT];
    struct runtime_device devices[MASK_ENTRY_LIMIT];
};

struct runtime {
    _Atomic uint32_t generation; /**< It changes when the runtime is unloaded. */
    /* Under the environment's lock. Each holds a reference. */
    struct runtime_plan *_Atomic fixed;     /**< NULL until a library has found its devices. */
    struct runtime_plan *_Atomic last_read; /**< What its getenv() was last answered from. */

    const void *_Atomic initialiser; /**< Where the call that initialised it came from. */
    char initialising_function[FUNCTION_NAME_SIZE]; /**< Valid once `initialiser` is set. */
    _Atomic bool has_initialiser;
    _Atomic bool has_caller;
    _Atomic bool is_inherited; /**< A parent initialised it, and then forked. */

    /* The environment, at the last look for a late mask. */
    _Atomic uint32_t checked_changes;
    _Atomic uintptr_t checked_digest;
    _Atomic bool reported[FINDING_CODE_COUNT];

    /* What its threads have selected: see selections.c. */
    struct selector main;
    _Atomic int workers_used;
    _Atomic int by_past_workers; /**< Less CHOICE_NONE, so that it starts as zero. */
    _Atomic int past_worker_id;
    _Atomic bool default_is_kept;
    struct runtime_tables *_Atomic tables;
};

/** The real functions that the shim calls on its own account. 0 where the library lacks one. */
struct own_calls {
    uintptr_t set_device;
    uintptr_t get_device;
    uintptr_t take_error;
    uintptr_t peek_error;
    uintptr_t set_context;
    uintptr_t primary_retain;
    uintptr_t primary_release;
    uintptr_t primary_state;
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

struct runtime *runtime_of(const struct vendor *vendor);

/** Made when first needed. NULL without memory. */
struct runtime_tables *runtime_tables(struct runtime *runtime);

/** NULL past MASK_ENTRY_LIMIT, or without memory. */
struct runtime_device *runtime_device(struct runtime *runtime, int logical);

/** Its last library was unloaded, so it starts afresh. */
void runtime_reset(struct runtime *runtime);

/** In a forked child. Returns whether it has inherited an initialised runtime. */
bool runtimes_note_fork(void);
