/* The part of Ascend's libruntime.so that the stand-in has. */
#pragma once

#include <stdint.h>

struct context;

struct memory_location {
    uint32_t ordinal;
    int type;
};

int rtGetDeviceCount(int32_t *count);
int rtSetDevice(int32_t ordinal);
int rtSetDefaultDeviceId(int32_t ordinal);
int rtGetDevice(int32_t *ordinal);
int rtDeviceReset(int32_t ordinal);
int rtDeviceResetForce(int32_t ordinal);
int rtCtxCreate(struct context **context, uint32_t flags, int32_t ordinal);
int rtCtxGetCurrent(struct context **context);
int rtCtxSetCurrent(struct context *context);
int rtMalloc(void **memory, uint64_t size);
int rtsPointerGetAttributes(const void *memory, struct memory_location *location);
int rtGetDeviceUuid(int32_t ordinal, char *uuid);
int rtDeviceGetPCIBusId(int32_t ordinal, char *address, int32_t size);
int rtDeviceGetByPCIBusId(const char *address, int32_t *ordinal);
