/*
 * A library that needs a runtime, and is initialised before it. It makes the first load callback
 * itself, so that hooking is timed apart from a dlopen that takes many times as long.
 */
#include <stdbool.h>
#include <stdlib.h>

#include "runtime.h"
#include "span.h"

extern void __gmon_start__(void) __attribute__((weak));

int (*volatile runtime_function)(void *) = hipFree;

#ifdef RELOCATIONS
void *const relocated[RELOCATIONS] = {[0 ... RELOCATIONS - 1] = (void *)RELOCATED_TO};
#endif

static volatile bool is_timed;

/* The shim answers only a library's DT_INIT, so this is linked as that, and waits to be timed. */
void call_back(void);
void call_back(void)
{
    if (is_timed && __gmon_start__)
        __gmon_start__();
    /* No tail call: the shim goes by the return address. */
    __asm__ volatile("");
}

__attribute__((constructor)) static void time_hooking(void)
{
    int (*unhooked)(void *) = runtime_function;

    is_timed = true;
    span_run(call_back);
    span_require(!__gmon_start__ || runtime_function != unhooked, "the runtime hooked by now");
}
