/*
 * Lists the GPUs of the first OpenCL platform, through the ICD loader. Arguments are NAME=value to
 * set first, or NAME to unset.
 *
 *   devices=1,3   by PCI bus, counted from the simulator's first
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEVICE_LIMIT = 64,
    FIRST_BUS = 0x10,
    CL_DEVICE_TYPE_GPU = 1 << 2,
    CL_DEVICE_PCI_BUS_INFO_KHR = 0x410F,
};

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strchr(argv[i], '=') ? putenv(argv[i]) : unsetenv(argv[i]))
            return 2;

    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (!loader)
        return 2;

    int (*get_platforms)(unsigned, void **, unsigned *) = dlsym(loader, "clGetPlatformIDs");
    int (*get_devices)(void *, uint64_t, unsigned, void **, unsigned *) =
        dlsym(loader, "clGetDeviceIDs");
    int (*get_info)(void *, unsigned, size_t, void *, size_t *) = dlsym(loader, "clGetDeviceInfo");
    void *platform;
    void *devices[DEVICE_LIMIT];
    unsigned count = 0;

    if (get_platforms(1, &platform, NULL) == 0)
        get_devices(platform, CL_DEVICE_TYPE_GPU, DEVICE_LIMIT, devices, &count);
    printf("devices=");
    for (unsigned i = 0; i < count; i++) {
        struct {
            uint32_t domain, bus, device, function;
        } address;

        if (get_info(devices[i], CL_DEVICE_PCI_BUS_INFO_KHR, sizeof address, &address, NULL))
            return 1;
        printf("%s%u", i ? "," : "", address.bus - FIRST_BUS);
    }
    putchar('\n');
    return 0;
}
