/*
 * The queue of `--gpus`. Every job works out the same plan from the same files: in order of
 * arrival, each waiting job gets the first devices that are left. A job that gets too few still
 * reserves them, so that a job for 4 devices is not starved by later jobs for 1.
 */
#include <string.h>
#include <unistd.h>

#include "cli/hold/hold.h"

enum {
    /* How long a driver may go on listing a process that has just ended. */
    LINGER_MS = 500,
    /* A process seldom leaves a device before it ends, so a waiter asks the driver this seldom. */
    ASK_AGAIN_MS = 5000,
};

/* Which job gets which devices, worked out from one reading of the lock folder. */
struct queue_plan {
    const struct inventory *inventory;
    struct job *own;
    struct arena arena;
    struct job *jobs;
    struct job *takers; /* The jobs that have, or are to get, a device. */
    int64_t asked_ms;   /* When inventory_ask() last ran; 0 if its answer is out of date. */
    int found;          /* How many devices the plan leaves to our job. */
};

static bool encloses(const struct job *outer, const struct job *inner)
{
    return text_after(inner->id, outer->id) != NULL;
}

/*
 * Whether @p job can have the device. A job inside another `--gpus` job may take that job's
 * devices, even though the driver shows processes on them: those belong to the outer job.
 */
static bool is_available(const struct queue_plan *plan, const struct job *job, int physical)
{
    bool is_inherited = false;

    for (const struct job *taker = plan->takers; taker; taker = taker->next_taker) {
        if (taker->taken[physical] && !encloses(taker, job))
            return false;
        is_inherited |= taker->taken[physical];
    }
    return is_inherited || !plan->asked_ms || !plan->inventory->devices[physical].use.process_count;
}

