/* What visshim leaves for its children: the allocation and repair notes. Input: an environment. */
#include <errno.h>
#include <string.h>

#include "core/mask/mask.h"
#include "core/plan/plan.h"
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

    REQUIRE(*masks);
    for (; *masks; masks++)
        REQUIRE(strchr(*masks, '='));
}

static bool is_one_word(const char *text)
{
    for (; text && *text; text++)
        if (!is_letter(*text) && !is_digit(*text) && !strchr("_.,:%+@/-", *text))
            return false;
    return true;
}

static void check_own_record(char *const *environment, const struct machine *machine)
{
    const char *record = allocation_record(arena, environment, machine);
    char *const *child = with(environment, ALLOCATION_VARIABLE, record);
    char *const *masks = NULL;

    REQUIRE(is_one_word(record));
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
    for (struct written_note *note = written_read(arena, environment); note; note = note->next)
        REQUIRE(text_equal(note->value, environment_get(environment, note->name)));
}

static void check_own_notes(char *const *given, const struct machine *machine)
{
    char *const *environment = with(given, WRITTEN_VARIABLE, NULL);
    char *const *child = repair_environment(arena, environment, machine);

    REQUIRE(is_one_word(environment_get(child, WRITTEN_VARIABLE)));
    for (struct written_note *note = written_read(arena, child); note; note = note->next) {
        const char *typed = environment_get(environment, note->name);

        REQUIRE(text_equal(note->typed, typed && *typed ? typed : NULL));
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
