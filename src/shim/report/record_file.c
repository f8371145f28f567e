#include "shim/report/record_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "util/kernel.h"

/* The headers of glibc 2.17 are older than memfd. */
enum {
#ifdef __x86_64__
    CALL_MEMFD_CREATE = 319,
#else
    CALL_MEMFD_CREATE = 279,
#endif
    MEMFD_CLOEXEC_SEALABLE = 0x1 | 0x2,
    MEMFD_NOT_EXECUTABLE = 0x8,
    ADD_SEALS = 1033,
    SEALS_OF_SIZE = 0x1 | 0x2 | 0x4,
};

static struct {
    char *slots; /* NULL if there is no file. */
    long descriptor;
    dev_t device;
    ino_t inode;
    int pid;
    char *latest; /* The slot that was written last, and its header. */
    struct record_header header;
} file;

static bool descriptor_is_ours(void)
{
    struct stat status = {0};

    return file.slots && kernel_call(SYS_fstat, file.descriptor, &status, 0, 0) == 0 &&
           status.st_dev == file.device && status.st_ino == file.inode;
}

/* Past this limit, ftruncate() raises SIGXFSZ. */
static bool size_is_allowed(void)
{
    struct rlimit limit = {0};

    kernel_call(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    return limit.rlim_cur >= RECORD_SIZE;
}

static long create_descriptor(void)
{
    long first = kernel_call(CALL_MEMFD_CREATE, RECORD_NAME,
                             MEMFD_CLOEXEC_SEALABLE | MEMFD_NOT_EXECUTABLE, 0, 0);

    if (first == -EINVAL)
        first = kernel_call(CALL_MEMFD_CREATE, RECORD_NAME, MEMFD_CLOEXEC_SEALABLE, 0, 0);
    if (first < 0)
        return first;

    long moved = kernel_call(SYS_fcntl, first, F_DUPFD_CLOEXEC, RECORD_DESCRIPTOR, 0);
    kernel_call(SYS_close, first, 0, 0, 0);
    return moved;
}

static void create(int pid)
{
    long descriptor = size_is_allowed() ? create_descriptor() : -1;
    struct stat status = {0};
    void *slots = MAP_FAILED;

    if (descriptor < 0)
        return;
    /* Unsealed, it could be cut short by a reader, and the next write would raise SIGBUS. */
    if (kernel_call(SYS_ftruncate, descriptor, RECORD_SIZE, 0, 0) == 0 &&
        kernel_call(SYS_fcntl, descriptor, ADD_SEALS, SEALS_OF_SIZE, 0) == 0 &&
        kernel_call(SYS_fstat, descriptor, &status, 0, 0) == 0)
        slots = mmap(NULL, RECORD_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, (int)descriptor, 0);
    if (slots == MAP_FAILED) {
        kernel_call(SYS_close, descriptor, 0, 0, 0);
        return;
    }
    file.descriptor = descriptor;
    file.device = status.st_dev;
    file.inode = status.st_ino;
    file.pid = pid;
    file.slots = slots;
}

static void unmap(void)
{
    char *slots = file.slots;

    file.slots = NULL;
    if (slots)
        munmap(slots, RECORD_SIZE);
}

void record_file_write(struct record *record)
{
    int pid = (int)kernel_call(SYS_getpid, 0, 0, 0, 0);

    /* A raw clone() runs no fork handler. */
    if (file.pid != pid || !descriptor_is_ours()) {
        unmap();
        create(pid);
    }
    if (!file.slots)
        return;
    record->pid = pid;
    record->serial = record->serial % INT_MAX + 1;
    file.latest = file.slots + (record->serial % 2 ? 0 : RECORD_SLOT_SIZE);
    file.header = record_write(record, file.latest);
}

bool record_file_append_thread(struct record_thread thread)
{
    if (file.slots)
        record_append_thread(file.latest, &file.header, thread);
    return file.slots != NULL;
}

/*
 * The child has one thread, so the descriptor cannot change hands between the look and the close.
 */
void record_file_note_fork(void)
{
    if (descriptor_is_ours())
        kernel_call(SYS_close, file.descriptor, 0, 0, 0);
    unmap();
}
