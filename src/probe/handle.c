/* Opens a runtime with dlopen(), and calls it to count and describe its devices. */
#include "probe/handle.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

enum {
    /* Room for cudaDeviceProp and the like. All known ones fit in 2 KiB, but they keep growing. */
    PROPERTIES_SIZE = 16 * 1024,
    STRUCTURE_PCI_PROPERTIES = 0x10008,
};

struct handle_pci_properties {
    uint32_t structure_type;
    void *next;
    uint32_t domain, bus, device, function;
    uint64_t speed[2];
};

_Static_assert(sizeof(struct handle_pci_properties) == 48, "ze_pci_ext_properties_t");

static int report_absence(struct arena *arena, const struct vendor *vendor,
                          struct finding **findings)
{
    const struct interface *api = vendor->apis[0] ? vendor->apis[0] : &cuda_runtime_api;

    findings_add(arena, findings, FINDING_NO_RUNTIME,
                 text_format(arena,
                             "no %s runtime is installed: %s was not found, so no device "
                             "can be used",
                             vendor->name, api->libraries[0]),
                 text_format(arena,
                             "install it, or add the directory that holds %s to LD_LIBRARY_PATH",
                             api->libraries[0]));
    return -ENOENT;
}

static void *look_up_symbol(const void *library, const char *name)
{
    void *function = name ? dlsym((void *)library, name) : NULL;

    if (name && !function)
        dlerror();
    return function;
}

void *runtime_function(const struct runtime_handle *runtime, const char *name)
{
    return look_up_symbol(runtime->library, name);
}

int runtime_open(struct arena *arena, const struct vendor *vendor, struct site location,
                 struct runtime_handle *runtime, struct finding **findings)
{
    *runtime = (struct runtime_handle){.api = location.api, .path = location.path};
    if (!location.path)
        return report_absence(arena, vendor, findings);

    /* Lazy binding would turn a missing symbol into an exit from the middle of a call. */
    runtime->library = dlopen(location.path, RTLD_NOW | RTLD_LOCAL);
    runtime->target = (struct query_target){location.api, runtime->library, look_up_symbol};

    const char *cause = runtime->library ? NULL : dlerror();

    if (runtime->library && runtime_function(runtime, runtime->api->count_function) &&
        runtime_function(runtime, interface_second_symbol(runtime->api)))
        return 0;
    cause = cause ? text_escape(arena, cause)
                  : text_format(arena, "it is no %s library", runtime->api->name);
    findings_add(arena, findings, FINDING_RUNTIME_ERROR,
                 text_format(arena, "%s cannot be loaded, so no device can be used: %s",
                             text_escape(arena, location.path), cause),
                 "reinstall it, or add the directory of what it lacks to LD_LIBRARY_PATH");
    return -ELIBBAD;
}

struct count_result runtime_count(const struct runtime_handle *runtime)
{
    struct count_result answer = {.api = runtime->api};

    if ((answer.error = query_start(runtime->target, &answer.count, &answer.function)))
        answer.count = 0;
    return answer;
}

/* Finds cudaGetDeviceProperties or the like. Each new struct layout adds a suffix such as _v2. */
static void *properties_function(const struct runtime_handle *runtime)
{
    static const char *const suffixes[] = {"", "_v2", "_V2", "_V3"};
    const char *stem = runtime->api->describe.properties;
    char name[FUNCTION_NAME_SIZE];
    void *function = NULL;

    for (size_t i = 0; stem && !function && i < LENGTH(suffixes); i++) {
        snprintf(name, sizeof(name), "%s%s", stem, suffixes[i]);
        function = runtime_function(runtime, name);
    }
    return function;
}

static int call_with_buffer(const struct runtime_handle *runtime, void *function, void *buffer,
                            uintptr_t device)
{
    if (runtime->api->describe.ordinal_first)
        return ((int (*)(uintptr_t, void *))function)(device, buffer);
    return ((int (*)(void *, uintptr_t))function)(buffer, device);
}

