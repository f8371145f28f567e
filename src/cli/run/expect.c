/* --expect and --wait: whether the devices are there, and the time left to wait for them. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/run/run.h"

#define EXPECT_VARIABLE "VISSHIM_EXPECT"
#define WAIT_VARIABLE "VISSHIM_WAIT"

enum {
    ANY_COUNT = -1,
    PAUSE_MS = 500,
    /* A runtime with many devices needs seconds to start, however little of the wait is left. */
    LEAST_PROBE_MS = 5000,
    KILLED_STATUS = 128,
};

struct given {
    const char *source;
    const char *typed; /* NULL if neither the flag nor the variable is there. */
};

static struct given find_given(const struct invocation *invocation, int flag, const char *variable)
{
    const char *typed = environment_get(environ, variable);

    if (invocation->values[flag])
        return (struct given){
            text_join(invocation->arena, "--", invocation->command->flags[flag].name, ""),
            invocation->values[flag]};
    return (struct given){variable, typed && !text_equal_loosely(typed, "") ? typed : NULL};
}

void expectation_consume(struct arena *arena, struct edit **settings)
{
    if (environment_get(environ, EXPECT_VARIABLE))
        edits_set(arena, settings, EXPECT_VARIABLE, NULL);
    if (environment_get(environ, WAIT_VARIABLE))
        edits_set(arena, settings, WAIT_VARIABLE, NULL);
}

int expectation_read(const struct invocation *invocation, int count_flag, int wait_flag,
                     struct expectation *expectation)
{
    struct given count = find_given(invocation, count_flag, EXPECT_VARIABLE);
    struct given wait = find_given(invocation, wait_flag, WAIT_VARIABLE);
    int status = 0;

    *expectation = (struct expectation){.asked = count.typed || wait.typed, .count = ANY_COUNT};
    if (count.typed && (expectation->count = text_to_index(count.typed)) < 0)
        return command_fail(invocation, "%s takes a number of devices, not \"%s\"", count.source,
                            text_escape(invocation->arena, count.typed));
    if (wait.typed && text_to_index(wait.typed) != 0)
        status = command_read_seconds(invocation, wait.source, wait.typed, &expectation->wait_ms);
    expectation->deadline_ms = now_ms() + expectation->wait_ms;
    return status;
}

static struct obstacle compare(struct arena *arena, const struct expectation *expectation,
                               int count, const char *cause)
{
    int wanted = expectation->count;
    const char *number = wanted == ANY_COUNT ? "a" : text_format(arena, "%d", wanted);

    if (wanted == ANY_COUNT ? count > 0 : count == wanted)
        return (struct obstacle){0};
    return (struct obstacle){
        .status = STATUS_WRONG_COUNT,
        .reason = text_format(arena, "expected %s device%s, but %s", number,
                              wanted == ANY_COUNT ? "" : plural(wanted), cause),
        .may_retry = wanted == ANY_COUNT || count < wanted,
    };
}

static struct obstacle compare_prediction(struct arena *arena,
                                          const struct expectation *expectation,
                                          const struct prediction *prediction)
{
    const struct vendor *vendor = prediction->plan.inputs.vendor;
    const struct layers *layers = &prediction->plan.layers;
    const char *masks = layers_describe(arena, layers);
    int count = prediction->numbering.count;
    struct obstacle obstacle =
        compare(arena, expectation, count,
                text_format(arena, "the %s runtime shows %d%s%s", vendor->name, count,
                            masks ? " under " : "", masks ? masks : ""));

    /* Waiting cannot help if the mask already shows all the devices that it lists. */
    if (layers->devices.limits && !layers->devices.has_names && layers->devices.count <= count)
        obstacle.may_retry = false;
    return obstacle;
}

static int probe_time_ms(const struct expectation *expectation)
{
    int64_t left = expectation->wait_ms ? expectation->deadline_ms - now_ms() : INT64_MAX;

    return (int)MIN(MAX(left, LEAST_PROBE_MS), PROBE_DEFAULT_TIMEOUT_MS);
}

struct obstacle launch_predict(struct arena *arena, struct probe_request request,
                               struct prediction *prediction)
{
    const struct probe *probe = &prediction->probe;
    int error = prediction_make(arena, &request, &this_machine, prediction);

    if (error < 0)
        return obstacle_trouble(text_format(arena, "cannot ask the runtime: %s", strerror(-error)));
    if (prediction->numbering.state == NUMBERING_REFUSED)
        return obstacle_refusal(prediction->numbering.findings);
    if (probe->outcome == PROBE_ANSWERED)
        return (struct obstacle){0};
    return (struct obstacle){
        .status =
            probe->outcome == PROBE_NO_RUNTIME ? STATUS_LAUNCH_TROUBLE : STATUS_BROKEN_RUNTIME,
        .reason = text_format(arena, "the %s runtime does not work", request.vendor->name),
        .findings = probe->failure,
        .may_retry = true,
    };
}

struct obstacle expectation_check(struct arena *arena, const struct expectation *expectation,
                                  const struct vendor *vendor, char *const *environment)
{
    if (!vendor)
        return compare(arena, expectation, 0, "this machine shows no accelerator");

    struct probe_request request = {vendor, environment, .timeout_ms = probe_time_ms(expectation)};
    struct prediction prediction;
    struct obstacle obstacle = launch_predict(arena, request, &prediction);

    if (prediction.probe.outcome == PROBE_NO_RUNTIME)
        obstacle = compare(arena, expectation, 0,
                           text_format(arena, "no %s runtime is installed", vendor->name));
    else if (!obstacle.status)
        obstacle = compare_prediction(arena, expectation, &prediction);
    obstacle.findings = prediction.numbering.findings;
    return obstacle;
}

static void exit_as_if_killed(int number)
{
    _exit(KILLED_STATUS + number);
}

/* As pid 1 of a container, we get a signal only if it has a handler. exec removes the handler. */
static void let_signal_end_us(int number)
{
    struct sigaction action;

    if (getpid() == 1 && sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
        action.sa_handler = exit_as_if_killed;
        sigaction(number, &action, NULL);
    }
}

bool expectation_wait(const struct invocation *invocation, struct expectation *expectation,
                      const struct obstacle *obstacle)
{
    int64_t left = expectation->deadline_ms - now_ms();

    if (!obstacle->may_retry || left <= 0)
        return false;
    let_signal_end_us(SIGTERM);
    let_signal_end_us(SIGINT);
    if (strncmp(expectation->announced, obstacle->reason, sizeof expectation->announced - 1) != 0) {
        snprintf(expectation->announced, sizeof expectation->announced, "%s", obstacle->reason);
        fprintf(stderr, "visshim %s: waiting up to %d s: %s\n", invocation->command->name,
                (int)((left + 999) / 1000), obstacle->reason);
    }
    usleep((useconds_t)MIN(left, PAUSE_MS) * 1000);
    return true;
}
