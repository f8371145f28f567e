/* The render nodes, as opendir, open and access see them. The host's own GPUs are hidden. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "internal.h"

#define NODES "/dev/dri"
#define BY_PATH NODES "/by-path"
#define KERNEL_DRIVER "/sys/bus/pci/drivers/i915"

enum {
    FIRST_BUS = 0x10,
    DEFAULT_GPUS = 4,
};

/* A real, unread DIR stands for the listing. */
static _Thread_local struct {
    DIR *handle;
    int next;
    struct dirent64 entry;
} listing;

static bool begins_with(const char *path, const char *prefix)
{
    return strncmp(path, prefix, strlen(prefix)) == 0;
}

static bool has_real_nodes(void)
{
    return getenv("SIM_REAL_NODES") != NULL;
}

static int gpu_count(void)
{
    return setting("SIM_GPUS", DEFAULT_GPUS);
}

EXPORT DIR *opendir(const char *path)
{
    if (!begins_with(path, BY_PATH) || has_real_nodes())
        return NEXT(opendir)(path);
    listing.next = 0;
    listing.handle = NEXT(opendir)("/");
    return listing.handle;
}

EXPORT struct dirent64 *readdir64(DIR *directory)
{
    if (directory != listing.handle)
        return NEXT(readdir64)(directory);
    if (listing.next >= gpu_count())
        return NULL;

    listing.entry = (struct dirent64){.d_reclen = sizeof listing.entry, .d_type = DT_LNK};
    snprintf(listing.entry.d_name, sizeof listing.entry.d_name, "pci-0000:%02x:00.0-render",
             FIRST_BUS + listing.next++);
    return &listing.entry;
}

EXPORT struct dirent *readdir(DIR *directory)
{
    return (struct dirent *)readdir64(directory);
}

EXPORT int closedir(DIR *directory)
{
    if (directory == listing.handle)
        listing.handle = NULL;
    return NEXT(closedir)(directory);
}

static int open_node(const char *path, int flags)
{
    /* With no GPU in the listing, the runtime tries the nodes by number. */
    if (!begins_with(path, BY_PATH)) {
        errno = ENOENT;
        return -1;
    }
    if (has_real_nodes()) {
        int real = openat(AT_FDCWD, path, flags);

        if (real < 0)
            return -1;
        close(real);
    }
    return driver_open();
}

EXPORT int open(const char *path, int flags, ...)
{
    mode_t mode = 0;

    if (begins_with(path, BY_PATH "/pci-") || begins_with(path, NODES "/renderD"))
        return open_node(path, flags);
    if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE) {
        va_list arguments;

        va_start(arguments, flags);
        mode = va_arg(arguments, mode_t);
        va_end(arguments);
    }
    return openat(AT_FDCWD, path, flags, mode);
}

EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));

/* What a fortified open() without a mode calls. */
EXPORT int __open_2(const char *path, int flags);
int __open_2(const char *path, int flags)
{
    return open(path, flags, 0);
}

EXPORT int access(const char *path, int mode)
{
    if (strcmp(path, KERNEL_DRIVER) != 0 && strcmp(path, NODES) != 0)
        return (int)syscall(SYS_faccessat, AT_FDCWD, path, mode);
    if (gpu_count() > 0)
        return 0;
    errno = ENOENT;
    return -1;
}
