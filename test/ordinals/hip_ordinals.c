/*
 * hip-ordinals FUNCTION...
 *
 * Calls each HIP function once for every index from 0 to 3, and prints one line for it:
 * `FUNCTION=error/observation ...`. With no argument, it lists the functions that it can try on
 * this runtime. Under a mask of three devices, the last index is out of range.
 *
 * Some functions have no probe, because on simulated GPUs they answer alike for every index:
 * hipDevicePrimaryCtxReset, hipSetValidDevices, hipMemGetAccess, hipMemSetAccess and the attributes
 * of a range. hipGLGetDevices needs a display, and hipMemMapArrayAsync a sparse array.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct hipArray hipArray;
#include <hip/hip_runtime_api.h>

#include "sim.h"

/* The simulator is preloaded, not linked. */
#pragma weak sim_gpu_holding

enum {
    INDEX_COUNT = 4,
    BYTES = 1 << 21,
    NOTHING = -77,
};

/** The function under test, for those that the header of HIP 5.2 lacks. */
static void *function;

/** What a probe saw, besides the error that it returns. */
static int seen;

static hipMemLocation at(int index)
{
    return (hipMemLocation){.type = hipMemLocationTypeDevice, .id = index};
}

/* Selecting is the one way to make something on a device without naming it in the call under test.
 */
static void *memory_on(int index)
{
    void *memory = NULL;

    if (hipSetDevice(index) == hipSuccess)
        hipMalloc(&memory, BYTES);
    return memory;
}

static hipStream_t stream_on(int index)
{
    hipStream_t stream = NULL;

    if (hipSetDevice(index) == hipSuccess)
        hipStreamCreate(&stream);
    return stream;
}

static hipMemPool_t pool_on(int index)
{
    hipMemPool_t pool = NULL;

    hipDeviceGetDefaultMemPool(&pool, index);
    return pool;
}

static int gpu_of_pool(hipMemPool_t pool, int index)
{
    void *memory = NULL;

    hipMallocFromPoolAsync(&memory, BYTES, pool, stream_on(index));
    return sim_gpu_holding(memory);
}

static int gpu_of_context(hipCtx_t context)
{
    void *memory = NULL;

    if (hipCtxSetCurrent(context) == hipSuccess)
        hipMalloc(&memory, BYTES);
    return sim_gpu_holding(memory);
}

#define PROBE(name) static hipError_t probe_##name(int index)

PROBE(hipSetDevice)
{
    seen = sim_gpu_holding(memory_on(index));
    return hipSetDevice(index);
}

PROBE(hipGetDevice)
{
    hipSetDevice(index);
    return hipGetDevice(&seen);
}

PROBE(hipDeviceGet)
{
    return hipDeviceGet(&seen, index);
}

PROBE(hipDeviceGetName)
{
    char name[256];

    return hipDeviceGetName(name, sizeof(name), index);
}

PROBE(hipDeviceComputeCapability)
{
    int minor;

    return hipDeviceComputeCapability(&seen, &minor, index);
}

PROBE(hipDeviceGetUuid)
{
    hipUUID uuid = {0};
    hipError_t error = hipDeviceGetUuid(&uuid, index);

    seen = uuid.bytes[1] - '0';
    return error;
}

PROBE(hipDeviceGetPCIBusId)
{
    char address[32] = "0000:00";
    hipError_t error = hipDeviceGetPCIBusId(address, sizeof(address), index);

    seen = address[6] - '0';
    return error;
}

PROBE(hipDeviceGetByPCIBusId)
{
    char address[32];

    snprintf(address, sizeof(address), "0000:%02x:00.0", SIM_FIRST_BUS + 2 * index);
    return hipDeviceGetByPCIBusId(&seen, address);
}

PROBE(hipDeviceTotalMem)
{
    size_t bytes = 0;
    hipError_t error = hipDeviceTotalMem(&bytes, index);

    seen = (int)(bytes >> 30);
    return error;
}

PROBE(hipDeviceGetAttribute)
{
    return hipDeviceGetAttribute(&seen, hipDeviceAttributePciBusId, index);
}

PROBE(hipGetDeviceProperties)
{
    hipDeviceProp_t properties = {0};
    hipError_t error = hipGetDeviceProperties(&properties, index);

    seen = properties.pciBusID;
    return error;
}

