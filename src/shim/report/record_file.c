/* The file in memory that holds this process's record, for `visshim ps`. See report.h. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "shim/report/report.h"
#include "util/kernel.h"

/* The headers of glibc 2.17 are older than memfd_create() and O_TMPFILE. */
enum {
    MEMFD_CLOEXEC_SEALABLE = 0x1 | 0x2,
    MEMFD_NOT_EXECUTABLE = 0x8,
    ADD_SEALS = 1033,
    SEALS_OF_SIZE = 0x1 | 0x2 | 0x4,
    OPEN_UNNAMED = 020000000 | O_DIRECTORY,
};

struct record process_record;
bool record_file_is_wanted;

static struct {
    char *slots; /* NULL if there is no file. */
    int descriptor;
    dev_t device;
    ino_t inode;
    int pid;
    char *latest; /* The slot that was written last, and its header. */
    struct record_header header;
} file;

static bool descriptor_is_ours(void)
{
    struct stat status;

    return file.slots && fstat(file.descriptor, &status) == 0 && status.st_dev == file.device &&
           status.st_ino == file.inode;
}

/* Past RLIMIT_FSIZE the kernel raises SIGXFSZ. Read /proc, as seccomp may forbid getrlimit(). */
static bool size_is_allowed(void)
{
    static const char key[] = "Max file size";
    SCRATCH_ARENA(arena);
    const char *line = line_starting(&arena, "/proc/self/limits", key);
    char *end = NULL;
    unsigned long limit = line ? strtoul(line + sizeof key, &end, 10) : 0;
    bool is_unlimited = line && end == line + sizeof key;

    return is_unlimited || limit >= RECORD_SIZE;
}

static long create_memfd(void)
{
    long first = kernel_call(CALL_MEMFD_CREATE, RECORD_NAME,
                             MEMFD_CLOEXEC_SEALABLE | MEMFD_NOT_EXECUTABLE, 0, 0);
    if (first == -EINVAL)
        first = kernel_call(CALL_MEMFD_CREATE, RECORD_NAME, MEMFD_CLOEXEC_SEALABLE, 0, 0);

    /* Unsealed, it could be cut short by a reader, and the next write would raise SIGBUS. */
    bool is_ready = first >= 0 && kernel_call(SYS_ftruncate, first, RECORD_SIZE, 0, 0) == 0 &&
                    kernel_call(SYS_fcntl, first, ADD_SEALS, SEALS_OF_SIZE, 0) == 0;
    long moved =
        is_ready ? kernel_call(SYS_fcntl, first, F_DUPFD_CLOEXEC, RECORD_DESCRIPTOR, 0) : -1;
    kernel_close(first);
    return moved;
}

/*
 * Replaces create_memfd() under a seccomp filter, with only open, write and close (util/kernel.h).
 * To get a high descriptor without fcntl(), it occupies the lower ones for a moment. Every page is
 * written now, since touching a new one once /dev/shm is full would raise SIGBUS.
 */
static long create_unnamed_file(void)
{
    int lower[RECORD_DESCRIPTOR];
    int count = 0;
    long descriptor;

    while ((descriptor = kernel_open(AT_FDCWD, "/", O_PATH, 0)) >= 0 &&
           descriptor < RECORD_DESCRIPTOR && count < RECORD_DESCRIPTOR)
        lower[count++] = (int)descriptor;
    kernel_close(descriptor);
    descriptor = kernel_open(AT_FDCWD, "/dev/shm", OPEN_UNNAMED | O_RDWR, S_IRUSR);
    while (count)
        kernel_close(lower[--count]);

    SCRATCH_ARENA(arena);
    const char *zeros = arena_alloc(&arena, RECORD_SIZE);
    if (zeros && kernel_call(SYS_write, descriptor, zeros, RECORD_SIZE, 0) == RECORD_SIZE)
        return descriptor;
    kernel_close(descriptor);
    return -1;
}

static void create_file(int pid)
{
    if (!size_is_allowed())
        return;

    int descriptor = (int)(kernel_has_filter() ? create_unnamed_file() : create_memfd());
    struct stat status;
    void *slots = MAP_FAILED;

    if (descriptor >= 0 && fstat(descriptor, &status) == 0)
        slots = mmap(NULL, RECORD_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (slots == MAP_FAILED) {
        kernel_close(descriptor);
        return;
    }
    file.descriptor = descriptor;
    file.device = status.st_dev;
    file.inode = status.st_ino;
    file.pid = pid;
    file.slots = slots;
}

static void unmap_file(void)
{
    char *slots = file.slots;

    file.slots = NULL;
    if (slots)
        munmap(slots, RECORD_SIZE);
}

void record_file_write(void)
{
    if (!record_file_is_wanted)
        return;

    KEEP_ERRNO;
    int pid = kernel_process_id();

    /* Compare the pid, because a child of a raw clone() has run no fork handler. */
    if (file.pid != pid || !descriptor_is_ours()) {
        unmap_file();
        create_file(pid);
    }
    if (file.slots) {
        process_record.pid = pid;
        process_record.serial = process_record.serial % INT_MAX + 1;
        file.latest = file.slots + (process_record.serial % 2 ? 0 : RECORD_SLOT_SIZE);
        file.header = record_write(&process_record, file.latest);
    }
}

bool record_file_append_thread(struct record_thread thread)
{
    if (file.slots)
        record_append_thread(file.latest, &file.header, thread);
    return file.slots != NULL;
}

/* The child has one thread, so nobody can replace the descriptor between the test and the close. */
void record_file_note_fork(void)
{
    if (descriptor_is_ours())
        kernel_close(file.descriptor);
    unmap_file();
}
