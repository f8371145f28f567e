/* What the shim knows of each vendor's runtime, and what the files of this folder do with that. */
#pragma once

#include "elf/loaded.h"
#include "shim/report/report.h"
#include "shim/runtime/thread.h"

/** One device of a runtime whose set-device is reference counted. */
struct runtime_device {
    _Atomic int program_references;
    _Atomic int own_references;
    _Atomic bool is_released;
};

struct runtime {
    _Atomic uint32_t generation; /**< It changes when the runtime is unloaded. */
    /* The next two are written under the shim's lock. Each holds a reference. */
    struct runtime_plan *_Atomic fixed;     /**< The final plan; NULL until devices are found. */
    struct runtime_plan *_Atomic last_read; /**< The plan of its latest getenv() of a mask. */
    /** This machine with the vendor's UUIDs (uuids.c); NULL until a plan has needed them. */
    const struct machine *_Atomic machine;

    const void *_Atomic initialiser; /**< The return address of the call that initialised it. */
    char initialising_function[FUNCTION_NAME_SIZE]; /**< Valid once `initialiser` is set. */
    _Atomic bool has_caller;
    _Atomic bool is_inherited; /**< A parent initialised it, and then forked. */

    /* environ_mask_changes and environ_digest() at the last check for `late-mask`. */
    _Atomic uint32_t checked_changes;
    _Atomic uintptr_t checked_digest;
    _Atomic bool reported[FINDING_CODE_COUNT];

    _Atomic struct bind_process threads;
    /* The first call that opened device 0, for a `stray-context` that comes later. */
    struct hook *_Atomic opening_hook;
    const void *_Atomic opening_caller;
    struct runtime_device *_Atomic devices; /**< MASK_ENTRY_LIMIT of them, or NULL. */
};

/** The real functions that the shim itself calls. Each is 0 if the library lacks it. */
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
    bool set_device_opens; /**< Set-device takes memory on the device, as it does since CUDA 12. */
};

