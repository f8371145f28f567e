/*
 * Hooks and their stubs. Stub number N belongs to hook number N, and does this:
 *
 *     jump to (this thread's word at hook->cell == hook_epoch ? hook->target : hook->miss)
 *
 * A thread that is ready for a kind of call stores the epoch in that kind's cell: see thread.h.
 */
#pragma once

#define HOOK_LIMIT 4096
#define HOOK_SIZE 64
#define HOOK_CELL 0
#define HOOK_TARGET 8
#define HOOK_MISS 16
#define HOOK_REAL 24
#define HOOK_COUNT 32

#if defined(__x86_64__)
#define STUB_SIZE 32
#define REGISTER_ARGUMENTS 6
#elif defined(__aarch64__)
#define STUB_SIZE 16
#define REGISTER_ARGUMENTS 8
#else
#error "the shim has stubs for x86-64 and aarch64 only"
#endif

#ifndef __ASSEMBLER__

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct hook {
    _Atomic intptr_t cell; /**< The offset of the thread's cell from the thread pointer. */
    _Atomic uintptr_t target;
    _Atomic uintptr_t miss;
    uintptr_t real;
    _Atomic uint32_t count; /**< The number of devices, for hook_gates. */
    _Atomic bool taken;
    /* The next three are for intercept_plain(). */
    _Atomic int8_t ordinal_argument; /**< The argument that is an ordinal, or -1. */
    _Atomic bool gives_ordinal;      /**< Its first argument receives an ordinal. */
    _Atomic bool is_watched;
    struct library *_Atomic library;         /**< NULL until the hook is filled in. */
    const struct function *_Atomic function; /**< The registry's row; NULL until the first call. */
    const char *name;
};

/** A hook that sends every call to @p entry; NULL if none is left. @p name must outlive it. */
struct hook *hook_new(struct library *library, uintptr_t real, const char *name, uintptr_t entry);

/** Frees the hooks of a library that was unloaded. */
void hooks_free(const struct library *library);

uintptr_t hook_stub(const struct hook *hook);

/** The hook whose stub is at @p address, or NULL. */
struct hook *hook_of_stub(uintptr_t address);

/** A hook of the function at @p real, or NULL. It prefers one whose name begins with @p name. */
struct hook *hook_of_real(uintptr_t real, const char *name);

/** From now on, the stub jumps to @p target in each thread whose own @p cell equals the epoch. */
void hook_direct(struct hook *hook, const uint32_t *cell, uintptr_t target);

static inline char *thread_pointer(void)
{
#ifdef __x86_64__
    char *pointer;

    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
#else
    return __builtin_thread_pointer();
#endif
}

/** This thread's cell for the hook. */
static inline uint32_t *hook_cell(const struct hook *hook)
{
    return (void *)(thread_pointer() + atomic_load_explicit(&hook->cell, memory_order_relaxed));
}

#endif
