#include "core/plan/launch.h"

#include <string.h>

#include "core/findings/check.h"
#include "core/record/word.h"

#define PRELOAD_VARIABLE "LD_PRELOAD"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* A launch that is being built. Each edit is applied to its environment at once. */
struct draft {
    struct arena *arena;
    const struct launch_request *request;
    struct launch *launch;
};

static void apply_edits(const struct draft *draft, const struct edit *edits)
{
    struct launch *launch = draft->launch;

    launch->environment = environment_edit(draft->arena, launch->environment, edits);
    for (; edits; edits = edits->next)
        edits_set(draft->arena, &launch->variables, edits->name, edits->value);
}

static void set_variable(const struct draft *draft, const char *name, const char *value)
{
    apply_edits(draft, &(struct edit){.name = name, .value = value});
}

/* Applies the edits, and notes that visshim wrote these masks, so a launcher may overrule them. */
static void set_masks(const struct draft *draft, const struct edit *edits)
{
    const struct vendor *vendor = draft->request->vendor;
    bool has_several = vendor->lower_variable || vendor->variables[1].name;
    struct edit *notes = NULL;

    apply_edits(draft, edits);
    for (const struct edit *edit = edits; edit; edit = edit->next) {
        /* The lower mask gets no note and so is never removed: a launcher's alias indexes it. */
        if (has_several && edit->value && !text_equal(edit->name, vendor->lower_variable))
            written_add(draft->arena, &notes, draft->launch->environment,
                        (struct written_note){edit->name, WRITTEN_LAUNCHED, .vendor = vendor});
        else
            written_forget(draft->arena, &notes, draft->launch->environment, edit->name);
    }
    apply_edits(draft, notes);
}

/* No runtime has given a count yet, so a deferred finding is added as if its device exists. */
static void add_finding(const struct draft *draft, const struct finding *finding)
{
    findings_append(draft->arena, &draft->launch->findings, finding);
    draft->launch->needs_device_list |= finding->above_count > 0 && finding->refuses;
}

/* A bad entry only ends a variable's list, but it makes `visshim run` refuse its own list. */
static void check_list(const struct check *check, const struct mask_request *asked)
{
    struct arena *arena = check->arena;
    const struct vendor *vendor = check->vendor;
    const struct mask *list = &asked->devices;
    struct mask meant = vendor->grammar.mask_must_ascend ? mask_sorted(arena, list) : *list;
    const char *fix =
        text_format(arena, "%s %s", asked->option, list->limits ? mask_text(arena, &meant) : "all");
    struct finding *refusal = NULL;

    if (list->flaws & MASK_TOO_LONG)
        refusal = findings_add(arena, check->findings, FINDING_MASK_INVALID,
                               text_format(arena, "%s is over the limit of %d bytes or %d entries",
                                           asked->subject, MASK_TEXT_LIMIT, MASK_ENTRY_LIMIT),
                               "list only devices that exist");
    else if (list->flaws & MASK_CUT_SHORT)
        refusal = findings_add(
            arena, check->findings, FINDING_MASK_INVALID,
            text_format(arena, "%s has \"%s\", which is not a device number", asked->subject,
                        text_escape(arena, list->bad_entry)),
            text_format(arena, "list numbers, ranges or UUIDs, as in %s 0,2-3", asked->option));
    else if (vendor->grammar.mask_must_ascend && !mask_ascends(list))
        refusal = findings_add(
            arena, check->findings, FINDING_MASK_ORDER,
            text_format(arena, "%s is not in rising order, so the %s runtime would not start",
                        asked->subject, vendor->name),
            fix);
    else if (list->flaws & MASK_REPEATS)
        check_report(check, FINDING_MASK_DUPLICATE, NULL, fix_advice(fix),
                     "%s names a device twice", asked->subject);
    else if (list->was_sorted)
        finding_order_ignored(check, asked->subject, list, fix);
    /* The user has just typed the list, so a bad one stops the launch in every mode. */
    if (refusal)
        refusal->refuses = true;
}

static void write_devices(const struct draft *draft, const struct layers *inherited,
                          const struct mask *devices, enum aliases aliases)
{
    struct edit *edits = NULL;

    /* With --ray, Ray rewrites no alias, so they cannot come to differ and all may be set. */
    variables_set_devices(draft->arena, &edits, inherited, devices,
                          draft->request->ray ? ALIASES_ALL : aliases);
    set_masks(draft, edits);
}

