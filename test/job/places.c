/* The steps that run a block on another thread or in another process. */
#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "job.h"

static void *pthread_main(void *block)
{
    job_run(block);
    return NULL;
}

static void on_pthread(struct block *block)
{
    pthread_t thread;

    job_require(pthread_create(&thread, NULL, pthread_main, block) == 0, "cannot start", "pthread");
    pthread_join(thread, NULL);
}

static int c11_main(void *block)
{
    job_run(block);
    return 0;
}

static void on_c11_thread(struct block *block)
{
    thrd_t thread;

    job_require(thrd_create(&thread, c11_main, block) == thrd_success, "cannot start", "c11");
    thrd_join(thread, NULL);
}

static void on_openmp_thread(struct block *block)
{
#pragma omp parallel num_threads(2) default(none) shared(block)
    if (omp_get_thread_num() == 1)
        job_run(block);
}

static struct {
    sem_t submitted;
    sem_t finished;
    const struct block *block;
} pool;

static _Noreturn void *pool_main(void *unused)
{
    (void)unused;
    for (;;) {
        sem_wait(&pool.submitted);
        job_run(pool.block);
        sem_post(&pool.finished);
    }
}

static void start_pool(void)
{
    pthread_t thread;

    sem_init(&pool.submitted, 0, 0);
    sem_init(&pool.finished, 0, 0);
    job_require(pthread_create(&thread, NULL, pool_main, NULL) == 0, "cannot start", "pool");
}

static void on_pool_thread(struct block *block)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start_pool);
    pool.block = block;
    sem_post(&pool.submitted);
    sem_wait(&pool.finished);
}

static void wait_for(pid_t child)
{
    int status;

    job_require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "failure in",
                "a child");
}

static void in_forked_child(struct block *block)
{
    pid_t child = fork();

    if (child == 0) {
        job_run(block);
        _exit(0);
    }
    wait_for(child);
}

static void in_spawned_child(struct block *block)
{
    pid_t child = fork();

    if (child == 0) {
        /* The brackets make room for the program's name and the final NULL. */
        block->begin[-1] = program_invocation_name;
        *block->end = NULL;
        execv("/proc/self/exe", block->begin - 1);
        job_fail("cannot execute", "itself");
    }
    wait_for(child);
}

const struct step place_steps[] = {
    {"pthread", .run_block = on_pthread},
    {"c11", .run_block = on_c11_thread},
    {"openmp", .run_block = on_openmp_thread},
    {"pool", .run_block = on_pool_thread},
    {"fork", .run_block = in_forked_child},
    {"spawn", .run_block = in_spawned_child},
    {0},
};
