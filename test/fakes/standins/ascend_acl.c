/*
 * AscendCL, over libruntime.so. Older releases are one library. Newer ones are two, and the build
 * makes both from this file: with IMPLEMENTS the names end in Impl, and with FORWARDS each function
 * calls that one.
 */
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ascend_rt.h"

#if defined(FORWARDS)
#define DEFINE(type, name, parameters, arguments, result) \
    type name##Impl parameters;                           \
    type name parameters                                  \
    {                                                     \
        return name##Impl arguments;                      \
    }
#elif defined(IMPLEMENTS)
#define DEFINE(type, name, parameters, arguments, result) \
    type name##Impl parameters                            \
    {                                                     \
        return result;                                    \
    }
#else
#define DEFINE(type, name, parameters, arguments, result) \
    type name parameters                                  \
    {                                                     \
        return result;                                    \
    }
#endif

#ifndef FORWARDS
enum {
    INITIALISED_ALREADY = 100002,
};

static atomic_int initialisations;

/* The file may hold {"defaultDevice":{"default_device":"0"}}, written just so. */
static int initialise(const char *path)
{
    static const char key[] = "\"default_device\":\"";
    char text[256] = "";

    if (initialisations++)
        return INITIALISED_ALREADY;
    FILE *file = path ? fopen(path, "r") : NULL;
    if (!file)
        return 0;
    const char *found = fgets(text, sizeof text, file) ? strstr(text, key) : NULL;
    (void)fclose(file);
    return found ? rtSetDefaultDeviceId((int)strtol(found + strlen(key), NULL, 10)) : 0;
}
#endif

// clang-format off
DEFINE(int, aclInit, (const char *path), (path), initialise(path))
DEFINE(int, aclrtGetDeviceCount, (uint32_t *count), (count), rtGetDeviceCount((int32_t *)count))
DEFINE(int, aclrtSetDevice, (int32_t ordinal), (ordinal), rtSetDevice(ordinal))
DEFINE(int, aclrtSetDeviceWithoutTsdVXX, (int32_t ordinal), (ordinal), rtSetDevice(ordinal))
DEFINE(int, aclrtResetDeviceWithoutTsdVXX, (int32_t ordinal), (ordinal), rtDeviceReset(ordinal))
DEFINE(int, aclrtGetDevice, (int32_t *ordinal), (ordinal), rtGetDevice(ordinal))
DEFINE(int, aclrtResetDevice, (int32_t ordinal), (ordinal), rtDeviceReset(ordinal))
DEFINE(int, aclrtResetDeviceForce, (int32_t ordinal), (ordinal), rtDeviceResetForce(ordinal))
DEFINE(int, aclrtCreateContext, (struct context **context, int32_t ordinal), (context, ordinal),
       rtCtxCreate(context, 0, ordinal))
DEFINE(int, aclrtGetCurrentContext, (struct context **context), (context), rtCtxGetCurrent(context))
DEFINE(int, aclrtSetCurrentContext, (struct context *context), (context), rtCtxSetCurrent(context))
DEFINE(int, aclrtMalloc, (void **memory, size_t size, int policy), (memory, size, policy),
       ((void)policy, rtMalloc(memory, size)))
DEFINE(const char *, aclrtGetSocName, (void), (), "Ascend stand-in")

#if defined(FORWARDS) || defined(IMPLEMENTS)
DEFINE(int, aclrtDeviceGetUuid, (int32_t ordinal, char *uuid), (ordinal, uuid),
       rtGetDeviceUuid(ordinal, uuid))
DEFINE(int, aclrtDeviceGetPCIBusId, (int32_t ordinal, char *address, int32_t size),
       (ordinal, address, size), rtDeviceGetPCIBusId(ordinal, address, size))
DEFINE(int, aclrtDeviceGetByPCIBusId, (const char *address, int32_t *ordinal), (address, ordinal),
       rtDeviceGetByPCIBusId(address, ordinal))
DEFINE(int, aclrtPointerGetAttributes, (const void *memory, struct memory_location *location),
       (memory, location), rtsPointerGetAttributes(memory, location))
#else
/* It runs nothing, but tells where it would have. */
DEFINE(int, aclmdlExecute, (uint32_t model, const void *input, void **output), (),
       ((void)model, (void)input, rtMalloc(output, 1)))
#endif
// clang-format on