static void write_list(const struct draft *draft)
{
    const struct launch_request *request = draft->request;
    struct arena *arena = draft->arena;
    char *const *environment = draft->launch->environment;
    struct mask_plan inherited = {
        .inputs = {.vendor = request->vendor,
                   .environment = environment,
                   .machine = request->machine},
        .settings = settings_read(arena, environment, NULL),
        .layers = layers_read(arena, request->vendor, environment),
        .bounds = bounds_read_for_list(arena, request->vendor, environment, request->machine),
    };
    struct check check = check_of(arena, &inherited, &draft->launch->findings);
    struct mask_request asked = {
        .devices = mask_parse_list(arena, request->list, request->vendor),
        .subject = text_format(arena, "%s \"%s\"", request->list_source,
                               text_escape(arena, request->list)),
        .option = request->list_source,
    };

    check.deferred = &inherited.deferred;
    check_list(&check, &asked);
    draft->launch->needs_device_list = bounds_need_uuids(&inherited.bounds, &asked.devices);
    if (!findings_refuse(*check.findings))
        relative_resolve_list(&check, &inherited.layers, &asked);
    if (!findings_refuse(*check.findings))
        asked.devices = check_request(&check, &asked);
    for (const struct finding *at = inherited.deferred; at; at = at->next)
        add_finding(draft, at);
    write_devices(draft, &inherited.layers, &asked.devices, ALIASES_FEWEST);
}

static void write_chosen(const struct draft *draft)
{
    const struct vendor *vendor = draft->request->vendor;
    const struct mask *chosen = draft->request->chosen;
    const char *sibling = vendor->lower_layer ? vendor->lower_layer->sibling_variable : NULL;
    struct layers layers = layers_read(draft->arena, vendor, draft->launch->environment);
    struct mask upper = layers.lower.limits ? mask_first(draft->arena, chosen->count) : *chosen;

    write_devices(draft, &layers, chosen, layers.devices.limits ? ALIASES_IN_USE : ALIASES_FEWEST);
    /* Slurm also sets GPU_DEVICE_ORDINAL, whose old numbers would now mean other devices. */
    if (sibling && environment_get(draft->launch->environment, sibling))
        set_variable(draft, sibling, mask_text(draft->arena, &upper));
}

bool launch_narrows(const struct mask_plan *plan)
{
    return plan->bounds.kind == BOUNDS_ALLOCATED && plan->settings.masks != MASKS_RELATIVE &&
           plan->layers.devices.count &&
           !mask_equal(&plan->layers.devices, &plan->bounds.inner.devices);
}

/* Reports only what stops the launch or changes its devices. The shim prints the rest later. */
static void check_masks(const struct draft *draft)
{
    const struct plan_inputs inputs = {
        .vendor = draft->request->vendor,
        .environment = draft->launch->environment,
        .machine = draft->request->machine,
    };
    struct mask_plan plan;

    (void)mask_plan_predict(draft->arena, &inputs, &plan);
    draft->launch->needs_device_list |= plan.needs_uuids;
    for (const struct finding *at = plan.findings; at; at = at->next)
        if (at->refuses || at->code == FINDING_UNKNOWN_VENDOR || at->code == FINDING_MASK_RELATIVE)
            add_finding(draft, at);
    for (const struct finding *at = plan.deferred; at; at = at->next)
        if (at->refuses)
            add_finding(draft, at);

    /* Later masks are positions in these devices, so write the devices as physical numbers. */
    if (plan.relative_devices.count) {
        struct layers typed = layers_read(draft->arena, inputs.vendor, inputs.environment);

        write_devices(draft, &typed, &plan.relative_devices, ALIASES_IN_USE);
    }
    if (launch_narrows(&plan) && bounds_compare(draft->arena, &plan.bounds, &plan.layers.devices,
                                                inputs.machine) == MASK_INSIDE)
        set_variable(
            draft, ALLOCATION_VARIABLE,
            allocation_record_inner(draft->arena, draft->launch->environment, inputs.machine));
}

