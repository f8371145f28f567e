/*
 * The shim rests on a convention: a library calls __gmon_start__, if anyone defines it, before
 * its constructors. This program checks that alone. It sets a mask from the callback, and the
 * toy reads its mask in a constructor.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "scenario.h"

static bool loading;

void __gmon_start__(void)
{
    if (loading)
        setenv("HIP_VISIBLE_DEVICES", "3", 1);
}

int main(void)
{
    setenv("FAKE_STARTS_IN", "constructor", 1);
    loading = true;
    const struct hip hip = hip_open(RUNTIME);

    printf("main=%d\n", landing(&hip));
    return 0;
}
