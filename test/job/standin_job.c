/*
 * standin-job STEP...: calls any runtime's functions by name. The script, the output and the steps
 * for threads, processes and variables are hip-job's, and fakes/standins/__init__.py spells the
 * rest of its words with these:
 *
 *   load:PATH               opens a library; functions are looked for in the latest first
 *   call:FUNCTION(ARG,...)  its output, "ok" or "error CODE"
 *   call:*FUNCTION(...)     the text that it returns
 *   devices:COUNT;ADDRESS   physical indices, by a call that counts and one for a PCI address
 *
 * An argument is a number, text, or one of these:
 *
 *   &   receives an int, which is the output; &N receives several, and the output is number N
 *   @   receives memory; the output is the physical device that it is on
 *   $   receives text, which is the output
 *   >   receives a handle, and < passes the latest one back
 *   #   the ordinal, in `devices`
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../fakes/machine/machine.h"
#include "job.h"

enum {
    ARGUMENT_LIMIT = 6,
    LIBRARY_LIMIT = 8,
};

typedef void *function(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);

static void *libraries[LIBRARY_LIMIT];
static int library_count;
static void *handle;

static void load(const char *key, const char *path)
{
    job_require(library_count < LIBRARY_LIMIT, "too many libraries for", key);
    libraries[library_count] = dlopen(path, RTLD_NOW);
    if (!libraries[library_count++])
        job_fail("cannot load", dlerror());
}

static function *find(const char *name)
{
    for (int index = library_count - 1; index >= 0; index--) {
        function *found = dlsym(libraries[index], name);
        if (found)
            return found;
    }
    job_fail("no library has", name);
}

struct output {
    char kind;
    long position;
    union {
        int numbers[DEVICE_LIMIT];
        int *memory;
        char text[4096];
    };
};

static intptr_t argument_for(const char *word, int ordinal, struct output *output)
{
    if (strchr("&@$", *word)) {
        output->kind = *word;
        output->position = strtol(word + 1, NULL, 10);
        return (intptr_t)output->text;
    }
    if (*word == '>' || *word == '<')
        return *word == '>' ? (intptr_t)&handle : (intptr_t)handle;
    if (*word == '#')
        return ordinal;
    char *end;
    long number = strtol(word, &end, 10);
    return *end ? (intptr_t)word : number;
}

/** Makes the first call that @p text spells. */
static void *invoke(const char *text, int ordinal, struct output *output)
{
    char *rest = strdupa(text);
    const char *name = strsep(&rest, "(");
    intptr_t in[ARGUMENT_LIMIT] = {0};

    job_require(rest && strchr(rest, ')'), "not a call:", text);
    *strchr(rest, ')') = '\0';
    for (int index = 0; index < ARGUMENT_LIMIT && rest && *rest; index++)
        in[index] = argument_for(strsep(&rest, ","), ordinal, output);
    return find(name)(in[0], in[1], in[2], in[3], in[4], in[5]);
}

/** The same for a function that returns an error code, which it reports. */
static bool succeeds(const char *key, const char *text, int ordinal, struct output *output)
{
    int error = (int)(intptr_t)invoke(text, ordinal, output);

    if (error)
        job_report(key, "error %d", error);
    return !error;
}

static void call(const char *key, const char *text)
{
    struct output output = {.text = ""};

    if (*text == '*')
        job_report(key, "%s", (const char *)invoke(text + 1, 0, &output));
    else if (!succeeds(key, text, 0, &output))
        return;
    else if (output.kind == '&')
        job_report(key, "%d", output.numbers[output.position]);
    else if (output.kind == '@')
        job_report(key, "%d", *output.memory);
    else
        job_report(key, "%s", output.kind ? output.text : "ok");
}

static void list_devices(const char *key, const char *calls)
{
    const char *address = strchr(calls, ';');
    struct output output = {.text = ""};
    char list[DEVICE_LIMIT * sizeof "63,"] = "";

    job_require(address, "expected two calls after", key);
    if (!succeeds(key, calls, 0, &output))
        return;
    int count = output.numbers[0];
    for (int logical = 0, length = 0; logical < count && logical < DEVICE_LIMIT; logical++) {
        if (!succeeds(key, address + 1, logical, &output))
            return;
        long bus = strtol(output.text + strlen("0000:"), NULL, 16);
        length += snprintf(list + length, sizeof list - length, "%s%ld", logical ? "," : "",
                           bus - FIRST_BUS);
    }
    job_report(key, "%s", list);
}

const struct step runtime_steps[] = {
    {"load", .run = load},
    {"call", .run = call},
    {"devices", .run = list_devices},
    {0},
};
