#include "shim/runtime.h"

#include <errno.h>
#include <string.h>

#include "core/finding_calls.h"
#include "shim/device.h"
#include "shim/environ.h"
#include "shim/process.h"
#include "shim/report.h"
#include "shim/report_calls.h"
#include "util/machine.h"

/* One for each vendor, and the last for unknown_vendor. */
static struct runtime runtimes[VENDOR_LIMIT + 1];

static struct runtime *runtime_of(const struct vendor *vendor)
{
    uint32_t bit = vendor_bit(vendor);

    return &runtimes[bit ? __builtin_ctz(bit) : VENDOR_LIMIT];
}

static uint32_t neighbours_of(const struct vendor *own)
{
    uint32_t neighbours = 0;

    FOR_EACH_LIBRARY (library)
        FOR_EACH_VENDOR (vendor)
            if (vendor_offers(vendor, library->api) && !vendor_offers(own, library->api))
                neighbours |= vendor_bit(vendor);
    return neighbours;
}

static const struct settled *settle(struct arena *arena, const struct library *library)
{
    struct settled *settled = arena_alloc(arena, sizeof *settled);
    uintptr_t digest = environ_digest();
    struct evidence evidence = {
        .own = library->marks,
        .nearby = libraries_nearby,
        .environment = environ_copy(arena),
        .machine = &this_machine,
    };

    if (arena->failed)
        return NULL;

    const struct vendor *vendor = vendor_identify(library->api, &evidence, &settled->reason);
    struct situation situation = {
        .vendor = vendor,
        .environment = evidence.environment,
        .started_with = process.started_with,
        .machine = &this_machine,
        .neighbours = neighbours_of(vendor),
    };
    settled->digest = digest;
    settled->runtime = runtime_of(vendor);
    settlement_make(arena, &situation, &settled->settlement);
    settled->view = environment_edit(arena, situation.environment, settled->settlement.view);
    return arena->failed ? NULL : settled;
}

/* Settlements are never freed, so a runtime that keeps failing gets one only for a new mask. */
static bool is_current(const struct library *library, const struct settled *settled, enum look look)
{
    struct arena arena = {0};

    if ((look == LOOK_QUICKLY && environ_digest() == settled->digest) ||
        environ_equals(settled->settlement.situation.environment))
        return true;
    if (!library->failure)
        return false;

    bool same = !incident_changed_variable(&arena, &settled->settlement, environ_copy(&arena));
    arena_release(&arena);
    return same;
}

/* An earlier settlement that can stand in for @p fresh, or NULL. */
static const struct settled *find_spare(const struct library *library, const struct settled *fresh)
{
    const struct settled *fixed = fresh->runtime->fixed;
    const struct settled *spare = library->spare_settled;

    if (fixed)
        return fixed;
    return spare && spare->runtime == fresh->runtime &&
                   environ_equals(spare->settlement.situation.environment)
               ? spare
               : NULL;
}

static const struct settled *use(struct library *library, const struct settled *settled)
{
    const struct settled *fixed = settled->runtime->fixed;

    if (fixed)
        settled = fixed;
    library->settled = settled;
    library->view = settled->view;
    return settled;
}

const struct settled *runtime_settle(struct library *library, enum look look)
{
    const struct settled *settled = library->settled;
    int saved_errno = errno;

    if (!settled || (!settled->runtime->fixed && !is_current(library, settled, look))) {
        struct arena arena = {0};
        const struct settled *fresh = settle(&arena, library);
        const struct settled *spare = fresh ? find_spare(library, fresh) : NULL;

        if (fresh &&
            atomic_compare_exchange_strong(&library->settled, &settled, spare ? spare : fresh))
            settled = spare ? spare : fresh;
        if (settled != fresh || !fresh)
            arena_release(&arena);
    }
    errno = saved_errno;
    return settled ? use(library, settled) : NULL;
}

const struct settled *runtime_prepare(struct library *library, enum look look)
{
    const struct settled *settled = runtime_settle(library, look);

    /* A getenv() brings its own view up to date, but nothing tells when `environ` is read. */
    FOR_EACH_LIBRARY (other) {
        if (settled && other != library && other->reads_environ && !other->abandoned &&
            vendor_offers(settled->settlement.situation.vendor, other->api))
            runtime_settle(other, look);
    }
    return settled;
}

static void note_initialiser(struct runtime *runtime, const struct call *call)
{
    if (atomic_exchange(&runtime->has_initialiser, true))
        return;
    strncpy(runtime->initialising_function, call->hook->name, FUNCTION_NAME_SIZE - 1);
    runtime->initialiser = call->caller;
}

void runtime_note_passive(const struct call *call)
{
    const struct settled *settled = call->library->settled;

    if (settled && settled->runtime->last_read)
        note_initialiser(settled->runtime, call);
}

