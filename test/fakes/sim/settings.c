/* The simulated machine, read from the environment. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

static struct simulation settings = {.gpus = 8};

static _Noreturn void reject(const char *variable, const char *expected)
{
    dprintf(STDERR_FILENO, "simulator: %s=\"%s\" is not %s\n", variable, getenv(variable),
            expected);
    _exit(2);
}

static void read_count(const char *text)
{
    char *end;
    long count = strtol(text, &end, 10);

    if (end == text || *end || count < 0 || count > SIM_GPU_LIMIT)
        reject("SIM_GPUS", "a number from 0 to 64");
    settings.gpus = (int)count;
}

static void read_refused(const char *text)
{
    while (*text) {
        char *end;
        long gpu = strtol(text, &end, 10);

        if (end == text || gpu < 0 || gpu >= settings.gpus)
            reject("SIM_REFUSED", "a list of GPUs such as 1,3");
        settings.refused |= UINT64_C(1) << gpu;
        text = end + (*end == ',');
    }
}

static void read_driver(const char *text)
{
    static const char *const names[] = {"working", "broken", "hung", "absent"};

    for (enum driver_state state = DRIVER_WORKING; state <= DRIVER_ABSENT; state++) {
        if (strcmp(text, names[state]) == 0) {
            settings.driver = state;
            return;
        }
    }
    reject("SIM_DRIVER", "working, broken, hung or absent");
}

static void read_settings(void)
{
    const char *count = getenv("SIM_GPUS");
    const char *refused = getenv("SIM_REFUSED");
    const char *driver = getenv("SIM_DRIVER");

    settings.has_real_nodes = getenv("SIM_REAL_NODES") != NULL;
    settings.has_partitions = getenv("SIM_PARTITIONS") != NULL;
    settings.buses_descend = getenv("SIM_DESCENDING") != NULL;
    if (count)
        read_count(count);
    if (refused)
        read_refused(refused);
    if (driver)
        read_driver(driver);
}

const struct simulation *simulation(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_settings);
    return &settings;
}

/* A program that clears its environment keeps its GPUs. */
__attribute__((constructor)) static void read_at_load(void)
{
    simulation();
}
