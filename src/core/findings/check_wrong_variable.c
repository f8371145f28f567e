/* A mask that someone put in a variable which this runtime does not read. */
#include <string.h>

#include "core/findings/check.h"

/* Whether @p name is a typo of @p right, or begins like it and has "VISIBLE": CUDA_VISIBLE_GPUS. */
static bool is_near(const char *name, const char *right)
{
    size_t first_word = strcspn(right, "_") + 1;
    size_t length = strlen(name);
    size_t right_length = strlen(right);

    if (strncmp(name, right, first_word) == 0 && strstr(name, "VISIBLE"))
        return true;
    return length + 2 >= right_length && length <= right_length + 2 &&
           text_distance(name, right) <= 2;
}

static bool is_mistaken_for_mask(const struct check *check, const char *name)
{
    const struct vendor *vendor = check->vendor;
    bool is_foreign = false;

    FOR_EACH_VENDOR (other) {
        if (!vendor_reads(other, name))
            continue;
        /* No mistake if its vendor is here too, or if a launcher or Slurm sets it everywhere. */
        if (other == vendor || check->plan->inputs.neighbours & vendor_bit(other) ||
            vendor_has_devices(other, check->machine) || vendor_is_launchers_alias(other, name) ||
            (other->variables[0].is_set_on_any_machine && allocation_in_job(check->environment)))
            return false;
        is_foreign = true;
    }
    FOR_EACH (container_variable, vendor->container_variables)
        if (text_equal(name, *container_variable))
            return true;
    FOR_EACH (look_alike, vendor->look_alikes)
        if (text_equal(name, *look_alike))
            return true;
    FOR_EACH_MASK_NAME (right, vendor)
        if (is_near(name, right))
            return true;
    return is_foreign;
}

void check_wrong_variable(const struct check *check, int count)
{
    const struct vendor *vendor = check->vendor;
    struct arena *arena = check->arena;

    for (char *const *entry = check->environment; entry && *entry; entry++) {
        const char *name = entry_name(arena, *entry);

        if (!is_mistaken_for_mask(check, name) ||
            written_by_visshim(arena, check->environment, name))
            continue;

        struct mask mask = mask_parse(arena, entry_value(*entry, name), vendor);
        int listed = typo_correct(arena, &mask, vendor).count;

        if (!listed || count <= listed)
            continue;
        check_report(
            check, FINDING_WRONG_VARIABLE, name, meant_fix_for_list(check, mask.typed, count),
            "%s has no effect, so the program sees all %d devices. The %s runtime reads %s",
            text_assignment(arena, name, mask.typed), count, vendor->name, vendor_variable(vendor));
        return;
    }
}
