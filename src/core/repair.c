#include "core/repair.h"

#include <string.h>

#include "core/allocation.h"
#include "core/layers.h"
#include "core/settings.h"
#include "util/text.h"

/* Linux refuses to start a program with a variable of 128 KiB. */
enum {
    NOTE_LIMIT = 96 * 1024
};

struct repair {
    struct arena *arena;
    const struct machine *machine;
    char *const *typed; /* The masks before any repair. */
    struct edit *edits;
};

static const char *note_name(struct arena *arena, const char *name)
{
    return text_join(arena, REPAIR_NOTE_PREFIX, name, "");
}

/* A note is `written:typed`. `written` is empty for a removal, and `:typed` absent if unset. */
bool repair_recall(struct arena *arena, char *const *environment, const char *name,
                   const char **typed)
{
    const char *note = environment_get(environment, note_name(arena, name));
    const char *value = environment_get(environment, name);
    const char *rest = note ? text_after(note, value ? value : "") : NULL;

    if (!rest || (value && !*value) || (*rest && *rest != ':'))
        return false;
    *typed = *rest ? rest + 1 : NULL;
    return true;
}

static void rewrite(struct repair *repair, const char *name, const char *value)
{
    struct arena *arena = repair->arena;
    const char *typed = environment_get(repair->typed, name);
    const char *note = text_join(arena, value ? value : "", typed ? ":" : "", typed ? typed : "");

    edits_set(arena, &repair->edits, name, value);
    if (strlen(note) <= NOTE_LIMIT)
        edits_set(arena, &repair->edits, note_name(arena, name), note);
}

static struct mask current_mask(const struct repair *repair, const struct vendor *vendor,
                                const char *name)
{
    const struct edit *edit = edits_find(repair->edits, name);

    return mask_parse(repair->arena, edit ? edit->value : environment_get(repair->typed, name),
                      vendor->group_prefix);
}

/* Whether this machine has the devices of a vendor, other than @p vendor, that reads @p name. */
static bool has_other_reader(const struct repair *repair, const struct vendor *vendor,
                             const char *name)
{
    FOR_EACH_VENDOR (other)
        if (other != vendor && vendor_reads(other, name) &&
            vendor_has_devices(other, repair->machine))
            return true;
    return false;
}

/* Whether, for all that this machine shows, @p vendor may be the one to read @p name. */
static bool may_be_reader(const struct repair *repair, const struct vendor *vendor,
                          const char *name)
{
    return vendor_has_devices(vendor, repair->machine) || !has_other_reader(repair, vendor, name);
}

static void repair_spelling(struct repair *repair, const char *name)
{
    FOR_EACH_VENDOR (vendor) {
        if (!vendor_reads(vendor, name))
            continue;

        struct mask mask = current_mask(repair, vendor, name);
        if (mask_is_repairable(&mask))
            rewrite(repair, name, mask_text(repair->arena, &mask));
        return;
    }
}

static bool has_mask(const struct repair *repair, const struct vendor *vendor)
{
    FOR_EACH_MASK_NAME (name, vendor)
        if (current_mask(repair, vendor, name).limits)
            return true;
    return false;
}

/* Writing one alias could overrule another, with which the program has narrowed its devices. */
static bool needs_restoring(const struct repair *repair, const char *name)
{
    const struct vendor *reader = NULL;

    FOR_EACH_VENDOR (vendor) {
        if (!vendor_reads(vendor, name))
            continue;
        if (current_mask(repair, vendor, name).limits ||
            (has_mask(repair, vendor) && may_be_reader(repair, vendor, name)))
            return false;
        reader = vendor;
    }
    return reader != NULL;
}

static void restore_allocation(struct repair *repair, char *const *environment)
{
    struct edit *missing = NULL;
    char *const *recorded;

    if (allocation_read(repair->arena, environment, repair->machine, &recorded) != 0)
        return;
    for (; *recorded; recorded++) {
        const char *name = entry_name(repair->arena, *recorded);
        struct mask mask = mask_parse(repair->arena, entry_value(*recorded, name), NULL);

        if (mask.limits && !mask.flaws && needs_restoring(repair, name))
            edits_set(repair->arena, &missing, name, mask_text(repair->arena, &mask));
    }
    for (; missing; missing = missing->next)
        rewrite(repair, missing->name, missing->value);
}

static void copy_alias(struct repair *repair, const struct vendor *vendor, const char *name)
{
    struct mask alias = current_mask(repair, vendor, name);

    if (!alias.limits || alias.flaws)
        return;

    const char *primary = vendor_variable(vendor);
    struct mask own = current_mask(repair, vendor, primary);
    if (!own.flaws && layers_alias_replaces(&alias, &own) && may_be_reader(repair, vendor, primary))
        edits_set(repair->arena, &repair->edits, primary, mask_text(repair->arena, &alias));
}

/* Slurm gives other vendors' jobs the same variables, and for them the upper list is right. */
static void undo_double_mask(struct repair *repair, const struct vendor *vendor)
{
    struct mask lower = current_mask(repair, vendor, vendor->lower_variable);

    if (!lower.count || lower.flaws)
        return;
    FOR_EACH_VARIABLE (variable, vendor) {
        struct mask upper = current_mask(repair, vendor, variable->name);

        if (!upper.flaws && layers_doubled(&lower, &upper) &&
            vendor_has_devices(vendor, repair->machine) &&
            !has_other_reader(repair, vendor, variable->name)) {
            upper = mask_first(repair->arena, lower.count);
            rewrite(repair, variable->name, mask_text(repair->arena, &upper));
        }
    }
}

int repair_masks(struct arena *arena, char *const *environment, char *const *masks,
                 const struct machine *machine, struct edit **edits)
{
    struct repair repair = {.arena = arena, .machine = machine, .typed = masks};

    *edits = NULL;
    if (!masks || settings_mode(masks) != MODE_ENFORCE)
        return arena_status(arena);

    for (char *const *entry = masks; *entry; entry++)
        repair_spelling(&repair, entry_name(arena, *entry));
    if (environment_get(masks, ALLOCATION_VARIABLE))
        restore_allocation(&repair, environment);
    FOR_EACH_VENDOR (vendor) {
        FOR_EACH_VARIABLE (variable, vendor)
            if (variable->kind == VARIABLE_LAUNCHERS)
                copy_alias(&repair, vendor, variable->name);
        if (vendor->lower_variable)
            undo_double_mask(&repair, vendor);
    }
    if (!arena->failed)
        *edits = repair.edits;
    return arena_status(arena);
}

char **repair_environment(struct arena *arena, char *const *environment,
                          const struct machine *machine)
{
    struct edit *edits;

    (void)repair_masks(arena, environment, environment_masks(arena, environment), machine, &edits);
    return environment_edit(arena, environment, edits);
}
