/*
 * faults FAULT before|after: breaks something in this process, before or after it loads the
 * runtime, then selects device 1 and prints where a worker lands.
 *
 * faults FAULT exec COMMAND...: breaks it, and becomes COMMAND.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "scenario.h"

/* The headers of glibc 2.17 are older than this. */
#ifndef SECCOMP_RET_KILL_PROCESS
#define SECCOMP_RET_KILL_PROCESS 0x80000000U
#endif

static void nothing(void)
{
}

static void close_stderr(void)
{
    close(STDERR_FILENO);
}

static void break_pipe(void)
{
    int ends[2];

    require(pipe(ends) == 0, "pipe");
    close(ends[0]);
    dup2(ends[1], STDERR_FILENO);
    signal(SIGPIPE, SIG_DFL);
}

static void fill_pipe(void)
{
    static const char page[4096];
    int ends[2];

    require(pipe2(ends, O_NONBLOCK) == 0, "pipe");
    while (write(ends[1], page, sizeof page) > 0)
        continue;
    dup2(ends[1], STDERR_FILENO);
}

static void limit_file_size(void)
{
    require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0, "setrlimit");
    signal(SIGXFSZ, SIG_DFL);
}

static void limit_descriptors(void)
{
    require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0, "setrlimit");
}

static void install_filter(const struct sock_fprog *filter)
{
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "prctl");
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) == 0, "seccomp");
}

/** Makes @p call fail with @p error whenever the bits @p of its @p argument equal @p value. */
static void refuse(unsigned call, unsigned argument, unsigned of, unsigned value, unsigned error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                 offsetof(struct seccomp_data, args) + argument * sizeof(__u64)),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, of),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    install_filter(&(struct sock_fprog){sizeof steps / sizeof *steps, steps});
}

/* Kills the process for any system call whose number is not listed in $ALLOWED_CALLS. */
static void allow_few_calls(void)
{
    static struct sock_filter steps[BPF_MAXINSNS] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    unsigned short count = 1;
    char *rest = getenv("ALLOWED_CALLS");

    while (rest && *rest && count < BPF_MAXINSNS - 2) {
        unsigned call = (unsigned)strtoul(rest, &rest, 10);

        steps[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1);
        steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
    steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    install_filter(&(struct sock_fprog){count, steps});
}

static void refuse_writable(void)
{
    refuse(SYS_mprotect, 2, PROT_WRITE, PROT_WRITE, EACCES);
}

/* What systemd's MemoryDenyWriteExecute does. */
static void refuse_executable(void)
{
    refuse(SYS_mprotect, 2, PROT_EXEC, PROT_EXEC, EPERM);
    refuse(SYS_mmap, 2, PROT_WRITE | PROT_EXEC, PROT_WRITE | PROT_EXEC, EPERM);
}

/* The loader's own mappings are fixed or of files, and its heap can grow by brk. */
static void refuse_memory(void)
{
    refuse(SYS_mmap, 3, MAP_ANONYMOUS | MAP_FIXED, MAP_ANONYMOUS, ENOMEM);
}

static void clear_environment(void)
{
    clearenv();
}

static void replace_environment(void)
{
    static char *own[] = {"no equals sign", "=", "", "HIP_VISIBLE_DEVICES=4,6", NULL};

    environ = own;
}

static void *nobody(void *unused)
{
    return unused;
}

int main(int argc, char **argv)
{
    static const struct scenario faults[] = {
        {"nothing", nothing},
        {"closed-stderr", close_stderr},
        {"broken-pipe", break_pipe},
        {"full-pipe", fill_pipe},
        {"file-size-limit", limit_file_size},
        {"no-descriptors", limit_descriptors},
        {"no-writable-pages", refuse_writable},
        {"no-executable-pages", refuse_executable},
        {"no-memory", refuse_memory},
        {"few-calls", allow_few_calls},
        {"clearenv", clear_environment},
        {"own-environ", replace_environment},
        {NULL, NULL},
    };
    sigset_t pending;
    sigset_t blocked;

    require(argc >= 3, "usage: faults FAULT before|after|exec");
    if (strcmp(argv[2], "exec") == 0) {
        require(scenario_run(faults, argv + 1) == 0, "the fault");
        execvp(argv[3], argv + 3);
        require(false, argv[3]);
    }

    const bool before = strcmp(argv[2], "before") == 0;

    /* glibc keeps this thread's stack, so the worker needs neither mmap nor mprotect. */
    thread_finish(thread_start(nobody, NULL));

    require(!before || scenario_run(faults, argv + 1) == 0, "the fault");
    const struct hip hip = hip_open(RUNTIME);
    require(before || scenario_run(faults, argv + 1) == 0, "the fault");
    select_and_report(&hip);

    sigpending(&pending);
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("signals=%d\n", sigismember(&pending, SIGPIPE) + sigismember(&blocked, SIGPIPE) +
                               sigismember(&pending, SIGXFSZ) + sigismember(&blocked, SIGXFSZ));
    return 0;
}
