/*
 * hip-job STEP...: an ordinary HIP program, for simulated GPUs, that does what its arguments say.
 *
 *   hip-job devices set:1 main=alloc pthread [ worker=alloc ]
 *
 * Each step prints KEY=VALUE. KEY is the step's name, unless the step is written KEY=STEP. A HIP
 * call that fails gives "error CODE", and the job goes on. It exits 0, or 2 for a bad script.
 *
 *   count            the number of devices
 *   devices          their physical indices in logical order, read off the PCI bus: "4,6"
 *   get              the thread's logical device
 *   alloc            allocates; the physical device on which the driver put the memory
 *   alloc:counted    the same after a count, since HIP 5.2 crashes if it has no device
 *   worker           alloc, on a new thread
 *   set:N            hipSetDevice; "ok"
 *   context:N        hipCtxCreate on device N, then hipCtxSetCurrent; "ok"
 *   push:N           the same with hipCtxPushCurrent
 *   prefer:N         hipSetValidDevices with N alone; "ok", or "absent" in an old HIP
 *   init, sync       hipInit, hipDeviceSynchronize; "ok"
 *   version          the runtime's version
 *   error-name       the name of error 101, which needs no device
 *   last-error       hipGetLastError, as a number
 *   peek-error       hipPeekAtLastError, as a number
 *   getenv:NAME      the value, or "unset"
 *   pid              "pid 4242"
 *
 * These print nothing:
 *
 *   setenv:NAME=VALUE, unsetenv:NAME
 *   wait                 until standard input has a line or ends
 *   serve                runs each script that arrives on standard input in a forked child
 *   pthread [ ... ]      runs the steps on a new thread and waits; pthread:16 has a 16 KiB stack
 *   c11 [ ... ]          on a new C11 thread
 *   openmp [ ... ]       on the second thread of an OpenMP team
 *   pool:N [ ... ]       on long-lived thread N, from 0 (the default) to 7. Its first use starts it
 *   pause                on a thread of the pool: stops there, and lets the waiting thread go on
 *   resume:N             if that thread is paused, lets it run to its next pause or its end.
 *                        A later pool:N lets it run to its end first
 *   callback [ ... ]     in a stream callback, on the runtime's own thread
 *   guard:N [ ... ]      inside PyTorch's guard for device N, or with no N for the current device
 *   selecting:N [ ... ]  inside a stand-in for c10::cuda::set_device(N), which does nothing else
 *   fork [ ... ]         in a forked child. If that exits with an error, the job exits with it too
 *   spawn [ ... ]        the same, in a child that executes hip-job anew
 *   exec [ ... ]         in this process, which executes hip-job anew
 *
 * Only one thread runs at a time, so a script always gives the same output. In this one, a worker
 * starts while another is inside a guard:
 *
 *   hip-job pool [ guard:1 [ pause alloc ] ] worker resume
 *
 * cuda-job (cuda/steps.c) and standin-job (standin_job.c) have the same words for other runtimes.
 */
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job.h"
#include "sim.h"

#pragma weak sim_gpu_holding

/* HIP deprecates its context functions, but programs call them. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define UNUSED __attribute__((unused))

/** Reports @p error if it is one. */
static bool failed(const char *key, hipError_t error)
{
    if (error != hipSuccess)
        job_report(key, "error %d", error);
    return error != hipSuccess;
}

static void report_status(const char *key, hipError_t error)
{
    if (!failed(key, error))
        job_report(key, "ok");
}

static void report_answer(const char *key, hipError_t (*ask)(int *))
{
    int answer = -1;

    if (!failed(key, ask(&answer)))
        job_report(key, "%d", answer);
}

static void count_devices(const char *key, UNUSED const char *argument)
{
    report_answer(key, hipGetDeviceCount);
}

static void get_device(const char *key, UNUSED const char *argument)
{
    report_answer(key, hipGetDevice);
}

static void get_version(const char *key, UNUSED const char *argument)
{
    report_answer(key, hipRuntimeGetVersion);
}

