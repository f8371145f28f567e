/* The requests that the runtime makes of a render node. */
#include <errno.h>
#include <i915_drm.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "internal.h"

enum {
    IRIS_XE = 0x9a49,
    SUBSLICES = 6,
    EXECUTION_UNITS = 96,
    ADDRESS_BITS = 48,
    BUFFER_BITS = 28,
};

/* A node is a sparse file in which each buffer has its own range, so mmap needs no imitation. */
static const off_t node_size = ((off_t)1 << 40) + 915;

int driver_open(void)
{
    int node = memfd_create("i915", MFD_CLOEXEC);

    if (node >= 0 && ftruncate(node, node_size) != 0) {
        close(node);
        return -1;
    }
    return node;
}

static bool is_node(int descriptor)
{
    struct stat status;

    return fstat(descriptor, &status) == 0 && status.st_size == node_size;
}

static uint32_t new_handle(void)
{
    static _Atomic uint32_t last;

    return ++last;
}

static int parameter(int name)
{
    switch (name) {
    case I915_PARAM_CHIPSET_ID:
        return setting("SIM_PCI_ID", IRIS_XE);
    case I915_PARAM_SUBSLICE_TOTAL:
        return SUBSLICES;
    case I915_PARAM_EU_TOTAL:
        return EXECUTION_UNITS;
    default:
        return name == I915_PARAM_HAS_EXEC_SOFTPIN;
    }
}

union request {
    struct drm_version version;
    struct drm_i915_getparam parameter;
    struct drm_i915_gem_context_param context_parameter;
    struct drm_i915_gem_context_create context;
    struct drm_i915_gem_vm_control address_space;
    struct drm_i915_gem_create buffer;
    struct drm_i915_gem_userptr user_buffer;
    struct drm_i915_gem_mmap_offset mapping;
};

/* Structures have grown between kernels, so a request is known by its number alone. */
static int answer(unsigned number, union request *request)
{
    static const char name[] = "i915";

    switch (number) {
    case _IOC_NR(DRM_IOCTL_VERSION):
        if (request->version.name_len >= sizeof name)
            memcpy(request->version.name, name, sizeof name);
        break;
    case _IOC_NR(DRM_IOCTL_I915_GETPARAM):
        *request->parameter.value = parameter(request->parameter.param);
        break;
    case _IOC_NR(DRM_IOCTL_I915_QUERY):
        /* As on an old kernel. The runtime then takes the topology from its own tables. */
        errno = EINVAL;
        return -1;
    case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM):
        request->context_parameter.value =
            (uint64_t)(request->context_parameter.param == I915_CONTEXT_PARAM_GTT_SIZE)
            << ADDRESS_BITS;
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_CREATE):
        request->context.ctx_id = new_handle();
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_VM_CREATE):
        request->address_space.vm_id = new_handle();
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_CREATE):
        request->buffer.handle = new_handle();
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_USERPTR):
        request->user_buffer.handle = new_handle();
        break;
    case _IOC_NR(DRM_IOCTL_I915_GEM_MMAP_OFFSET):
        request->mapping.offset = (uint64_t)request->mapping.handle << BUFFER_BITS;
        break;
    default:
        break;
    }
    return 0;
}

EXPORT int ioctl(int descriptor, unsigned long code, ...)
{
    va_list arguments;

    va_start(arguments, code);
    void *request = va_arg(arguments, void *);
    va_end(arguments);

    if (_IOC_TYPE(code) == DRM_IOCTL_BASE && is_node(descriptor))
        return answer(_IOC_NR(code), request);
    return (int)syscall(SYS_ioctl, descriptor, code, request);
}
