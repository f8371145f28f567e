/* A stand-in for a HIP runtime that is newer than its driver: every call fails. */
#include <hip/hip_runtime_api.h>

hipError_t hipGetDeviceCount(int *count)
{
    *count = 0;
    return hipErrorInsufficientDriver;
}

hipError_t hipSetDevice(int deviceId)
{
    (void)deviceId;
    return hipErrorInsufficientDriver;
}