static struct call_result read_name(const struct runtime_handle *runtime, int ordinal,
                                    struct device *device)
{
    const struct describing_calls *calls = &runtime->api->describe;
    int (*name)(char *, int, uintptr_t) = runtime_function(runtime, calls->name);
    void *properties = properties_function(runtime);
    const char *(*model)(void) = runtime_function(runtime, calls->model);
    _Alignas(max_align_t) char text[PROPERTIES_SIZE] = "";
    struct call_result returned = {0};
    const char *result = text;

    if (name)
        returned =
            (struct call_result){name(text, DEVICE_NAME_SIZE, (uintptr_t)ordinal), calls->name};
    else if (properties)
        returned = (struct call_result){
            call_with_buffer(runtime, properties, text, (uintptr_t)ordinal), calls->properties};
    else if (model)
        result = model();
    text_put_printable(device->name, sizeof(device->name), result ? result : "");
    return returned;
}

static struct call_result read_pci_address(const struct runtime_handle *runtime, int ordinal,
                                           struct device *device)
{
    const struct describing_calls *calls = &runtime->api->describe;
    void *function = runtime_function(runtime, calls->pci_address);
    char text[DEVICE_PCI_ADDRESS_SIZE] = "";
    int error = 0;

    if (function && calls->ordinal_first)
        error = ((int (*)(int, char *, int))function)(ordinal, text, sizeof(text));
    else if (function)
        error = ((int (*)(char *, int, int))function)(text, sizeof(text), ordinal);
    text_put_printable(device->pci_address, sizeof(device->pci_address), text);
    return (struct call_result){error, calls->pci_address};
}

static struct call_result describe_handle(const struct runtime_handle *runtime, int ordinal,
                                          struct device *device)
{
    const struct handle_calls *calls = runtime->api->handles;
    int (*read_pci)(void *, void *) = runtime_function(runtime, calls->pci_properties);
    struct handle_properties properties;
    struct handle_pci_properties pci = {.structure_type = STRUCTURE_PCI_PROPERTIES};
    void *handle = NULL;
    int count;
    int error = query_handles(runtime->target, &count, ordinal, &handle, &properties);

    if (error || !handle)
        return (struct call_result){error ? error : runtime->api->no_device, calls->devices};
    text_put_printable(device->name, sizeof(device->name), properties.name);
    uuid_write(device->uuid, "GPU-", properties.uuid);
    /* Level Zero's PCI query is an extension, which a driver may lack. */
    if (read_pci && read_pci(handle, &pci) == 0)
        snprintf(device->pci_address, sizeof(device->pci_address), "%04x:%02x:%02x.%x", pci.domain,
                 pci.bus & 0xff, pci.device & 0xff, pci.function & 0xf);
    return (struct call_result){0};
}

struct call_result runtime_describe(const struct runtime_handle *runtime, int ordinal,
                                    struct device *device)
{
    *device = (struct device){0};
    if (runtime->api->handles)
        return describe_handle(runtime, ordinal, device);

    struct call_result returned = read_name(runtime, ordinal, device);
    if (!returned.error)
        returned = read_pci_address(runtime, ordinal, device);
    if (!returned.error)
        returned = (struct call_result){query_uuid(runtime->target, ordinal, device->uuid),
                                        runtime->api->describe.uuid};
    return returned;
}

const char *runtime_error_text(struct arena *arena, const struct runtime_handle *runtime,
                               struct call_result returned)
{
    if (!returned.error)
        return text_format(arena, "%s gave an impossible count", returned.function);

    const char *(*explain)(int) = runtime_function(runtime, runtime->api->describe.error_text);
    const char *words = explain ? explain(returned.error) : NULL;
    const char *text = text_format(arena, "%s gave error %d", returned.function, returned.error);

    return words ? text_format(arena, "%s (%s)", text, text_escape(arena, words)) : text;
}
