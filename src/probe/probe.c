/* Forks a child that loads the runtime and answers in shared memory, and waits with a time-out. */
#include "probe/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    REPLY_TEXT_SIZE = 2048,
    POLL_NANOSECONDS = 1000 * 1000,
    /* A process stuck in a driver ignores even SIGKILL, and is left behind after this long. */
    KILL_PATIENCE_MS = 1000,
};

/* Memory shared with the child. Its pointers are to constants, so they are valid in both. */
struct reply {
    const char *stage;
    bool finished;
    enum probe_outcome outcome;
    struct count_result answer;
    enum finding_code code;
    char message[REPLY_TEXT_SIZE];
    char fix[REPLY_TEXT_SIZE];
    struct device devices[MASK_ENTRY_LIMIT];
};

/*
 * Our own environment, with the masks and device order of @p masks. The rest of @p masks is
 * ignored: it may come from a file or another process, and must not choose what gets loaded.
 */
static char **child_environment(struct arena *arena, char *const *masks)
{
    struct edit *edits = NULL;

    FOR_EACH_VENDOR (vendor) {
        const char *order = vendor->order_variable;

        FOR_EACH_MASK_NAME (name, vendor)
            edits_set(arena, &edits, name, environment_get(masks, name));
        if (order)
            edits_set(arena, &edits, order, environment_get(masks, order));
    }
    edits_set(arena, &edits, "VISSHIM_MODE", "off");
    return environment_edit(arena, environ, edits);
}

static enum probe_outcome describe_all(struct arena *arena, const struct runtime_handle *runtime,
                                       struct reply *reply, const char **cause)
{
    if (reply->answer.count > MASK_ENTRY_LIMIT) {
        *cause = text_format(arena, "%s gave %d devices, and the limit is %d",
                             reply->answer.function, reply->answer.count, MASK_ENTRY_LIMIT);
        return PROBE_UNREADABLE;
    }
    for (int ordinal = 0; ordinal < reply->answer.count; ordinal++) {
        struct call_result returned = runtime_describe(runtime, ordinal, &reply->devices[ordinal]);

        if (returned.error) {
            *cause = text_format(arena, "the runtime's device %d cannot be read: %s", ordinal,
                                 runtime_error_text(arena, runtime, returned));
            return PROBE_UNREADABLE;
        }
    }
    return PROBE_ANSWERED;
}

static enum probe_outcome ask_runtime(struct arena *arena, const struct probe_request *request,
                                      struct site location, struct reply *reply,
                                      struct finding **failure)
{
    enum probe_outcome outcome = PROBE_ANSWERED;
    struct runtime_handle runtime;
    const char *cause = NULL;

    reply->stage = "loading";
    int status = runtime_open(arena, request->vendor, location, &runtime, failure);
    if (status < 0)
        return status == -ENOENT ? PROBE_NO_RUNTIME : PROBE_UNLOADABLE;

    reply->stage = "counting its devices";
    reply->answer = runtime_count(&runtime);
    if (!count_is_valid(&reply->answer)) {
        struct call_result returned = {reply->answer.error, reply->answer.function};

        cause = text_format(arena, "%s, so no device can be used",
                            runtime_error_text(arena, &runtime, returned));
        outcome = PROBE_FAILED;
    } else if (request->describe) {
        reply->stage = "describing a device";
        outcome = describe_all(arena, &runtime, reply, &cause);
    }
    if (cause)
        findings_add(arena, failure, FINDING_RUNTIME_ERROR, cause,
                     vendor_driver_fix(arena, request->vendor));
    return outcome;
}

static _Noreturn void run_probe_child(struct arena *arena, const struct probe_request *request,
                                      struct site location, struct reply *reply)
{
    struct finding *failure = NULL;
    int null = open("/dev/null", O_RDWR);

