/* Probes of pointers, pools, virtual memory and graphs. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

#include "hip_probe.h"

static hipMemLocation at(int index)
{
    return (hipMemLocation){.type = hipMemLocationTypeDevice, .id = index};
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
static hipError_t high_water_mark(int index)
{
    uint64_t bytes = 0;

    return ((hipError_t(*)(int, int, void *))function)(index, 1, &bytes);
}

PROBE(hipDeviceGetGraphMemAttribute)
{
    return high_water_mark(index);
}

PROBE(hipDeviceSetGraphMemAttribute)
{
    return high_water_mark(index);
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