/* An outer allocation stays as it is, so that a launcher inside may widen its mask again. */
static void record_allocation(const struct draft *draft)
{
    const struct launch_request *request = draft->request;
    struct arena *arena = draft->arena;
    char *const *environment = draft->launch->environment;
    char *const *recorded = NULL;
    struct edit *outer = NULL;

    if (allocation_read(arena, environment, request->machine, &recorded) == 0 && !request->chosen &&
        (!request->vendor || layers_read(arena, request->vendor, recorded).devices.limits))
        return;

    /* Keep the outer allocation's masks, except those that the chosen devices replace. */
    for (; recorded && *recorded; recorded++) {
        const char *name = entry_name(arena, *recorded);

        if (!request->chosen || !vendor_reads(request->vendor, name))
            edits_set(arena, &outer, name, entry_value(*recorded, name));
    }

    const char *record =
        allocation_record(arena, environment_edit(arena, environment, outer), request->machine);
    if (record || environment_get(environment, ALLOCATION_VARIABLE))
        set_variable(draft, ALLOCATION_VARIABLE, record);
}

/* On AMD, Ray reads only HIP_VISIBLE_DEVICES, and fails to start if only ROCR's mask is set. */
static void prepare_ray(const struct draft *draft)
{
    struct arena *arena = draft->arena;
    const struct vendor *vendor = draft->request->vendor;
    struct layers layers = layers_read(arena, vendor, draft->launch->environment);
    struct edit *edits = NULL;

    if (layers.devices.limits &&
        !environment_get(draft->launch->environment, vendor_variable(vendor))) {
        struct mask upper = layers.winner ? layers.upper : mask_first(arena, layers.lower.count);

        variables_set_upper(arena, &edits, &layers, &upper, ALIASES_ALL);
    }
    set_masks(draft, edits);
    edits = NULL;
    variables_set_ray_flags(arena, &edits, vendor);
    apply_edits(draft, edits);
}

/* Adds the shim to LD_PRELOAD, and drops other copies. It goes last: a sanitizer must be first. */
static const char *preload_with(struct arena *arena, const char *preload, const char *shim_path)
{
    char *rest = preload && *preload ? (char *)text_duplicate(arena, preload) : NULL;
    const char *list = "";
    bool is_listed = false;

    for (const char *entry; !arena->failed && (entry = strsep(&rest, " :"));) {
        const char *slash = strrchr(entry, '/');
        bool is_ours = text_equal(entry, shim_path);

        is_listed |= is_ours;
        if (*entry && (is_ours || !text_equal(slash ? slash + 1 : entry, SHIM_FILE_NAME)))
            list = text_append(arena, list, ":", entry);
    }
    return is_listed ? list : text_append(arena, list, ":", shim_path);
}

/* Lists unchanged masks and settings too: `visshim env` may write a file that inherits nothing. */
static void list_inherited(const struct draft *draft)
{
    struct launch *launch = draft->launch;
    char **entries = environment_masks(draft->arena, launch->environment);

    for (char **entry = entries; entry && *entry; entry++) {
        size_t length = strspn(*entry, NAME_LETTERS);
        const char *name = text_copy(draft->arena, *entry, length);

        if ((*entry)[length] == '=' && !edits_find(launch->variables, name))
            edits_set(draft->arena, &launch->variables, name, *entry + length + 1);
    }
}

int launch_make(struct arena *arena, const struct launch_request *request, struct launch *launch)
{
    /* The steps fail only for lack of memory, which the arena remembers. */
    const struct draft draft = {.arena = arena, .request = request, .launch = launch};

    *launch = (struct launch){.environment = environment_edit(arena, request->environment, NULL)};
    for (const struct edit *edit = request->settings; edit; edit = edit->next)
        set_variable(&draft, edit->name, edit->value ? word_strip(arena, edit->value) : NULL);
    if (request->chosen)
        write_chosen(&draft);
    else if (request->list)
        write_list(&draft);
    if (findings_refuse(launch->findings))
        return arena_status(arena);
    apply_edits(&draft,
                repair_masks(arena, launch->environment,
                             environment_masks(arena, launch->environment), request->machine));
    if (request->ray)
        prepare_ray(&draft);
    record_allocation(&draft);
    if (request->vendor)
        check_masks(&draft);
    list_inherited(&draft);
    set_variable(&draft, PRELOAD_VARIABLE,
                 preload_with(arena, environment_get(launch->environment, PRELOAD_VARIABLE),
                              request->shim_path));
    return arena_status(arena);
}
