/*
 * The rule for threads, over every short sequence of calls by three threads. What is expected comes
 * from looking back over the whole sequence, as docs/masks.md tells it, and keeps no state.
 */
#include "core/bind/rule.h"
#include "support.h"

enum {
    MAIN,
    THREADS = 3,
    DEVICES = 3,
    LONGEST = 5,
    NONE = CHOICE_NONE,
    SEVERAL = -3,
};

enum verb {
    GET,
    USE,
    SET,
    SELECT, /* A set-device inside a function that is known to select. */
};

struct call {
    int thread;
    enum verb verb;
    int logical;
    int landing; /* For GET and USE, once it has been made. */
};

static const struct call verbs[] = {
    {.verb = GET},
    {.verb = USE},
    {.verb = SET, .logical = 0},
    {.verb = SET, .logical = 1},
    {.verb = SET, .logical = 2},
    {.verb = SELECT, .logical = 1},
};

static const struct interface hip = {.selection_is_free = true};
static const struct interface cuda = {0};
static const struct interface ascend = {.threads_start_unbound = true};

/* A runtime, and the shim's part of a process on it. */
struct world {
    struct bind_facts facts;
    struct bind_process process;
    struct bind_thread threads[THREADS];
    int devices[THREADS];
    struct call calls[LONGEST];
    int length;
};

struct outcome {
    int landing;
    enum finding_code finding;
};

static struct bind_decision send(struct world *world, int thread, enum bind_event_kind kind)
{
    struct bind_facts facts = world->facts;

    facts.kind = thread == MAIN                     ? THREAD_MAIN
                 : thread == world->calls[0].thread ? THREAD_FIRST_CALLER
                                                    : THREAD_WORKER;

    struct bind_decision decision =
        bind_decide(&facts, world->process, &world->threads[thread],
                    (struct bind_event){.kind = kind, .logical = world->devices[thread]});
    world->process = decision.process;
    world->threads[thread] = decision.thread;
    if (decision.action == BIND_MOVE)
        world->devices[thread] = decision.target;
    return decision;
}

static struct outcome make(struct world *world, const struct call *call)
{
    if (call->verb >= SET) {
        world->devices[call->thread] = call->logical;
        send(world, call->thread, BIND_SET);
        if (call->verb == SELECT)
            send(world, call->thread, BIND_SELECTED);
        return (struct outcome){call->logical, FINDING_NONE};
    }

    struct bind_decision decision =
        send(world, call->thread, call->verb == GET ? BIND_ASKS_DEVICE : BIND_USES);
    return (struct outcome){
        decision.action == BIND_ANSWER ? decision.target : world->devices[call->thread],
        decision.finding,
    };
}

static int join(int so_far, int logical)
{
    return so_far == NONE || so_far == logical ? logical : SEVERAL;
}

static bool is_selection(const struct call *calls, const struct call *call)
{
    for (const struct call *earlier = calls; call->verb == SET && earlier < call; earlier++)
        if (earlier->thread == call->thread && earlier->verb == GET && earlier->landing != NONE)
            return false;
    return call->verb >= SET;
}

struct past {
    int own;      /* Where the thread's last call left it. */
    bool has_set; /* The thread has. */
    int by_main;
    int by_workers;
    int set;
    int latest_by_main;
};

static struct past look_back(const struct call *calls, const struct call *now)
{
    struct past past = {NONE, false, NONE, NONE, NONE, NONE};

    for (const struct call *call = calls; call < now; call++) {
        int *selected = call->thread == MAIN ? &past.by_main : &past.by_workers;

        if (call->thread == now->thread) {
            past.own = call->landing;
            past.has_set |= call->verb >= SET;
        }
        if (is_selection(calls, call))
            *selected = join(*selected, call->logical);
        if (call->verb >= SET)
            past.set = join(past.set, call->logical);
        if (call->verb >= SET && call->thread == MAIN)
            past.latest_by_main = call->logical;
    }
    return past;
}

static struct outcome expected_under_auto(struct past past, const struct call *calls,
                                          const struct call *now, int by_default)
{
    bool is_worker = now->thread != MAIN && now->thread != calls[0].thread;
    int other = is_worker ? past.set : past.by_main;

    if (past.own != NONE)
        return (struct outcome){past.own, FINDING_NONE};
    if (is_worker && past.by_main >= 0)
        return (struct outcome){past.by_main, FINDING_NONE};
    if (now->verb == GET || now->thread == MAIN)
        return (struct outcome){by_default, FINDING_NONE};
    if (is_worker && past.by_main == NONE && past.by_workers >= 0)
        return (struct outcome){
            past.by_workers, past.by_workers == by_default ? FINDING_NONE : FINDING_THREAD_MOVED};
    return (struct outcome){
        by_default, other == NONE || other == by_default ? FINDING_NONE : FINDING_UNBOUND_THREAD};
}

static struct outcome expected(const struct world *world, const struct call *now)
{
    const struct chooser *chooser = world->facts.chooser;
    int by_default = world->facts.api->threads_start_unbound ? NONE : 0;
    struct past past = look_back(world->calls, now);
    int landing = by_default;

