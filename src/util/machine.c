#include "util/machine.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "util/kernel.h"

static void host_name(char name[HOST_NAME_SIZE])
{
    struct arena arena = {0};

    *stpncpy(name, kernel_host_name(&arena), HOST_NAME_SIZE - 1) = '\0';
    arena_release(&arena);
}

static bool has_node(const char *path)
{
    int saved_errno = errno;
    bool exists = access(path, F_OK) == 0;

    errno = saved_errno;
    return exists;
}

const struct machine this_machine = {.host_name = host_name, .has_node = has_node};
