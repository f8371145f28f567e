/*
 * A fault for the differential test to find. It cures Slurm's double mask in the real environment,
 * which puts a script that then unsets ROCR_VISIBLE_DEVICES on another job's GPUs.
 */
#include <stdlib.h>
#include <string.h>

static void repair(const char *name)
{
    const char *lower = getenv("ROCR_VISIBLE_DEVICES");
    const char *upper = getenv(name);
    char counted[] = "0,1,2,3,4,5,6,7";

    if (!lower || !upper || strcmp(lower, upper) != 0 || strlen(upper) >= sizeof counted ||
        strspn(upper, "0123456789,") != strlen(upper))
        return;
    counted[strlen(upper)] = '\0';
    setenv(name, counted, 1);
}

__attribute__((constructor)) static void repair_at_start(void)
{
    repair("HIP_VISIBLE_DEVICES");
    repair("CUDA_VISIBLE_DEVICES");
}
