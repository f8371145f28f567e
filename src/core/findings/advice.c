#include "core/findings/advice.h"

#include <string.h>

#include "core/findings/slip.h"
#include "core/record/allocation.h"
#include "core/record/job_masks.h"
#include "core/record/written.h"
#include "util/text.h"

/* Counts past this many are taken to give the same advice as the last. */
enum {
    COUNTS_TRIED = 64
};

/* A fix in the making: what the two layers are to hold. */
struct cure {
    const struct check *check;
    struct layers layers;
    const char *subject; /* The variable at fault, which is written even if its meaning stays. */
    struct mask lower;
    struct mask upper;
};

int advice_device_count(const struct plan_inputs *inputs)
{
    if (inputs->unmasked_count)
        return *inputs->unmasked_count;
    return inputs->machine->device_count ? inputs->machine->device_count : -1;
}

static const char *numbers_up_to(struct arena *arena, int count)
{
    return count == 1 ? "only device 0" : text_format(arena, "devices 0 to %d", count - 1);
}

/* The entries of @p mask that are in @p outer too. */
static struct mask mask_common(struct arena *arena, const struct mask *mask,
                               const struct mask *outer)
{
    struct mask_entry *entries = arena_alloc(arena, (size_t)mask->count * sizeof *entries);
    struct mask common = {.limits = true, .entries = entries};

    for (int i = 0; entries && i < mask->count; i++) {
        const struct mask alone = {.limits = true, .count = 1, .entries = &mask->entries[i]};

        if (mask_compare(&alone, outer) == MASK_INSIDE)
            entries[common.count++] = mask->entries[i];
    }
    return mask_head(&common, common.count);
}

struct bounds bounds_inherited(const struct check *check, const struct mask *wanted)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    struct mask devices = layers_read(check->arena, inputs->vendor, inputs->started_with).devices;

    if (mask_compare(wanted, &devices) != MASK_OUTSIDE)
        devices =
            job_masks_devices(check->arena, inputs->vendor, inputs->environment, inputs->machine);
    return (struct bounds){devices, NULL};
}

static struct bounds bounds_of(const struct check *check, const struct mask *wanted)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    char *const *recorded = NULL;

    if (vendor_is_multiplexed(inputs->vendor, inputs->environment, inputs->machine))
        return (struct bounds){0};
    (void)allocation_read(check->arena, inputs->environment, inputs->machine, &recorded);

    struct mask allocated = layers_read(check->arena, inputs->vendor, recorded).devices;
    if (allocated.count)
        return (struct bounds){allocated, ALLOCATION_LIFT};

    /* The faulty mask itself may be what was inherited, and is then no limit to its cure. */
    const struct mask *faulty = &check->plan->layers.devices;
    struct bounds bounds = bounds_inherited(check, wanted);

    if (mask_equal(&bounds.devices, faulty))
        bounds.devices =
            job_masks_devices(check->arena, inputs->vendor, inputs->environment, inputs->machine);
    return mask_equal(&bounds.devices, faulty) ? (struct bounds){0} : bounds;
}

const char *advice_within(struct arena *arena, const struct mask *wanted, const struct mask *given,
                          struct mask *meant)
{
    struct mask common = mask_common(arena, wanted, given);

    *meant = mask_probably_meant(arena, wanted, given);
    if (common.count && common.count == given->count)
        *meant = common;
    if (!wanted->limits || wanted->count >= meant->count)
        return NULL;
    return text_join(arena, "choose from the devices that you were given: ",
                     text_escape(arena, mask_text(arena, given)), "");
}

static struct mask devices_of(const struct cure *cure)
{
    return mask_compose(cure->check->arena, &cure->lower, &cure->upper);
}

static void show_devices(struct cure *cure, const struct mask *devices)
{
    struct arena *arena = cure->check->arena;

    *(cure->lower.limits ? &cure->lower : &cure->upper) = *devices;
    if (cure->lower.limits && cure->upper.limits)
        cure->upper = mask_first(arena, devices->count);
}

/* Each of the next three returns NULL, or else a fix that names no device. */

