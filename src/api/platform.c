/* Opening a platform, and reading its findings. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/environ.h"
#include "api/preload.h"
#include "api/session.h"
#include "probe/detect.h"
#include "util/text.h"
#include "visshim.h"

const char *visshim_version(void)
{
    return VISSHIM_VERSION;
}

static int find_runtime(const char *name, const struct vendor **vendor)
{
    struct arena arena = {0};
    bool installed = false;

    if (name) {
        *vendor = vendor_find(name) ? vendor_find(name) : &unknown_vendor;
    } else {
        *vendor = detect_vendor(&arena, environ).vendor;
    }
    if (*vendor) {
        struct locator locator = locator_make(&arena);

        installed = locate_named(&locator, *vendor).path != NULL;
    }

    int status = arena_status(&arena);
    arena_release(&arena);
    return status == 0 && !installed ? -ENOENT : status;
}

int visshim_platform_open(visshim_platform **platform, const char *vendor)
{
    const struct vendor *entry;

    if (!platform)
        return -EINVAL;
    *platform = NULL;
    if (vendor && text_means(vendor, "cpu"))
        return -ENOENT;

    int status = find_runtime(vendor, &entry);
    if (status < 0)
        return status;
    if (!(*platform = malloc(sizeof(**platform))))
        return -ENOMEM;
    (*platform)->session = session_of(entry, vendor);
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
    *vendor = platform->session->vendor->name;
    return 0;
}

/* The shim tells each code once, and so does the whole list. */
static const struct finding *own_finding(const struct session *session, int index)
{
    environ_lock();
    const struct finding *finding = session->findings;

    while (finding && (preload_has_found(finding->code) || index-- > 0))
        finding = finding->next;
    environ_unlock();
    return finding;
}

int visshim_finding(visshim_platform *platform, int index, const char **code, const char **message,
                    const char **fix)
{
    if (!platform || index < 0 || !code || !message || !fix)
        return -EINVAL;
    if (session_start(platform->session) == -ENOMEM)
        return -ENOMEM;

    int preloaded = 0;
    for (; preload_finding(preloaded, code, message, fix) == 0; preloaded++)
        if (preloaded == index)
            return 0;

    const struct finding *finding = own_finding(platform->session, index - preloaded);
    *code = finding ? finding_name(finding->code) : NULL;
    *message = finding ? finding->message : NULL;
    *fix = finding ? finding->fix : NULL;
    return finding ? 0 : -ENOENT;
}
