/*
 * What the files of this folder call in each other. process.c has the entry points. It calls
 * startup_repair.c once, and scan.c at each load, which hands new runtimes to install.c.
 */
#pragma once

#include "shim/runtime/runtime.h"

/** @p masks is the environment_masks() of `environ`, and like @p arena lasts for good. */
void startup_repair(struct arena *arena, char *const *masks);

/**
 * Hooks the runtimes among the objects that are loaded so far. If the program defines the load
 * callback itself, @p callback takes its place for the libraries that come later.
 */
void scan_at_start(const struct redirect *callback);

/** The same for a dlopen(), one of whose objects is being initialised at @p caller. */
void scan_after_load(const void *caller);

/** Reports the runtimes that were loaded without any notice, if no other thread is left. */
void scan_at_exit(void);

/** A function by which a library is recognised, such as hipGetDeviceCount() or hsa_init(). */
struct signature {
    const struct interface *api;
    const struct companion *companion; /**< NULL for the interface's own library. */
    const char *function;
};

/** The next signature that @p object has, with no hook yet; or NULL. @p after starts as NULL. */
const struct signature *recognise_next(const struct object *object, const struct signature *after);

/** Hooks the runtimes among the objects from number @p first on, which are all relocated. */
void install_hooks(const struct objects *objects, size_t first);

/** Whether @p object is still the one that @p library was made for, and no reload of it. */
bool hooks_are_installed(const struct library *library, const struct object *object);

/**
 * In a runtime, pins the calls to itself and its other layers, and gives it its own environment and
 * pthread_create(). In any other object, points the slots of hooked functions at their stubs.
 * Returns 0, or the negative errno with which the system refused.
 */
int got_rewrite(const struct objects *objects, const struct object *object);

/** Takes over setenv(), dladdr() and their kin, for all of @p objects and those that come later. */
void libc_redirect(const struct objects *objects);

/** False if @p object surely defines no function of registry/framework_calls.h. */
bool may_have_framework_calls(const struct object *object);

/** Hooks those functions in the @p added objects, which are among @p objects. */
void hook_frameworks(const struct objects *objects, const struct objects *added);

/** What a slot of @p library for the symbol @p name is to hold instead; 0 for most names. */
uintptr_t getenv_stand_in(struct library *library, const char *name);