/** The state of a library that has counted its devices, or was refused. It never changes. */
struct library_state {
    struct arena arena; /**< The memory of this structure and all that it points to. */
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

/*
 * environ.c: the real environment. Before glibc 2.41, setenv() frees the array while others may be
 * reading it, so in a process with a runtime it takes the shim's lock too: see startup/libc.c.
 */

/** The masks and settings that the process started with, once repaired; NULL if none. */
extern char *const *environ_at_start;

/** A deep copy; NULL without memory. */
char **environ_copy(struct arena *arena);

/** Whether the environment still has the contents of @p copy. */
bool environ_equals(char *const *copy);

/** A hash of the pointers in `environ`. It is quick, but misses a string edited in place. */
uintptr_t environ_digest(void);

/** Whether some vendor reads the variable @p name as a mask, or as its device order. */
bool variable_decides_devices(const char *name);

/** How often setenv(), putenv(), unsetenv() or clearenv() has changed a mask. */
extern _Atomic uint32_t environ_mask_changes;

/*
 * view.c: a library's view, which is the real environment with its plan's edits applied. The real
 * one, which other threads and children share, is not written. The caller holds the shim's lock.
 */

/** Gives the library's view these @p edits, which must last until the next view_show(). */
void view_show(struct library *library, const struct edit *edits);

/** Rebuilds the array that the library reads as `environ`, if it imports that variable. */
void view_refresh(struct library *library);

/** What getenv() gives the library. The value lasts as long as the real one would. */
char *view_get(const struct library *library, const char *name);

/*
 * plan.c: the plan that gives each library its mask. A program may change its mask until the
 * runtime starts, and some runtimes start inside a call that only asks for the version. So the plan
 * is made again whenever the environment changes, until the runtime has counted its devices.
 */

/** Reference counted. Nothing else in it changes once it is made. */
struct runtime_plan {
    struct arena arena; /**< The memory of this structure and all that it points to. */
    int references;
    struct runtime *runtime;
    struct mask_plan plan;
    const char *reason; /**< How the vendor was recognised, such as "its path". */
    /* environ_digest() and libraries_generation when it was made. */
    uintptr_t digest;
    uint32_t libraries;
};

/** How to tell whether the environment has changed. */
enum look {
    LOOK_CLOSELY, /**< Compare the text of every variable. */
    /** Compare only pointers, for speed: a program may register tens of thousands of kernels. */
    LOOK_QUICKLY,
};

/**
 * Call it before a call that may initialise the runtime. It updates the plan and view of @p
 * library, and of the vendor's libraries that read `environ`. Returns a plan reference; NULL
 * without memory.
 */
struct runtime_plan *plan_prepare(struct library *library, enum look look);

/** The library's up-to-date plan, or NULL without memory. The caller holds the shim's lock. */
const struct runtime_plan *plan_current(struct library *library, enum look look);

/** Notes that the runtime has read a mask from the library's plan. The caller holds the lock. */
void plan_note_read(struct library *library);

/**
 * Call it once the library has counted its devices. It releases @p planned, and returns a reference
 * to the plan that the runtime really read. With @p is_final, its other libraries get that plan
 * too.
 */
struct runtime_plan *plan_conclude(struct library *library, struct runtime_plan *planned,
                                   bool is_final);

/** Drops a reference. @p planned may be NULL. */
void plan_release(struct runtime_plan *planned);

/** The library was unloaded. If it was the last one of its runtime, the runtime is reset. */
void plan_forget(struct library *library);

/** uuids.c: lists the devices' UUIDs, and sets the runtime's `machine`. It tries only once. */
void uuids_learn(struct library *library, const struct runtime_plan *planned);

/*
 * start.c: from a library's first call to a library that has counted its devices.
 *
 * No lock is held while the runtime is called. Threads that race each work out the answer in memory
 * of their own, and the first to publish it wins.
 */

/** As plan_prepare(), before a call that will start the runtime. It may have to learn UUIDs. */
struct runtime_plan *start_prepare(struct library *library);

/** Call it after a ROLE_PASSIVE call. If the runtime has read its mask, this call started it. */
void start_note_passive(const struct call *call);

/**
 * Counts the devices and makes the mask final. Sets `call->state`, unless the runtime is broken or
 * not yet initialised. @p init_error is the result of the initialisation that was just called, or
 * 0. Releases @p planned.
 */
void start_library(struct call *call, struct runtime_plan *planned, int init_error);

/**
 * Ends the process if @p state is refused, because frameworks take a failed call for "no GPU" and
 * go on with the CPU. Returns under VISSHIM_REFUSAL=fail, and if visshim's own API made the call.
 */
void start_exit_if_refused(const struct call *call, const struct library_state *state);

/** Removes a library that was unloaded. */
void start_forget(struct library *library);

/** Lets all of the library's calls through untouched from now on, and reports @p cause. */
void start_abandon(struct library *library, const char *cause);

/* companion.c: a call into a companion that does not come from its runtime. */

/** Whether programs may call the companions of @p api directly, as they do HSA and OpenCL. */
bool companion_is_watched(const struct interface *api);

/**
 * Reports a program that bypasses its mask through a companion, and ends one whose mask is refused.
 * Returns true if it has called the real function itself. @p result is then that call's result.
 */
bool companion_enter(const struct call *call, int *result);

/* device.c */

struct own_calls device_find_calls(const struct library *library);

/** The logical device on which the runtime has this thread, or CHOICE_NONE, or BIND_HIDDEN. */
int device_ask(const struct call *call);

/** Whether a program can close a device, so that binding a thread to it would open it again. */
static inline bool device_can_close(const struct interface *api)
{
    return api->contexts || api->selection_is_counted;
}

/** Whether the program has @p logical open, so that binding a thread to it creates no context. */
bool device_is_open(const struct call *call, int logical);

/** Sets this thread's device to @p logical. Returns 0 or the vendor's error. */
int device_set(const struct call *call, int logical);

/** Notes that the program has set @p logical. With @p is_counted, that call took a reference. */
void device_note_set(const struct call *call, int logical, bool is_counted);

/**
 * The program has released or reset @p logical with this call. If it no longer holds the device,
 * drops the references that binding took, and returns true.
 */
bool device_note_release(const struct call *call, int logical);

/* bind.c */

/** Call it before a call into the runtime. It notes which thread is THREAD_FIRST_CALLER. */
void bind_note_caller(struct runtime *runtime);

struct readiness {
    int error;      /**< The vendor's error with which the call must fail, or 0. */
    int16_t answer; /**< The shim's own answer to a get-device, or CHOICE_NONE. */
    bool lasts;     /**< The thread is ready for all calls of this kind, until the epoch changes. */
};

/** Readies this thread for a call that asks for its device, or uses it. */
struct readiness bind_thread(const struct call *call, struct thread_library *library,
                             enum need need);

/* Call each of these after the program's call has succeeded. None changes errno. */

void bind_note_set(const struct call *call, int logical);

/** The call may have given this thread another context, or none. */
void bind_note_context(const struct call *call);

/** For ROLE_PREFER. @p logical is the first device of the program's list. */
void bind_note_preference(const struct call *call, int logical);

/** The call has taken memory on @p logical, which need not be the thread's device. */
void bind_note_opening(const struct call *call, int logical);

/** For ROLE_RELEASE and ROLE_RESET. */
void bind_note_release(const struct call *call, int logical);

/** A framework's function, such as torch.cuda.set_device(), has selected this thread's device. */
void bind_note_selection(void);

/* explain.c. Each code of a finding is printed once for each runtime. */

/** Prints the findings of a library that has just started, and under `info` its devices. */
void explain_start(const struct call *call, const char *reason);

/**
 * Reports `late-mask` if a mask has changed since the runtime read it. With @p looks_closely, it
 * also finds a mask that was written to `environ` directly, as Perl does.
 */
void explain_late_mask(const struct call *call, bool looks_closely);

/** Reports what has gone wrong in a call. See struct faulty_call for @p number. */
void explain(const struct call *call, enum finding_code code, int number);

/** Reports `devices-hidden` if the call needs a device and the mask of @p planned names none. */
void explain_no_device(const struct call *call, const struct runtime_plan *planned);

/** For VISSHIM_LOG=info: the shim has bound this thread to @p logical. */
void explain_bound(const struct call *call, int logical);

/* publish.c. The record changes a bounded number of times, and never on a stub's fast path. */

/** Adds a runtime whose library has counted its devices, or failed to. It creates the file. */
void publish_start(const struct call *call, const struct library_state *state);

/** The runtime's last library was unloaded. The caller holds the lock. */
void publish_unload(const struct runtime *runtime);

/** False once a runtime has RECORD_THREAD_LIMIT threads, so that later threads take no lock. */
extern _Atomic bool publish_has_room_for_threads;

/** The shim has bound the thread @p thread_id to @p logical. */
void publish_thread(const struct call *call, int thread_id, int logical);

/** Records the first call that uses the device @p logical. */
void publish_use(const struct call *call, int logical);

/** Call it in a forked child, which publishes no record until it calls a runtime itself. */
void publish_note_fork(void);
