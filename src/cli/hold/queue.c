/*
 * Whose turn it is. Every job works out the same plan from the same files: in order of arrival,
 * each waiting job gets the first devices that are left. One that gets too few keeps those from all
 * later jobs, so a job for 4 is not starved by jobs for 1.
 */
#include <string.h>

#include "cli/hold/hold.h"

enum {
    /* How long a driver may go on listing a process that has just ended. */
    LINGER_MS = 500,
    /* A process seldom leaves a device before it ends, so a waiter asks about that only so often.
     */
    ASK_AGAIN_MS = 5000,
};

/* One look at the lock folder. */
struct queue_plan {
    struct arena arena;
    struct job *jobs;
    const struct device_use *uses; /* NULL until the driver has been asked. */
    int64_t asked_ms;              /* When that was. */
    struct job *takers;            /* The jobs that have, or are to get, a device. */
};

struct turn {
    const struct inventory *inventory;
    struct own_job *own;
    struct queue_plan *plan;
    int found; /* How many devices the plan leaves to our job. */
};

static bool encloses(const struct job *outer, const struct job *inner)
{
    return text_after(inner->id, outer->id) != NULL;
}

/* The processes on a device of the job around @p job are that job's own, and are not in the way. */
static bool is_available(const struct queue_plan *plan, const struct job *job, int physical)
{
    bool is_inherited = false;

    for (const struct job *taker = plan->takers; taker; taker = taker->next_taker) {
        if (taker->taken[physical] && !encloses(taker, job))
            return false;
        is_inherited |= taker->taken[physical];
    }
    return is_inherited || !plan->uses || !plan->uses[physical].process_count;
}

/* Fills `job->taken`, and returns how many it got. Devices that are known to be free come first. */
static int assign(const struct turn *turn, struct job *job)
{
    const struct queue_plan *plan = turn->plan;
    int found = 0;

    memset(job->taken, 0, sizeof job->taken);
    for (int must_be_known = plan->uses != NULL; must_be_known >= 0; must_be_known--) {
        for (int physical = 0; physical < turn->inventory->count && found < job->count;
             physical++) {
            if (!job->wanted[physical] || job->taken[physical] ||
                (must_be_known && !plan->uses[physical].is_known))
                continue;
            job->taken[physical] = is_available(plan, job, physical);
            found += job->taken[physical];
        }
    }
    return found;
}

static void add_taker(struct queue_plan *plan, struct job *job)
{
    if (memchr(job->taken, true, sizeof job->taken)) {
        job->next_taker = plan->takers;
        plan->takers = job;
    }
}

/* Returns whether our job gets all that it asks for. */
static bool make_plan(struct turn *turn)
{
    struct queue_plan *plan = turn->plan;
    struct job *own = &turn->own->job;

    plan->takers = NULL;
    for (struct job *job = plan->jobs; job; job = job->next)
        if (job->is_holding)
            add_taker(plan, job);
    for (struct job *job = plan->jobs; job && job_is_before(job, own); job = job->next) {
        if (!job->is_holding) {
            assign(turn, job);
            add_taker(plan, job);
        }
    }
    turn->found = assign(turn, own);
    return turn->found == own->count;
}

/* Asking the driver costs more than reading files, so it is left out if the rest says enough. */
static bool is_our_turn(struct turn *turn)
{
    struct queue_plan *plan = turn->plan;

    if (!make_plan(turn))
        return false;
    plan->uses = inventory_ask(&plan->arena, turn->inventory);
    plan->asked_ms = now_ms();
    return make_plan(turn);
}

/* Takes over the driver's last answer, if it is recent and all its processes are still there. */
static void reuse_answer(const struct turn *turn, const struct queue_plan *last)
{
    struct queue_plan *plan = turn->plan;
    size_t size = (size_t)turn->inventory->count * sizeof *last->uses;
    struct owner owner;

    if (!last->uses || now_ms() - last->asked_ms >= ASK_AGAIN_MS)
        return;
    for (const struct device_use *use = last->uses; use < last->uses + turn->inventory->count;
         use++)
        for (int i = 0; i < use->process_count; i++)
            if (owner_read(&plan->arena, use->pids[i], &owner) != 0)
                return;

    void *copy = arena_alloc(&plan->arena, size);
    plan->uses = copy ? memcpy(copy, last->uses, size) : NULL;
    plan->asked_ms = last->asked_ms;
}

