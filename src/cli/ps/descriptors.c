/* What a process has open: its record, and device nodes. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "cli/ps/processes.h"
#include "util/kernel.h"

enum {
    NODE_PATH_SIZE = 64,
    /* A process has one record, and perhaps its parent's. */
    RECORD_TRIES = 4,
    READ_TRIES = 3,
};

static bool is_record_or_node(const char *path)
{
    const char *node = text_after(path, "/dev/");

    if (!node)
        return text_equal(path, RECORD_PATH);
    return !text_equal(node, "null") && !text_after(node, "pts/") && !text_after(node, "shm/");
}

int descriptors_read(struct arena *arena, int thread, struct descriptor **descriptors)
{
    DIR *folder = opendir(text_format(arena, "/proc/%d/fd", thread));

    *descriptors = NULL;
    if (!folder)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct descriptor found = {text_to_index(entry->d_name), .next = *descriptors};
        char path[NODE_PATH_SIZE] = "";

        if (found.number < 0 ||
            readlinkat(dirfd(folder), entry->d_name, path, sizeof path - 1) <= 0)
            continue;
        /* Where seccomp may forbid a memfd, the shim keeps its record in a nameless file here. */
        if (text_after(path, "/dev/shm/#"))
            strcpy(path, RECORD_PATH);
        if (is_record_or_node(path)) {
            found.path = text_duplicate(arena, path);
            *descriptors = must_copy(arena, &found, sizeof found);
        }
    }
    closedir(folder);
    return 0;
}

const struct descriptor *descriptors_find(const struct descriptor *descriptors, const char *path)
{
    while (descriptors && !text_equal(descriptors->path, path))
        descriptors = descriptors->next;
    return descriptors;
}

/* The headers of glibc 2.17 lack these. */
enum {
    MEMFD_CLOSES_ON_EXEC = 1,
    STATX_ASKS_MODE_AND_SIZE = 0x203,
    STATX_FROM_CACHE = 0x4000,
};

/* The kernel's struct statx. */
struct file_status {
    uint8_t before_mode[28];
    uint16_t mode;
    uint8_t before_size[10];
    uint64_t size;
    uint8_t before_device[88];
    uint32_t device_major;
    uint32_t device_minor;
    uint64_t rest[14];
};
_Static_assert(sizeof(struct file_status) == 256, "statx() fills 256 bytes");

/* Whether @p device is the file system that holds all memfds. We make one to compare. */
static bool is_memfd(dev_t device)
{
    struct stat ours;
    int own = (int)syscall(CALL_MEMFD_CREATE, "visshim", MEMFD_CLOSES_ON_EXEC);
    bool matches = own >= 0 && fstat(own, &ours) == 0 && ours.st_dev == device;

    if (own >= 0)
        close(own);
    return matches;
}

/* Whether a mountinfo @p line is a tmpfs with the device number @p wanted, such as " 0:21 ". */
static bool mounts_tmpfs(const char *line, const void *wanted)
{
    const char *device = strstr(line, wanted);

    return device && device < strchr(line, '/') && strstr(device, " - tmpfs ");
}

/* Any file can have a record's name. Accept only a memfd or tmpfs file, where reads never block. */
static bool may_be_record(struct arena *arena, int thread, int place)
{
    struct file_status status = {0};

    if (syscall(CALL_STATX, place, "", AT_EMPTY_PATH | STATX_FROM_CACHE, STATX_ASKS_MODE_AND_SIZE,
                &status) != 0 ||
        !S_ISREG(status.mode))
        return false;
    if (is_memfd(makedev(status.device_major, status.device_minor)))
        return true;
    return status.size == RECORD_SIZE && !(status.mode & S_IWUSR) &&
           line_search(arena, text_format(arena, "/proc/%d/mountinfo", thread), mounts_tmpfs,
                       text_format(arena, " %u:%u ", status.device_major, status.device_minor));
}

/* Checks with O_PATH first: by now it may be a pipe or a device, on which open() has effects. */
static int open_record(struct arena *arena, int thread, int number)
{
    int place = open(text_format(arena, "/proc/%d/fd/%d", thread, number), O_PATH | O_CLOEXEC);
    int file = -1;

    if (place < 0)
        return -1;
    if (may_be_record(arena, thread, place))
        file =
            open(text_format(arena, "/proc/self/fd/%d", place), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    close(place);
    return file;
}

/* Reads with pread(), not mmap(): a file that shrinks under a mapping raises SIGBUS. */
static int read_record(struct arena *arena, int thread, int number, struct record *record)
{
    static char bytes[RECORD_SIZE];
    int file = open_record(arena, thread, number);
    int status = -EBADMSG;

    if (file < 0)
        return -ENOENT;
    for (int tries = 0; status == -EBADMSG && tries < READ_TRIES; tries++) {
        ssize_t size = pread(file, bytes, sizeof bytes, 0);

        status = record_parse(arena, bytes, size > 0 ? (size_t)size : 0, record);
    }
    close(file);
    return status;
}

int descriptors_record(struct arena *arena, const struct owner *owner,
                       const struct descriptor *descriptors, struct record *record)
{
    const struct descriptor *each = descriptors_find(descriptors, RECORD_PATH);
    int status = -ENOENT;

    for (int tries = 0; each && tries < RECORD_TRIES; tries++) {
        int result = read_record(arena, owner->thread, each->number, record);

        if (result == 0 && record->pid == owner->own_pid)
            return 0;
        if (result != 0 && result != -ENOENT)
            status = result;
        each = descriptors_find(each->next, RECORD_PATH);
    }
    return status;
}

const char *record_fault_text(int status)
{
    if (status == -EPROTONOSUPPORT)
        return "its record is of a later version of visshim";
    return status == -ENOENT ? NULL : "its record is damaged";
}
