/*
 * System calls without libc, whose wrappers set errno, are cancellation points, and may be replaced
 * by another preload's code that is not ready yet.
 *
 * A seccomp filter may kill the process for any call, and the kernel does not say for which. So
 * under a filter the shim keeps to the calls that the dynamic loader has made already, such as
 * openat() and read(), and the functions below find their answers in /proc.
 */
#pragma once

#include <sys/syscall.h>

#include "util/arena.h"

/** The first line of the file @p path that @p matches accepts, without its newline; or NULL. */
char *line_search(struct arena *arena, const char *path,
                  bool (*matches)(const char *line, const void *wanted), const void *wanted);

/** The first line of @p path that begins with @p prefix, or NULL. */
char *line_starting(struct arena *arena, const char *path, const char *prefix);

/** Whether a seccomp filter is installed. Also true if /proc does not say. */
bool kernel_has_filter(void);

/* As getpid() and geteuid(). */
int kernel_process_id(void);
unsigned kernel_user_id(void);

/** Whether descriptor 2 is open and not close-on-exec, as a real stderr is. */
bool kernel_has_stderr(void);

/* The packages are built against glibc 2.17, whose headers know neither of these calls. */
#ifdef __x86_64__
#define CALL_MEMFD_CREATE 319
#define CALL_STATX 332
#else
#define CALL_MEMFD_CREATE 279
#define CALL_STATX 291
#endif

/** As openat() with O_CLOEXEC. Returns the descriptor, or a negative errno. */
long kernel_open(long folder, const char *path, int flags, int mode);

/** Does nothing for a negative @p descriptor. */
void kernel_close(long descriptor);

/** Makes the system call @p number. Returns its result, or a negative errno. */
#define kernel_call(number, a, b, c, d) \
    kernel_enter(number, (long)(a), (long)(b), (long)(c), (long)(d))

static inline long kernel_enter(long number, long a, long b, long c, long d)
{
#ifdef __x86_64__
    register long fourth __asm__("r10") = d;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;

    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
#endif
}
