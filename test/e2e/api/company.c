/* api-company SCENARIO [PLUGIN]: the API beside threads that load, fork or spawn. */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <visshim.h>

enum {
    BUSY_THREADS = 3,
    FORKS = 400,
    PATIENCE_SECONDS = 20,
    TIME_TO_REACH_THE_LOADER_US = 200 * 1000,
};

/* plugin.c and meddler.c call these two. */
void in_constructor(void);
void in_runtime_start(void);

static sem_t loading;
static int spawns;

static visshim_platform *open_platform(void)
{
    visshim_platform *platform;

    if (visshim_platform_open(&platform, "enflame") < 0)
        _exit(2);
    return platform;
}

void in_constructor(void)
{
    visshim_mask *mask;

    sem_post(&loading);
    usleep(TIME_TO_REACH_THE_LOADER_US);
    printf("mask=%d\n", visshim_mask_current(&mask, "enflame"));
    printf("inner=%d\n", visshim_device_count(open_platform()));
}

static void *load(void *path)
{
    return dlopen(path, RTLD_NOW);
}

static void count_while_loading(char *plugin)
{
    visshim_platform *platform = open_platform();
    pthread_t loader;

    sem_init(&loading, 0, 0);
    pthread_create(&loader, NULL, load, plugin);
    sem_wait(&loading);
    printf("count=%d\n", visshim_device_count(platform));
    pthread_join(loader, NULL);
}

static void *stay_busy(void *unused)
{
    for (;;)
        visshim_platform_close(open_platform());
    return unused;
}

static void fork_while_busy(void)
{
    pthread_t thread;
    int status = 0;
    int forks = 0;

    for (int i = 0; i < BUSY_THREADS; i++)
        pthread_create(&thread, NULL, stay_busy, NULL);
    for (; forks < FORKS && status == 0; forks++) {
        if (fork() == 0) {
            alarm(PATIENCE_SECONDS / 2);
            _exit(!open_platform());
        }
        wait(&status);
    }
    printf("failed=%d\n", status != 0);
}

static void *spawn(void *unused)
{
    char *arguments[] = {"env", NULL};
    pid_t child;

    if (posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ) == 0)
        waitpid(child, NULL, 0);
    return unused;
}

void in_runtime_start(void)
{
    pthread_t thread;

    if (spawns && pthread_create(&thread, NULL, spawn, NULL) == 0)
        pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    alarm(PATIENCE_SECONDS);
    spawns = argc == 2 && strcmp(argv[1], "spawn") == 0;
    if (spawns)
        printf("count=%d\n", visshim_device_count(open_platform()));
    else if (argc == 3)
        count_while_loading(argv[2]);
    else
        fork_while_busy();
    fflush(stdout);
    _exit(0);
}
