/*
 * A runtime with a device for each entry of its mask, which it reads strictly. With MEDDLE set, it
 * also does what real ones may while they start: it sets variables and forks a helper.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ENOUGH_TO_MOVE_THE_ARRAY = 200,
};

int topsGetDeviceCount(int *count);
int topsSetDevice(int ordinal);
__attribute__((weak)) void in_runtime_start(void);

static void meddle(void)
{
    for (int i = 0; i < ENOUGH_TO_MOVE_THE_ARRAY; i++) {
        char name[32];

        snprintf(name, sizeof(name), "MEDDLED_%d", i);
        setenv(name, "1", 1);
    }
    pid_t helper = fork();
    if (helper == 0)
        _exit(0);
    waitpid(helper, NULL, 0);
}

int topsGetDeviceCount(int *count)
{
    static _Atomic int devices;

    if (!devices) {
        const char *mask = getenv("TOPS_VISIBLE_DEVICES");

        if (!mask || strspn(mask, "0123456789,") != strlen(mask))
            return 100;

        int entries = 1;
        for (; (mask = strchr(mask, ',')); mask++)
            entries++;
        if (in_runtime_start)
            in_runtime_start();
        if (getenv("MEDDLE"))
            meddle();
        else
            usleep(5 * 1000);
        devices = entries;
    }
    *count = devices;
    return 0;
}

int topsSetDevice(int ordinal)
{
    return ordinal < 0 ? 101 : 0;
}
