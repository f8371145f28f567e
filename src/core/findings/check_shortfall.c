/* Why the runtime shows fewer devices than the mask names. */
#include "core/findings/advice.h"
#include "core/findings/slip.h"
#include "util/text.h"

static const char *what_is_left(struct arena *arena, int count, int named)
{
    if (!count)
        return "selects no device";
    return text_format(arena, "selects only %d of its %d devices", count, named);
}

static void finding_past_lower(const struct check *check)
{
    const struct vendor *vendor = check->plan->inputs.vendor;
    const struct layers *layers = &check->plan->layers;
    struct arena *arena = check->arena;
    const struct mask *typed = &layers->aliases[layers->winner - vendor->variables];
    const struct mask_entry *missing = &layers->upper.entries[layers->devices.count];
    const char *leaves =
        missing->name ? text_join(arena, "hides ", text_escape(arena, missing->name), "")
        : layers->lower.count == 1
            ? "leaves one device, and its number here is 0"
            : text_format(arena, "leaves %d devices, and their numbers here are 0 %s %d",
                          layers->lower.count, layers->lower.count == 2 ? "and" : "to",
                          layers->lower.count - 1);

    finding_add_fault(
        check, FINDING_MASK_OUT_OF_RANGE,
        text_format(arena, "%s %s. %s %s",
                    text_assignment(arena, layers->winner->name, typed->typed),
                    what_is_left(arena, layers->devices.count, layers->upper.count),
                    text_assignment(arena, vendor->lower_variable, layers->lower.typed), leaves),
        NULL, advice_for_masks(check).fix);
}

static void add_missing(const struct check *check, int count, const char *cause, const char *fix)
{
    struct arena *arena = check->arena;

    finding_add_fault(check, FINDING_MASK_OUT_OF_RANGE,
                      text_format(arena, "%s %s. %s", check_describe_masks(check),
                                  what_is_left(arena, count, check->plan->layers.devices.count),
                                  cause),
                      NULL, fix);
}

static void finding_missing_name(const struct check *check, int count)
{
    const struct vendor *vendor = check->plan->inputs.vendor;
    const struct layers *layers = &check->plan->layers;
    struct arena *arena = check->arena;
    const char *name = layers->devices.entries[count].name;
    bool is_in_alias = layers->upper.has_names;
    const struct mask *list = is_in_alias ? &layers->upper : &layers->lower;
    const char *variable = is_in_alias ? layers->winner->name : vendor->lower_variable;
    const char *cause =
        text_join(arena, "The runtime does not find ", text_escape(arena, name), "");
    struct mask meant;

    if (slip_correct(arena, mask_text(arena, list), vendor, &meant) && !mask_equal(&meant, list))
        add_missing(check, count,
                    text_format(arena, "A UUID must begin with \"%s\"", vendor->uuid_prefix),
                    advice_for_variable(check, variable, &meant).fix);
    else if (is_in_alias && vendor->lower_variable && !layers->lower.limits)
        add_missing(check, count, cause,
                    text_format(arena,
                                "check the UUID, and put it in %s, which every release reads",
                                vendor->lower_variable));
    else
        add_missing(check, count, cause,
                    "run visshim list without the mask, and copy a UUID from there");
}

/* The count that a container was given, if the mask repeats the host's numbers; else 0. */
static int count_in_container(const struct check *check, const struct mask *list)
{
    const struct plan_inputs *inputs = &check->plan->inputs;

    FOR_EACH (name, inputs->vendor->container_variables) {
        struct mask given =
            mask_parse(check->arena, environment_get(inputs->environment, *name), inputs->vendor);

        if (given.count == list->count && mask_compare(list, &given) == MASK_INSIDE)
            return given.count;
    }
    return 0;
}

static int highest(const struct mask *mask, int count)
{
    int index = -1;

    for (int i = 0; i < count; i++)
        index = mask->entries[i].index > index ? mask->entries[i].index : index;
    return index;
}