/* Returns 1 if our job now holds its devices, 0 if another was as quick, or a negative errno. */
static int claim(const struct turn *turn)
{
    const struct job *own = &turn->own->job;
    struct arena *arena = &turn->plan->arena;
    struct job *jobs = NULL;
    int status = job_claim(arena, turn->inventory, turn->own);

    if (status < 0 || (status = jobs_read(arena, turn->inventory, &jobs)) < 0)
        return status;
    for (const struct job *job = jobs; job; job = job->next)
        for (int physical = 0; physical < turn->inventory->count; physical++)
            if (job->taken[physical] && own->taken[physical] && !encloses(job, own))
                return job_keep_waiting(turn->own);
    return 1;
}

/*
 * Returns 1 once our job holds its devices, 0 if it must wait, or a negative errno. It first reads
 * only what was in the way in the @p last plan, so a long queue costs a waiter nothing.
 */
static int try_to_hold(struct turn *turn, const struct queue_plan *last)
{
    struct queue_plan *plan = turn->plan;
    int status = job_keep_waiting(turn->own);

    for (const struct job *taker = last->takers; taker && status == 0; taker = taker->next_taker)
        status = job_read(&plan->arena, turn->inventory, taker->path, &plan->jobs);
    reuse_answer(turn, last);
    if (status < 0 || !make_plan(turn))
        return status;
    while (status == 0 && (status = jobs_read(&plan->arena, turn->inventory, &plan->jobs)) == 0 &&
           is_our_turn(turn))
        status = claim(turn);
    return status;
}

static const char *describe_device(struct arena *arena, const struct queue_plan *plan, int physical)
{
    const struct holder *holders =
        device_holders(arena, plan->jobs, physical, &plan->uses[physical]);

    for (const struct job *taker = plan->takers; taker; taker = taker->next_taker) {
        if (taker->taken[physical] && !taker->is_holding) {
            struct holder waiter = holder_of_job(arena, taker);

            return text_join(
                arena, "is kept for a job that waits: ", holders_describe(arena, &waiter), "");
        }
    }
    return text_join(arena, "is used by ", holders_describe(arena, holders), "");
}

static const char *describe_shortage(struct arena *arena, struct turn *turn, bool may_wait)
{
    const struct job *own = &turn->own->job;
    struct queue_plan *plan = turn->plan;
    const char *lines = "";

    if (!plan->uses && !(plan->uses = inventory_ask(&plan->arena, turn->inventory)))
        return "";
    make_plan(turn);
    for (int physical = 0; physical < turn->inventory->count; physical++)
        if (own->wanted[physical] && !own->taken[physical])
            lines = text_format(arena, "%s\n  device %d %s", lines, physical,
                                describe_device(arena, plan, physical));
    return text_format(arena, "too few devices are free: %d, and --gpus asks for %d%s%s",
                       turn->found, own->count,
                       may_wait ? "" : "; add --wait SECONDS to wait for them", lines);
}

static bool takes_unknown_device(const struct turn *turn)
{
    for (int physical = 0; physical < turn->inventory->count; physical++)
        if (turn->own->job.taken[physical] && !turn->plan->uses[physical].is_known)
            return true;
    return false;
}

struct obstacle queue_wait(const struct invocation *invocation, const struct inventory *inventory,
                           struct expectation *expectation, struct own_job *own, bool *is_unknown)
{
    struct arena *arena = invocation->arena;
    struct obstacle obstacle = {.status = STATUS_WRONG_COUNT, .may_pass = true};
    struct queue_plan plans[2] = {0};
    struct turn turn = {inventory, own, plans, 0};
    int status;

    for (bool is_first = true;; is_first = false) {
        struct queue_plan *last = turn.plan;

        turn.plan = last == plans ? plans + 1 : plans;
        arena_release(&turn.plan->arena);
        *turn.plan = (struct queue_plan){0};
        if ((status = try_to_hold(&turn, last)) != 0)
            break;
        /* Only the driver is against us. It may still list the job that ended just before ours. */
        if (is_first && turn.plan->uses) {
            nanosleep(&(struct timespec){.tv_nsec = LINGER_MS * 1000000L}, NULL);
            continue;
        }
        /* The first reason is kept while we wait, so that it is said once. */
        if (!obstacle.reason || now_ms() >= expectation->deadline_ms)
            obstacle.reason = describe_shortage(arena, &turn, expectation->wait_ms > 0);
        if (!expectation_wait(invocation, expectation, &obstacle))
            break;
    }
    *is_unknown = status > 0 && takes_unknown_device(&turn);
    arena_release(&plans[0].arena);
    arena_release(&plans[1].arena);
    obstacle.may_pass = false;
    if (status < 0)
        return obstacle_trouble(lock_folder_fault(arena, status));
    return status > 0 ? (struct obstacle){0} : obstacle;
}
