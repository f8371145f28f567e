/*
 * Two video streams, each on its own device, share one pool of threads.
 *
 *     cc -D__HIP_PLATFORM_AMD__ frames.c $(pkg-config --cflags --libs visshim) -lamdhip64 -pthread
 *     HIP_VISIBLE_DEVICES=4,6 ./a.out
 *
 * Only process_frame() knows the vendor. The rest runs unchanged on any other.
 */
#include <hip/hip_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <visshim.h>

enum {
    STREAMS = 2,
    THREADS = 4,
    FRAMES = 16,
    FRAME_BYTES = 1920 * 1080,
};

static visshim_state *streams[STREAMS];
static atomic_int next_frame;
static atomic_int failures;

/* Stands for the real work. It uses the thread's current device, and says which that was. */
static int process_frame(int frame)
{
    hipPointerAttribute_t where;
    char address[32];
    void *pixels = NULL;
    hipError_t error = hipMalloc(&pixels, FRAME_BYTES);

    if (error == hipSuccess)
        error = hipPointerGetAttributes(&where, pixels);
    if (error == hipSuccess)
        error = hipDeviceGetPCIBusId(address, sizeof(address), where.device);
    if (error == hipSuccess)
        printf("frame %d of stream %d ran on %s\n", frame / STREAMS, frame % STREAMS, address);
    (void)hipFree(pixels);
    return error == hipSuccess ? 0 : -1;
}

static void *work(void *unused)
{
    for (int frame = next_frame++; frame < FRAMES; frame = next_frame++) {
        /* This thread is new, or its last frame was another stream's: bind every time. */
        if (visshim_state_bind(streams[frame % STREAMS]) < 0 || process_frame(frame) < 0)
            failures++;
    }
    return unused;
}

static int run_pool(void)
{
    pthread_t pool[THREADS];
    int started = 0;

    while (started < THREADS && pthread_create(&pool[started], NULL, work, NULL) == 0)
        started++;
    for (int i = 0; i < started; i++)
        pthread_join(pool[i], NULL);
    return started > 0 && failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void explain(visshim_platform *platform, int error)
{
    const char *code;
    const char *message;
    const char *fix;

    fprintf(stderr, "frames: cannot get %d devices: %s\n", STREAMS, strerror(-error));
    for (int i = 0; visshim_finding(platform, i, &code, &message, &fix) == 0; i++)
        fprintf(stderr, "  %s: %s\n  fix: %s\n", code, message, fix);
}

int main(void)
{
    visshim_platform *platform;
    int error = visshim_platform_open(&platform, NULL);

    for (int i = 0; i < STREAMS && error == 0; i++)
        error = visshim_state_new(&streams[i], platform, i);
    if (error < 0)
        explain(platform, error);

    int status = error < 0 ? EXIT_FAILURE : run_pool();

    for (int i = 0; i < STREAMS; i++)
        visshim_state_free(streams[i]);
    visshim_platform_close(platform);
    return status;
}
