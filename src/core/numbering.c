#include "core/numbering.h"

#include <errno.h>

#include "core/check.h"
#include "core/finding_calls.h"
#include "util/text.h"

/* No machine comes near it; a larger count is a runtime's garbage. */
enum {
    COUNT_LIMIT = 1 << 16
};

/* Makes the devices of @p list, up to the first that does not exist, the logical ones. */
static void translate(struct arena *arena, const struct mask *list, struct numbering *numbering)
{
    int *ordinals = arena_alloc(arena, (size_t)list->count * sizeof *ordinals);
    int *logicals = arena_alloc(arena, (size_t)numbering->runtime_count * sizeof *logicals);
    int count = 0;

    if (!ordinals || !logicals)
        return;
    for (int ordinal = 0; ordinal < numbering->runtime_count; ordinal++)
        logicals[ordinal] = -1;
    for (; count < list->count && list->entries[count].index < numbering->runtime_count; count++) {
        ordinals[count] = list->entries[count].index;
        logicals[ordinals[count]] = count;
    }
    numbering->state = NUMBERING_TRANSLATED;
    numbering->count = count;
    numbering->ordinals = ordinals;
    numbering->logicals = logicals;
}

static const char *describe(const struct diagnosis *diagnosis)
{
    return layers_describe(diagnosis->arena, diagnosis->settlement->situation.vendor,
                           &diagnosis->settlement->layers);
}

/* Of the whole vendor, so that its layers give one finding between them. */
static bool knows_every_ordinal(const struct vendor *vendor, const struct api *api)
{
    FOR_EACH (layer, vendor->apis)
        if (!(*layer)->ordinals_complete)
            return false;
    return api->ordinals_complete;
}

static void diagnose_ignored(const struct diagnosis *diagnosis, const struct answer *answer,
                             const struct mask *list)
{
    const char *remedy = "visshim renumbers the devices itself";

    if (list->has_names)
        remedy = "the mask does not hold: visshim can renumber only by index";
    else if (!knows_every_ordinal(diagnosis->settlement->situation.vendor, answer->api))
        remedy = "visshim renumbers the devices itself, though it may not know every function "
                 "of this runtime that takes an ordinal";
    diagnose(diagnosis, FINDING_MASK_IGNORED,
             text_format(diagnosis->arena, "the runtime ignored %s and shows %d device%s",
                         describe(diagnosis), answer->count, answer->count == 1 ? "" : "s"),
             remedy, "visshim doctor  # checks the vendor and its variable");
}

/* Whether the runtime shows more devices than @p mask names. A group stands for any number. */
static bool shows_more(const struct vendor *vendor, const struct mask *mask, int count)
{
    return mask->limits && count > mask->count && !(mask->has_names && vendor->group_prefix);
}

static void check_obedience(const struct diagnosis *diagnosis, const struct answer *answer,
                            struct numbering *numbering)
{
    const struct settlement *settlement = diagnosis->settlement;
    const struct vendor *vendor = settlement->situation.vendor;
    const struct layers *layers = &settlement->layers;
    bool hidden =
        settlement->hides_mask && (!answer->missed_view || numbering->count > layers->upper.count);
    const struct mask *list;

    if (shows_more(vendor, &layers->lower, numbering->count)) {
        list = &layers->devices;
        hidden = false;
    } else if (hidden || shows_more(vendor, &layers->upper, numbering->count)) {
        list = &layers->upper;
    } else {
        return;
    }
    if (!hidden)
        diagnose_ignored(diagnosis, answer, list);
    if (settings_act(&settlement->settings) && !list->has_names)
        translate(diagnosis->arena, list, numbering);
}

/* An upper entry past the lower list is nearly always a physical number. */
static void diagnose_past_lower(const struct diagnosis *diagnosis)
{
    const struct vendor *vendor = diagnosis->settlement->situation.vendor;
    const struct layers *layers = &diagnosis->settlement->layers;
    struct arena *arena = diagnosis->arena;
    const struct mask_entry *missing = &layers->upper.entries[layers->devices.count];
    const char *device = missing->name ? text_escape(arena, missing->name)
                                       : text_format(arena, "device %d", missing->index);
    bool is_physical = mask_compare(&layers->upper, &layers->lower) == MASK_INSIDE;

    diagnose(diagnosis, FINDING_MASK_OUT_OF_RANGE,
             text_format(arena,
                         "%s names %s, but counts only the %d that %s leaves, and the list "
                         "ends there",
                         describe(diagnosis), device, layers->lower.count, vendor->lower_variable),
             NULL,
             layers_export_devices(arena, vendor, layers,
                                   is_physical ? &layers->upper : &layers->lower));
}

