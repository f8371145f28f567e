/* Why the runtime shows fewer devices than the mask names. */
#include <string.h>

#include "core/findings/check.h"

/* @p masks select @p count devices, which is fewer than they name. */
static void report_fewer(const struct check *check, const char *masks, int count, const char *cause,
                         struct fix fix)
{
    const struct layers *layers = check->layers;
    int named = (layers->winner ? &layers->upper : &layers->lower)->count;
    const char *effect =
        count ? text_format(check->arena, "only %d of its %d devices", count, named) : "no device";

    check_report(check, FINDING_MASK_OUT_OF_RANGE, layers_variable(layers), fix,
                 "%s selects %s. %s", masks, effect, cause);
}

static void report_missing(const struct check *check, int count, const char *cause, struct fix fix)
{
    report_fewer(check, check_describe_masks(check), count, cause, fix);
}

static void report_past_lower(const struct check *check)
{
    const struct layers *layers = check->layers;
    struct arena *arena = check->arena;
    const char *name = layers->upper.entries[layers->devices.count].name;
    const char *lower = text_assignment(arena, layers->vendor->lower_variable, layers->lower.typed);
    int count = layers->lower.count;
    const char *cause =
        name         ? text_join(arena, "hides ", text_escape(arena, name), "")
        : count == 1 ? "leaves one device, and its number here is 0"
                     : text_format(arena, "leaves %d devices, and their numbers here are 0 %s %d",
                                   count, count == 2 ? "and" : "to", count - 1);

    report_fewer(check, layers_describe_alias(arena, layers, layers->winner), layers->devices.count,
                 text_join(arena, lower, " ", cause), meant_fix(check));
}

static void report_missing_name(const struct check *check, int count)
{
    const struct layers *layers = check->layers;
    const struct vendor *vendor = layers->vendor;
    struct arena *arena = check->arena;
    const struct mask *list = layers->upper.has_names ? &layers->upper : &layers->lower;
    struct mask corrected = typo_correct(arena, list, vendor);
    const char *cause = text_join(arena, "The runtime does not find ",
                                  text_escape(arena, layers->devices.entries[count].name), "");
    struct fix fix = fix_advice("run visshim list without the mask, and copy a UUID from there");

    if (corrected.has_names && !mask_equal(&corrected, list)) {
        cause = text_format(arena, "A UUID must begin with \"%s\"", vendor->grammar.uuid_prefix);
        fix = meant_fix(check);
    } else if (vendor->lower_variable && !layers->lower.limits) {
        fix.advice =
            text_format(arena, "check the UUID, and put it in %s, which every release reads",
                        vendor->lower_variable);
    }
    report_missing(check, count, cause, fix);
}

/* The count of a container's devices, if @p list repeats their numbers on the host; else 0. */
static int count_in_container(const struct check *check, const struct mask *list)
{
    FOR_EACH (name, check->vendor->container_variables) {
        struct mask given =
            mask_parse(check->arena, environment_get(check->environment, *name), check->vendor);

        if (given.count == list->count && mask_compare(list, &given) == MASK_INSIDE)
            return given.count;
    }
    return 0;
}

/* The runtime stopped at a missing index. That gives a least and a greatest count of devices. */
static void report_missing_index(const struct check *check, int count, int known)
{
    const struct layers *layers = check->layers;
    struct arena *arena = check->arena;
    struct mask found = mask_of(layers->devices.entries, count);
    int least = count ? mask_highest(&found) + 1 : 1;
    /* The lower list may have ended at an entry that the upper one does not pick. */
    int most = layers->lower.limits && layers->upper.limits ? mask_highest(&layers->lower)
                                                            : layers->devices.entries[count].index;
    const char *cause = text_format(
        arena, "There is no device %d here. A container or a job numbers its own devices from 0",
        most);
    struct fix fix = {0};

    if (known < 0)
        known = count_in_container(check, layers->lower.limits ? &layers->lower : &layers->devices);
    if (known >= least && known <= most)
        least = most = known;
    if (check->plan->is_narrowed)
        fix.advice = "start no more ranks on a node than it has devices";
    else if (layers->base.limits)
        fix.advice = "give visshim run only devices that exist";
    else if (least > most)
        fix.advice = vendor_driver_fix(arena, layers->vendor);
    else
        fix = meant_fix_for_counts(check, least, most);
    report_missing(check, count, cause, fix);
}

