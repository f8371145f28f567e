/*
 * What the files of this folder call in each other. process.c has the entry points. It calls
 * startup_repair.c once, and scan.c at each load, which hands new runtimes to install.c.
 */
#pragma once

#include "shim/runtime/runtime.h"

/** Repairs `environ`, whose environment_masks() are @p masks. Never free those or @p arena. */
void startup_repair(struct arena *arena, char *const *masks);

/**
 * Hooks the runtimes among the objects that are loaded so far. If the program defines its own
 * __gmon_start__(), @p callback takes its place for the libraries that come later.
 */
void scan_at_start(const struct redirect *callback);

/** Hooks the runtimes that a dlopen() has loaded. @p caller is in a new object's `_init`. */
void scan_after_load(const void *caller);

/** Reports `not-hooked` for runtimes whose load the shim missed, if no other thread is left. */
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
 * In a runtime, points its calls to runtimes at the real functions, and replaces getenv(),
 * `environ` and pthread_create(). In any other object, points the slots of hooked functions at
 * their stubs. Returns 0, or the negative errno of mprotect().
 */
int got_rewrite(const struct objects *objects, const struct object *object);

/** Hooks setenv(), dladdr() and their relatives, for @p objects and for those that load later. */
void libc_redirect(const struct objects *objects);

/** False if @p object surely defines no function of registry/framework_calls.h. */
bool may_have_framework_calls(const struct object *object);

/** Hooks the functions of framework_calls.h in the @p added objects, which are among @p objects. */
void hook_frameworks(const struct objects *objects, const struct objects *added);

/** What @p library gets in place of its import @p name, if that is getenv or environ; else 0. */
uintptr_t getenv_stand_in(struct library *library, const char *name);
