/* visshim_variables_*(): lists of environment variables to give a child process. */
#include <string.h>

#include "api/api.h"

/* With this, vLLM unpickles whatever reaches its sockets. So we pass it on, but never set it. */
#define INSECURE_SERIALIZATION "VLLM_ALLOW_INSECURE_SERIALIZATION"

/* What a training worker gets on every platform, before the vendor's own variables. */
#define COMMON_VARIABLES                                                       \
    "RAY_get_check_signal_interval_milliseconds=1 RAY_CGRAPH_get_timeout=600 " \
    "TORCH_EXTENSIONS_DIR="

struct visshim_variables {
    struct arena arena;
    struct edit *edits;
};

/* Moves @p made into a new handle. If @p status is an error, frees it and gives NULL instead. */
static int make_list(visshim_variables **handle, visshim_variables *made, int status)
{
    if (!handle)
        status = -EINVAL;
    else
        *handle = NULL;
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

int visshim_variables_for_mask(visshim_variables **variables, const char *vendor, const char *mask)
{
    const struct vendor *entry = NULL;
    visshim_variables list = {0};
    struct mask typed = {0};
    int status = vendors_look_up(vendor, &entry);

    if (status == 0)
        status = mask_accept(&list.arena, entry, mask, &typed);
    if (status == 0 && entry->grammar.mask_must_ascend && !mask_ascends(&typed))
        status = -EINVAL;
    if (status == 0) {
        struct layers now = layers_read(&list.arena, entry, environ);

        variables_set_upper(&list.arena, &list.edits, &now, &typed, ALIASES_ALL);
    }
    return make_list(variables, &list, status);
}

static int set_devices(visshim_variables *list, const struct session *session, const int *logical,
                       int count)
{
    const struct layers *layers = &session->plan.layers;
    struct arena *arena = &list->arena;
    const char *text = "";
    struct mask picked;

    /* With a late mask, or MetaX's "S0" for several devices, a device has no entry to pass on. */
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

    if (session->vendor->grammar.mask_must_ascend && !mask_ascends(&devices))
        return -EINVAL;
    variables_set_devices(arena, &list->edits, layers, &devices, ALIASES_ALL);
    return 0;
}

int visshim_variables_for_devices(visshim_variables **variables, visshim_platform *platform,
                                  const int *logical, int count)
{
    visshim_variables list = {0};
    int status = count > MASK_ENTRY_LIMIT ? -E2BIG : 0;

    if (!variables || !logical || count < 0)
        status = -EINVAL;
    if (status == 0)
        status = visshim_device_count(platform);
    if (status >= 0)
        status = set_devices(&list, session_of(platform), logical, count);
    return make_list(variables, &list, status);
}

static bool inherit(visshim_variables *list, const char *name)
{
    const char *value = getenv(name);

    if (value)
        edits_set(&list->arena, &list->edits, name, text_duplicate(&list->arena, value));
    return value != NULL;
}

/* Adds each `NAME=value` of @p settings. With `NAME?=value`, an inherited value wins. */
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

int visshim_variables_for_purpose(visshim_variables **variables, const char *vendor,
                                  enum visshim_purpose purpose)
{
    const struct vendor *entry = NULL;
    visshim_variables list = {0};
    int status = vendors_look_up(vendor, &entry);

    if (status < 0)
        return make_list(variables, &list, status);

    const char *own = entry->framework.custom_variables;
    if (purpose == VISSHIM_PURPOSE_CUSTOM)
        set_listed(&list, text_format(&list.arena, "%s %s", COMMON_VARIABLES, own ? own : ""));
    else if (purpose == VISSHIM_PURPOSE_VLLM)
        set_listed(&list, entry->framework.vllm_variables);
    else if (purpose == VISSHIM_PURPOSE_RAY)
        variables_set_ray_flags(&list.arena, &list.edits, entry);
    else
        status = -EINVAL;
    return make_list(variables, &list, status);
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
