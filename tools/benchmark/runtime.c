#include "runtime.h"

int hipDeviceTotalMem(size_t *bytes, int logical)
{
    *bytes = (size_t)logical;
    return 0;
}
