/* Probes of devices, peers, contexts and streams. */
#include <stdint.h>
#include <stdio.h>

#include "hip_probe.h"

static int gpu_of_context(hipCtx_t context)
{
    void *memory = NULL;

    if (hipCtxSetCurrent(context) == hipSuccess)
        hipMalloc(&memory, BYTES);
    return sim_gpu_holding(memory);
}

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
