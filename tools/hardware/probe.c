/*
 * probe STEP...: takes the steps on a real runtime and prints one line, the last answer. The first
 * failure ends it, and is the answer.
 *
 *   NAME=VALUE  sets a variable
 *   about       the first device's name and the versions
 *   devices     the PCI address of each device
 *   select-N    selects logical device N, a digit
 *   memory      allocates on a new thread; the PCI address of the device that got it
 *   kernel      runs a kernel on a new thread; "ran on" that address if it stored its argument
 *   reset       resets the thread's device
 *   current     the PCI address of the thread's device
 *
 * cuda.c has more.
 */
#include "probe.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    COPY_TO_HOST = 2,
    STORED_VALUE = 0x5eed1e55,
};

static struct runtime runtime;
static char answer[4096];

static _Noreturn void give_up(const char *complaint, const char *subject)
{
    printf("%s %s\n", complaint, subject);
    fflush(stdout);
    /* HIP 6.3's exit handler can crash on a thread other than main, with or without the shim. */
    _exit(0);
}

void check(int error)
{
    char number[16];
    snprintf(number, sizeof(number), "%d", error);
    if (error)
        give_up("error", number);
}

void *open_library(const char *const *files)
{
    for (const char *const *file = files; *file; file++) {
        void *library = dlopen(*file, RTLD_NOW);
        if (library)
            return library;
    }
    give_up("cannot load", files[0]);
}

void *find_function(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        give_up("cannot find", name);
    return function;
}

void append(const char *word)
{
    size_t length = strlen(answer);
    snprintf(answer + length, sizeof(answer) - length, length ? " %s" : "%s", word);
}

void append_number(int number)
{
    char word[16];
    snprintf(word, sizeof(word), "%d", number);
    append(word);
}

void append_address(int logical)
{
    char address[32];
    check(runtime.pci_address(address, sizeof(address), logical));
    append(address);
}

static void append_current(void)
{
    int logical;
    check(runtime.current(&logical));
    append_address(logical);
}

static void about(void)
{
    /* Every version of the properties starts with the name. */
    static _Alignas(16) char properties[16384];
    int version, driver_version;
    check(runtime.properties(properties, 0));
    check(runtime.version(&version));
    check(runtime.driver_version(&driver_version));
    snprintf(answer, sizeof(answer), "%.255s; runtime %d, driver %d",
             *properties ? properties : "unnamed", version, driver_version);
}

void list_devices(bool (*wanted)(int logical))
{
    int count;
    check(runtime.count(&count));
    for (int logical = 0; logical < count; logical++)
        if (!wanted || wanted(logical))
            append_address(logical);
    if (!*answer)
        snprintf(answer, sizeof(answer), "none");
}

static void append_holder(void *memory)
{
    struct pointer_attributes attributes;
    check(runtime.pointer_attributes(&attributes, memory));
    append_address(attributes.device);
}

void *allocate(void *unused)
{
    void *memory;
    check(runtime.allocate(&memory, 256));
    append_holder(memory);
    return unused;
}

static void *run_kernel(void *unused)
{
    void *memory, *module, *kernel;
    unsigned value = STORED_VALUE, stored = 0;
    void *arguments[] = {&memory, &value};

    check(runtime.allocate(&memory, sizeof(value)));
    struct launcher launcher = launcher_open();
    check(launcher.load(&module, launcher.image));
    check(launcher.find(&kernel, module, "store"));
    check(launcher.launch(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL));
    check(runtime.copy(&stored, memory, sizeof(stored), COPY_TO_HOST));
    if (stored != value)
        give_up("launched,", "but stored nothing");
    snprintf(answer, sizeof(answer), "ran on");
    append_holder(memory);
    return unused;
}

void on_new_thread(void *(*work)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) != 0)
        give_up("cannot start", "a thread");
    pthread_join(thread, NULL);
}

static void take_step(char *step)
{
    answer[0] = '\0';
    if (strchr(step, '='))
        putenv(step);
    else if (strcmp(step, "about") == 0)
        about();
    else if (strcmp(step, "devices") == 0)
        list_devices(NULL);
    else if (strncmp(step, "select-", 7) == 0)
        check(runtime.select(step[7] - '0'));
    else if (strcmp(step, "memory") == 0)
        on_new_thread(allocate);
    else if (strcmp(step, "kernel") == 0)
        on_new_thread(run_kernel);
    else if (strcmp(step, "reset") == 0)
        check(runtime.reset());
    else if (strcmp(step, "current") == 0)
        append_current();
    else if (!take_own_step(step))
        give_up("no such step:", step);
}

int main(int count, char **steps)
{
    runtime = runtime_open();
    for (int i = 1; i < count; i++)
        take_step(steps[i]);
    puts(answer);
    return 0;
}
