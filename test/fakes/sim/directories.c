/* Listing the topology's directories. A real, unread DIR stands for each listing. */
#include <dirent.h>
#include <errno.h>

#include "internal.h"

/* The runtime lists one directory at a time. */
static _Thread_local struct {
    DIR *handle;
    int next;
    int count;
    struct dirent64 entry;
} listing;

EXPORT DIR *opendir(const char *path)
{
    if (!topology_contains(path))
        return NEXT(opendir)(path);

    int count = topology_count_entries(path);
    if (count < 0) {
        errno = ENOENT;
        return NULL;
    }
    listing.handle = NEXT(opendir)("/");
    listing.next = 0;
    listing.count = count;
    return listing.handle;
}

EXPORT struct dirent64 *readdir64(DIR *directory)
{
    if (directory != listing.handle)
        return NEXT(readdir64)(directory);
    if (listing.next == listing.count)
        return NULL;

    listing.entry = (struct dirent64){.d_reclen = sizeof listing.entry, .d_type = DT_DIR};
    snprintf(listing.entry.d_name, sizeof listing.entry.d_name, "%d", listing.next++);
    return &listing.entry;
}

EXPORT struct dirent *readdir(DIR *directory)
{
    _Static_assert(sizeof(struct dirent) == sizeof(struct dirent64), "a 64-bit machine");
    return (struct dirent *)readdir64(directory);
}

EXPORT int closedir(DIR *directory)
{
    if (directory == listing.handle)
        listing.handle = NULL;
    return NEXT(closedir)(directory);
}
