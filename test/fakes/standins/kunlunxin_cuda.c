/* Kunlunxin's libcudart: CUDA's names and codes over the native interface. */
#include <stddef.h>
#include <stdint.h>

int xpu_device_count(int *count);
int xpu_set_device(int ordinal);
int xpu_current_device(int *ordinal);
int xpu_malloc(void **memory, uint64_t size, int kind);

static int cuda_error(int error)
{
    switch (error) {
    case 701:
        return 101;
    case 703:
        return 100;
    default:
        return error;
    }
}

int cudaGetDeviceCount(int *count)
{
    return cuda_error(xpu_device_count(count));
}

int cudaSetDevice(int ordinal)
{
    return cuda_error(xpu_set_device(ordinal));
}

int cudaGetDevice(int *ordinal)
{
    return cuda_error(xpu_current_device(ordinal));
}

int cudaMalloc(void **memory, size_t size)
{
    return cuda_error(xpu_malloc(memory, size, 0));
}