static void report_missing_tile(const struct check *check, int count)
{
    const struct tile_modes *modes = check->vendor->grammar.tiles;
    const char *advice =
        text_format(check->arena, "name tiles that exist and set %s=%s, or list whole cards",
                    modes->variable, modes->keeping);

    if (!findings_find(*check->findings, FINDING_TILE_DROPPED))
        check_report(check, FINDING_TILE_DROPPED, layers_variable(check->layers),
                     fix_advice(advice),
                     "%s selects only %d of its %d cards. The runtime drops a card or a tile that "
                     "does not exist",
                     check_describe_masks(check), count, check->layers->devices.count);
}

static void report_missing_entry(const struct check *check, int count, int known)
{
    const struct vendor *vendor = check->vendor;
    const struct mask_entry *first = check->layers->devices.entries;
    const char *name = first[count].name;

    if (count && vendor->grammar.keeps_to_one_notation && !name != !first->name)
        report_missing(check, count, "UUIDs and numbers cannot be mixed in one list",
                       fix_advice("write every entry as a number, or every entry as a UUID"));
    else if (count && first->name && vendor->grammar.slice_prefix &&
             text_after(first->name, vendor->grammar.slice_prefix))
        report_missing(check, count, "A process can use only one MIG slice",
                       fix_advice("start one process for each slice, and give each its own mask"));
    else if (name)
        report_missing_name(check, count);
    else
        report_missing_index(check, count, known);
}

bool advice_lacks_nodes(const struct vendor *vendor, const struct machine *machine)
{
    return vendor->detection.control_nodes[0] && !vendor_has_devices(vendor, machine) &&
           !(vendor->detection.shared_node && machine->has_node(vendor->detection.shared_node));
}

static const char *container_options(struct arena *arena, const struct vendor *vendor)
{
    const char *nodes = vendor->detection.device_nodes;
    const char *options = "";

    if (vendor->container_option)
        return text_join(arena, " ", vendor->container_option, "");
    if (text_after(vendor->detection.control_nodes[0], "/dev/"))
        options = text_join(arena, " --device ", vendor->detection.control_nodes[0], "");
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

static void report_no_device(const struct check *check)
{
    const char *advice = advice_lacks_nodes(check->vendor, check->machine)
                             ? advice_for_container(check->arena, check->vendor)
                             : vendor_driver_fix(check->arena, check->vendor);

    check_report(check, FINDING_NO_DEVICE, layers_variable(check->layers), fix_advice(advice),
                 "the runtime finds no device for %s, so the program fails or runs on the CPU",
                 check_describe_masks(check));
}

/* Whether the list names every device before its first missing one, as `0,...,7` does with 4. */
static bool loses_no_device(const struct mask *devices, int count)
{
    for (int logical = 0; logical < count; logical++)
        if (devices->entries[logical].name || devices->entries[logical].index >= count)
            return false;
    return devices->entries[count].index == count;
}

/* Whether the job uses another vendor, and Slurm has only set this vendor's variable as well. */
static bool is_another_vendors_mask(const struct check *check, int count)
{
    const struct variable *own = check->layers->winner;

    if (!own || !own->is_set_on_any_machine)
        return false;

    bool has_devices = count || vendor_has_devices(check->vendor, check->machine);
    FOR_EACH_VENDOR (other)
        FOR_EACH_MASK_NAME (name, other)
            if (other != check->vendor && environment_get(check->environment, name) &&
                (!has_devices || vendor_has_devices(other, check->machine)))
                return true;
    return false;
}

void check_shortfall(const struct check *check, int count, int known)
{
    const struct layers *layers = check->layers;
    const struct mask *devices = &layers->devices;
    /* On a machine with no device at all, the mask is not to blame. */
    bool is_short = count < devices->count && known != 0;

    if (!count && (layers->empty_alias || findings_find_cause(*check->findings, FINDING_NO_DEVICE)))
        return;
    if (is_another_vendors_mask(check, count))
        return;
    /* The cause is a bad entry, which `mask-invalid` has reported already. */
    if (is_short && !layers_are_readable(layers))
        return;
    if (is_short && mask_has_tiles(devices))
        report_missing_tile(check, count);
    else if (is_short && !loses_no_device(devices, count))
        report_missing_entry(check, count, known);
    else if (devices->count < layers->lower.count && devices->count < layers->upper.count)
        report_past_lower(check);
    else if (!count && devices->count)
        report_no_device(check);
}