static const char *fit_lower(struct cure *cure)
{
    struct arena *arena = cure->check->arena;
    int shown = devices_of(cure).count;

    if (!cure->lower.count || shown >= cure->upper.count || shown == cure->lower.count)
        return NULL;
    /* An entry past the lower list is nearly always a physical number. */
    if (!cure->upper.has_names && mask_compare(&cure->upper, &cure->lower) == MASK_INSIDE) {
        cure->upper = mask_within(arena, &cure->lower, &cure->upper);
        return NULL;
    }
    return text_format(arena, "choose from what %s leaves: %s", cure->layers.vendor->lower_variable,
                       numbers_up_to(arena, cure->lower.count));
}

static bool is_past(const struct mask *mask, int count)
{
    for (int i = 0; i < mask->count; i++)
        if (mask->entries[i].index >= count)
            return true;
    return false;
}

/* A container numbers its devices from 0, in the host's order. */
static struct mask as_in_container(struct arena *arena, const struct mask *host)
{
    struct mask sorted = mask_sorted(arena, host);

    return mask_within(arena, &sorted, host);
}

static const char *fit_count(struct cure *cure, int count)
{
    struct arena *arena = cure->check->arena;
    struct mask *outer = cure->lower.limits ? &cure->lower : &cure->upper;

    if (count < 1 || count > MASK_ENTRY_LIMIT || !is_past(outer, count) || outer->has_names ||
        mask_has_tiles(outer))
        return NULL;
    if (outer->count == count) {
        *outer = as_in_container(arena, outer);
        return NULL;
    }

    struct mask all = mask_first(arena, count);
    struct mask wanted = devices_of(cure);
    struct mask kept = mask_common(arena, &wanted, &all);

    if (wanted.count >= count && kept.count < count)
        kept = all;
    if (!kept.count && wanted.count)
        return text_join(arena, "choose from what this machine has: ", numbers_up_to(arena, count),
                         "");
    show_devices(cure, &kept);
    return NULL;
}

static const char *fit_bounds(struct cure *cure)
{
    struct arena *arena = cure->check->arena;
    struct mask wanted = devices_of(cure);
    struct bounds bounds = bounds_of(cure->check, &wanted);
    enum mask_relation relation = mask_compare(&wanted, &bounds.devices);
    struct mask meant;

    if (relation == MASK_INSIDE || (relation == MASK_INCOMPARABLE && !bounds.lift))
        return NULL;

    const char *hint = advice_within(arena, &wanted, &bounds.devices, &meant);
    if (!hint)
        show_devices(cure, &meant);
    return hint;
}

static const char *add(struct arena *arena, const char *line, const char *name,
                       const struct mask *mask)
{
    return text_format(arena, "%s %s=%s", line, name, mask_text(arena, mask));
}

/* Whether an overruled alias would hide a device of the new mask, and is meant for this runtime. */
static bool is_in_the_way(const struct cure *cure, const char *name, const struct mask *alias)
{
    const struct plan_inputs *inputs = &cure->check->plan->inputs;

    /* A conflict that is there already has its own finding, whose fix may keep the alias. */
    if (mask_equal(&cure->upper, &cure->check->plan->layers.upper))
        return false;
    return alias->count && mask_compare(&cure->upper, alias) == MASK_OUTSIDE &&
           !vendor_has_rival_for(inputs->vendor, name, inputs->machine);
}

static const char *as_export(const struct cure *cure)
{
    const struct layers *layers = &cure->layers;
    const struct vendor *vendor = layers->vendor;
    struct arena *arena = cure->check->arena;
    bool is_unread = layers->winner && layers->winner->kind == VARIABLE_LAUNCHERS;
    const char *line = "export";

    if (!mask_equal(&cure->lower, &layers->lower) ||
        text_equal(cure->subject, vendor->lower_variable))
        line = add(arena, line, vendor->lower_variable, &cure->lower);
    FOR_EACH_VARIABLE (variable, vendor) {
        const struct mask *alias = &layers->aliases[variable - vendor->variables];
        bool is_needed = variable == layers->winner ? !mask_equal(alias, &cure->upper)
                                                    : is_in_the_way(cure, variable->name, alias);

        if (is_needed || text_equal(variable->name, cure->subject) ||
            (is_unread && text_equal(variable->name, vendor_variable(vendor))))
            line = add(arena, line, variable->name, &cure->upper);
    }
    return line;
}

