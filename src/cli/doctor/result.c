#include "cli/doctor/result.h"

#include <string.h>

#include "cli/doctor/assumed.h"
#include "cli/doctor/order.h"
#include "core/finding_calls.h"
#include "core/repair.h"
#include "util/text.h"

struct examiner {
    struct arena *arena;
    const struct question *question;
    struct checkup *checkup;
    char *const *view; /* What the runtime read in the survey; NULL if it was not asked. */
};

static const struct device undescribed;

static char *const *undo_repairs(struct arena *arena, char *const *environment)
{
    struct edit *edits = NULL;

    for (char *const *entry = environment; entry && *entry; entry++) {
        const char *rest = text_after(*entry, REPAIR_NOTE_PREFIX);
        const char *name = rest ? text_copy(arena, rest, strcspn(rest, "=")) : NULL;
        const char *typed;

        if (name && repair_recall(arena, environment, name, &typed))
            edits_set(arena, &edits, name, typed);
    }
    return environment_edit(arena, environment, edits);
}

static char *const *remove_masks(struct arena *arena, const struct vendor *vendor,
                                 char *const *environment)
{
    struct edit *edits = NULL;

    FOR_EACH_VARIABLE (variable, vendor)
        edits_set(arena, &edits, variable->name, NULL);
    if (vendor->lower_variable)
        edits_set(arena, &edits, vendor->lower_variable, NULL);
    return environment_edit(arena, environment, edits);
}

/* A real driver takes seconds to start, so the survey's answer is used again where it holds. */
static int ask(const struct examiner *examiner, char *const *environment, struct probe *probe)
{
    const struct question *question = examiner->question;
    struct probe_request request = question->request;

    request.environment = environment;
    if (examiner->view && vendor_masks_match(request.vendor, environment, examiner->view))
        *probe = examiner->checkup->survey.probe;
    else if (question->machine->assumed)
        *probe = assumed_probe(examiner->arena, &request, question->assumed_count);
    else
        return probe_runtime(examiner->arena, &request, probe);
    return 0;
}

/* Whether asking under another mask could give another answer, in reasonable time. */
static bool is_worth_asking_again(const struct probe *probe)
{
    return probe->outcome != PROBE_NO_RUNTIME && probe->outcome != PROBE_UNLOADABLE &&
           probe->outcome != PROBE_HUNG;
}

static int take_survey(struct examiner *examiner)
{
    struct arena *arena = examiner->arena;
    const struct question *question = examiner->question;
    struct survey *survey = &examiner->checkup->survey;
    int status = survey_settle(arena, &question->request, question->machine, survey);

    if (status == 0 && !findings_refuse(survey->settlement.findings)) {
        char *const *view = environment_edit(arena, survey->environment, survey->settlement.view);

        status = ask(examiner, view, &survey->probe);
        examiner->view = view;
    }
    return status < 0 ? status : survey_number(arena, survey);
}

static int ask_unmasked(const struct examiner *examiner)
{
    struct arena *arena = examiner->arena;
    struct checkup *checkup = examiner->checkup;
    const struct survey *survey = &checkup->survey;
    const struct vendor *vendor = examiner->question->request.vendor;
    int status = 0;

    checkup->unmasked = survey->probe;
    if (is_worth_asking_again(&survey->probe))
        status =
            ask(examiner, remove_masks(arena, vendor, survey->environment), &checkup->unmasked);

    const struct finding *failure = checkup->unmasked.failure;
    if (failure && !findings_find(checkup->findings, failure->code))
        findings_add(
            arena, &checkup->findings, failure->code,
            text_format(arena, "%s%s", examiner->view ? "with no mask, " : "", failure->message),
            failure->fix);
    if (!failure && checkup->unmasked.answer.count == 0 &&
        !findings_find(checkup->findings, FINDING_NO_DEVICE))
        findings_add(arena, &checkup->findings, FINDING_NO_DEVICE,
                     "the runtime has no device even with no mask, so a program fails or falls "
                     "back to the CPU; a container or a job must be given its devices",
                     runtime_fix(arena, vendor));
    return status;
}

/* The index that @p device has under no mask, if exactly one device there answers to it. */
static int identify(const struct probe *unmasked, const struct device *device)
{
    int physical = PHYSICAL_UNKNOWN;

    if (!unmasked->devices || (!*device->uuid && !*device->pci_address))
        return PHYSICAL_UNKNOWN;
    for (int i = 0; i < unmasked->answer.count; i++) {
        if (!text_equal(device->uuid, unmasked->devices[i].uuid) ||
            !text_equal(device->pci_address, unmasked->devices[i].pci_address))
            continue;
        if (physical != PHYSICAL_UNKNOWN)
            return PHYSICAL_UNKNOWN;
        physical = i;
    }
    return physical;
}

static struct sight sight_with_shim(struct arena *arena, const struct checkup *checkup)
{
    const struct survey *survey = &checkup->survey;
    int count = survey->numbering.count;
    struct visible_device *devices = arena_alloc(arena, (size_t)(count + 1) * sizeof(*devices));

