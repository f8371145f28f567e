/* Ascend's libruntime_v100.so, which libruntime.so opens for the chip, and which reads the mask. */
#include <stdlib.h>

char *mmSysGetEnv(const char *name);

static char *read_variable(const char *name)
{
    char *value = mmSysGetEnv(name);
    return value ? value : getenv(name);
}

void *ConstructRuntimeImpl(void)
{
    return read_variable;
}
