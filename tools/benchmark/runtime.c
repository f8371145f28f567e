#include "runtime.h"

#include <stdlib.h>

const char *toy_read_setting(void)
{
    return getenv("HIP_LAUNCH_BLOCKING");
}

int hipDeviceTotalMem(size_t *bytes, int logical)
{
    *bytes = (size_t)logical;
    return 0;
}
