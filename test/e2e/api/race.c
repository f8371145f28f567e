/* api-race THREADS: they race to start the runtime, while one more keeps reading a variable. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <visshim.h>

enum {
    THREAD_LIMIT = 64,
};

int topsSetDevice(int ordinal);

static pthread_barrier_t start;
static atomic_bool done;
static atomic_int agreed;
static atomic_int misread;

static void *read_variable(void *unused)
{
    while (!done) {
        const char *value = getenv("BYSTANDER");

        misread += !value || strcmp(value, "here") != 0;
    }
    return unused;
}

static void *use_platform(void *unused)
{
    visshim_platform *platform = NULL;
    visshim_state *state = NULL;

    pthread_barrier_wait(&start);
    agreed += visshim_platform_open(&platform, "enflame") == 0 &&
              visshim_device_count(platform) == 2 && visshim_state_new(&state, platform, 1) == 0 &&
              visshim_state_bind(state) == 0 && topsSetDevice(0) == 0;
    visshim_state_free(state);
    visshim_platform_close(platform);
    return unused;
}

static void print_variable(const char *name)
{
    const char *value = getenv(name);

    printf("%s=%s\n", name, value ? value : "unset");
}

int main(int argc, char **argv)
{
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t threads[THREAD_LIMIT];
    pthread_t reader;

    if (count < 1 || count > THREAD_LIMIT)
        return 2;
    /* From here on the array is libc's, which frees it when it needs a larger one. */
    setenv("BYSTANDER", "here", 1);
    done = getenv("MEDDLE") != NULL;
    pthread_barrier_init(&start, NULL, (unsigned)count);
    pthread_create(&reader, NULL, read_variable, NULL);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, use_platform, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    done = true;
    pthread_join(reader, NULL);

    setenv("LATER", "1", 1);
    printf("agreed=%d\nmisread=%d\n", agreed, misread);
    print_variable("TOPS_VISIBLE_DEVICES");
    print_variable("BYSTANDER");
    print_variable("MEDDLED_199");
    return 0;
}
