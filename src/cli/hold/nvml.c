/* NVIDIA's management library, loaded at run time. The types are those of nvml.h. */
#include <dlfcn.h>

#include "cli/hold/hold.h"

enum {
    NVML_NO_PERMISSION = 4,
    NVML_FUNCTION_NOT_FOUND = 13,
};

/* nvmlPciInfo_t */
struct nvml_pci {
    char old_bus_id[16];
    unsigned numbers[5];
    char bus_id[32];
};

/* nvmlMemory_t */
struct nvml_bytes {
    unsigned long long total, free, used;
};

/* nvmlProcessInfo_v2_t */
struct nvml_process {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
};

/* Calls the function @p name, whose parameters have the @p types, if this release has it. */
#define CALL(name, types, ...) \
    (dlsym(nvml, name) ? ((int(*) types)dlsym(nvml, name))(__VA_ARGS__) : NVML_FUNCTION_NOT_FOUND)

void *nvml_start(void)
{
    void *nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);

    return nvml && CALL("nvmlInit_v2", (void), ) == 0 ? nvml : NULL;
}

void nvml_stop(void *nvml)
{
    if (nvml)
        (void)CALL("nvmlShutdown", (void), );
}

int nvml_list(void *nvml, struct nvml_device devices[INVENTORY_LIMIT])
{
    unsigned installed;
    int count = 0;

    if (CALL("nvmlDeviceGetCount_v2", (unsigned *), &installed) != 0)
        return 0;
    for (unsigned index = 0; index < installed && count < INVENTORY_LIMIT; index++) {
        struct nvml_device *device = &devices[count];
        struct nvml_pci pci = {0};
        unsigned mig_mode = 0;
        unsigned pending_mode;
        void *handle = NULL;
        int error = CALL("nvmlDeviceGetHandleByIndex_v2", (unsigned, void **), index, &handle);

        /* CUDA skips such a device too. After any other fault, its numbers are not known. */
        if (error == NVML_NO_PERMISSION)
            continue;
        if (error || CALL("nvmlDeviceGetPciInfo_v3", (void *, struct nvml_pci *), handle, &pci))
            return 0;
        (void)CALL("nvmlDeviceGetMigMode", (void *, unsigned *, unsigned *), handle, &mig_mode,
                   &pending_mode);
        *device = (struct nvml_device){
            .handle = handle, .address = pci_address_parse(pci.bus_id), .has_slices = mig_mode};
        (void)CALL("nvmlDeviceGetName", (void *, char *, unsigned), handle, device->name,
                   sizeof device->name);
        count++;
    }
    return count;
}

void nvml_ask(void *nvml, void *handle, struct device_use *use)
{
    /* Some releases of nvml.h have a larger entry, so half of the array is spare. */
    struct nvml_process processes[2 * PROCESS_LIMIT];
    unsigned count = PROCESS_LIMIT;
    struct nvml_bytes bytes;

    /* A display server is on another list, that of graphics processes. */
    use->is_known =
        CALL("nvmlDeviceGetComputeRunningProcesses_v3", (void *, unsigned *, struct nvml_process *),
             handle, &count, processes) == 0;
    for (unsigned i = 0; use->is_known && i < count; i++)
        use->pids[use->process_count++] = (int)processes[i].pid;
    if (CALL("nvmlDeviceGetMemoryInfo", (void *, struct nvml_bytes *), handle, &bytes) == 0) {
        use->memory_used = (long)bytes.used;
        use->memory_total = (long)bytes.total;
    }
}
