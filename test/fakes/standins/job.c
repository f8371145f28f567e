/*
 * standin-job STEP...: calls any runtime's functions by name, and prints what they gave.
 *
 *   load PATH             opens a library; functions are looked for in the latest first
 *   export NAME=VALUE     changes the environment
 *   getenv NAME           prints NAME=VALUE, if it is set
 *   [ STEP... ]           takes those steps on a new thread, and waits for it
 *   KEY=FUNCTION(ARG,...) prints KEY=its output, KEY=ok or KEY=error CODE
 *
 * An argument is a number, text, or one of these:
 *
 *   &   receives an int, which is the output; &N receives several, and the output is number N
 *   @   receives memory; the output is the physical device that it is on
 *   $   receives text, which is the output
 *   >   receives a handle, and < passes the latest one back
 *
 * KEY=*FUNCTION(...) prints the text that the function returns.
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ARGUMENT_LIMIT = 6,
    LIBRARY_LIMIT = 8,
};

typedef void *function(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);

static void *libraries[LIBRARY_LIMIT];
static int library_count;
static void *handle;

static void load(const char *path)
{
    if (library_count == LIBRARY_LIMIT)
        errx(2, "too many libraries");
    libraries[library_count] = dlopen(path, RTLD_NOW);
    if (!libraries[library_count++])
        errx(2, "%s", dlerror());
}

static function *find(const char *name)
{
    for (int index = library_count - 1; index >= 0; index--) {
        function *found = dlsym(libraries[index], name);
        if (found)
            return found;
    }
    errx(2, "no library has %s", name);
}

struct output {
    char kind;
    long position;
    union {
        int numbers[64];
        int *memory;
        char text[4096];
    };
};

static intptr_t argument_for(const char *word, struct output *output)
{
    if (strchr("&@$", *word)) {
        output->kind = *word;
        output->position = strtol(word + 1, NULL, 10);
        return (intptr_t)output->text;
    }
    if (*word == '>' || *word == '<')
        return *word == '>' ? (intptr_t)&handle : (intptr_t)handle;
    char *end;
    long number = strtol(word, &end, 10);
    return *end ? (intptr_t)word : number;
}

static void call(char *step)
{
    const char *key = strsep(&step, "=");
    const char *name = strsep(&step, "(");
    if (!name || !step)
        errx(2, "%s is not a step", key);
    bool returns_text = *name == '*';

    struct output output = {.text = ""};
    intptr_t in[ARGUMENT_LIMIT] = {0};
    for (int index = 0; index < ARGUMENT_LIMIT && step && *step && *step != ')'; index++)
        in[index] = argument_for(strsep(&step, ",)"), &output);
    void *result = find(name + returns_text)(in[0], in[1], in[2], in[3], in[4], in[5]);

    if (returns_text)
        printf("%s=%s\n", key, (const char *)result);
    else if ((int)(intptr_t)result)
        printf("%s=error %d\n", key, (int)(intptr_t)result);
    else if (output.kind == '&')
        printf("%s=%d\n", key, output.numbers[output.position]);
    else if (output.kind == '@')
        printf("%s=%d\n", key, *output.memory);
    else
        printf("%s=%s\n", key, output.kind ? output.text : "ok");
}

/* Takes steps up to the end or an unmatched bracket, and returns where it stopped. */
static void *take_steps(void *first)
{
    char **step = first;
    for (; *step && strcmp(*step, "]") != 0; step++) {
        if (strcmp(*step, "[") == 0) {
            pthread_t thread;
            void *last = NULL;
            if (pthread_create(&thread, NULL, take_steps, step + 1) || pthread_join(thread, &last))
                errx(2, "cannot run a thread");
            step = last;
            if (!*step)
                errx(2, "a bracket is not closed");
        } else if (strcmp(*step, "load") == 0 && step[1]) {
            load(*++step);
        } else if (strcmp(*step, "export") == 0 && step[1]) {
            putenv(*++step);
        } else if (strcmp(*step, "getenv") == 0 && step[1]) {
            const char *value = getenv(*++step);
            if (value)
                printf("%s=%s\n", *step, value);
        } else {
            call(*step);
        }
    }
    return (void *)step;
}

int main(int argc, char **argv)
{
    (void)argc;
    take_steps((void *)(argv + 1));
    return 0;
}
