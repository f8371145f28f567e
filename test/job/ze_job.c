/*
 * Lists the GPUs of Level Zero, and allocates on each. Arguments are NAME=value to set first, or
 * NAME to unset.
 *
 *   init=ok       or the error of zeInit
 *   devices=1,3   by PCI bus, counted from the simulator's first
 *   tiles=2,0     the sub-devices of each
 */
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEVICE_LIMIT = 64,
    FIRST_BUS = 0x10,
};

static void check(ze_result_t result, const char *what)
{
    if (result == ZE_RESULT_SUCCESS)
        return;
    fprintf(stderr, "ze-job: %s gave %#x\n", what, result);
    exit(1);
}

static void allocate(ze_driver_handle_t driver, ze_device_handle_t device)
{
    ze_context_desc_t about_context = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_device_mem_alloc_desc_t about_memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_context_handle_t context;
    void *memory;

    check(zeContextCreate(driver, &about_context, &context), "zeContextCreate");
    check(zeMemAllocDevice(context, &about_memory, 4096, 64, device, &memory), "zeMemAllocDevice");
}

static uint32_t find_devices(ze_device_handle_t devices[DEVICE_LIMIT])
{
    ze_result_t result = zeInit(0);
    ze_driver_handle_t driver;
    uint32_t count = 1;

    if (result != ZE_RESULT_SUCCESS) {
        printf("init=%#x\n", result);
        return 0;
    }
    puts("init=ok");
    check(zeDriverGet(&count, &driver), "zeDriverGet");
    /* The runtime does not lower a count that is too large. */
    count = 0;
    check(zeDeviceGet(driver, &count, NULL), "zeDeviceGet");
    count = count < DEVICE_LIMIT ? count : DEVICE_LIMIT;
    check(zeDeviceGet(driver, &count, devices), "zeDeviceGet");
    for (uint32_t i = 0; i < count; i++)
        allocate(driver, devices[i]);
    return count;
}

int main(int argc, char **argv)
{
    ze_device_handle_t devices[DEVICE_LIMIT];

    for (int i = 1; i < argc; i++)
        if (strchr(argv[i], '=') ? putenv(argv[i]) : unsetenv(argv[i]))
            return 2;

    uint32_t count = find_devices(devices);

    printf("devices=");
    for (uint32_t i = 0; i < count; i++) {
        ze_pci_ext_properties_t pci = {.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};

        check(zeDevicePciGetPropertiesExt(devices[i], &pci), "zeDevicePciGetPropertiesExt");
        printf("%s%u", i ? "," : "", pci.address.bus - FIRST_BUS);
    }
    printf("\ntiles=");
    for (uint32_t i = 0; i < count; i++) {
        uint32_t tiles = 0;

        check(zeDeviceGetSubDevices(devices[i], &tiles, NULL), "zeDeviceGetSubDevices");
        printf("%s%u", i ? "," : "", tiles);
    }
    putchar('\n');
    return 0;
}
