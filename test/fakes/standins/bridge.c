/* A compatibility layer: CUDA's calls under the prefix UPPER, made through those under LOWER. */
#include "devices.h"

#define FORWARD(type, name, parameters, arguments) \
    type JOIN(LOWER, name) parameters;             \
    type JOIN(UPPER, name) parameters              \
    {                                              \
        return JOIN(LOWER, name) arguments;        \
    }

FORWARD(int, GetDeviceCount, (int *count), (count))
FORWARD(int, SetDevice, (int ordinal), (ordinal))
FORWARD(int, GetDevice, (int *ordinal), (ordinal))
FORWARD(int, Malloc, (void **memory, size_t size), (memory, size))
FORWARD(int, GetDeviceProperties, (char *name, int ordinal), (name, ordinal))
FORWARD(int, DeviceGetPCIBusId, (char *address, int size, int ordinal), (address, size, ordinal))
FORWARD(int, DeviceGetByPCIBusId, (int *ordinal, const char *address), (ordinal, address))
FORWARD(int, PointerGetAttributes, (void *attributes, const void *memory), (attributes, memory))
FORWARD(int, GetLastError, (void), ())
FORWARD(int, PeekAtLastError, (void), ())
FORWARD(const char *, GetErrorString, (int error), (error))