PROBE(hipGetDevicePropertiesR0600)
{
    /* A name, a UUID and a LUID come before the size of the memory. */
    size_t properties[512] = {0};
    hipError_t error = ((hipError_t(*)(void *, int))function)(properties, index);

    seen = (int)(properties[36] >> 30);
    return error;
}

/* Only GPU 6 and GPU 7 have this much memory. */
PROBE(hipChooseDevice)
{
    hipDeviceProp_t wanted = {.totalGlobalMem = (size_t)(7 + index % 2) << 30};

    return hipChooseDevice(&seen, &wanted);
}

PROBE(hipDeviceCanAccessPeer)
{
    return hipDeviceCanAccessPeer(&seen, index, 0);
}

/* For this attribute the runtime calls its own exported hipGetDeviceProperties. */
PROBE(hipDeviceGetP2PAttribute)
{
    return hipDeviceGetP2PAttribute(&seen, hipDevP2PAttrHipArrayAccessSupported, 0, index);
}

PROBE(hipExtGetLinkTypeAndHopCount)
{
    uint32_t type, hops;

    return hipExtGetLinkTypeAndHopCount(0, index, &type, &hops);
}

PROBE(hipDeviceEnablePeerAccess)
{
    return hipDeviceEnablePeerAccess(index, 0);
}

PROBE(hipDeviceDisablePeerAccess)
{
    return hipDeviceDisablePeerAccess(index);
}

PROBE(hipMemcpyPeer)
{
    return hipMemcpyPeer(memory_on(0), index, memory_on(0), 0, 0);
}

PROBE(hipMemcpyPeerAsync)
{
    return hipMemcpyPeerAsync(memory_on(0), 0, memory_on(0), index, 0, NULL);
}

PROBE(hipCtxCreate)
{
    hipCtx_t context;
    hipError_t error = hipCtxCreate(&context, 0, index);

    if (error == hipSuccess)
        seen = gpu_of_context(context);
    return error;
}

PROBE(hipCtxGetDevice)
{
    hipSetDevice(index);
    return hipCtxGetDevice(&seen);
}

PROBE(hipDevicePrimaryCtxRetain)
{
    hipCtx_t context;
    hipError_t error = hipDevicePrimaryCtxRetain(&context, index);

    if (error == hipSuccess)
        seen = gpu_of_context(context);
    return error;
}

PROBE(hipDevicePrimaryCtxRelease)
{
    return hipDevicePrimaryCtxRelease(index);
}

PROBE(hipDevicePrimaryCtxGetState)
{
    unsigned flags;

    return hipDevicePrimaryCtxGetState(index, &flags, &seen);
}

PROBE(hipDevicePrimaryCtxSetFlags)
{
    return hipDevicePrimaryCtxSetFlags(index, 0);
}

PROBE(hipGetStreamDeviceId)
{
    seen = hipGetStreamDeviceId(stream_on(index));
    return hipSuccess;
}

PROBE(hipStreamGetDevice)
{
    return ((hipError_t(*)(hipStream_t, int *))function)(stream_on(index), &seen);
}

PROBE(hipPointerGetAttributes)
{
    hipPointerAttribute_t attributes = {.device = NOTHING};
    hipError_t error = hipPointerGetAttributes(&attributes, memory_on(index));

    seen = attributes.device;
    return error;
}

PROBE(hipPointerGetAttribute)
{
    return hipPointerGetAttribute(&seen, HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL, memory_on(index));
}

