#include "shim/runtime/uses.h"

#include <errno.h>

#include "core/findings/finding_calls.h"
#include "shim/report/publish.h"
#include "shim/report/report.h"
#include "shim/runtime/device.h"

static uint64_t bit_of(int logical)
{
    return (unsigned)logical < 64 ? UINT64_C(1) << logical : 0;
}

static void split(struct thread_library *own)
{
    uint64_t quick = own->repeatable ? own->repeatable | own->withheld : 0;
    bool is_used = own->used & bit_of(own->binding.logical);

    own->repeatable = quick & (is_used ? own->used : ~own->used);
    own->withheld = quick & ~own->repeatable;
}

static void report_stray(const struct call *call, const struct stray *stray)
{
    const struct library_state *state = call->state;
    struct arena arena = {0};
    struct finding *findings = NULL;
    int saved_errno = errno;

    finding_stray_context(&arena, &findings, &state->chooser, stray->logical,
                          numbering_to_physical(state->plan, &state->numbering, stray->logical),
                          stray->call.function, stray->call.library);
    report_findings(&state->plan->settings, findings);
    arena_release(&arena);
    errno = saved_errno;
}

void uses_note_opened(const struct call *call, int logical)
{
    struct thread_library *own = thread_in(call->library);

    if (logical < 0 || own->used & bit_of(logical))
        return;
    own->used |= bit_of(logical);
    split(own);

    /* An unbound thread is the cause, and has its own finding. */
    struct stray stray = publish_use(call, logical, own->binding.finding != BINDING_IS_UNBOUND);
    if (stray.logical >= 0)
        report_stray(call, &stray);
}

static int current_device(const struct call *call, struct binding binding)
{
    bool is_placed = binding.state == BINDING_SELECTED || binding.state == BINDING_BOUND;

    if (is_placed && binding.logical >= 0 && binding.finding != BINDING_IS_UNBOUND)
        return binding.logical;
    if (binding.state != BINDING_OWN)
        return binding_has_default(call->api) ? 0 : CHOICE_NONE;

    int saved_errno = errno;
    int logical = numbering_to_logical(&call->state->numbering, device_ask(call));
    errno = saved_errno;
    return logical;
}

void uses_note_call(const struct call *call)
{
    uses_note_opened(call, current_device(call, thread_in(call->library)->binding));
}

void uses_note_selection(const struct call *call, int logical)
{
    const struct interface *api = call->api;
    struct thread_library *own = thread_in(call->library);
    bool is_used = own->used & bit_of(logical);

    own->withheld = 0;
    split(own);
    if (!is_used || !own->repeatable)
        own->use_cell = 0;
    if (!is_used && call->function->role == ROLE_SET_DEVICE &&
        (api->selection_is_counted || library_function(call->library, api->selection_opens_since)))
        uses_note_opened(call, logical);
}
