/*
 * crowd N VISSHIM: times `VISSHIM ps` among N more processes. Each has 8 descriptors, every tenth
 * has a second thread, and 8 use a device of the toy runtime.
 */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime.h"
#include "span.h"

enum {
    CLIENTS = 8,
    OUTPUT_SIZE = 64 * 1024,
};

static char *command[] = {NULL, "ps", "--json", NULL};
static char output[OUTPUT_SIZE];

static void run_ps(void)
{
    posix_spawn_file_actions_t actions;
    int ends[2];
    size_t size = 0;
    ssize_t length;
    pid_t child;

    span_require(pipe(ends) == 0, "a pipe");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    span_require(posix_spawn(&child, command[0], &actions, NULL, command, command + 3) == 0, "ps");
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    while ((length = read(ends[0], output + size, sizeof output - 1 - size)) > 0)
        size += (size_t)length;
    output[size] = '\0';
    close(ends[0]);
    waitpid(child, NULL, 0);
}

static void *idle(void *nothing)
{
    pause();
    return nothing;
}

int main(int argc, char **argv)
{
    int ready[2];
    int end[2];
    int listed = 0;
    char byte;

    span_require(argc == 3 && pipe(ready) == 0 && pipe(end) == 0, "two arguments");
    command[0] = argv[2];
    for (long started = 0; started < strtol(argv[1], NULL, 10); started++) {
        pid_t child = fork();

        span_require(child >= 0, "that many processes");
        if (child > 0)
            continue;
        close(end[1]);
        for (int i = 0; i < 3; i++)
            open("/dev/null", O_RDONLY);
        if (started % 10 == 0)
            pthread_create(&(pthread_t){0}, NULL, idle, NULL);
        if (started < CLIENTS)
            hipMalloc(&(void *){NULL}, 1);
        close(ready[1]);
        _exit((int)read(end[0], &byte, 1));
    }
    close(ready[1]);
    span_require(read(ready[0], &byte, 1) == 0, "all of them to start");

    span_run(run_ps);
    span_report("first", 1);
    close(end[1]);
    while (wait(NULL) > 0)
        continue;
    for (const char *at = output; (at = strstr(at, "\"crowd\"")); at++)
        listed++;
    span_require(listed == CLIENTS, "ps to list each user of a device");
    return 0;
}
