#include "core/launch.h"

#include <string.h>

#include "core/allocation.h"
#include "core/mask_plan.h"
#include "core/repair.h"
#include "util/text.h"

#define PRELOAD_VARIABLE "LD_PRELOAD"
#define PRELOAD_SEPARATORS " :"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* A launch in the making. Its environment follows each edit. */
struct draft {
    struct arena *arena;
    const struct launch_request *request;
    struct launch *launch;
};

static void set(const struct draft *draft, const char *name, const char *value)
{
    struct launch *launch = draft->launch;

    edits_set(draft->arena, &launch->variables, name, value);
    launch->environment = environment_edit(draft->arena, launch->environment,
                                           &(struct edit){.name = name, .value = value});
}

static void set_all(const struct draft *draft, const struct edit *edits)
{
    for (const struct edit *edit = edits; edit; edit = edit->next)
        set(draft, edit->name, edit->value);
}

static void drop(const struct draft *draft, const char *name)
{
    if (environment_get(draft->launch->environment, name))
        set(draft, name, NULL);
}

/* A note about an earlier value would blame the new one for that one's fault. */
static void set_mask(const struct draft *draft, const char *name, const char *value)
{
    set(draft, name, value);
    drop(draft, text_join(draft->arena, REPAIR_NOTE_PREFIX, name, ""));
}

/*
 * An alias that the runtime prefers to the usual variable is not introduced: it would overrule
 * every launcher that narrows the usual one.
 */
static void set_aliases(const struct draft *draft, const struct mask *mask)
{
    const struct vendor *vendor = draft->request->vendor;
    bool precedes_usual = true;

    FOR_EACH_VARIABLE (variable, vendor) {
        precedes_usual &= !text_equal(variable->name, vendor_variable(vendor));
        if (!precedes_usual || variable->kind != VARIABLE_READ ||
            environment_get(draft->launch->environment, variable->name))
            set_mask(draft, variable->name, mask_text(draft->arena, mask));
    }
}

/* A lower mask is never removed, since programs that read only that one would see everything. */
static void set_devices(const struct draft *draft, const struct mask *devices)
{
    const char *lower = draft->request->vendor->lower_variable;
    struct mask upper = *devices;

    if (devices->count > 0 && lower && environment_get(draft->launch->environment, lower)) {
        set_mask(draft, lower, mask_text(draft->arena, devices));
        upper = mask_first(draft->arena, devices->count);
    }
    set_aliases(draft, &upper);
}

static void report(const struct draft *draft, enum finding_code code, bool refuses,
                   const char *message, const char *fix)
{
    struct finding *finding =
        findings_add(draft->arena, &draft->launch->findings, code, message, fix);

    if (finding)
        finding->refuses = refuses;
}

static const char *flag_text(struct arena *arena, const struct mask *list)
{
    return text_join(arena, "--visible ", text_escape(arena, mask_text(arena, list)), "");
}

static const char *typed_text(struct arena *arena, const struct mask *list)
{
    return text_join(arena, "--visible \"", text_escape(arena, list->typed), "\"");
}

/* A variable is cut short at a bad entry, but a flag is refused: nothing has started yet. */
static void check_list(const struct draft *draft, const struct mask *list)
{
    struct arena *arena = draft->arena;
    const struct vendor *vendor = draft->request->vendor;
    const char *typed = typed_text(arena, list);
    struct mask sorted = mask_sorted(arena, list);

    if (list->flaws & MASK_TOO_LONG)
        report(draft, FINDING_MASK_INVALID, true,
               text_format(arena, "%s is over the limit of %d bytes or %d entries", typed,
                           MASK_TEXT_LIMIT, MASK_ENTRY_LIMIT),
               "list only devices that exist");
    else if (list->flaws & MASK_CUT_SHORT)
        report(draft, FINDING_MASK_INVALID, true,
               text_format(arena, "%s has the entry \"%s\", which names no device", typed,
                           text_escape(arena, list->bad_entry)),
               "list physical indices, ranges or UUIDs, as in --visible 0,2-3");
    else if (vendor->mask_must_ascend && !list->has_names && !mask_equal(list, &sorted))
        report(draft, FINDING_MASK_ORDER, true,
               text_format(arena, "%s does not ascend, so the %s runtime would not start", typed,
                           vendor->name),
               flag_text(arena, &sorted));
    else if (list->flaws & MASK_REPEATS)
        report(draft, FINDING_MASK_DUPLICATE, false,
               text_join(arena, typed, " names a device twice, which counts once", ""),
               flag_text(arena, list));
}

