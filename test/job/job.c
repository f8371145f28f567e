/* Runs the steps on the command line. They are described in hip_job.c. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job.h"

void job_report(const char *key, const char *format, ...)
{
    char *value;
    va_list arguments;

    va_start(arguments, format);
    job_require(vasprintf(&value, format, arguments) >= 0, "no memory for", key);
    va_end(arguments);
    dprintf(STDOUT_FILENO, "%s=%s\n", key, value);
    free(value);
}

void job_fail(const char *complaint, const char *subject)
{
    dprintf(STDERR_FILENO, "%s: %s %s\n", program_invocation_short_name, complaint, subject);
    _exit(2);
}

int job_number(const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);

    job_require(end != text && !*end, "not a number:", text);
    return (int)number;
}

static void get_variable(const char *key, const char *name)
{
    const char *value = getenv(name);

    job_report(key, "%s", value ? value : "unset");
}

static void set_variable(const char *key, const char *assignment)
{
    job_require(strchr(assignment, '=') && putenv((char *)assignment) == 0,
                "expected NAME=VALUE after", key);
}

static void unset_variable(const char *key, const char *name)
{
    job_require(unsetenv(name) == 0, "expected NAME after", key);
}

static void get_pid(const char *key, const char *argument)
{
    (void)argument;
    job_report(key, "pid %d", getpid());
}

static void wait_for_line(const char *key, const char *argument)
{
    char letter;

    (void)key;
    (void)argument;
    while (read(STDIN_FILENO, &letter, 1) == 1 && letter != '\n')
        continue;
}

static const struct step process_steps[] = {
    {"getenv", .run = get_variable},     {"setenv", .run = set_variable},
    {"unsetenv", .run = unset_variable}, {"pid", .run = get_pid},
    {"wait", .run = wait_for_line},      {0},
};

static const struct step *find_step(const char *name, size_t length)
{
    static const struct step *const tables[] = {runtime_steps, place_steps, process_steps, NULL};

    for (const struct step *const *table = tables; *table; table++)
        for (const struct step *step = *table; step->name; step++)
            if (strlen(step->name) == length && strncmp(step->name, name, length) == 0)
                return step;
    job_fail("no such step:", name);
}

void job_take(const char *name, const char *key, const char *argument)
{
    find_step(name, strlen(name))->run(key, argument);
}

/** The words inside the brackets that follow @p word. */
static struct block find_block(char **word, char **end)
{
    char **close = word + 1;

    job_require(close < end && strcmp(*close, "[") == 0, "expected [ after", *word);
    for (int depth = 1; depth > 0;) {
        job_require(++close < end, "no ] closes", *word);
        depth += (strcmp(*close, "[") == 0) - (strcmp(*close, "]") == 0);
    }
    return (struct block){.begin = word + 2, .end = close};
}

void job_run(const struct block *block)
{
    for (char **word = block->begin; word < block->end; word++) {
        int key_length = (int)strcspn(*word, "=:");
        const char *name = (*word)[key_length] == '=' ? *word + key_length + 1 : *word;
        size_t name_length = strcspn(name, ":");
        const struct step *step = find_step(name, name_length);
        const char *argument = name + name_length + (name[name_length] == ':');

        if (step->run) {
            char key[64];

            snprintf(key, sizeof key, "%.*s", key_length, *word);
            step->run(key, argument);
        } else {
            struct block inner = find_block(word, block->end);

            inner.argument = argument;
            step->run_block(&inner);
            word = inner.end;
        }
    }
}

int main(int count, char **words)
{
    job_run(&(struct block){.begin = words + 1, .end = words + count});
    return 0;
}
