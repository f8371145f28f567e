/* The device nodes and the topology's files, as open, access, stat, glob and fopen see them. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "internal.h"

#define CONTROL_NODE "/dev/kfd"
#define RENDER_NODE "/dev/dri/renderD"

/* A shared mapping of /dev/zero is fresh memory, so mmap needs no imitation. */
static const char backing_node[] = "/dev/zero";
static const char missing_node[] = "/dev/no such node";

/** The GPU that @p path is the render node of, which may be out of range; else -1. */
static long render_node_gpu(const char *path)
{
    if (strncmp(path, RENDER_NODE, strlen(RENDER_NODE)) != 0)
        return -1;
    return strtol(path + strlen(RENDER_NODE), NULL, 10) - FIRST_RENDER_MINOR;
}

/** The real file that stands for @p path. The host's own GPUs are hidden. */
static const char *real_path(const char *path)
{
    bool has_driver = simulation()->driver != DRIVER_ABSENT;
    long gpu = render_node_gpu(path);

    if (simulation()->has_real_nodes)
        return path;
    if (strcmp(path, CONTROL_NODE) == 0)
        return has_driver ? backing_node : missing_node;
    if (gpu >= 0)
        return has_driver && gpu < simulation()->gpus ? backing_node : missing_node;
    return strncmp(path, "/dev/nvidia", strlen("/dev/nvidia")) == 0 ? missing_node : path;
}

static bool is_refused(const char *path)
{
    long gpu = render_node_gpu(path);

    return gpu >= 0 && gpu < simulation()->gpus && simulation()->refused >> gpu & 1;
}

/** The errno with which the driver turns down an open of @p path, or 0. */
static int refusal(const char *path)
{
    if (is_refused(path))
        return EPERM;
    if (strcmp(path, CONTROL_NODE) != 0)
        return 0;
    while (simulation()->driver == DRIVER_HUNG)
        pause();
    return simulation()->driver == DRIVER_BROKEN ? EIO : 0;
}

EXPORT int open(const char *path, int flags, ...)
{
    int error = refusal(path);
    mode_t mode = 0;

    if (error) {
        errno = error;
        return -1;
    }
    if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE) {
        va_list arguments;

        va_start(arguments, flags);
        mode = va_arg(arguments, mode_t);
        va_end(arguments);
    }
    return openat(AT_FDCWD, real_path(path), flags, mode);
}

EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));

EXPORT int access(const char *path, int mode)
{
    if (mode & (R_OK | W_OK) && is_refused(path)) {
        errno = EPERM;
        return -1;
    }
    return (int)syscall(SYS_faccessat, AT_FDCWD, real_path(path), mode);
}

EXPORT int stat(const char *path, struct stat *status)
{
    return fstatat(AT_FDCWD, real_path(path), status, 0);
}

EXPORT int stat64(const char *path, struct stat64 *status)
{
    return fstatat64(AT_FDCWD, real_path(path), status, 0);
}

/* glob reads directories without going through opendir. */
EXPORT int glob64(const char *pattern, int flags, int (*on_error)(const char *, int),
                  glob64_t *matches)
{
    if (strcmp(pattern, RENDER_NODE "*") != 0 || simulation()->driver == DRIVER_ABSENT ||
        simulation()->gpus == 0 || simulation()->has_real_nodes)
        return NEXT(glob64)(real_path(pattern), flags, on_error, matches);

    int result = 0;
    for (int gpu = 0; gpu < simulation()->gpus && result == 0; gpu++) {
        char path[32];

        snprintf(path, sizeof path, RENDER_NODE "%d", FIRST_RENDER_MINOR + gpu);
        result = NEXT(glob64)(path, flags | GLOB_NOCHECK, on_error, matches);
        flags |= GLOB_APPEND;
    }
    return result;
}

EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *matches)
{
    return glob64(pattern, flags, on_error, (glob64_t *)matches);
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    return topology_contains(path) ? topology_open(path) : NEXT(fopen)(path, mode);
}

EXPORT FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));
