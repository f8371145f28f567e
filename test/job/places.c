/* The steps that run a block on another thread or in another process. */
#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <string.h>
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

static void *worker_main(void *key)
{
    job_take("alloc", key, "");
    return NULL;
}

static void allocate_on_worker(const char *key, const char *argument)
{
    pthread_t thread;

    (void)argument;
    job_require(pthread_create(&thread, NULL, worker_main, (void *)key) == 0, "no thread for", key);
    pthread_join(thread, NULL);
}

enum {
    POOL_SIZE = 8,
};

static struct pool_thread {
    pid_t process; /**< The one that has the thread: a forked child starts its own. */
    sem_t submitted;
    sem_t finished;
    const struct block *block;
} pool[POOL_SIZE];

static _Noreturn void *pool_main(void *argument)
{
    struct pool_thread *self = argument;

    for (;;) {
        sem_wait(&self->submitted);
        job_run(self->block);
        sem_post(&self->finished);
    }
}

static void on_pool_thread(struct block *block)
{
    int index = *block->argument ? job_number(block->argument) : 0;

    job_require(index >= 0 && index < POOL_SIZE, "the pool has no thread", block->argument);
    struct pool_thread *member = &pool[index];
    if (member->process != getpid()) {
        pthread_t thread;

        member->process = getpid();
        sem_init(&member->submitted, 0, 0);
        sem_init(&member->finished, 0, 0);
        job_require(pthread_create(&thread, NULL, pool_main, member) == 0, "cannot start", "pool");
    }
    member->block = block;
    sem_post(&member->submitted);
    sem_wait(&member->finished);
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

static void in_new_image(struct block *block)
{
    /* The brackets make room for the program's name and the final NULL. */
    block->begin[-1] = program_invocation_name;
    *block->end = NULL;
    execv("/proc/self/exe", block->begin - 1);
    job_fail("cannot execute", "itself");
}

static void in_spawned_child(struct block *block)
{
    pid_t child = fork();

    if (child == 0)
        in_new_image(block);
    wait_for(child);
}

enum {
    SCRIPT_LIMIT = 1 << 16,
};

/* Standard input is a socket. Each message is a script, with a NUL after each word. */
static void serve(const char *key, const char *argument)
{
    static char script[SCRIPT_LIMIT];
    static char *words[SCRIPT_LIMIT];

    (void)argument;
    for (ssize_t size; (size = read(STDIN_FILENO, script, sizeof script)) > 0;) {
        pid_t child = fork();
        int status;

        if (child == 0) {
            struct block block = {.begin = words, .end = words};

            for (char *word = script; word < script + size; word += strlen(word) + 1)
                *block.end++ = word;
            job_run(&block);
            _exit(0);
        }
        job_require(child > 0 && waitpid(child, &status, 0) == child &&
                        write(STDIN_FILENO, &status, sizeof status) == sizeof status,
                    "failure in", key);
    }
}

const struct step place_steps[] = {
    {"worker", .run = allocate_on_worker},     {"serve", .run = serve},
    {"pthread", .run_block = on_pthread},      {"c11", .run_block = on_c11_thread},
    {"openmp", .run_block = on_openmp_thread}, {"pool", .run_block = on_pool_thread},
    {"fork", .run_block = in_forked_child},    {"exec", .run_block = in_new_image},
    {"spawn", .run_block = in_spawned_child},  {0},
};
