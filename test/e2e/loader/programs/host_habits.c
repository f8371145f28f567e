/* host-habits HABIT [ARGUMENT...]: things that correct programs do, and a preload may get wrong. */
#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "scenario.h"

#define FUNCTION(library, name) ((__typeof__(name) *)library_symbol(library, #name))

static int argument_count;
static char **arguments;
static pthread_barrier_t barrier;

static int stay_for_good(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)object;
    (void)size;
    (void)context;
    pthread_barrier_wait(&barrier);
    while (pause())
        continue;
    return 0;
}

static void *walk_objects(void *unused)
{
    dl_iterate_phdr(stay_for_good, NULL);
    return unused;
}

/* As a Python thread does whose callback waits for the interpreter's lock. */
static void hold_the_loaders_list(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    thread_start(walk_objects, NULL);
    pthread_barrier_wait(&barrier);
}

static void exit_in_loader(void)
{
    if (scenario_arguments[0])
        library_open(scenario_arguments[0], RTLD_NOW);
    hold_the_loaders_list();
    puts("done=1");
}

static void call_in_loader(void)
{
    const struct hip hip = hip_open(RUNTIME);

    hold_the_loaders_list();
    landing(&hip);
    setenv("HIP_VISIBLE_DEVICES", "5", 1);
    select_and_report(&hip);
}

static char **last_entry(char **entry)
{
    while (entry[1])
        entry++;
    return entry;
}

static bool is_behind_argv(const char *text)
{
    return text > arguments[0] && text < (const char *)getauxval(AT_EXECFN);
}

/* A program that sets its title may overwrite all up to the end of either array's last entry. */
static void layout(void)
{
    char **behind_argv = arguments + argument_count + 1;
    char **entry = last_entry(environ) + 1;
    const char *mask = NULL;

    printf("last_is_in_the_room=%d\n",
           is_behind_argv(entry[-1]) && is_behind_argv(*last_entry(behind_argv)));
    for (; *behind_argv; behind_argv++)
        if (strstr(*behind_argv, "HIP_VISIBLE_DEVICES=") == *behind_argv)
            mask = strchr(*behind_argv, '=') + 1;
    printf("mask_behind_argv=%s\n", mask ? mask : "(null)");

    const ElfW(auxv_t) *auxiliary = (const void *)(entry + 1);
    while (auxiliary->a_type && auxiliary->a_type != AT_PAGESZ)
        auxiliary++;
    printf("page_size=%d\n", auxiliary->a_un.a_val == getauxval(AT_PAGESZ));
    printf("argv=%d\n", environ[-1 - argument_count] == arguments[0] &&
                            (intptr_t)environ[-2 - argument_count] == argument_count);
    printf("mask=%s\n", getenv("HIP_VISIBLE_DEVICES"));
}

static atomic_bool is_over;

static void *keep_calling(void *library)
{
    __typeof__(hipRuntimeGetVersion) *version = FUNCTION(library, hipRuntimeGetVersion);
    __typeof__(hipGetDeviceCount) *count = FUNCTION(library, hipGetDeviceCount);
    int answer;

    while (!is_over)
        (scenario_arguments[0][0] == 'b' ? version : count)(&answer);
    return NULL;
}

/* `before` or `after` the start. The array keeps moving, and its old place is reused. */
static void setenv_race(void)
{
    void *library = library_open(RUNTIME, RTLD_NOW);
    const struct hip hip = hip_find(library_symbol, library);
    char name[32];

    /* The runtime itself reads the environment once, and no program may race with that. */
    if (scenario_arguments[0][0] == 'a')
        landing(&hip);

    pthread_t caller = thread_start(keep_calling, library);
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 2 * 200; i++) {
            (void)snprintf(name, sizeof name, "VARIABLE_%d", i % 200);
            require((i < 200 ? setenv(name, "1", 1) : unsetenv(name)) == 0, name);
            free(malloc(8 + (size_t)i * 8));
        }
    }
    is_over = true;
    thread_finish(caller);
    printf("main=%d\n", landing(&hip));
}

static void *land(void *hip)
{
    printf("main=%d\n", landing(hip));
    return NULL;
}

/* `putenv`, `unsetenv`, `clearenv`, or `environ` as Perl does. */
static void late_change(void)
{
    static char entry[] = "HIP_VISIBLE_DEVICES=5";
    static char *own[] = {entry, NULL};
    const struct hip hip = hip_open(RUNTIME);

    land((void *)&hip);
    if (strcmp(scenario_arguments[0], "putenv") == 0)
        putenv(entry);
    else if (strcmp(scenario_arguments[0], "unsetenv") == 0)
        unsetenv("HIP_VISIBLE_DEVICES");
    else if (strcmp(scenario_arguments[0], "clearenv") == 0)
        clearenv();
    else
        environ = own;
    hip.set_device(0);
}

static jmp_buf escape;

static void jump_out(void)
{
    longjmp(escape, 1);
}

static void jump_from_selection(void)
{
    void *library = library_open(RUNTIME, RTLD_NOW);
    const struct hip hip = hip_find(library_symbol, library);

    hip.set_device(0);
    FUNCTION(library, toy_interrupt_with)(jump_out);
    for (volatile int round = 0; round < 2; round++) {
        if (setjmp(escape))
            FUNCTION(library, toy_interrupt_with)(NULL);
        else
            hip.set_device(1);
    }
    land((void *)&hip);
}

static void forwarder(void)
{
    void *library = library_open(scenario_arguments[0], RTLD_NOW);

    ((void (*)(void))library_symbol(library, "hip_report"))();
}

static void by_dlsym(void)
{
    const struct hip hip = hip_open(RUNTIME);

    select_and_report(&hip);
}

int main(int argc, char **argv)
{
    static const struct scenario habits[] = {
        {"exit-in-loader", exit_in_loader},
        {"call-in-loader", call_in_loader},
        {"layout", layout},
        {"setenv-race", setenv_race},
        {"late-change", late_change},
        {"jump", jump_from_selection},
        {"forwarder", forwarder},
        {"dlsym", by_dlsym},
        {NULL, NULL},
    };

    argument_count = argc;
    arguments = argv;
    return scenario_run(habits, argv + 1);
}
