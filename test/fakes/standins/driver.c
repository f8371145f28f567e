/* A library below a runtime that reads the environment for it. INIT is its best-known symbol. */
#include <stdlib.h>

char *READ_VARIABLE(const char *name)
{
    return getenv(name);
}

#ifdef INIT
int INIT(unsigned flags)
{
    (void)flags;
    return 0;
}
#endif
