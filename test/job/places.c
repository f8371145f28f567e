/* The steps that run a block on another thread or in another process. */
#include <dlfcn.h>
#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <stdint.h>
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
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    if (*block->argument)
        pthread_attr_setstacksize(&attributes, (size_t)job_number(block->argument) * 1024);
    job_require(pthread_create(&thread, &attributes, pthread_main, block) == 0, "cannot start",
                "pthread");
    pthread_attr_destroy(&attributes);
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

/* A pool's thread and the thread that gives it work take turns, so every run has one order. */
static struct pool_thread {
    pid_t process; /**< The one that has the thread: a forked child starts its own. */
    sem_t its_turn;
    sem_t callers_turn;
    struct block block;
    bool is_paused;
} pool[POOL_SIZE];

static _Thread_local struct pool_thread *own_pool_thread;

static _Noreturn void *pool_main(void *argument)
{
    own_pool_thread = argument;
    for (;;) {
        sem_wait(&own_pool_thread->its_turn);
        job_run(&own_pool_thread->block);
        sem_post(&own_pool_thread->callers_turn);
    }
}

static struct pool_thread *find_pool_thread(const char *number)
{
    int index = *number ? job_number(number) : 0;

    job_require(index >= 0 && index < POOL_SIZE, "the pool has no thread", number);
    return &pool[index];
}

static void give_turn(struct pool_thread *member)
{
    member->is_paused = false;
    sem_post(&member->its_turn);
    sem_wait(&member->callers_turn);
}

static void on_pool_thread(struct block *block)
{
    struct pool_thread *member = find_pool_thread(block->argument);

    if (member->process != getpid()) {
        pthread_t thread;

        *member = (struct pool_thread){.process = getpid()};
        sem_init(&member->its_turn, 0, 0);
        sem_init(&member->callers_turn, 0, 0);
        job_require(pthread_create(&thread, NULL, pool_main, member) == 0, "cannot start", "pool");
    }
    while (member->is_paused)
        give_turn(member);
    member->block = *block;
    give_turn(member);
}

static void pause_pool_thread(const char *key, const char *argument)
{
    (void)argument;
    job_require(own_pool_thread, "only a thread of the pool can", key);
    own_pool_thread->is_paused = true;
    sem_post(&own_pool_thread->callers_turn);
    sem_wait(&own_pool_thread->its_turn);
}

static void resume_pool_thread(const char *key, const char *number)
{
    struct pool_thread *member = find_pool_thread(number);

    (void)key;
    if (member->process == getpid() && member->is_paused)
        give_turn(member);
}

static _Thread_local const struct block *selecting_block;

static void run_selecting_block(void)
{
    job_run(selecting_block);
}

static void in_selecting_function(struct block *block)
{
    void *library = dlopen(C10_LIBRARY, RTLD_NOW);

    job_require(library, "cannot load", C10_LIBRARY);
    void (**body)(void) = dlsym(library, "c10_body");
    void (*set_device)(int8_t) = dlsym(library, "_ZN3c104cuda10set_deviceEa");
    *body = run_selecting_block;
    selecting_block = block;
    set_device((int8_t)job_number(block->argument));
}

/** A child that exits with an error ends the job with the same status, as under `set -e`. */
static void wait_for(pid_t child)
{
    int status = 0;

    job_require(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status), "failure in",
                "a child");
    if (status != 0)
        _exit(WEXITSTATUS(status));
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
    {"worker", .run = allocate_on_worker},
    {"serve", .run = serve},
    {"pause", .run = pause_pool_thread},
    {"resume", .run = resume_pool_thread},
    {"pthread", .run_block = on_pthread},
    {"c11", .run_block = on_c11_thread},
    {"openmp", .run_block = on_openmp_thread},
    {"pool", .run_block = on_pool_thread},
    {"selecting", .run_block = in_selecting_function},
    {"fork", .run_block = in_forked_child},
    {"exec", .run_block = in_new_image},
    {"spawn", .run_block = in_spawned_child},
    {0},
};
