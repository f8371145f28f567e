/* The requests that the runtime sends to /dev/kfd. Any that is not listed succeeds. */
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

enum {
    NANOSECONDS_PER_SECOND = 1000000000,
    EVENT_SLOTS = 4096,
    REQUEST_AVAILABLE_MEMORY = 0x23, /* Newer than Debian's kernel headers. */
};

static void get_version(struct kfd_ioctl_get_version_args *request)
{
    request->major_version = 1;
    request->minor_version = 11;
}

static void get_apertures(struct kfd_ioctl_get_process_apertures_new_args *request)
{
    struct kfd_process_device_apertures *apertures =
        (void *)(uintptr_t)request->kfd_process_device_apertures_ptr;
    uint32_t count = 0;

    for (int gpu = 0; gpu < simulation()->gpus && count < request->num_of_nodes; gpu++) {
        if (simulation()->refused >> gpu & 1)
            continue;
        apertures[count++] = (struct kfd_process_device_apertures){
            .lds_base = UINT64_C(1) << 48,
            .lds_limit = (UINT64_C(1) << 48) + UINT32_MAX,
            .scratch_base = UINT64_C(2) << 48,
            .scratch_limit = (UINT64_C(2) << 48) + UINT32_MAX,
            .gpuvm_base = 0x10000,
            .gpuvm_limit = (UINT64_C(1) << 47) - 1,
            .gpu_id = FIRST_GPU_ID + gpu,
        };
    }
    request->num_of_nodes = count;
}

static void map_memory(struct kfd_ioctl_map_memory_to_gpu_args *request)
{
    request->n_success = request->n_devices;
}

static void create_event(struct kfd_ioctl_create_event_args *request)
{
    static atomic_uint events;

    request->event_id = ++events;
    request->event_slot_index = request->event_id % EVENT_SLOTS;
}

/* No event ever fires. After a time-out the runtime looks at the signal itself. */
static void wait_for_events(struct kfd_ioctl_wait_events_args *request)
{
    usleep(2000);
    request->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
}

static void get_clocks(struct kfd_ioctl_get_clock_counters_args *request)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    request->system_clock_freq = NANOSECONDS_PER_SECOND;
    request->system_clock_counter = (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
    request->cpu_clock_counter = request->system_clock_counter;
    request->gpu_clock_counter = request->system_clock_counter;
}

static void get_tile_config(struct kfd_ioctl_get_tile_config_args *request)
{
    request->num_tile_configs = 0;
    request->num_macro_tile_configs = 0;
    request->gb_addr_config = 0x2a114042; /* Vega 10's */
}

static void set_xnack_mode(struct kfd_ioctl_set_xnack_mode_args *request)
{
    request->xnack_enabled = 0;
}

static bool is_simulated_node(int descriptor)
{
    struct stat status;

    return fstat(descriptor, &status) == 0 && status.st_rdev == makedev(1, 5); /* /dev/zero */
}

/* The kernel takes a GPU's address space from a descriptor of its render node, and no other. */
static int acquire_address_space(const struct kfd_ioctl_acquire_vm_args *request)
{
    return is_simulated_node((int)request->drm_fd) ? 0 : -EINVAL;
}

/* By number alone: the rest of a request code holds a size, which grows between releases. */
static int answer(unsigned number, void *request)
{
    switch (number) {
    case _IOC_NR(AMDKFD_IOC_GET_VERSION):
        get_version(request);
        break;
    case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW):
        get_apertures(request);
        break;
    case _IOC_NR(AMDKFD_IOC_ACQUIRE_VM):
        return acquire_address_space(request);
    case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
        return memory_allocate(request);
    case _IOC_NR(AMDKFD_IOC_FREE_MEMORY_OF_GPU):
        memory_free(request);
        break;
    case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
        map_memory(request);
        break;
    case _IOC_NR(AMDKFD_IOC_CREATE_EVENT):
        create_event(request);
        break;
    case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS):
        wait_for_events(request);
        break;
    case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS):
        get_clocks(request);
        break;
    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
        return queue_create(request);
    case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE):
        queue_destroy(request);
        break;
    case _IOC_NR(AMDKFD_IOC_GET_TILE_CONFIG):
        get_tile_config(request);
        break;
    case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE):
        set_xnack_mode(request);
        break;
    case REQUEST_AVAILABLE_MEMORY:
        *(uint64_t *)request = UINT64_C(1) << 30;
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

    /* The console's requests have the same type letter as the driver's, so the file decides. */
    if (_IOC_TYPE(code) != AMDKFD_IOCTL_BASE || !is_simulated_node(descriptor))
        return (int)syscall(SYS_ioctl, descriptor, code, request);

    int result = answer(_IOC_NR(code), request);
    if (result == 0)
        return 0;
    errno = -result;
    return -1;
}