static void list_devices(const char *key, UNUSED const char *argument)
{
    char list[SIM_GPU_LIMIT * sizeof "63,"] = "";
    int count;

    if (failed(key, hipGetDeviceCount(&count)))
        return;
    for (int logical = 0, length = 0; logical < count && logical < SIM_GPU_LIMIT; logical++) {
        char address[32];

        if (failed(key, hipDeviceGetPCIBusId(address, sizeof address, logical)))
            return;
        long bus = strtol(address + strlen("0000:"), NULL, 16);
        length += snprintf(list + length, sizeof list - length, "%s%ld", logical ? "," : "",
                           bus - SIM_FIRST_BUS);
    }
    job_report(key, "%s", list);
}

static void allocate(const char *key, const char *argument)
{
    void *memory;
    int count;

    if (strcmp(argument, "counted") == 0 && failed(key, hipGetDeviceCount(&count)))
        return;
    job_require(sim_gpu_holding != NULL, "the simulator must be preloaded for", key);
    if (!failed(key, hipMalloc(&memory, 4096)))
        job_report(key, "%d", sim_gpu_holding(memory));
}

static void set_device(const char *key, const char *logical)
{
    report_status(key, hipSetDevice(job_number(logical)));
}

static void prefer_device(const char *key, const char *logical)
{
    hipError_t (*prefer)(int *, int) = dlsym(RTLD_DEFAULT, "hipSetValidDevices");
    int only = job_number(logical);

    if (prefer)
        report_status(key, prefer(&only, 1));
    else
        job_report(key, "absent");
}

static void select_context(const char *key, const char *logical, hipError_t (*select)(hipCtx_t))
{
    hipCtx_t context;

    if (!failed(key, hipCtxCreate(&context, 0, job_number(logical))))
        report_status(key, select(context));
}

static void set_context(const char *key, const char *logical)
{
    select_context(key, logical, hipCtxSetCurrent);
}

static void push_context(const char *key, const char *logical)
{
    select_context(key, logical, hipCtxPushCurrent);
}

static void initialise(const char *key, UNUSED const char *argument)
{
    report_status(key, hipInit(0));
}

static void synchronise(const char *key, UNUSED const char *argument)
{
    report_status(key, hipDeviceSynchronize());
}

static void name_error(const char *key, UNUSED const char *argument)
{
    job_report(key, "%s", hipGetErrorName(hipErrorInvalidDevice));
}

static void take_last_error(const char *key, UNUSED const char *argument)
{
    job_report(key, "%d", hipGetLastError());
}

static void peek_at_last_error(const char *key, UNUSED const char *argument)
{
    job_report(key, "%d", hipPeekAtLastError());
}

/* PyTorch's guard sets the device only where it differs, on the way in and on the way out. */
static void in_guard(struct block *block)
{
    int before;
    int after;

    if (failed("guard", hipGetDevice(&before)))
        return;
    int logical = *block->argument ? job_number(block->argument) : before;
    if (logical != before && failed("guard", hipSetDevice(logical)))
        return;
    job_run(block);
    if (!failed("guard", hipGetDevice(&after)) && after != before)
        failed("guard", hipSetDevice(before));
}

static sem_t callback_finished;

static void on_stream_reached(UNUSED hipStream_t stream, UNUSED hipError_t status, void *block)
{
    job_run(block);
    sem_post(&callback_finished);
}

/* A simulated queue does not wait at barriers, so synchronising the stream would not do. */
static void in_callback(struct block *block)
{
    hipStream_t stream;

    sem_init(&callback_finished, 0, 0);
    job_require(hipStreamCreate(&stream) == hipSuccess &&
                    hipStreamAddCallback(stream, on_stream_reached, block, 0) == hipSuccess,
                "no stream for", "callback");
    sem_wait(&callback_finished);
}

const struct step runtime_steps[] = {
    {"count", .run = count_devices},
    {"devices", .run = list_devices},
    {"get", .run = get_device},
    {"alloc", .run = allocate},
    {"set", .run = set_device},
    {"prefer", .run = prefer_device},
    {"context", .run = set_context},
    {"push", .run = push_context},
    {"init", .run = initialise},
    {"sync", .run = synchronise},
    {"version", .run = get_version},
    {"error-name", .run = name_error},
    {"last-error", .run = take_last_error},
    {"peek-error", .run = peek_at_last_error},
    {"guard", .run_block = in_guard},
    {"callback", .run_block = in_callback},
    {0},
};
