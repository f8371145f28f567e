/* visshim_mask_*(): parsing a mask and reading its entries, with no runtime. */
#include "api/api.h"

struct visshim_mask {
    struct arena arena;
    struct mask mask;
    const char *text;
};

/* Makes a handle that owns @p arena. It parses the mask again, so the caller may free its text. */
static int make_mask(visshim_mask **handle, struct arena *arena, const struct vendor *vendor,
                     const struct mask *mask, int status)
{
    visshim_mask made = {0};

    if (status == 0) {
        made.text = mask->limits ? mask_text(arena, mask) : "all";
        status = mask_accept(arena, vendor, made.text, &made.mask);
    }
    if (status == 0 && !(*handle = malloc(sizeof(made))))
        status = -ENOMEM;
    if (status != 0) {
        arena_release(arena);
        return status;
    }
    made.arena = *arena;
    **handle = made;
    return 0;
}

int visshim_mask_parse(visshim_mask **mask, const char *vendor, const char *text)
{
    const struct vendor *entry = NULL;
    struct arena arena = {0};
    struct mask typed = {0};

    if (!mask)
        return -EINVAL;
    *mask = NULL;

    int status = vendor ? vendors_look_up(vendor, &entry) : 0;
    if (status == 0)
        status = mask_accept(&arena, entry, text, &typed);
    return make_mask(mask, &arena, entry, &typed, status);
}

int visshim_mask_current(visshim_mask **mask, const char *vendor)
{
    const struct vendor *entry = NULL;
    struct arena arena = {0};

    if (!mask)
        return -EINVAL;
    *mask = NULL;

    int status = vendors_look_up(vendor, &entry);
    if (status < 0)
        return status;

    const struct plan_inputs inputs = {
        .vendor = entry, .environment = environ, .machine = &this_machine};
    struct mask lower = layers_read(&arena, entry, environ).lower;
    struct mask_plan plan = {0};

    /* The plan may have put the allocation in place of a missing mask. */
    if (entry != &cpu_vendor)
        status = mask_plan_predict(&arena, &inputs, &plan);

    struct mask current = lower.limits ? plan.layers.upper : plan.layers.devices;
    if (!current.limits && lower.limits)
        current = mask_first(&arena, lower.count);
    /* An empty HIP_VISIBLE_DEVICES means no device to frameworks, and to HIP from 6 on. */
    if (plan.layers.empty_alias)
        current = mask_first(&arena, 0);
    return make_mask(mask, &arena, entry, &current, status);
}

void visshim_mask_free(visshim_mask *mask)
{
    if (mask)
        arena_release(&mask->arena);
    free(mask);
}

int visshim_mask_text(const visshim_mask *mask, const char **text)
{
    if (!mask || !text)
        return -EINVAL;
    *text = mask->text;
    return 0;
}

int visshim_mask_count(const visshim_mask *mask)
{
    if (!mask)
        return -EINVAL;
    return mask->mask.limits ? mask->mask.count : -ENODATA;
}

int visshim_mask_to_physical(const visshim_mask *mask, int logical)
{
    return mask && logical >= 0 ? mask_to_physical(&mask->mask, logical) : -EINVAL;
}

int visshim_mask_to_logical(const visshim_mask *mask, int physical)
{
    return mask && physical >= 0 ? mask_to_logical(&mask->mask, physical) : -EINVAL;
}