    for (int logical = 0; devices && logical < count; logical++) {
        const struct device *device =
            survey->probe.devices ? survey_device(survey, logical) : &undescribed;
        int physical = identify(&checkup->unmasked, device);

        if (physical == PHYSICAL_UNKNOWN)
            physical = numbering_to_physical(&survey->settlement, &survey->numbering, logical);
        devices[logical] =
            (struct visible_device){physical < 0 ? PHYSICAL_UNKNOWN : physical, device};
    }
    return (struct sight){devices ? count : 0, devices};
}

static int ask_without_shim(const struct examiner *examiner)
{
    struct checkup *checkup = examiner->checkup;
    const struct sight *with_shim = &checkup->with_shim;
    struct probe probe;
    int status = ask(examiner, checkup->typed, &probe);

    if (status < 0)
        return status;

    int count = probe.devices ? probe.answer.count : 0;
    struct visible_device *devices =
        arena_alloc(examiner->arena, (size_t)(count + 1) * sizeof(*devices));
    bool differs = count != with_shim->count ||
                   (probe.failure != NULL) != (checkup->survey.probe.failure != NULL) ||
                   checkup->survey.numbering.state == NUMBERING_REFUSED;

    for (int logical = 0; devices && logical < count; logical++) {
        int physical = identify(&checkup->unmasked, &probe.devices[logical]);

        devices[logical] = (struct visible_device){physical, &probe.devices[logical]};
        differs = differs || (physical != PHYSICAL_UNKNOWN &&
                              physical != with_shim->devices[logical].physical);
    }
    checkup->differs_without_shim = differs;
    checkup->without_shim = (struct sight){devices ? count : 0, devices};
    checkup->failure_without_shim = probe.failure;
    return 0;
}

/* The shim has one answer of the runtime, so some of its fixes only say where to look next. */
static void sharpen(struct arena *arena, struct checkup *checkup)
{
    const struct finding *failure = checkup->survey.probe.failure;
    const struct finding *stray = findings_find(checkup->findings, FINDING_MASK_OUT_OF_RANGE);

    for (struct finding *finding = checkup->findings; finding; finding = finding->next) {
        if (finding->code == FINDING_NO_DEVICE && stray && checkup->unmasked.answer.count > 0)
            finding->fix = stray->fix;
        if (!text_after(finding->fix, "visshim doctor"))
            continue;
        if (failure && failure->code == finding->code)
            finding->message = failure->message;
        finding->fix = finding->code == FINDING_MASK_IGNORED
                           ? "visshim run -- COMMAND  # the mask holds only with the shim"
                           : runtime_fix(arena, checkup->survey.settlement.situation.vendor);
    }
}

static void choose(struct arena *arena, struct checkup *checkup)
{
    const struct settlement *settlement = &checkup->survey.settlement;
    const struct numbering *numbering = &checkup->survey.numbering;

    checkup->chooser = chooser_make(arena, settlement, numbering->count, &checkup->findings);
    if (checkup->chooser.preset >= numbering->count)
        incident_bad_preset(arena, &checkup->findings, settlement, numbering, &checkup->chooser);
}

static void report_no_vendor(struct arena *arena, const struct question *question,
                             struct checkup *checkup)
{
    checkup->unmasked.outcome = checkup->survey.probe.outcome = PROBE_NO_RUNTIME;
    settings_read(arena, question->request.environment, &checkup->findings);
    findings_add(arena, &checkup->findings, FINDING_NO_RUNTIME,
                 "this machine has no vendor's device node or runtime library, so programs run on "
                 "the CPU; a container needs both passed in",
                 "visshim doctor --assume nvidia:8  # to check a mask for another machine");
}

int checkup_make(struct arena *arena, const struct question *question, struct checkup *checkup)
{
    struct examiner examiner = {.arena = arena, .question = question, .checkup = checkup};
    const struct survey *survey = &checkup->survey;

    *checkup = (struct checkup){.typed = undo_repairs(arena, question->request.environment),
                                .chooser = {.preset = CHOICE_NONE}};
    if (!question->request.vendor) {
        report_no_vendor(arena, question, checkup);
        return arena_status(arena);
    }

    int status = take_survey(&examiner);
    if (status < 0)
        return status;
    findings_copy(arena, &checkup->findings, survey->numbering.findings);
    if (survey->numbering.count > 0)
        choose(arena, checkup);

    if ((status = ask_unmasked(&examiner)) < 0)
        return status;
    sharpen(arena, checkup);
    checkup->with_shim = sight_with_shim(arena, checkup);
    order_check(arena, checkup);

    if (question->asks_without_shim && !question->machine->assumed &&
        is_worth_asking_again(&checkup->unmasked))
        status = ask_without_shim(&examiner);
    return status < 0 ? status : arena_status(arena);
}