static void finding_missing_index(const struct check *check, int count, int known)
{
    const struct mask_plan *plan = check->plan;
    const struct layers *layers = &plan->layers;
    struct arena *arena = check->arena;
    /* The lower list may have ended at an entry that the upper one does not pick. */
    bool is_stacked = layers->lower.limits && layers->upper.limits;
    const struct mask *outer = layers->lower.limits ? &layers->lower : &layers->devices;
    int least = count ? highest(&layers->devices, count) + 1 : 1;
    int most = is_stacked ? highest(outer, outer->count) : layers->devices.entries[count].index;
    const char *cause = text_format(arena,
                                    "There is no device %d here. A container or a job numbers its "
                                    "own devices from 0",
                                    most);

    if (known < 0)
        known = count_in_container(check, outer);
    if (known >= least && known <= most)
        least = most = known;
    if (plan->is_narrowed) {
        add_missing(check, count, cause, "start no more ranks on a node than it has devices");
        return;
    }
    if (layers->base.limits) {
        add_missing(check, count, cause, "give visshim run only devices that exist");
        return;
    }

    struct advice advice =
        least <= most ? advice_for_count(check, least, most)
                      : (struct advice){vendor_driver_fix(arena, plan->inputs.vendor), false};
    bool takes_others = advice.names_devices && !count && least == most && outer->count >= most;
    add_missing(check, count, cause,
                text_join(arena, advice.fix,
                          takes_others ? "  # only where all the devices here are yours" : "", ""));
}

static void finding_missing(const struct check *check, int count, int known)
{
    const struct vendor *vendor = check->plan->inputs.vendor;
    const struct mask_entry *first = check->plan->layers.devices.entries;
    const char *name = first[count].name;

    if (count && vendor->keeps_to_one_notation && !name != !first->name)
        add_missing(check, count, "UUIDs and numbers cannot be mixed in one list",
                    "write every entry as a number, or every entry as a UUID");
    else if (count && first->name && vendor->slice_prefix &&
             text_after(first->name, vendor->slice_prefix))
        add_missing(check, count, "A process can use only one MIG slice",
                    "start one process for each slice, and give each its own mask");
    else if (name)
        finding_missing_name(check, count);
    else
        finding_missing_index(check, count, known);
}

/* Whether the list shows every device before it runs out, as `0,1,...,7` does on 4. */
static bool loses_no_device(const struct mask *devices, int count)
{
    for (int logical = 0; logical < count; logical++)
        if (devices->entries[logical].name || devices->entries[logical].index >= count)
            return false;
    return devices->entries[count].index == count;
}

/* Whether a scheduler wrote this vendor's variable beside the one that the job is meant to use. */
static bool is_another_vendors_mask(const struct mask_plan *plan, int count)
{
    const struct plan_inputs *inputs = &plan->inputs;
    const struct variable *own = plan->layers.winner;

    if (!own || !own->is_set_on_any_machine)
        return false;

    bool has_devices = count || vendor_has_devices(inputs->vendor, inputs->machine);
    FOR_EACH_VENDOR (other)
        FOR_EACH_MASK_NAME (name, other)
            if (other != inputs->vendor && environment_get(inputs->environment, name) &&
                (!has_devices || vendor_has_devices(other, inputs->machine)))
                return true;
    return false;
}

void check_shortfall(const struct check *check, int count, int known)
{
    const struct plan_inputs *inputs = &check->plan->inputs;
    const struct layers *layers = &check->plan->layers;
    const struct mask *devices = &layers->devices;
    struct arena *arena = check->arena;
    bool has_none = known == 0;

    if (!count && (layers->veto || findings_explain(*check->findings, FINDING_NO_DEVICE)))
        return;
    if (is_another_vendors_mask(check->plan, count))
        return;
    /* What is left of a list that cannot be read is not what was meant. */
    if (count < devices->count && !has_none &&
        (layers->upper.flaws | layers->lower.flaws) & MASK_CUT_SHORT)
        return;
    if (count < devices->count && !has_none && mask_has_tiles(devices)) {
        finding_tile_missing(check, count);
        return;
    }
    if (count < devices->count && !has_none && !loses_no_device(devices, count))
        finding_missing(check, count, known);
    else if (devices->count < layers->lower.count && devices->count < layers->upper.count)
        finding_past_lower(check);
    else if (!count && devices->count)
        finding_add_fault(check, FINDING_NO_DEVICE,
                          text_join(arena, "the runtime finds no device for ",
                                    check_describe_masks(check),
                                    ", so the program fails or runs on the CPU"),
                          NULL,
                          advice_lacks_nodes(inputs->vendor, inputs->machine)
                              ? advice_for_container(arena, inputs->vendor)
                              : vendor_driver_fix(arena, inputs->vendor));
}
