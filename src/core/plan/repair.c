#include "core/plan/repair.h"

#include <string.h>

#include "core/mask/mask.h"
#include "core/plan/settings.h"
#include "core/record/allocation.h"
#include "core/record/written.h"
#include "util/text.h"

/* Marks a restoration that was made inside a rank, rather than by a launcher above it. */
#define IN_RANK_NOTE "VISSHIM_RESTORED_IN_RANK"
#define RANK_VARIABLE "LOCAL_RANK"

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
                      vendor);
}

/* Whether, for all that this machine shows, @p vendor may be the one to read @p name. */
static bool may_be_reader(const struct repair *repair, const struct vendor *vendor,
                          const char *name)
{
    return vendor_has_devices(vendor, repair->machine) ||
           !vendor_has_rival_for(vendor, name, repair->machine);
}

static void repair_spelling(struct repair *repair, const char *name)
{
    const struct vendor *vendor = vendor_reading(name);

    if (!vendor)
        return;

    struct mask mask = current_mask(repair, vendor, name);
    if (mask_is_repairable(&mask))
        rewrite(repair, name, mask_text(repair->arena, &mask));
}

static bool has_mask(const struct repair *repair, const struct vendor *vendor)
{
    FOR_EACH_MASK_NAME (name, vendor)
        if (current_mask(repair, vendor, name).limits)
            return true;
    return false;
}

/* Writing one alias could overrule another, with which the program has narrowed its devices.
 * A launchers' alias would even overrule a later mask, and no runtime reads it. */
static bool needs_restoring(const struct repair *repair, char *const *environment, const char *name)
{
    const struct vendor *reader = NULL;

    FOR_EACH_VENDOR (vendor) {
        if (!vendor_reads(vendor, name))
            continue;
        if (current_mask(repair, vendor, name).limits || vendor_is_launchers_alias(vendor, name) ||
            ((has_mask(repair, vendor) ||
              vendor_is_multiplexed(vendor, environment, repair->machine)) &&
             may_be_reader(repair, vendor, name)))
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
        const struct vendor *reader = vendor_reading(name);
        struct mask mask = mask_parse(repair->arena, entry_value(*recorded, name), reader);

        if (mask.limits && !mask.flaws && needs_restoring(repair, environment, name))
            edits_set(repair->arena, &missing, name, mask_value(repair->arena, &mask, reader));
    }
    /*
     * A shell's children are restored one by one, and so can tell whether it set a mask for them.
     */
    if (!missing || (repair->machine->runs_shell && repair->machine->runs_shell()))
        return;

    char *const *restored = environment_edit(repair->arena, repair->typed, missing);
    for (; missing; missing = missing->next) {
        rewrite(repair, missing->name, missing->value);
        FOR_EACH_VENDOR (vendor)
            if (vendor_reads(vendor, missing->name) && vendor_has_devices(vendor, repair->machine))
                written_note(repair->arena, &repair->edits, vendor, restored, missing->name);
    }
    if (environment_get(environment, RANK_VARIABLE))
        edits_set(repair->arena, &repair->edits, IN_RANK_NOTE, "1");
}

bool repair_restored(struct arena *arena, const struct vendor *vendor, char *const *environment)
{
    const char *typed;

    /*
     * DeepSpeed deletes the mask, starts its launcher, and has that write the same for each rank.
     */
    if (environment_get(environment, RANK_VARIABLE) && !environment_get(environment, IN_RANK_NOTE))
        return false;
    FOR_EACH_MASK_NAME (name, vendor)
        if (environment_get(environment, name) && repair_recall(arena, environment, name, &typed) &&
            !mask_parse(arena, typed, vendor).limits)
            return true;
    return false;
}

int repair_masks(struct arena *arena, char *const *environment, char *const *masks,
                 const struct machine *machine, struct edit **edits)
{
    struct repair repair = {.arena = arena, .machine = machine, .typed = masks};
    enum mode mode = masks ? settings_mode(masks) : MODE_OFF;

    if (mode == MODE_ENFORCE || mode == MODE_STRICT)
        repair.edits = written_update(arena, masks);
    if (mode == MODE_ENFORCE) {
        for (char *const *entry = masks; *entry; entry++)
            repair_spelling(&repair, entry_name(arena, *entry));
        if (environment_get(masks, ALLOCATION_VARIABLE))
            restore_allocation(&repair, environment);
    }
    *edits = arena->failed ? NULL : repair.edits;
    return arena_status(arena);
}

char **repair_environment(struct arena *arena, char *const *environment,
                          const struct machine *machine)
{
    struct edit *edits;

    (void)repair_masks(arena, environment, environment_masks(arena, environment), machine, &edits);
    return environment_edit(arena, environment, edits);
}
