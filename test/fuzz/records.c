/* What visshim leaves for its children: the allocation and repair notes. Input: an environment. */
#include <errno.h>
#include <string.h>

#include "core/mask/layers.h"
#include "core/plan/repair.h"
#include "core/record/allocation.h"
#include "fuzz.h"

static void check_given_record(char *const *environment, const struct machine *machine)
{
    char *const *masks = NULL;
    int status = allocation_read(arena, environment, machine, &masks);

    if (status != 0) {
        REQUIRE(!masks && (status == -ENOENT || status == -ESTALE || status == -EINVAL));
        return;
    }

    const char *rest = strstr(environment_get(environment, ALLOCATION_VARIABLE), ";job=");
    REQUIRE(rest && *masks);
    for (rest = strchr(rest + 1, ';'); *masks; masks++) {
        REQUIRE(rest && *rest == ';' && strchr(*masks, '='));
        rest = text_after(rest + 1, *masks);
    }
    REQUIRE(rest && !*rest);
}

static void check_own_record(char *const *environment, const struct machine *machine)
{
    const char *record = allocation_record(arena, environment, machine);
    char *const *child = with(environment, ALLOCATION_VARIABLE, record);
    char *const *masks = NULL;

    REQUIRE(allocation_read(arena, child, machine, &masks) == (record ? 0 : -ENOENT));
    FOR_EACH_VENDOR (vendor) {
        struct layers given = layers_read(arena, vendor, environment);
        struct layers recorded = layers_read(arena, vendor, masks);

        /* Vendors that share a variable may read a bad text to different lengths. */
        bool has_other_winner =
            given.upper.flaws & MASK_CUT_SHORT && given.winner != recorded.winner;

        REQUIRE(mask_compare(&given.devices, &recorded.devices) == MASK_INSIDE ||
                recorded.lower.limits || has_other_winner);
        if (!vendor_reads(vendor, "CUDA_VISIBLE_DEVICES") &&
            !vendor_reads(vendor, "HIP_VISIBLE_DEVICES"))
            REQUIRE(mask_equal(&given.devices, &recorded.devices));
    }
    if (record && !environment_get(child, "FLUX_JOB_ID"))
        REQUIRE(allocation_read(arena, with(child, "FLUX_JOB_ID", "7"), machine, &masks) ==
                -ESTALE);
}

static void check_given_notes(char *const *environment)
{
    for (char *const *entry = environment; *entry; entry++) {
        const char *note_name = entry_name(arena, *entry);
        const char *name = text_after(note_name, REPAIR_NOTE_PREFIX);
        const char *typed;

        if (!name || !repair_recall(arena, environment, name, &typed))
            continue;

        const char *value = environment_get(environment, name);
        REQUIRE(
            text_equal(environment_get(environment, note_name),
                       text_join(arena, value ? value : "", typed ? ":" : "", typed ? typed : "")));
    }
}

static void check_own_notes(char *const *environment, const struct machine *machine)
{
    struct edit *edits;

    REQUIRE(repair_masks(arena, environment, environment_masks(arena, environment), machine,
                         &edits) == 0);

    char *const *child = environment_edit(arena, environment, edits);
    for (const struct edit *edit = edits; edit; edit = edit->next) {
        const char *name = text_after(edit->name, REPAIR_NOTE_PREFIX);
        const char *typed;

        if (name && repair_recall(arena, child, name, &typed))
            REQUIRE(text_equal(typed, environment_get(environment, name)));
    }
}

void fuzz(char *bytes, size_t size)
{
    char *const *environment = lines_of(bytes, size);
    const struct machine *machine = machine_of(environment);

    check_given_record(environment, machine);
    check_own_record(environment, machine);
    check_given_notes(environment);
    check_own_notes(environment, machine);
}