static void diagnose_missing(const struct diagnosis *diagnosis, int count)
{
    const struct vendor *vendor = diagnosis->settlement->situation.vendor;
    const struct layers *layers = &diagnosis->settlement->layers;
    const struct mask_entry *missing = &layers->devices.entries[count];
    struct arena *arena = diagnosis->arena;
    struct mask cure =
        count ? mask_head(&layers->devices, count) : mask_first(arena, layers->devices.count);
    const char *caution = count ? "" : "  # only where all the devices here are yours";
    const char *fact =
        missing->name
            ? text_format(arena,
                          "%s names %s, which the runtime did not find, and the list ends there",
                          describe(diagnosis), text_escape(arena, missing->name))
            : text_format(arena,
                          "%s names device %d, which the runtime does not have (in a container it "
                          "may be a host number), and the list ends there",
                          describe(diagnosis), missing->index);

    diagnose(diagnosis, FINDING_MASK_OUT_OF_RANGE, fact, NULL,
             text_join(arena, layers_export_devices(arena, vendor, layers, &cure), caution, ""));
}

static void check_shortfall(const struct diagnosis *diagnosis, int count)
{
    const struct vendor *vendor = diagnosis->settlement->situation.vendor;
    const struct layers *layers = &diagnosis->settlement->layers;
    const struct mask *devices = &layers->devices;
    struct arena *arena = diagnosis->arena;

    if (!count && findings_find(*diagnosis->findings, FINDING_MASK_ORDER))
        return;
    /* A missing device 0 is no fault of the mask. */
    if (count < devices->count && (count || devices->entries[0].index != 0))
        diagnose_missing(diagnosis, count);
    else if (layers->lower.count && devices->count < layers->upper.count)
        diagnose_past_lower(diagnosis);

    if (!count && devices->count)
        diagnose(diagnosis, FINDING_NO_DEVICE,
                 text_join(arena, "the runtime has no device under ", describe(diagnosis),
                           ", so the program fails or falls back to the CPU"),
                 NULL,
                 text_join(arena,
                           vendor->management_tool ? vendor->management_tool : "visshim doctor",
                           "  # shows whether the driver has the devices", ""));
}

/* Under warn the runtime reads the text as typed, so its count says nothing of what was meant. */
static bool was_misread(const struct settlement *settlement)
{
    const struct layers *layers = &settlement->layers;

    return !settings_act(&settlement->settings) &&
           (layers->upper.flaws || layers->lower.flaws ||
            findings_find(settlement->findings, FINDING_DOUBLE_MASK));
}

static void check_answer(const struct diagnosis *diagnosis, const struct answer *answer,
                         struct numbering *numbering)
{
    const struct settlement *settlement = diagnosis->settlement;
    bool speaks = settlement->settings.mode != MODE_OFF;

    if (answer->error ? answer->error != answer->api->no_device
                      : answer->count < 0 || answer->count > COUNT_LIMIT) {
        numbering->state = NUMBERING_BROKEN;
        if (speaks)
            incident_runtime_error(diagnosis->arena, diagnosis->findings, settlement,
                                   answer->function, answer->error);
        return;
    }
    numbering->count = numbering->runtime_count = answer->error ? 0 : answer->count;
    if (!speaks || was_misread(settlement))
        return;
    if (!settlement->layers.devices.limits) {
        diagnose_wrong_variable(diagnosis, numbering->count);
        return;
    }
    check_obedience(diagnosis, answer, numbering);
    check_shortfall(diagnosis, numbering->count);
}

int numbering_make(struct arena *arena, const struct settlement *settlement,
                   const struct answer *answer, struct numbering *numbering)
{
    const struct diagnosis diagnosis = {arena, settlement, &numbering->findings};

    *numbering = (struct numbering){.state = NUMBERING_NATIVE};
    findings_copy(arena, &numbering->findings, settlement->findings);
    if (!findings_refuse(settlement->findings))
        check_answer(&diagnosis, answer, numbering);
    if (findings_refuse(numbering->findings))
        *numbering =
            (struct numbering){.state = NUMBERING_REFUSED, .findings = numbering->findings};
    return arena_status(arena);
}

int numbering_to_physical(const struct settlement *settlement, const struct numbering *numbering,
                          int logical)
{
    if (logical < 0 || logical >= numbering->count)
        return -EINVAL;

    /* Past the end of the mask only under warn, or where a group stands for several devices. */
    int physical = mask_to_physical(&settlement->layers.devices, logical);
    return physical < 0 ? -ENODATA : physical;
}