/* The devices that a launch was given. */
struct grant {
    struct mask devices;
    /* How to lift the limit; NULL if the mask was merely inherited, and so limits nothing. */
    const char *lift;
};

static struct grant find_grant(const struct draft *draft)
{
    const struct launch_request *request = draft->request;
    char *const *environment = draft->launch->environment;
    char *const *recorded = NULL;

    (void)allocation_read(draft->arena, environment, request->machine, &recorded);

    struct layers layers = layers_read(draft->arena, request->vendor, recorded);
    if (layers.devices.limits)
        return (struct grant){layers.devices, "unset " ALLOCATION_VARIABLE};

    /* A scheduler writes the lower layer afresh, but may pass on an alias from another step. */
    layers = layers_read(draft->arena, request->vendor, environment);
    return (struct grant){
        .devices = layers.lower.limits ? layers.lower : layers.devices,
        .lift = allocation_in_job(environment) ? "--mode warn" : NULL,
    };
}

/* The devices to write for @p list. */
static struct mask hold_to_grant(const struct draft *draft, const struct mask *list)
{
    struct arena *arena = draft->arena;
    struct settings settings = settings_read(arena, draft->launch->environment, NULL);
    struct grant grant = find_grant(draft);
    enum mask_relation relation = mask_compare(list, &grant.devices);
    bool binds = grant.lift && settings_act(&settings);

    if (relation == MASK_INSIDE)
        return *list;

    struct mask meant = mask_probably_meant(arena, list, &grant.devices);
    const char *typed = typed_text(arena, list);
    const char *given = text_escape(arena, mask_text(arena, &grant.devices));
    const char *fix = flag_text(arena, &meant);

    if (relation == MASK_INCOMPARABLE && grant.lift)
        report(draft, FINDING_ALLOCATION_UNCHECKED, false,
               text_format(arena,
                           "%s and the allocation %s do not name devices in the same way, so "
                           "the list is obeyed unchecked",
                           typed, given),
               fix);
    else if (grant.lift)
        report(draft, FINDING_OUTSIDE_ALLOCATION, binds && list->limits,
               text_format(arena, "%s reaches outside the allocation %s%s", typed, given,
                           binds && !list->limits ? ", so only those devices are visible" : ""),
               binds ? text_join(arena, fix, "  # or lift the limit: ", grant.lift) : fix);
    else if (relation == MASK_OUTSIDE)
        report(draft, FINDING_MASK_WIDENED, false,
               text_format(arena,
                           "%s reaches outside the inherited mask %s, to devices that may "
                           "be another job's",
                           typed, given),
               fix);
    return binds && !list->limits ? grant.devices : *list;
}

static void write_list(const struct draft *draft)
{
    const struct launch_request *request = draft->request;
    struct mask list = mask_parse(draft->arena, request->visible, request->vendor->group_prefix);

    check_list(draft, &list);
    if (findings_refuse(draft->launch->findings))
        return;
    list = hold_to_grant(draft, &list);
    set_devices(draft, &list);
}

static void repair(const struct draft *draft)
{
    struct edit *repairs = NULL;

    (void)repair_environment(draft->arena, draft->launch->environment, draft->request->machine,
                             &repairs);
    set_all(draft, repairs);
}

