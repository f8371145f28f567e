#include "core/bind/binding.h"

bool binding_is_open(struct binding binding, const struct interface *api,
                     const struct chooser *chooser)
{
    if (binding.state == BINDING_BOUND)
        return chooser->policy == DEVICE_FOLLOW || !binding_has_default(api);
    return binding.state == BINDING_FRESH || binding.state == BINDING_DEFERRED;
}

static bool is_translated(const struct binding_facts *facts)
{
    return facts->numbering->state == NUMBERING_TRANSLATED;
}

static struct choice choice_kept_in(struct binding binding)
{
    return (struct choice){binding.logical, binding.finding == BINDING_IS_MOVED ? CHOSEN_BY_WORKER
                                                                                : CHOSEN_BY_THREAD};
}

static struct choice wanted(struct binding binding, const struct binding_facts *facts)
{
    bool follows = facts->chooser->policy == DEVICE_FOLLOW;

    if (facts->chooser->policy == DEVICE_OFF && !is_translated(facts))
        return (struct choice){CHOICE_NONE, CHOSEN_BY_THREAD};
    if (facts->sibling.state == BINDING_SELECTED)
        return (struct choice){facts->sibling.logical, CHOSEN_BY_THREAD};
    if (!follows && binding.state != BINDING_FRESH)
        return choice_kept_in(binding);
    if (!follows && facts->sibling.state != BINDING_FRESH)
        return choice_kept_in(facts->sibling);

    struct choice choice =
        choose_device(facts->chooser, &facts->selections, facts->kind, facts->has_asked);
    /* The program gave the runtime a default device, so its use would not have failed. */
    if (choice.reason == CHOSEN_BY_VENDOR_VARIABLE && is_translated(facts) && facts->ordinal >= 0)
        choice.logical = 0;
    return choice;
}

int binding_target(struct binding binding, const struct binding_facts *facts)
{
    int logical = wanted(binding, facts).logical;

    /* The runtime's default is its own device 0, which the mask may hide. */
    return logical < 0 && is_translated(facts) ? 0 : logical;
}

static struct binding_decision keep(enum binding_state state, int logical,
                                    enum binding_finding finding)
{
    return (struct binding_decision){BINDING_KEEP, {logical, state, finding}};
}

/* A thread that is told which device it has knows where it is. */
static enum binding_finding finding_if_left(const struct binding_facts *facts, int logical)
{
    bool knows = facts->has_asked && (facts->ordinal >= 0 || !facts->api->threads_start_unbound);

    return logical == CHOICE_NONE || (logical == CHOICE_SEVERAL && knows) ? BINDING_IS_QUIET
                                                                          : BINDING_IS_UNBOUND;
}

/* With no device at all, the thread may yet be given one. */
static struct binding_decision leave(const struct binding_facts *facts, int logical)
{
    return keep(facts->api->threads_start_unbound ? BINDING_FRESH : BINDING_BOUND, logical,
                finding_if_left(facts, logical));
}

/* It got there through a function that the registry does not know. */
static bool has_moved_itself(struct binding binding, const struct binding_facts *facts, int target)
{
    bool is_off_default = numbering_to_logical(facts->numbering, facts->ordinal) >= 0 &&
                          (facts->ordinal > 0 || facts->api->contexts);

    return is_off_default && (target < 0 || (binding.state == BINDING_FRESH &&
                                             facts->sibling.state == BINDING_FRESH));
}

/* Binding may create a context, which a mere question about the device must not. */
static bool is_better_deferred(const struct binding_facts *facts)
{
    return facts->call == BINDING_ASKS_DEVICE && !facts->api->selection_is_free &&
           !(facts->api->contexts && facts->target_is_alive);
}

struct binding_decision binding_decide(struct binding binding, const struct binding_facts *facts)
{
    int target = binding_target(binding, facts);

    if (target == CHOICE_NONE)
        return leave(facts, CHOICE_NONE);

    struct choice choice = wanted(binding, facts);
    int current = numbering_to_logical(facts->numbering, facts->ordinal);
    bool is_on_hidden = facts->ordinal >= 0 && current < 0;
    bool is_default = choice.logical < 0 && target == 0;

    if (has_moved_itself(binding, facts, target))
        return keep(BINDING_OWN, CHOICE_NONE, BINDING_IS_QUIET);
    /* A framework selects its own device if get-device fails, so this only saves a failing use. */
    if (choice.reason == CHOSEN_BY_VENDOR_VARIABLE && (facts->call != BINDING_USES || current >= 0))
        return keep(BINDING_FRESH, CHOICE_NONE, BINDING_IS_QUIET);
    if (target >= facts->numbering->count)
        return (struct binding_decision){BINDING_BAD_PRESET, {.logical = CHOICE_NONE}};
    if (target < 0 || (!facts->acts && current != target) ||
        (is_default && facts->api->threads_start_unbound && facts->ordinal < 0))
        return leave(facts, choice.logical);

    enum binding_finding finding =
        is_default ? finding_if_left(facts, choice.logical) : BINDING_IS_QUIET;
    if (current == target)
        return keep(BINDING_BOUND, choice.logical,
                    binding.finding == BINDING_IS_MOVED ? BINDING_IS_MOVED : finding);
    if (!is_default && !is_on_hidden && target != facts->chooser->preset && !facts->target_is_alive)
        return leave(facts, CHOICE_NONE);
    /* Device 0 is where a thread would land anyway, if the runtime gives it any. */
    if (!is_default && choice.reason == CHOSEN_BY_WORKER &&
        (target || facts->api->threads_start_unbound))
        finding = BINDING_IS_MOVED;
    if (is_better_deferred(facts))
        return keep(BINDING_DEFERRED, choice.logical, finding);
    return (struct binding_decision){BINDING_SET, {choice.logical, BINDING_BOUND, finding}};
}