static struct advice advise(struct cure cure, int count)
{
    const struct mask_plan *plan = cure.check->plan;
    const struct vendor *vendor = plan->inputs.vendor;
    struct arena *arena = cure.check->arena;
    const char *hint;

    cure.lower = cure.layers.lower;
    cure.upper = cure.layers.upper;
    hint = fit_lower(&cure);
    /* A relative mask holds no physical numbers, and relative.c has the fix for one too long. */
    if (!hint && !plan->layers.base.limits && !(hint = fit_count(&cure, count)))
        hint = fit_bounds(&cure);
    if (hint)
        return (struct advice){hint, false};
    if (vendor->ignores_order || (vendor->mask_must_ascend && !plan->hides_mask))
        cure.upper = mask_sorted(arena, &cure.upper);
    /* Every release reads a UUID in the lower mask, and only newer ones do in an alias. */
    if (cure.upper.has_names && vendor->lower_variable && !cure.lower.limits) {
        cure.lower = cure.upper;
        cure.upper = mask_first(arena, cure.lower.count);
    }
    return (struct advice){as_export(&cure), true};
}

/* A slip in one layer must not cost the fix of another its devices. */
static char *const *without_slips(struct arena *arena, const struct plan_inputs *inputs)
{
    struct edit *edits = NULL;

    FOR_EACH_MASK_NAME (name, inputs->vendor) {
        struct mask mask =
            mask_parse(arena, environment_get(inputs->environment, name), inputs->vendor);
        struct mask meant;

        if (mask.count && mask.flaws & MASK_CUT_SHORT &&
            slip_correct(arena, mask.typed, inputs->vendor, &meant))
            edits_set(arena, &edits, name, mask_text(arena, &meant));
    }
    return environment_edit(arena, inputs->environment, edits);
}

struct advice advice_for_variable(const struct check *check, const char *name,
                                  const struct mask *mask)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    struct arena *arena = check->arena;
    char *const *edited =
        environment_edit(arena, without_slips(arena, inputs),
                         &(struct edit){.name = name, .value = mask_text(arena, mask)});

    edited = environment_edit(arena, edited, written_update(arena, edited));

    struct layers layers = layers_read(arena, inputs->vendor, edited);
    return advise((struct cure){.check = check, .layers = layers, .subject = name},
                  advice_device_count(inputs));
}

static struct cure cure_of_masks(const struct check *check)
{
    const struct layers *layers = &check->plan->layers;

    return (struct cure){
        .check = check,
        .layers = *layers,
        .subject = layers->winner ? layers->winner->name : layers->vendor->lower_variable,
    };
}

struct advice advice_for_masks(const struct check *check)
{
    return advise(cure_of_masks(check), advice_device_count(&check->plan->inputs));
}

struct advice advice_for_count(const struct check *check, int least, int most)
{
    struct advice advice = advise(cure_of_masks(check), least);

    for (int more = 1; more <= most - least && more < COUNTS_TRIED; more++)
        if (!text_equal(advise(cure_of_masks(check), least + more).fix, advice.fix))
            return (struct advice){
                "visshim doctor  # shows how many devices there are, or why there are none", false};
    return advice;
}

bool advice_lacks_nodes(const struct vendor *vendor, const struct machine *machine)
{
    return vendor->control_nodes[0] && !vendor_has_devices(vendor, machine) &&
           !(vendor->shared_node && machine->has_node(vendor->shared_node));
}

static const char *container_options(struct arena *arena, const struct vendor *vendor)
{
    const char *nodes = vendor->device_nodes;
    const char *options = "";

    if (vendor->container_option)
        return text_join(arena, " ", vendor->container_option, "");
    if (text_after(vendor->control_nodes[0], "/dev/"))
        options = text_join(arena, " --device ", vendor->control_nodes[0], "");
    if (!nodes)
        return options;
    if (text_after(nodes, "/dev/dri/"))
        return text_join(arena, options, " --device /dev/dri", "");
    return text_format(arena, "%s --device %.*sN", options, (int)strcspn(nodes, "[*"), nodes);
}

const char *advice_for_container(struct arena *arena, const struct vendor *vendor)
{
    return text_format(arena,
                       "start the container with its devices, as in docker run%s, or ask for them "
                       "in the pod or job. Outside a container, load the driver",
                       container_options(arena, vendor));
}