static struct answer count_devices(const struct call *call, int init_error)
{
    const struct api *api = call->api;
    struct answer answer = {.api = api, .function = call->hook->name, .error = init_error};

    if (!init_error || init_error == api->already_initialised) {
        int (*count)(int *) = (int (*)(int *))library_function(call->library, api->count_function);

        answer.function = api->count_function;
        answer.error = count(&answer.count);
    }
    return answer;
}

static bool is_broken(const struct answer *answer)
{
    return answer->error && answer->error != answer->api->no_device;
}

/* What the runtime read is what counts, even if the variables have changed since. */
static const struct settled *fix(const struct settled *settled)
{
    struct runtime *runtime = settled->runtime;
    const struct settled *read = runtime->last_read;
    const struct settled *earlier = NULL;
    struct arena arena = {0};

    if (read && incident_changed_variable(&arena, &read->settlement,
                                          settled->settlement.situation.environment))
        settled = read;
    arena_release(&arena);
    return atomic_compare_exchange_strong(&runtime->fixed, &earlier, settled) ? settled : earlier;
}

static struct started *conclude(struct arena *arena, const struct call *call,
                                const struct settled *settled, const struct answer *answer)
{
    struct started *started = arena_alloc(arena, sizeof *started);

    if (!started)
        return NULL;
    started->runtime = settled->runtime;
    started->settlement = &settled->settlement;
    started->calls = device_find_calls(call->library);
    numbering_make(arena, started->settlement, answer, &started->numbering);
    started->chooser = chooser_make(arena, started->settlement, started->numbering.count,
                                    &started->numbering.findings);
    return arena->failed ? NULL : started;
}

static bool is_same_start(const struct started *one, const struct started *other)
{
    return one->settlement == other->settlement && one->numbering.state == other->numbering.state &&
           one->numbering.runtime_count == other->numbering.runtime_count &&
           memcmp(&one->calls, &other->calls, sizeof one->calls) == 0;
}

static void start(struct call *call, const struct settled *settled, int init_error)
{
    struct library *library = call->library;
    struct answer answer = {.api = call->api};
    struct arena arena = {0};

    if (!findings_refuse(settled->settlement.findings))
        answer = count_devices(call, init_error);
    if (is_broken(&answer)) {
        /* The driver may yet come up, so the next call asks again. */
        if (!init_error && answer.error == call->api->not_initialised)
            return;
        if (atomic_exchange(&library->failure, answer.error) == answer.error)
            return;
    } else {
        settled = use(library, fix(settled));
        note_initialiser(settled->runtime, call);
    }
    answer.missed_view = !settled->runtime->last_read && !library->reads_environ;

    const struct started *fresh = conclude(&arena, call, settled, &answer);
    const struct started *spare = library->spare_started;
    const struct started *started = fresh && spare && is_same_start(fresh, spare) ? spare : fresh;

    if (started && started->numbering.state == NUMBERING_BROKEN) {
        report_findings(&settled->settlement.settings, started->numbering.findings);
    } else if (started &&
               atomic_compare_exchange_strong(&library->started, &call->started, started)) {
        call->started = started;
        notice_started(call, settled);
    }
    if (!fresh || call->started != fresh)
        arena_release(&arena);
}

void runtime_start(struct call *call, const struct settled *settled, int init_error)
{
    int saved_errno = errno;

    start(call, settled, init_error);
    errno = saved_errno;
}

static bool is_in_use(const struct runtime *runtime)
{
    FOR_EACH_LIBRARY (library) {
        const struct settled *settled = library->settled;

        if (!library->is_companion && settled && settled->runtime == runtime)
            return true;
    }
    return false;
}

void runtime_unload(struct library *library)
{
    const struct settled *settled = library->settled;

    library->spare_settled = settled;
    library->spare_started = library->started;
    library_remove(library);
    if (!settled)
        return;

    struct runtime *runtime = settled->runtime;
    if (is_in_use(runtime))
        return;
    runtime->fixed = NULL;
    runtime->last_read = NULL;
    runtime->initialiser = NULL;
    runtime->has_initialiser = false;
    runtime->checked_version = 0;
    runtime->is_inherited = false;
    runtime->in_play = 0;
    runtime->main_latest = 0;
    device_forget_references(runtime);
}

bool runtimes_note_fork(void)
{
    bool has_inherited = false;

    FOR_EACH_LIBRARY (library) {
        const struct started *started = library->started;

        if (started && started->numbering.count) {
            started->runtime->is_inherited = true;
            has_inherited = true;
        }
    }
    if (has_inherited)
        hook_epoch_advance();
    return has_inherited;
}
