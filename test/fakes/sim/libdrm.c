/* As much of libdrm and libdrm_amdgpu as gives the runtime a GPU's name and family. */
#include <fcntl.h>
#include <unistd.h>

#include "internal.h"

/** The start of libdrm's amdgpu_gpu_info. */
struct gpu_info {
    uint32_t asic;
    uint32_t revisions[2];
    uint32_t family;
    uint32_t rest[60];
};

EXPORT int drmOpenRender(int minor)
{
    char path[32];

    snprintf(path, sizeof path, "/dev/dri/renderD%d", minor);
    return open(path, O_RDWR | O_CLOEXEC);
}

/* The handle is the descriptor itself. */
EXPORT int amdgpu_device_initialize(int descriptor, uint32_t *major, uint32_t *minor, void **handle)
{
    *major = 3;
    *minor = 50;
    *handle = (void *)(intptr_t)descriptor;
    return 0;
}

EXPORT int amdgpu_device_deinitialize(void *handle)
{
    (void)handle;
    return 0;
}

EXPORT int amdgpu_device_get_fd(void *handle)
{
    return fcntl((int)(intptr_t)handle, F_DUPFD_CLOEXEC, 0);
}

EXPORT const char *amdgpu_get_marketing_name(void *handle)
{
    (void)handle;
    return "Simulated GPU";
}

EXPORT int amdgpu_query_gpu_info(void *handle, struct gpu_info *info)
{
    (void)handle;
    *info = (struct gpu_info){.family = 141}; /* Vega */
    return 0;
}