    /* Silence the runtime, allow no core file, and die when the parent does. */
    for (int stream = STDIN_FILENO; null >= 0 && stream <= STDERR_FILENO; stream++)
        dup2(null, stream);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    reply->outcome = ask_runtime(arena, request, location, reply, &failure);
    if (failure) {
        reply->code = failure->code;
        snprintf(reply->message, sizeof(reply->message), "%s", failure->message);
        snprintf(reply->fix, sizeof(reply->fix), "%s", fix_text(arena, &failure->fix));
    }
    reply->finished = true;
    _exit(0);
}

int64_t now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Returns false on a time-out. If SIGCHLD is ignored, it returns true but leaves @p status. */
static bool await_end(pid_t child, int timeout_ms, int *status)
{
    int64_t deadline = now_ms() + timeout_ms;

    while (waitpid(child, status, WNOHANG) == 0) {
        if (now_ms() >= deadline)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    }
    return true;
}

static void take_reply(struct arena *arena, const struct reply *reply, bool described,
                       struct probe *probe)
{
    probe->outcome = reply->outcome;
    probe->answer = reply->answer;
    if (probe->outcome != PROBE_ANSWERED) {
        findings_add(arena, &probe->failure, reply->code, text_duplicate(arena, reply->message),
                     text_duplicate(arena, reply->fix));
    } else if (described && probe->answer.count > 0) {
        size_t size = (size_t)probe->answer.count * sizeof(struct device);
        struct device *devices = arena_alloc(arena, size);

        probe->devices = devices ? memcpy(devices, reply->devices, size) : NULL;
    }
}

static void await_reply(struct arena *arena, const struct probe_request *request, pid_t child,
                        const struct reply *reply, struct probe *probe)
{
    int status = 0;
    int timeout_ms = request->timeout_ms ? request->timeout_ms : PROBE_DEFAULT_TIMEOUT_MS;
    bool ended = await_end(child, timeout_ms, &status);

    if (!ended) {
        kill(child, SIGKILL);
        await_end(child, KILL_PATIENCE_MS, &status);
    }
    if (reply->finished) {
        take_reply(arena, reply, request->describe, probe);
        return;
    }

    const char *fate = "ended the process";
    if (!ended)
        fate = text_format(arena, "gave no answer in %g s", timeout_ms / 1000.0);
    else if (WIFSIGNALED(status))
        fate = text_format(arena, "crashed with signal %d (%s)", WTERMSIG(status),
                           strsignal(WTERMSIG(status)));
    probe->outcome = ended ? PROBE_CRASHED : PROBE_HUNG;
    findings_add(arena, &probe->failure, ended ? FINDING_RUNTIME_CRASHED : FINDING_RUNTIME_HUNG,
                 text_format(arena, "the %s runtime %s while %s; a program would %s too",
                             request->vendor->name, fate, reply->stage, ended ? "die" : "hang"),
                 vendor_driver_fix(arena, request->vendor));
}

int probe_runtime(struct arena *arena, const struct probe_request *request, struct probe *probe)
{
    if (request->is_assumed) {
        *probe = probe_assumed(arena, request);
        return 0;
    }

    struct locator locator = locator_make(arena);
    struct site location = locate_named(&locator, request->vendor);
    char **environment = child_environment(arena, request->environment);

    *probe = (struct probe){.library = location.path};
    if (arena_status(arena) < 0)
        return -ENOMEM;

    struct reply *reply =
        mmap(NULL, sizeof(*reply), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (reply == MAP_FAILED)
        return -errno;
    reply->stage = "starting";

    pid_t child = fork();
    int status = child < 0 ? -errno : 0;

    if (child == 0) {
        environ = environment;
        run_probe_child(arena, request, location, reply);
    }
    if (child > 0)
        await_reply(arena, request, child, reply, probe);
    munmap(reply, sizeof(*reply));
    return status < 0 ? status : arena_status(arena);
}

int probe_find_device(const struct probe *all, const char *pci_address, const char *uuid)
{
    int found = -1;

    for (int i = 0; all->devices && i < all->answer.count; i++) {
        if (strcasecmp(all->devices[i].pci_address, pci_address) != 0 ||
            (uuid && !text_equal(all->devices[i].uuid, uuid)))
            continue;
        if (found >= 0)
            return -1;
        found = i;
    }
    return found;
}
