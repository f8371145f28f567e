/* visshim_platform_*() and visshim_finding(): opening a platform, and reading its findings. */
#include <string.h>

#include "api/api.h"
#include "probe/detect.h"

const char *visshim_version(void)
{
    return VISSHIM_VERSION;
}

static int find_runtime(const char *name, const struct vendor **vendor)
{
    SCRATCH_ARENA(arena);
    bool installed = false;

    *vendor = name ? vendor_find(name) : detect_vendor(&arena, environ).vendor;
    if (name && !*vendor)
        *vendor = &unknown_vendor;
    if (*vendor) {
        struct locator locator = locator_make(&arena);

        installed = locate_named(&locator, *vendor).path != NULL;
    }
    return arena.failed || installed ? arena_status(&arena) : -ENOENT;
}

int visshim_platform_open(visshim_platform **platform, const char *vendor)
{
    const struct vendor *entry;

    if (!platform)
        return -EINVAL;
    *platform = NULL;
    if (vendor && text_equal_loosely(vendor, "cpu"))
        return -ENOENT;

    int status = find_runtime(vendor, &entry);
    if (status < 0)
        return status;

    size_t length = vendor ? strlen(vendor) : 0;
    if (!(*platform = calloc(1, sizeof(**platform) + length + 1)))
        return -ENOMEM;
    (*platform)->vendor = entry;
    memcpy((*platform)->name, vendor ? vendor : "", length);
    return 0;
}

void visshim_platform_close(visshim_platform *platform)
{
    free(platform);
}

int visshim_platform_vendor(const visshim_platform *platform, const char **vendor)
{
    if (!platform || !vendor)
        return -EINVAL;
    *vendor = platform->vendor->name;
    return 0;
}

/* The API's own finding number @p index. Codes that the shim has reported too are skipped. */
static const struct finding *own_finding(const struct session *session, int index)
{
    for (const struct finding *finding = session->findings; finding; finding = finding->next)
        if (!preload_has_found(finding->code) && index-- == 0)
            return finding;
    for (enum finding_code code = 0; code < FINDING_CODE_COUNT; code++)
        if (session->later[code] && !preload_has_found(code) && index-- == 0)
            return session->later[code];
    return NULL;
}

int visshim_finding(visshim_platform *platform, int index, const char **code, const char **message,
                    const char **fix)
{
    if (!platform || index < 0 || !code || !message || !fix)
        return -EINVAL;

    /* Do not start again after a failure: the caller is asking for the cause of that failure. */
    const struct session *session = session_of(platform);
    if ((!session || session->status >= 0) && session_start(platform) == -ENOMEM)
        return -ENOMEM;

    int preloaded = 0;
    for (; preload_finding(preloaded, code, message, fix) == 0; preloaded++)
        if (preloaded == index)
            return 0;

    const struct finding *finding = own_finding(session_of(platform), index - preloaded);
    *code = finding ? finding_name(finding->code) : NULL;
    *message = finding ? finding->message : NULL;
    *fix = finding ? finding->fix.advice : NULL; /* A session keeps each fix as text. */
    return finding ? 0 : -ENOENT;
}
