/* Every state of a thread, under every combination of facts. */
#include "core/bind/binding.h"
#include "support.h"

enum {
    COUNT = 2,
};

static const struct context_calls contexts;
static const struct interface apis[] = {
    {.name = "free selection", .selection_is_free = true},
    {.name = "costly selection"},
    {.name = "contexts", .contexts = &contexts},
    {.name = "no default", .threads_start_unbound = true, .selection_is_counted = true},
};
static const struct chooser choosers[] = {
    {.policy = DEVICE_AUTO, .preset = CHOICE_NONE},
    {.policy = DEVICE_AUTO, .preset = 1},
    {.policy = DEVICE_INDEX, .preset = 1},
    {.policy = DEVICE_INDEX, .preset = COUNT},
    {.policy = DEVICE_FOLLOW, .preset = CHOICE_NONE},
    {.policy = DEVICE_OFF, .preset = CHOICE_NONE},
};
static const struct numbering numberings[] = {
    {.state = NUMBERING_NATIVE, .count = COUNT, .runtime_count = COUNT},
    {.state = NUMBERING_TRANSLATED,
     .count = COUNT,
     .runtime_count = 3,
     .ordinals = (const int[]){1, 2},
     .logicals = (const int[]){-1, 0, 1}},
};
static const struct binding bindings[] = {
    {0},
    {.state = BINDING_DEFERRED, .logical = 1},
    {.state = BINDING_DEFERRED, .logical = 1, .finding = BINDING_IS_MOVED},
    {.state = BINDING_BOUND, .logical = 1},
    {.state = BINDING_BOUND, .logical = CHOICE_NONE},
    {.state = BINDING_SELECTED, .logical = 1},
    {.state = BINDING_OWN},
};
static const struct binding siblings[] = {
    {0},
    {.state = BINDING_BOUND, .logical = CHOICE_NONE},
    {.state = BINDING_SELECTED, .logical = 1},
};

struct digits {
    long rest;
};

static int take(struct digits *digits, size_t base)
{
    int digit = (int)(digits->rest % (long)base);

    digits->rest /= (long)base;
    return digit;
}

/* Returns false past the last combination. */
static bool combination(long number, struct binding *binding, struct binding_facts *facts)
{
    struct digits digits = {number};

    *binding = bindings[take(&digits, LENGTH(bindings))];
    facts->api = &apis[take(&digits, LENGTH(apis))];
    facts->chooser = &choosers[take(&digits, LENGTH(choosers))];
    facts->numbering = &numberings[take(&digits, LENGTH(numberings))];
    facts->acts = take(&digits, 2) || facts->numbering->state == NUMBERING_TRANSLATED;
    facts->call = take(&digits, 3);
    facts->kind = take(&digits, 4);
    facts->has_asked = take(&digits, 2) || facts->call == BINDING_ASKS_DEVICE;
    facts->sibling = siblings[take(&digits, LENGTH(siblings))];
    facts->selections.by_main = take(&digits, 4) - 2;
    facts->selections.by_workers = take(&digits, 4) - 2;
    facts->selections.main_latest =
        facts->selections.by_main == CHOICE_SEVERAL ? 1 : facts->selections.by_main;
    facts->selections.default_is_kept = take(&digits, 2);
    facts->selections.may_be_visit = take(&digits, 2);
    facts->ordinal = take(&digits, 3) - 1;
    facts->target_is_alive = take(&digits, 2);
    return digits.rest == 0;
}

/* The promise that @p decision breaks, or NULL. */
static const char *broken_promise(struct binding before, const struct binding_facts *facts,
                                  struct binding_decision decision)
{
    const struct chooser *chooser = facts->chooser;
    int target = binding_target(before, facts);
    bool is_translated = facts->numbering->state == NUMBERING_TRANSLATED;
    bool sets = decision.action == BINDING_SET;
    bool moves = sets || decision.binding.state == BINDING_DEFERRED;
    bool is_new = before.state == BINDING_FRESH && facts->sibling.state == BINDING_FRESH;
    bool is_inferred = moves && is_new && target != chooser->preset && !(is_translated && !target);
    bool is_by_worker = is_inferred && facts->selections.by_main == CHOICE_NONE;
    bool is_on_hidden = is_translated && facts->ordinal == 0;

