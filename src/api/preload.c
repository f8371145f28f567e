/* Asks the shim (libvisshim.so) what it has hooked and found, if it is loaded in this process. */
#include <dlfcn.h>

#include "api/api.h"
#include "elf/object.h"

/* A weak symbol is NULL without the shim. dlsym() would leave an error for the next dlerror(). */
#pragma weak visshim_preload_finding

int visshim_preload_active(void)
{
    return visshim_preload_finding != NULL;
}

/* Tests the shim's address range. dladdr() would not do: the shim makes it name the runtime. */
bool preload_has_hooked(void *function)
{
    struct object shim;
    Dl_info info;
    uintptr_t start = 0;
    uintptr_t size = 0;

    if (visshim_preload_active() && dladdr((void *)visshim_preload_finding, &info) &&
        object_from_header(&shim, info.dli_fbase))
        object_extent(&shim, &start, &size);
    return (uintptr_t)function - start < size;
}

int preload_finding(int index, const char **code, const char **message, const char **fix)
{
    return visshim_preload_active() ? visshim_preload_finding(index, code, message, fix) : -ENOENT;
}

bool preload_has_found(enum finding_code code)
{
    const char *name;
    const char *unused;

    for (int index = 0; preload_finding(index, &name, &unused, &unused) == 0; index++)
        if (text_equal(name, finding_name(code)))
            return true;
    return false;
}
