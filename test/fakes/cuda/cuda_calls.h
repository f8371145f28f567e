/* The part of NVIDIA's two interfaces that the tests use, so that they build without a toolkit. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    CUDA_INVALID_VALUE = 1,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NOT_INITIALISED = 3,
    CUDA_INSUFFICIENT_DRIVER = 35,
    CUDA_NO_DEVICE = 100,
    CUDA_INVALID_DEVICE = 101,
    CUDA_INVALID_CONTEXT = 201,
    CUDA_NOT_FOUND = 500,
    CUDA_CONTEXT_DESTROYED = 709,
    CUDA_NOT_SUPPORTED = 801,
    CUDA_UNKNOWN = 999,
};

enum {
    CUDA_ATTRIBUTE_WARP_SIZE = 10,
    CUDA_ATTRIBUTE_MULTIPROCESSORS = 16,
    CUDA_ATTRIBUTE_PCI_BUS = 33,
    CUDA_ATTRIBUTE_MAJOR = 75,
    CUDA_POINTER_DEVICE = 9,
    CUDA_LOOKUP_PER_THREAD = 2,
};

#define GPU_MEMORY_BYTES (16ULL << 30)

struct context;

/** The start of cudaPointerAttributes, and of HIP's twin, with room for the rest. */
struct pointer_attributes {
    int type;
    int device;
    void *rest[30];
};

int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuGetErrorName(int error, const char **name);
int cuGetErrorString(int error, const char **text);
int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags);
int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags,
                        int *outcome);

int cuDeviceGetCount(int *count);
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetName(char *name, int size, int device);
int cuDeviceGetUuid(unsigned char *uuid, int device);
int cuDeviceGetUuid_v2(unsigned char *uuid, int device);
int cuDeviceGetAttribute(int *value, int attribute, int device);
int cuDeviceGetPCIBusId(char *address, int size, int device);
int cuDeviceGetByPCIBusId(int *device, const char *address);
int cuDeviceTotalMem_v2(size_t *bytes, int device);

int cuDevicePrimaryCtxRetain(struct context **context, int device);
int cuDevicePrimaryCtxRelease(int device);
int cuDevicePrimaryCtxRelease_v2(int device);
int cuDevicePrimaryCtxReset(int device);
int cuDevicePrimaryCtxReset_v2(int device);
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active);

/* Only the stand-in has these two. Real cudart has private tables, which no shim sees. */
int standin_cuda_primary_context(struct context **context, int bus);
int standin_cuda_is_alive(const struct context *context);

int cuCtxCreate_v2(struct context **context, unsigned flags, int device);
int cuCtxCreate_v3(struct context **context, void *affinities, int count, unsigned flags,
                   int device);
int cuCtxCreate_v4(struct context **context, void *parameters, unsigned flags, int device);
int cuCtxDestroy_v2(struct context *context);
int cuCtxSetCurrent(struct context *context);
int cuCtxGetCurrent(struct context **context);
int cuCtxPushCurrent_v2(struct context *context);
int cuCtxPopCurrent_v2(struct context **context);
int cuCtxGetDevice(int *device);
int cuCtxGetDevice_v2(int *device, struct context *context);
int cuCtxGetApiVersion(struct context *context, unsigned *version);
int cuCtxSynchronize(void);

int cuMemGetInfo_v2(size_t *available, size_t *total);
int cuMemAlloc_v2(void **memory, size_t size);
int cuMemAllocAsync(void **memory, size_t size, void *stream);
int cuMemAllocAsync_ptsz(void **memory, size_t size, void *stream);
int cuMemFree_v2(void *memory);
int cuMemcpy(void *to, const void *from, size_t size);
int cuMemcpy_ptds(void *to, const void *from, size_t size);
int cuMemPrefetchAsync(void *memory, size_t size, int device, void *stream);
int cuMemPrefetchAsync_ptsz(void *memory, size_t size, int device, void *stream);
int cuPointerGetAttribute(void *value, int attribute, void *memory);

int cuModuleLoadData(void **module, const void *image);
int cuModuleGetFunction(void **kernel, void *module, const char *name);
int cuLaunchKernel(void *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, void **arguments, void **extra);

/** For the stand-in cudart's own files: makes sure that the thread has a context. */
__attribute__((visibility("hidden"))) int runtime_need_context(void);

int cudaGetDeviceCount(int *count);
int cudaInitDevice(int device, unsigned device_flags, unsigned flags);
int cudaSetDevice(int device);
int cudaGetDevice(int *device);
int cudaDeviceReset(void);
int cudaDeviceSynchronize(void);
int cudaDeviceGetAttribute(int *value, int attribute, int device);
int cudaDeviceGetPCIBusId(char *address, int size, int device);
int cudaGetLastError(void);
int cudaPeekAtLastError(void);
const char *cudaGetErrorName(int error);
const char *cudaGetErrorString(int error);
int cudaRuntimeGetVersion(int *version);
int cudaDriverGetVersion(int *version);
int cudaGetDriverEntryPoint(const char *name, void **function, uint64_t flags, int *outcome);
int cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                     uint64_t flags, int *outcome);
int cudaMalloc(void **memory, size_t size);
int cudaMallocAsync(void **memory, size_t size, void *stream);
int cudaMallocAsync_ptsz(void **memory, size_t size, void *stream);
int cudaPointerGetAttributes(struct pointer_attributes *attributes, void *memory);
int cudaGetDeviceProperties(void *properties, int device);
int cudaFree(void *memory);
int cudaMemcpy(void *to, const void *from, size_t size, int direction);
int cudaMemcpy_ptds(void *to, const void *from, size_t size, int direction);