    if (moves && (!facts->acts || (chooser->policy == DEVICE_OFF && !is_translated)))
        return "warn and off bind nothing";
    if (moves && (target < 0 || target >= COUNT))
        return "only a visible device is bound";
    if (is_inferred && (facts->kind == THREAD_MAIN || facts->kind == THREAD_RUNTIMES))
        return "inference moves neither the main thread nor the runtime's own";
    if (is_by_worker && facts->kind == THREAD_FIRST_CALLER)
        return "a worker does not move the first caller";
    if (is_by_worker && target && decision.binding.finding != BINDING_IS_MOVED)
        return "a move to a worker's device is announced";
    if (is_inferred && !is_by_worker && decision.binding.finding != BINDING_IS_QUIET)
        return "a move to the main thread's device is not";
    if (is_inferred && !facts->target_is_alive && !is_on_hidden)
        return "inference opens no device";
    if (sets && facts->call == BINDING_ASKS_DEVICE && !facts->api->selection_is_free &&
        !(facts->api->contexts && facts->target_is_alive))
        return "a question creates no context";
    if (moves && is_new && facts->ordinal > 0)
        return "a thread that has moved itself stays";
    if (is_on_hidden && facts->call == BINDING_USES && decision.action == BINDING_KEEP)
        return "no thread uses a device that the mask hides";
    if ((decision.action == BINDING_BAD_PRESET) && target != COUNT)
        return "only a preset that is out of range fails";
    if (facts->acts && facts->has_asked && !facts->api->threads_start_unbound &&
        decision.binding.finding == BINDING_IS_UNBOUND)
        return "a thread that has asked knows where it is";
    return NULL;
}

Test(binding, every_state_keeps_every_promise_under_all_facts)
{
    struct binding before;
    struct binding_facts facts;
    long actions[3] = {0};

    for (long number = 0; combination(number, &before, &facts); number++) {
        bool is_open = binding_is_open(before, facts.api, facts.chooser);

        if (is_open && before.state >= BINDING_SELECTED)
            cr_assert_fail("a thread's own choice must stand: combination %ld", number);
        if (!is_open)
            continue;

        struct binding_decision decision = binding_decide(before, &facts);
        const char *broken = broken_promise(before, &facts, decision);
        if (broken)
            cr_assert_fail("%s: combination %ld", broken, number);
        actions[decision.action]++;
    }
    cr_expect(actions[BINDING_KEEP] && actions[BINDING_SET] && actions[BINDING_BAD_PRESET]);
}

Test(binding, a_worker_that_selects_nothing_lands_as_the_manual_says)
{
    static const struct {
        const char *before;
        int by_main;
        int by_workers;
        bool has_asked;
        int lands_on;
        enum binding_finding finding;
    } rows[] = {
        {"nothing", CHOICE_NONE, CHOICE_NONE, false, 0, BINDING_IS_QUIET},
        {"main selected 1", 1, CHOICE_NONE, false, 1, BINDING_IS_QUIET},
        {"main and a worker selected 1", 1, 1, false, 1, BINDING_IS_QUIET},
        {"a worker selected 1", CHOICE_NONE, 1, false, 1, BINDING_IS_MOVED},
        {"several, and it asks", 0, 1, true, 0, BINDING_IS_QUIET},
        {"several", CHOICE_SEVERAL, CHOICE_NONE, false, 0, BINDING_IS_UNBOUND},
    };

    FOR_EACH_ROW (row, rows) {
        struct binding_facts facts = {
            .api = &apis[0],
            .chooser = &choosers[0],
            .numbering = &numberings[0],
            .acts = true,
            .call = BINDING_USES,
            .has_asked = row->has_asked,
            .selections = {.by_main = row->by_main, .by_workers = row->by_workers},
            .target_is_alive = true,
        };
        struct binding_decision decision = binding_decide((struct binding){0}, &facts);

        cr_expect_eq(decision.action == BINDING_SET ? decision.binding.logical : 0, row->lands_on,
                     "%s", row->before);
        cr_expect_eq(decision.binding.finding, row->finding, "%s", row->before);
    }
}
