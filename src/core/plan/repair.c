/* Step 1 of plan.h: corrects the spelling of masks, and restores a mask that was removed. */
#include "core/plan/plan.h"

struct repair {
    struct arena *arena;
    const struct machine *machine;
    char *const *environment;
    char *const *masks; /* The environment_masks() of `environment`: quicker to search. */
    struct edit *edits;
};

static struct mask current_mask(const struct repair *repair, const struct vendor *vendor,
                                const char *name)
{
    const struct edit *edit = edits_find(repair->edits, name);

    return mask_parse(repair->arena, edit ? edit->value : environment_get(repair->masks, name),
                      vendor);
}

static void repair_spelling(struct repair *repair, const char *name)
{
    const struct vendor *vendor = vendor_reading(name);
    struct mask mask = vendor ? current_mask(repair, vendor, name) : (struct mask){0};

    if (!mask_is_repairable(&mask))
        return;
    edits_set(repair->arena, &repair->edits, name, mask_text(repair->arena, &mask));
    written_add(
        repair->arena, &repair->edits, repair->masks,
        (struct written_note){.name = name, .reason = WRITTEN_REPAIRED, .typed = mask.typed});
}

static bool has_mask(const struct repair *repair, const struct vendor *vendor)
{
    FOR_EACH_MASK_NAME (name, vendor)
        if (current_mask(repair, vendor, name).limits)
            return true;
    return false;
}

/* Whether @p vendor may be the one that reads @p name: it has devices here, or no rival does. */
static bool may_be_reader(const struct repair *repair, const struct vendor *vendor,
                          const char *name)
{
    return vendor_has_devices(vendor, repair->machine) ||
           !vendor_has_rival_for(vendor, name, repair->machine);
}

/*
 * A variable is put back only if its vendor has no mask at all, since it could overrule an alias
 * with which the program has narrowed its devices. An alias that only launchers set is left out.
 */
static bool needs_restoring(const struct repair *repair, const char *name)
{
    FOR_EACH_VENDOR (vendor) {
        if (!vendor_reads(vendor, name))
            continue;
        if (current_mask(repair, vendor, name).limits || vendor_is_launchers_alias(vendor, name))
            return false;
        if ((has_mask(repair, vendor) ||
             vendor_is_multiplexed(vendor, repair->environment, repair->machine)) &&
            may_be_reader(repair, vendor, name))
            return false;
    }
    return true;
}

static const struct vendor *present_reader(const struct repair *repair, const char *name)
{
    FOR_EACH_VENDOR (vendor)
        if (vendor_reads(vendor, name) && vendor_has_devices(vendor, repair->machine))
            return vendor;
    return NULL;
}

static void restore_allocation(struct repair *repair)
{
    struct arena *arena = repair->arena;
    struct edit *missing = NULL;
    char *const *recorded = NULL;

    /* The host's name costs system calls, so it is compared only once a mask is missing. */
    (void)allocation_read(arena, repair->environment, NULL, &recorded);
    for (char *const *entry = recorded; entry && *entry; entry++) {
        const char *name = entry_name(arena, *entry);
        const struct vendor *reader = vendor_reading(name);
        struct mask mask = mask_parse(arena, entry_value(*entry, name), reader);

        if (!reader || !mask.limits || mask.flaws || !needs_restoring(repair, name))
            continue;

        /* ASCEND_RT="2,3" with NPU="3" is restored as ASCEND_RT="3", since NPU is not restored. */
        const struct vendor *present = present_reader(repair, name);
        struct layers given = layers_read(arena, present ? present : reader, recorded);
        if (given.winner && given.winner->kind == VARIABLE_LAUNCHERS)
            mask = given.upper;
        edits_set(arena, &missing, name, mask_value(arena, &mask, reader));
    }
    if (!missing || allocation_read(arena, repair->environment, repair->machine, &recorded) != 0)
        return;

    bool is_rank = environment_get(repair->environment, "LOCAL_RANK");
    for (const struct edit *edit = missing; edit; edit = edit->next)
        edits_set(arena, &repair->edits, edit->name, edit->value);
    for (const struct edit *edit = missing; edit; edit = edit->next)
        written_add(arena, &repair->edits, repair->masks,
                    (struct written_note){
                        .name = edit->name,
                        .reason = is_rank ? WRITTEN_RESTORED_IN_RANK : WRITTEN_RESTORED,
                        .typed = environment_get(repair->masks, edit->name),
                        .vendor = present_reader(repair, edit->name),
                    });
}

struct edit *repair_masks(struct arena *arena, char *const *environment, char *const *masks,
                          const struct machine *machine)
{
    struct repair repair = {arena, machine, environment, masks, NULL};
    enum mode mode = masks ? settings_mode(masks) : MODE_OFF;

    if ((mode == MODE_ENFORCE || mode == MODE_STRICT) && environment_get(masks, WRITTEN_VARIABLE))
        repair.edits = written_update(arena, environment);
    if (mode == MODE_ENFORCE) {
        for (char *const *entry = masks; *entry; entry++)
            repair_spelling(&repair, entry_name(arena, *entry));
        if (environment_get(masks, ALLOCATION_VARIABLE))
            restore_allocation(&repair);
    }
    return arena->failed ? NULL : repair.edits;
}

struct edit *repair_shell(struct arena *arena, char *const *masks)
{
    struct edit *edits = NULL;

    for (struct written_note *note = written_read(arena, masks); note; note = note->next) {
        if (!note->value) {
            edits_set(arena, &edits, note->name, note->typed);
            written_forget(arena, &edits, masks, note->name);
        }
    }
    return arena->failed ? NULL : edits;
}

char **repair_environment(struct arena *arena, char *const *environment,
                          const struct machine *machine)
{
    char *const *masks = environment_masks(arena, environment);

    return environment_edit(arena, environment, repair_masks(arena, environment, masks, machine));
}