PROBE(hipDrvPointerGetAttributes)
{
    hipPointer_attribute attributes[] = {HIP_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                         HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    int type;
    void *answers[] = {&type, &seen};

    return hipDrvPointerGetAttributes(2, attributes, answers, memory_on(index));
}

static void *managed_memory(void)
{
    void *memory = NULL;

    hipMallocManaged(&memory, BYTES, hipMemAttachGlobal);
    return memory;
}

PROBE(hipMemAdvise)
{
    return hipMemAdvise(managed_memory(), BYTES, hipMemAdviseSetPreferredLocation, index);
}

PROBE(hipMemPrefetchAsync)
{
    return hipMemPrefetchAsync(managed_memory(), BYTES, index, NULL);
}

PROBE(hipDeviceGetDefaultMemPool)
{
    hipMemPool_t pool;
    hipError_t error = hipDeviceGetDefaultMemPool(&pool, index);

    if (error == hipSuccess)
        seen = gpu_of_pool(pool, index);
    return error;
}

PROBE(hipDeviceGetMemPool)
{
    hipMemPool_t pool = NULL;
    hipError_t error = hipDeviceGetMemPool(&pool, index);

    seen = pool == pool_on(index);
    return error;
}

PROBE(hipDeviceSetMemPool)
{
    return hipDeviceSetMemPool(index, pool_on(2));
}

PROBE(hipMemPoolCreate)
{
    const hipMemPoolProps properties = {.allocType = hipMemAllocationTypePinned,
                                        .location = at(index)};
    hipMemPool_t pool;
    hipError_t error = hipMemPoolCreate(&pool, &properties);

    if (error == hipSuccess)
        seen = gpu_of_pool(pool, index);
    return error;
}

PROBE(hipMemPoolSetAccess)
{
    const hipMemAccessDesc access[] = {{at(0), hipMemAccessFlagsProtReadWrite},
                                       {at(index), hipMemAccessFlagsProtReadWrite}};

    return hipMemPoolSetAccess(pool_on(0), access, 2);
}

PROBE(hipMemPoolGetAccess)
{
    hipMemAccessFlags flags = hipMemAccessFlagsProtNone;
    hipMemLocation location = at(index);
    hipError_t error = hipMemPoolGetAccess(&flags, pool_on(2), &location);

    seen = (int)flags;
    return error;
}

/** The properties of an allocation, which HIP 5.3 reordered. */
union allocation {
    hipMemAllocationProp early;
    struct {
        hipMemAllocationType type;
        hipMemAllocationHandleType handle_type;
        hipMemLocation location;
        void *rest[2];
    } late;
};

static bool is_early(void)
{
    int version = 0;

    hipRuntimeGetVersion(&version);
    return version < 50300000;
}

static union allocation allocation_on(int index)
{
    if (is_early())
        return (union allocation){
            .early = {.type = hipMemAllocationTypePinned, .location = at(index)}};
    return (union allocation){.late = {.type = hipMemAllocationTypePinned, .location = at(index)}};
}

PROBE(hipMemGetAllocationGranularity)
{
    union allocation properties = allocation_on(index);
    size_t bytes;

    return hipMemGetAllocationGranularity(&bytes, &properties.early,
                                          hipMemAllocationGranularityMinimum);
}

PROBE(hipMemCreate)
{
    union allocation properties = allocation_on(index);
    hipMemGenericAllocationHandle_t handle;

    return hipMemCreate(&handle, BYTES, &properties.early, 0);
}

PROBE(hipMemGetAllocationPropertiesFromHandle)
{
    union allocation given = allocation_on(index), shown = allocation_on(NOTHING);
    hipMemGenericAllocationHandle_t handle;
    hipError_t error = hipMemCreate(&handle, BYTES, &given.early, 0);

    if (error == hipSuccess)
        error = hipMemGetAllocationPropertiesFromHandle(&shown.early, handle);
    seen = is_early() ? shown.early.location.id : shown.late.location.id;
    return error;
}

PROBE(hipDeviceGraphMemTrim)
{
    return ((hipError_t(*)(int))function)(index);
}

/* Attribute 1 is the high-water mark, which may be read, and set to 0. */
PROBE(hipDeviceGetGraphMemAttribute)
{
    uint64_t bytes = 0;

    return ((hipError_t(*)(int, int, void *))function)(index, 1, &bytes);
}

/** hipMemAllocNodeParams */
struct node_parameters {
    hipMemPoolProps pool;
    const hipMemAccessDesc *access;
    size_t access_count;
    size_t bytes;
    void *address;
};

static hipError_t add_node(hipGraphNode_t *node, int index)
{
    static hipMemAccessDesc access;
    hipError_t (*add)(hipGraphNode_t *, hipGraph_t, void *, size_t, struct node_parameters *) =
        dlsym(RTLD_DEFAULT, "hipGraphAddMemAllocNode");
    struct node_parameters parameters = {
        .pool = {.allocType = hipMemAllocationTypePinned, .location = at(index)},
        .access = &access,
        .access_count = 1,
        .bytes = BYTES,
    };
    hipGraph_t graph;

    access = (hipMemAccessDesc){at(2), hipMemAccessFlagsProtReadWrite};
    hipGraphCreate(&graph, 0);

    hipError_t error = add(node, graph, NULL, 0, &parameters);

    seen = parameters.address != NULL;
    return error;
}

PROBE(hipGraphAddMemAllocNode)
{
    hipGraphNode_t node;

    return add_node(&node, index);
}

PROBE(hipGraphMemAllocNodeGetParams)
{
    struct node_parameters shown;
    hipGraphNode_t node;
    hipError_t error = add_node(&node, index);

    if (error == hipSuccess)
        error = ((hipError_t(*)(hipGraphNode_t, void *))function)(node, &shown);
    if (error == hipSuccess)
        seen = 10 * shown.pool.location.id + shown.access->location.id;
    return error;
}

#define ROW(name)           \
    {                       \
#name, probe_##name \
    }

static const struct {
    const char *name;
    hipError_t (*run)(int index);
} probes[] = {
    ROW(hipSetDevice),
    ROW(hipGetDevice),
    ROW(hipDeviceGet),
    ROW(hipDeviceGetName),
    ROW(hipDeviceComputeCapability),
    ROW(hipDeviceGetUuid),
    ROW(hipDeviceGetPCIBusId),
    ROW(hipDeviceGetByPCIBusId),
    ROW(hipDeviceTotalMem),
    ROW(hipDeviceGetAttribute),
    ROW(hipGetDeviceProperties),
    ROW(hipGetDevicePropertiesR0600),
    ROW(hipChooseDevice),
    ROW(hipDeviceCanAccessPeer),
    ROW(hipDeviceGetP2PAttribute),
    ROW(hipExtGetLinkTypeAndHopCount),
    ROW(hipDeviceEnablePeerAccess),
    ROW(hipDeviceDisablePeerAccess),
    ROW(hipMemcpyPeer),
    ROW(hipMemcpyPeerAsync),
    ROW(hipCtxCreate),
    ROW(hipCtxGetDevice),
    ROW(hipDevicePrimaryCtxRetain),
    ROW(hipDevicePrimaryCtxRelease),
    ROW(hipDevicePrimaryCtxGetState),
    ROW(hipDevicePrimaryCtxSetFlags),
    ROW(hipGetStreamDeviceId),
    ROW(hipStreamGetDevice),
    ROW(hipPointerGetAttributes),
    ROW(hipPointerGetAttribute),
    ROW(hipDrvPointerGetAttributes),
    ROW(hipMemAdvise),
    ROW(hipMemPrefetchAsync),
    ROW(hipDeviceGetDefaultMemPool),
    ROW(hipDeviceGetMemPool),
    ROW(hipDeviceSetMemPool),
    ROW(hipMemPoolCreate),
    ROW(hipMemPoolSetAccess),
    ROW(hipMemPoolGetAccess),
    ROW(hipMemGetAllocationGranularity),
    ROW(hipMemCreate),
    ROW(hipMemGetAllocationPropertiesFromHandle),
    ROW(hipDeviceGraphMemTrim),
    ROW(hipDeviceGetGraphMemAttribute),
    ROW(hipGraphAddMemAllocNode),
    ROW(hipGraphMemAllocNodeGetParams),
    {"hipDeviceSetGraphMemAttribute", probe_hipDeviceGetGraphMemAttribute},
};

static void try(const char *name, hipError_t (*run)(int index))
{
    printf("%s=", name);
    for (int index = 0; index < INDEX_COUNT; index++) {
        hipSetDevice(0);
        seen = NOTHING;

        hipError_t error = run(index);

        printf("%d/%d ", error, error == hipSuccess ? seen : NOTHING);
    }
    putchar('\n');
    fflush(stdout);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < sizeof(probes) / sizeof(probes[0]); i++) {
        function = dlsym(RTLD_DEFAULT, probes[i].name);
        if (function && argc == 1)
            puts(probes[i].name);
        for (int word = 1; function && word < argc; word++)
            if (strcmp(argv[word], probes[i].name) == 0)
                try(probes[i].name, probes[i].run);
    }
    return 0;
}
