/*
 * The toy runtime: a few of HIP's functions, with HIP's signatures, and some of its own.
 *
 * It needs libc and pthread alone, so it builds for any glibc and architecture. Its name is
 * libamdhip64.so, so a program that keeps to the first group also runs on real HIP.
 * Its switches are those of test/fakes/machine, whose machine.c it must be linked with.
 */
#pragma once

#include <stddef.h>

enum {
    HIP_INVALID_VALUE = 1,
    HIP_NO_DEVICE = 100,
    HIP_INVALID_DEVICE = 101,
    HIP_NOT_FOUND = 500,
    HIP_UNKNOWN = 999,
    TOY_FIRST_BUS = 0x10, /**< Physical device 0, as on the simulated GPUs. */
};

struct hip_attributes {
    int memory_type;
    int device;
    void *rest[7];
};

int hipInit(unsigned flags);
int hipRuntimeGetVersion(int *version);
int hipGetDeviceCount(int *count);
int hipSetDevice(int logical);
int hipGetDevice(int *logical);
int hipGetLastError(void);
int hipPeekAtLastError(void);
int hipDeviceGetPCIBusId(char *address, int size, int logical);
int hipDeviceGetName(char *name, int size, int logical);
int hipMalloc(void **memory, size_t size);
int hipFree(void *memory);
int hipPointerGetAttributes(struct hip_attributes *attributes, const void *memory);
int hipGetProcAddress(const char *name, void **function, int version, unsigned long flags,
                      int *status);

/** The physical device of the calling thread, read behind the shim's back. */
int toy_physical(void);

/** Has @p visit called in the middle of start-up and of each hipSetDevice. */
void toy_interrupt_with(void (*visit)(void));

/** The toy refers to this weakly, so a resolver for it runs while the toy is being relocated. */
void toy_checkpoint(void);

/* Each hipToy function writes its arguments into `echo`, and then the thread's physical device. */

enum {
    TOY_ECHO_SIZE = 512,
};

struct toy_pair {
    long integer;
    double real;
};

struct toy_block {
    long values[6];
};

int hipToyIntegers(char *echo, long a, long b, long c, long d, long e, long f, long g, long h,
                   long i);
int hipToyDoubles(char *echo, double a, double b, double c, double d, double e, double f, double g,
                  double h, double i);
int hipToyVariadic(char *echo, const char *format, ...) __attribute__((format(printf, 2, 3)));
/** Returns @p block. */
struct toy_block hipToyStructs(char *echo, struct toy_pair pair, struct toy_block block);
/** An indirect function, whose symbol points at a resolver. */
int hipToyIndirect(char *echo);
/** Echoes `old` under the symbol version hip_1.0 and `new` under hip_4.2, the default. */
int hipToyEdition(char *echo);

typedef double toy_vector128 __attribute__((vector_size(16)));
int hipToyVectors128(char *echo, toy_vector128 a, toy_vector128 b);

#ifdef __x86_64__
typedef double toy_vector256 __attribute__((vector_size(32)));
typedef double toy_vector512 __attribute__((vector_size(64)));
__attribute__((target("avx"))) int hipToyVectors256(char *echo, toy_vector256 a, toy_vector256 b);
__attribute__((target("avx512f"))) int hipToyVectors512(char *echo, toy_vector512 a,
                                                        toy_vector512 b);
#endif