/* Of the other findings the shim will speak, if the command turns out to use a device. */
static void check_masks(const struct draft *draft)
{
    struct plan_inputs inputs = {
        .vendor = draft->request->vendor,
        .environment = draft->launch->environment,
        .machine = draft->request->machine,
    };
    struct mask_plan plan;

    (void)mask_plan_make(draft->arena, &inputs, &plan);
    for (const struct finding *finding = plan.findings; finding; finding = finding->next)
        if (finding->refuses || finding->code == FINDING_UNKNOWN_VENDOR)
            report(draft, finding->code, finding->refuses, finding->message, finding->fix);
}

/* The outer record's masks stay, so that a launcher inside may widen its mask again. */
static void record_allocation(const struct draft *draft)
{
    const struct launch_request *request = draft->request;
    struct arena *arena = draft->arena;
    char *const *environment = draft->launch->environment;
    char *const *recorded = NULL;
    struct edit *outer = NULL;

    if (allocation_read(arena, environment, request->machine, &recorded) == 0 &&
        (!request->vendor || layers_read(arena, request->vendor, recorded).devices.limits))
        return;

    /* What is left of a valid record limits only other vendors. */
    for (; recorded && *recorded; recorded++) {
        const char *name = entry_name(arena, *recorded);

        edits_set(arena, &outer, name, entry_value(*recorded, name));
    }

    const char *record =
        allocation_record(arena, environment_edit(arena, environment, outer), request->machine);
    if (record)
        set(draft, ALLOCATION_VARIABLE, record);
    else
        drop(draft, ALLOCATION_VARIABLE);
}

/* Ray does not start under a lower mask alone. It names all its flags in one way. */
static void prepare_ray(const struct draft *draft)
{
    struct arena *arena = draft->arena;
    const struct vendor *vendor = draft->request->vendor;
    struct layers layers = layers_read(arena, vendor, draft->launch->environment);
    const char *flag = vendor->framework.ray_noset;

    if (layers.lower.limits &&
        !environment_get(draft->launch->environment, vendor_variable(vendor))) {
        struct mask upper = layers.winner ? layers.upper : mask_first(arena, layers.lower.count);

        set_aliases(draft, &upper);
    }
    set(draft,
        flag ? flag : text_join(arena, "RAY_EXPERIMENTAL_NOSET_", vendor_variable(vendor), ""),
        "1");
}

static bool names_a_shim(const char *entry)
{
    const char *slash = strrchr(entry, '/');

    return text_equal(slash ? slash + 1 : entry, SHIM_FILE_NAME);
}

/* Last, since a sanitizer's runtime must come first. It replaces any other copy of the shim. */
static const char *preload_with(struct arena *arena, const char *preload, const char *shim_path)
{
    const char *rest = preload ? preload : "";
    char *list = arena_alloc(arena, strlen(rest) + strlen(shim_path) + 2);
    char *end = list;
    bool listed = false;

    if (!list)
        return "";
    while (*(rest += strspn(rest, PRELOAD_SEPARATORS))) {
        size_t length = strcspn(rest, PRELOAD_SEPARATORS);
        const char *entry = text_copy(arena, rest, length);

        listed |= text_equal(entry, shim_path);
        if (text_equal(entry, shim_path) || !names_a_shim(entry))
            end = stpcpy(stpcpy(end, end > list ? ":" : ""), entry);
        rest += length;
    }
    if (!listed)
        stpcpy(stpcpy(end, end > list ? ":" : ""), shim_path);
    return list;
}

/* What is printed may be used where nothing is inherited, as an env file is. */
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
    set_all(&draft, request->settings);
    if (request->visible)
        write_list(&draft);
    if (findings_refuse(launch->findings))
        return arena_status(arena);
    repair(&draft);
    if (request->ray)
        prepare_ray(&draft);
    record_allocation(&draft);
    if (request->vendor)
        check_masks(&draft);
    list_inherited(&draft);
    set(&draft, PRELOAD_VARIABLE,
        preload_with(arena, environment_get(launch->environment, PRELOAD_VARIABLE),
                     request->shim_path));
    return arena_status(arena);
}
