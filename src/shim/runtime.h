/*
 * From a library's first call to a runtime whose mask is fixed.
 *
 * There is no lock. Threads that race each work out the answer in memory of their own, and the
 * first to publish it wins. So nothing can deadlock with the loader, a fork or a signal handler.
 */
#pragma once

#include "core/choice.h"
#include "shim/library.h"

/** All of one vendor's libraries. */
struct runtime {
    const struct runtime_plan *_Atomic fixed;     /**< NULL until a library has started. */
    const struct runtime_plan *_Atomic last_read; /**< What its getenv() was last answered from. */
    const void *_Atomic initialiser; /**< Where the call that initialised it came from. */
    char initialising_function[FUNCTION_NAME_SIZE]; /**< Valid once `initialiser` is set. */
    _Atomic bool has_initialiser;
    _Atomic uint32_t checked_version; /**< Of the environment, at the last look for a late mask. */
    _Atomic uint32_t reported;        /**< One bit for each code that was reported. */
    _Atomic bool is_inherited;        /**< A parent initialised it, and then forked. */
    /* The members of struct selections, less CHOICE_NONE, so that they start as zero. */
    _Atomic int selected;
    _Atomic int main_latest;
    struct references *_Atomic references; /**< For each device, where selections are counted. */
};

/** A plan, and the view that follows from it. Never changed or freed. */
struct runtime_plan {
    struct runtime *runtime;
    struct mask_plan plan;
    const char *reason; /**< What gave the vendor away. */
    char **view;
    uintptr_t digest; /**< Of the real environment at the time. */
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

/** A library that has counted its devices, or was refused. Never changed or freed. */
struct library_state {
    struct runtime *runtime;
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

/** How to tell whether the environment has changed. */
enum look {
    LOOK_CLOSELY,
    LOOK_QUICKLY, /**< For passive calls: a large program registers tens of thousands of kernels. */
};

/** Brings the library's view up to date, until its runtime's mask is fixed. NULL without memory. */
const struct runtime_plan *runtime_plan_for(struct library *library, enum look look);

/** The same, and for the libraries below it, before a call that may initialise the runtime. */
const struct runtime_plan *runtime_prepare(struct library *library, enum look look);

/** After a passive call, which may turn out to have initialised the runtime. */
void runtime_note_passive(const struct call *call);

/**
 * Counts the devices and fixes the mask; sets `call->started` unless the runtime is broken or not
 * yet initialised. @p init_error is the result of the initialisation that was just called, or 0.
 */
void runtime_start(struct call *call, const struct runtime_plan *planned, int init_error);

/** Removes a library that was unloaded. With its last one, a runtime starts afresh. */
void runtime_unload(struct library *library);

/** In a forked child. Returns whether it has inherited an initialised runtime. */
bool runtimes_note_fork(void);
