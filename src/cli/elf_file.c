#include "cli/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/plan/identify.h"
#include "util/machine.h"

static int fail_with_errno(const char **problem)
{
    int error = errno;

    *problem = strerror(error);
    return -error;
}

int elf_file_read(struct arena *arena, const char *path, enum binary_depth depth,
                  struct binary *binary, const char **problem)
{
    struct stat status;

    /* Opening a device or a FIFO may block, or act on it. */
    if (stat(path, &status) < 0)
        return fail_with_errno(problem);
    if (!S_ISREG(status.st_mode)) {
        *problem = S_ISDIR(status.st_mode) ? "it is a directory" : "it is not a regular file";
        return -ENOEXEC;
    }

    size_t size = (size_t)status.st_size;
    if (size == 0)
        return binary_read(arena, NULL, 0, depth, binary, problem);

    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return fail_with_errno(problem);

    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    int result = bytes == MAP_FAILED ? fail_with_errno(problem)
                                     : binary_read(arena, bytes, size, depth, binary, problem);

    if (bytes != MAP_FAILED)
        munmap(bytes, size);
    close(file);
    return result;
}

static uint32_t own_marks(const struct elf_file *library)
{
    uint32_t marks = vendors_marked_in(library->path ? library->path : library->name);

    if (library->binary.soname)
        marks |= vendors_marked_in(library->binary.soname);
    for (const char **name = library->binary.needed; name && *name; name++)
        marks |= vendors_marked_in(*name);
    return marks;
}

const struct vendor *elf_file_vendor(const struct elf_file *all, const struct elf_file *library,
                                     const struct interface *api, char *const *environment)
{
    struct evidence evidence = {
        .own = own_marks(library), .environment = environment, .machine = &this_machine};

    for (const struct elf_file *other = all; other; other = other->next)
        if (other != library)
            evidence.nearby |= vendors_marked_in(other->path ? other->path : other->name);
    return vendor_identify(api, &evidence, NULL);
}