    if (now->verb >= SET)
        return (struct outcome){now->logical, FINDING_NONE};
    if (chooser->policy == DEVICE_AUTO)
        return expected_under_auto(past, world->calls, now, by_default);
    if (past.has_set)
        landing = past.own;
    else if (chooser->policy == DEVICE_INDEX)
        landing = chooser->preset;
    else if (chooser->policy == DEVICE_FOLLOW && past.latest_by_main != NONE)
        landing = past.latest_by_main;
    return (struct outcome){landing, FINDING_NONE};
}

static const char *describe(const struct world *world)
{
    const char *names[] = {"get", "use", "set", "select"};
    const char *text = "";

    for (const struct call *call = world->calls; call < world->calls + world->length; call++)
        text = text_format(arena, "%s %d.%s:%d", text, call->thread, names[call->verb],
                           call->verb >= SET ? call->logical : call->landing);
    return text;
}

/* Returns the number of sequences that it has checked. */
// NOLINTNEXTLINE(misc-no-recursion)
static long try_each_call(const struct world *before, int longest)
{
    long checked = 0;

    for (size_t i = 0; before->length < longest && i < THREADS * LENGTH(verbs); i++) {
        struct world world = *before;
        struct call *call = &world.calls[world.length++];

        *call = verbs[i / THREADS];
        call->thread = (int)(i % THREADS);

        struct outcome wanted = expected(&world, call);
        struct outcome got = make(&world, call);
        call->landing = got.landing;
        if (got.landing != wanted.landing || got.finding != wanted.finding)
            cr_assert_fail("%s: finding %d, but expected device %d and finding %d",
                           describe(&world), got.finding, wanted.landing, wanted.finding);
        checked += 1 + try_each_call(&world, longest);
    }
    return checked;
}

static struct world world_of(const struct interface *api, const struct chooser *chooser)
{
    static const struct numbering numbering = {.count = DEVICES, .runtime_count = DEVICES};
    int start = api->threads_start_unbound ? NONE : 0;

    return (struct world){
        .facts = {.api = api, .chooser = chooser, .numbering = &numbering},
        .devices = {start, start, start},
    };
}

static const struct chooser automatic = {.policy = DEVICE_AUTO, .acts = true, .preset = NONE};
static const struct interface *const apis[] = {&hip, &cuda, &ascend};

Test(binding, under_auto_every_sequence_of_five_calls_ends_as_the_manual_says)
{
    FOR_EACH_ROW (api, apis) {
        struct world world = world_of(*api, &automatic);

        cr_expect_eq(try_each_call(&world, LONGEST), 2000718);
    }
}

Test(binding, so_does_every_sequence_of_four_under_the_other_settings)
{
    static const struct chooser choosers[] = {
        {.policy = DEVICE_INDEX, .acts = true, .preset = 2},
        {.policy = DEVICE_FOLLOW, .acts = true, .preset = NONE},
        {.policy = DEVICE_OFF, .acts = true, .preset = NONE},
    };

    FOR_EACH_ROW (api, apis) {
        FOR_EACH_ROW (chooser, choosers) {
            struct world world = world_of(*api, chooser);

            cr_expect_eq(try_each_call(&world, 4), 111150);
        }
    }
}

Test(binding, a_stray_context_needs_a_named_device_or_a_rank_that_has_selected_its_own)
{
    static const struct {
        struct chooser chooser;
        const char *calls; /* `s1` sets device 1, `o0` opens device 0, and `g0` is get-device. */
        bool is_stray;
    } rows[] = {
        {{.policy = DEVICE_RANK, .preset = 2}, "s0o0", true},
        {{.policy = DEVICE_INDEX, .preset = 2}, "o2s1o1", true},
        {{.policy = DEVICE_INDEX, .preset = 2}, "s0s2o2", false},
        {{.preset = NONE, .rank = 1}, "s1o1s0o0", true},
        {{.preset = NONE, .rank = 1}, "o0s1", true},
        {{.preset = NONE, .rank = 1}, "s1o1s2o2s0", false},
        {{.preset = NONE, .rank = 1}, "s0o0", false},
        {{.preset = NONE, .rank = 1}, "o0g0s1o1", false},
        {{.preset = NONE}, "s1o1s0o0", false},
    };

    FOR_EACH_ROW (row, rows) {
        struct world world = world_of(&hip, &row->chooser);
        bool is_stray = false;

        for (const char *call = row->calls; *call; call += 2) {
            enum bind_event_kind kind = *call == 's'   ? BIND_SET
                                        : *call == 'o' ? BIND_OPENED
                                                       : BIND_ASKS_DEVICE;

            world.devices[MAIN] = call[1] - '0';
            is_stray |= send(&world, MAIN, kind).finding == FINDING_STRAY_CONTEXT;
        }
        cr_expect_eq(is_stray, row->is_stray, "%s", row->calls);
    }
}
