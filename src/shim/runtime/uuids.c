/*
 * Finding which device each UUID names, to compare a mask of UUIDs with an allocation of numbers.
 *
 * Only the runtime knows its own numbering, and it reads its mask only once. So when the program
 * first calls it, a short-lived copy of the process starts it under no mask and lists the devices.
 */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/runtime/runtime.h"
#include "util/kernel.h"

enum {
    CHILD_STACK_SIZE = 8 << 20,
    /* A driver may need several seconds for each of its devices. */
    CHILD_SECONDS = 60,
};

/* Shared with the child, which has it at the same address. */
struct uuid_listing {
    struct library *library;
    const struct vendor *vendor;
    struct machine machine;
    const char *uuids[MASK_ENTRY_LIMIT + 1];
    char texts[MASK_ENTRY_LIMIT][DEVICE_UUID_SIZE];
};

static int count_devices(const struct library *library)
{
    const char *function;
    int count = 0;
    int error = query_start(library_target(library), &count, &function);

    return error || count > MASK_ENTRY_LIMIT ? 0 : count;
}

static void read_uuids(struct uuid_listing *listing, const struct library *library)
{
    int count = library_function(library, library->api->describe.uuid) ? count_devices(library) : 0;

    for (int physical = 0; physical < count; physical++) {
        if (query_uuid(library_target(library), physical, listing->texts[physical]) != 0)
            return;
        listing->uuids[physical] = listing->texts[physical];
    }
    if (count) {
        listing->machine.device_count = count;
        listing->machine.device_uuids = listing->uuids;
    }
}

static int run_child(void *context)
{
    struct uuid_listing *listing = context;
    struct arena arena = {0};
    sigset_t all_but_alarm;

    /* None of the program's signal handlers may run here, and the runtime may hang. */
    sigfillset(&all_but_alarm);
    sigdelset(&all_but_alarm, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &all_but_alarm, NULL);
    alarm(CHILD_SECONDS);

    environ = environment_without_masks(&arena, environ, listing->vendor);
    environ = environment_with(&arena, environ, "VISSHIM_MODE", "off");
    environ_unlock();
    plan_release(plan_prepare(listing->library, LOOK_CLOSELY));

    /* This makes cudart load the driver, which is the library that gives UUIDs. */
    count_devices(listing->library);
    FOR_EACH_LIBRARY (library)
        if (library->api == listing->vendor->apis[0] && !library->is_companion)
            read_uuids(listing, library);
    return (int)kernel_call(SYS_exit_group, 0, 0, 0, 0);
}

/* If so, the child would list only that mask's devices. MPI libraries start HSA this early. */
static bool has_read_mask(const struct runtime *runtime)
{
    FOR_EACH_LIBRARY (library)
        if (library->is_companion && library->runtime == runtime && !library->reads_environ)
            return true;
    return runtime->last_read || runtime->fixed;
}

/* This avoids fork(): the program's fork handlers must not run, and it must get no SIGCHLD. */
static void ask_child(struct uuid_listing *listing)
{
    char *stack = mmap(NULL, CHILD_STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (stack == MAP_FAILED)
        return;

    int child = clone(run_child, stack + CHILD_STACK_SIZE, 0, listing);
    while (child > 0 && kernel_call(SYS_wait4, child, NULL, __WALL, NULL) == -EINTR)
        continue;
    munmap(stack, CHILD_STACK_SIZE);
}

void uuids_learn(struct library *library, const struct runtime_plan *planned)
{
    KEEP_ERRNO;
    /* Other threads wait here, so that none starts the runtime before the mask is checked. */
    HOLD_LOCK;
    if (planned->runtime->machine)
        return;

    struct uuid_listing *listing =
        mmap(NULL, sizeof *listing, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (listing == MAP_FAILED)
        return;
    listing->library = library;
    listing->vendor = planned->plan.inputs.vendor;
    listing->machine = this_machine;
    if (!has_read_mask(planned->runtime))
        ask_child(listing);
    planned->runtime->machine = &listing->machine;
}
