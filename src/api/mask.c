/* Masks as text. */
#include "api/mask.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/environ.h"
#include "api/vendors.h"
#include "core/layers.h"
#include "core/vendor.h"
#include "visshim.h"

struct visshim_mask {
    struct arena arena;
    struct mask mask;
    const char *text;
};

int mask_accept(struct arena *arena, const struct vendor *vendor, const char *text,
                struct mask *mask)
{
    if (!text)
        return -EINVAL;
    *mask = mask_parse(arena, text, vendor ? vendor->group_prefix : NULL);
    if (mask->flaws & MASK_TOO_LONG)
        return -E2BIG;
    return mask->flaws & MASK_CUT_SHORT ? -EINVAL : arena_status(arena);
}

/* Takes over the arena. It parses the clean spelling, so nothing points to the caller's text. */
static int hand_over(visshim_mask **handle, struct arena *arena, const struct vendor *vendor,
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
    return hand_over(mask, &arena, entry, &typed, status);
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

    environ_lock();
    struct layers layers = layers_read(&arena, entry, environment_masks(&arena, environ));
    environ_unlock();
    if (!layers.upper.limits && layers.lower.limits)
        layers.upper = mask_first(&arena, layers.lower.count);
    return hand_over(mask, &arena, entry, &layers.upper, arena_status(&arena));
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
