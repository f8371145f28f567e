#include "util/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/kernel.h"
#include "util/text.h"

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

static bool runs_shell(void)
{
    static const char shells[][8] = {"sh",  "bash", "dash", "zsh",     "ksh",
                                     "csh", "tcsh", "fish", "busybox", "env"};
    char path[256] = "";

    kernel_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);

    const char *slash = strrchr(path, '/');
    for (size_t i = 0; slash && i < sizeof shells / sizeof *shells; i++)
        if (text_equal(slash + 1, shells[i]))
            return true;
    return false;
}

const struct machine this_machine = {
    .host_name = host_name, .has_node = has_node, .runs_shell = runs_shell};