/* Fills `job->taken`, and returns how many it got. Devices that are known to be free come first. */
static int assign_devices(const struct queue_plan *plan, struct job *job)
{
    int found = 0;

    memset(job->taken, 0, sizeof job->taken);
    for (int must_be_known = plan->asked_ms != 0; must_be_known >= 0; must_be_known--) {
        for (int physical = 0; physical < plan->inventory->count && found < job->count;
             physical++) {
            if (!job->wanted[physical] || job->taken[physical] ||
                (must_be_known && !plan->inventory->devices[physical].use.is_known))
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

/* Gives devices to the jobs ahead of ours, then to ours. Returns whether ours gets enough. */
static bool plan_queue(struct queue_plan *plan)
{
    struct job *own = plan->own;

    plan->takers = NULL;
    for (struct job *job = plan->jobs; job; job = job->next)
        if (job->is_holding)
            add_taker(plan, job);
    for (struct job *job = plan->jobs; job && job_is_before(job, own); job = job->next) {
        if (!job->is_holding) {
            assign_devices(plan, job);
            add_taker(plan, job);
        }
    }
    plan->found = assign_devices(plan, own);
    return plan->found == own->count;
}

static bool ask_and_make_plan(struct queue_plan *plan)
{
    inventory_ask(&plan->arena, plan->inventory);
    plan->asked_ms = now_ms();
    return plan_queue(plan);
}

/* Whether the driver's last answer is recent, and all its processes are still there. */
static bool answer_is_fresh(struct queue_plan *plan)
{
    struct owner owner;

    if (!plan->asked_ms || now_ms() - plan->asked_ms >= ASK_AGAIN_MS)
        return false;
    for (int physical = 0; physical < plan->inventory->count; physical++) {
        const struct device_use *use = &plan->inventory->devices[physical].use;

        for (int i = 0; i < use->process_count; i++)
            if (owner_read(&plan->arena, use->pids[i], &owner) != 0)
                return false;
    }
    return true;
}

/* Returns 1 if our job now holds its devices, 0 if another job claimed one too, or -errno. */
static int claim(struct queue_plan *plan)
{
    struct job *jobs = NULL;
    int status = job_claim(&plan->arena, plan->inventory, plan->own);

    if (status < 0 || (status = jobs_read(&plan->arena, plan->inventory, &jobs)) < 0)
        return status;
    for (const struct job *job = jobs; job; job = job->next)
        for (int physical = 0; physical < plan->inventory->count; physical++)
            if (job->taken[physical] && plan->own->taken[physical] && !encloses(job, plan->own))
                return job_keep_waiting(plan->own);
    return 1;
}

/*
 * Returns 1 once our job holds its devices, 0 if it must wait, or a negative errno. It first reads
 * only the jobs that were in the way last time, so a long queue costs a waiter nothing.
 */
static int try_to_hold(struct queue_plan *plan)
{
    struct queue_plan last = *plan;
    int status = job_keep_waiting(plan->own);

    *plan = (struct queue_plan){last.inventory, last.own,
                                .asked_ms = answer_is_fresh(&last) ? last.asked_ms : 0};
    for (const struct job *taker = last.takers; taker && status == 0; taker = taker->next_taker)
        status = job_read(&plan->arena, plan->inventory, taker->path, &plan->jobs);
    arena_release(&last.arena);
    if (status < 0 || !plan_queue(plan))
        return status;
    /* Ask the driver only if the files leave us enough devices, since asking is much slower. */
    while (status == 0 && (status = jobs_read(&plan->arena, plan->inventory, &plan->jobs)) == 0 &&
           plan_queue(plan) && ask_and_make_plan(plan))
        status = claim(plan);
    return status;
}

static const char *describe_device(struct arena *arena, const struct queue_plan *plan, int physical)
{
    for (const struct job *taker = plan->takers; taker; taker = taker->next_taker)
        if (taker->taken[physical] && !taker->is_holding)
            return text_join(
                arena, "is kept for a job that waits: ", describe_job(arena, taker, NULL), "");
    return text_join(arena, "is used by ",
                     describe_holders(arena, plan->inventory, physical, plan->jobs, NULL), "");
}

static const char *describe_shortage(struct arena *arena, struct queue_plan *plan, bool may_wait)
{
    const struct job *own = plan->own;
    const char *lines = "";

    if (!plan->asked_ms)
        ask_and_make_plan(plan);
    for (int physical = 0; physical < plan->inventory->count; physical++)
        if (own->wanted[physical] && !own->taken[physical])
            lines = text_format(arena, "%s\n  device %d %s", lines, physical,
                                describe_device(arena, plan, physical));
    return text_format(arena, "too few devices are free: %d, and --gpus asks for %d%s%s",
                       plan->found, own->count,
                       may_wait ? "" : "; add --wait SECONDS to wait for them", lines);
}

struct obstacle queue_wait(const struct invocation *invocation, const struct inventory *inventory,
                           struct expectation *expectation, struct job *own)
{
    struct obstacle obstacle = {.status = STATUS_WRONG_COUNT, .may_retry = true};
    struct queue_plan plan = {.inventory = inventory, .own = own};
    int status = try_to_hold(&plan);

    /* Only the driver says "busy". It may still list a job that has just ended, so try again. */
    if (status == 0 && plan.asked_ms) {
        usleep(LINGER_MS * 1000);
        status = try_to_hold(&plan);
    }
    for (; status == 0; status = try_to_hold(&plan)) {
        /* Keep the first reason until the deadline, so that it is printed only once. */
        if (!obstacle.reason || now_ms() >= expectation->deadline_ms)
            obstacle.reason = describe_shortage(invocation->arena, &plan, expectation->wait_ms > 0);
        if (!expectation_wait(invocation, expectation, &obstacle))
            break;
    }
    arena_release(&plan.arena);
    json_use_arena(invocation->arena);
    obstacle.may_retry = false;
    if (status < 0)
        return obstacle_trouble(lock_folder_fault(invocation->arena, status));
    return status > 0 ? (struct obstacle){0} : obstacle;
}
