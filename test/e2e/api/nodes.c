/* Preloaded, it makes the blank-separated TEST_NODES the only nodes and drivers for access(). */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int access(const char *name, int type)
{
    const char *nodes = getenv("TEST_NODES");
    const char *listed = nodes ? strstr(nodes, name) : NULL;

    if (strncmp(name, "/dev/", strlen("/dev/")) != 0 && !strstr(name, "/sys/bus/pci/drivers/"))
        return ((int (*)(const char *, int))dlsym(RTLD_NEXT, "access"))(name, type);
    if (listed && strcspn(listed, " ") == strlen(name))
        return 0;
    errno = ENOENT;
    return -1;
}
