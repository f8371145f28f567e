/* The variables to give a child. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "api/mask.h"
#include "api/session.h"
#include "api/vendors.h"
#include "util/text.h"
#include "visshim.h"

/* It lets vLLM unpickle whatever reaches its sockets, so it is passed on but never switched on. */
#define INSECURE_SERIALIZATION "VLLM_ALLOW_INSECURE_SERIALIZATION"

struct visshim_variables {
    struct arena arena;
    struct edit *edits;
};

static int hand_over(visshim_variables **handle, visshim_variables *made, int status)
{
    if (status == 0)
        status = arena_status(&made->arena);
    if (status == 0 && !(*handle = malloc(sizeof(*made))))
        status = -ENOMEM;
    if (status != 0)
        arena_release(&made->arena);
    else
        **handle = *made;
    return status;
}

static int set_aliases(visshim_variables *list, const struct vendor *vendor,
                       const struct mask *mask)
{
    struct mask sorted = mask_sorted(&list->arena, mask);

    if (vendor->mask_must_ascend && !mask->has_names && !mask_equal(mask, &sorted))
        return -EINVAL;
    FOR_EACH_VARIABLE (variable, vendor)
        edits_set(&list->arena, &list->edits, variable->name, mask_text(&list->arena, mask));
    return 0;
}

int visshim_variables_for_mask(visshim_variables **variables, const char *vendor, const char *mask)
{
    const struct vendor *entry = NULL;
    visshim_variables list = {0};
    struct mask typed = {0};

    if (!variables)
        return -EINVAL;
    *variables = NULL;

    int status = vendors_look_up(vendor, &entry);
    if (status == 0)
        status = mask_accept(&list.arena, entry, mask, &typed);
    if (status == 0)
        status = set_aliases(&list, entry, &typed);
    return hand_over(variables, &list, status);
}

static int set_devices(visshim_variables *list, const struct session *session, const int *logical,
                       int count)
{
    const struct layers *layers = &session->plan.layers;
    struct arena *arena = &list->arena;
    const char *text = "";
    struct mask picked;

    /* A group, or a runtime that did not read the mask, leaves devices that no entry stands for. */
    if (session->late ||
        (layers->devices.limits && session->numbering.count > layers->devices.count))
        return -ENODATA;
    for (int i = 0; i < count; i++) {
        if (logical[i] < 0 || logical[i] >= session->numbering.count)
            return -EINVAL;
        text = text_format(arena, "%s%s%d", text, i ? "," : "", logical[i]);
    }
    int status = mask_accept(arena, NULL, text, &picked);
    if (status < 0)
        return status;

    struct mask devices = mask_compose(arena, &layers->devices, &picked);

    /* The lower mask takes the physical list, so that a child cannot apply it twice. */
    if (layers->lower.limits && count > 0) {
        edits_set(arena, &list->edits, session->vendor->lower_variable, mask_text(arena, &devices));
        devices = mask_first(arena, devices.count);
    }
    return set_aliases(list, session->vendor, &devices);
}

int visshim_variables_for_devices(visshim_variables **variables, visshim_platform *platform,
                                  const int *logical, int count)
{
    visshim_variables list = {0};

    if (!variables)
        return -EINVAL;
    *variables = NULL;
    if (!logical || count < 0)
        return -EINVAL;

    int status = count > MASK_ENTRY_LIMIT ? -E2BIG : visshim_device_count(platform);
    if (status >= 0)
        status = set_devices(&list, platform->session, logical, count);
    return hand_over(variables, &list, status);
}

static bool inherit(visshim_variables *list, const char *name)
{
    const char *value = getenv(name);

    if (value)
        edits_set(&list->arena, &list->edits, name, text_copy(&list->arena, value, strlen(value)));
    return value != NULL;
}

/* @p settings is in the form of `struct framework`'s custom_variables. */
static void set_listed(visshim_variables *list, const char *settings)
{
    while (settings && *(settings += strspn(settings, " "))) {
        size_t name_length = strcspn(settings, "?=");
        const char *name = text_copy(&list->arena, settings, name_length);
        bool yields = settings[name_length] == '?';
        const char *value = settings + name_length + yields + 1;
        size_t value_length = strcspn(value, " ");

        if (!yields || !inherit(list, name))
            edits_set(&list->arena, &list->edits, name,
                      text_copy(&list->arena, value, value_length));
        settings = value + value_length;
    }
    inherit(list, INSECURE_SERIALIZATION);
}

/* Older releases of Ray rewrite the lower mask. */
static void set_ray_flags(visshim_variables *list, const struct vendor *vendor)
{
    if (!vendor->framework.ray_noset)
        return;
    edits_set(&list->arena, &list->edits, vendor->framework.ray_noset, "1");
    if (vendor->lower_variable)
        edits_set(&list->arena, &list->edits,
                  text_format(&list->arena, "RAY_EXPERIMENTAL_NOSET_%s", vendor->lower_variable),
                  "1");
}

int visshim_variables_for_purpose(visshim_variables **variables, const char *vendor,
                                  enum visshim_purpose purpose)
{
    const struct vendor *entry = NULL;
    visshim_variables list = {0};

    if (!variables)
        return -EINVAL;
    *variables = NULL;

    int status = vendors_look_up(vendor, &entry);
    if (status < 0)
        return status;
    if (purpose == VISSHIM_PURPOSE_CUSTOM)
        set_listed(&list, entry->framework.custom_variables);
    else if (purpose == VISSHIM_PURPOSE_VLLM)
        set_listed(&list, entry->framework.vllm_variables);
    else if (purpose == VISSHIM_PURPOSE_RAY)
        set_ray_flags(&list, entry);
    else
        status = -EINVAL;
    return hand_over(variables, &list, status);
}

void visshim_variables_free(visshim_variables *variables)
{
    if (variables)
        arena_release(&variables->arena);
    free(variables);
}

int visshim_variables_get(const visshim_variables *variables, int index, const char **name,
                          const char **value)
{
    if (!variables || index < 0 || !name || !value)
        return -EINVAL;

    const struct edit *edit = variables->edits;
    for (; edit && index > 0; index--)
        edit = edit->next;
    *name = edit ? edit->name : NULL;
    *value = edit ? edit->value : NULL;
    return edit ? 0 : -ENOENT;
}
