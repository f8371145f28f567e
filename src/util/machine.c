#include "util/machine.h"

#include <errno.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static void host_name(char name[HOST_NAME_SIZE])
{
    struct utsname system = {0};

    uname(&system);
    memcpy(name, system.nodename, HOST_NAME_SIZE - 1);
    name[HOST_NAME_SIZE - 1] = '\0';
}

static bool has_node(const char *path)
{
    int saved_errno = errno;
    bool exists = access(path, F_OK) == 0;

    errno = saved_errno;
    return exists;
}

const struct machine this_machine = {.host_name = host_name, .has_node = has_node};
