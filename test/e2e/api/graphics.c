/* Preloaded, it makes glob() find TEST_AMDGPU devices of the kernel's amdgpu driver. */
#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    __typeof__(&glob) real = dlsym(RTLD_NEXT, "glob");
    const char *count = getenv("TEST_AMDGPU");
    int status = GLOB_NOMATCH;

    if (!count || !strstr(pattern, "/drivers/amdgpu/"))
        return real(pattern, flags, on_error, found);
    for (long left = strtol(count, NULL, 10); left > 0; left--)
        status = real("/", status ? 0 : GLOB_APPEND, NULL, found);
    return status;
}
