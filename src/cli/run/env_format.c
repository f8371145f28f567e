/* The formats that `visshim env` prints. */
#include <stdio.h>
#include <string.h>

#include "cli/json.h"
#include "cli/run/run.h"
#include "cli/shellword.h"

enum {
    /* Slurm reads a prolog's lines in pieces of 4 KiB, and obeys each piece as a line. */
    SLURM_LINE_LIMIT = 4000,
    /* Docker's, which is that of Go's line scanner. */
    ENV_FILE_LINE_LIMIT = 64 * 1024 - 2,
};

struct env_format {
    const char *name;
    void (*print)(const struct edit *variables);
    /* Set for a format that cannot quote: the longest `NAME=value` that it can hold. */
    size_t line_limit;
};

/* With the semicolons, an `eval` that lacks its quotes still works. */
static void print_sh(const struct edit *variables)
{
    struct arena arena = {0};

    for (const struct edit *edit = variables; edit; edit = edit->next) {
        if (edit->value)
            printf("export %s=%s;\n", edit->name, shell_word_quote(&arena, edit->value, false));
        else
            printf("unset %s;\n", edit->name);
    }
    arena_release(&arena);
}

/* It cannot unset, and need not: the file starts a fresh environment. */
static void print_env_file(const struct edit *variables)
{
    for (const struct edit *edit = variables; edit; edit = edit->next)
        if (edit->value)
            printf("%s=%s\n", edit->name, edit->value);
}

static void print_json(const struct edit *variables)
{
    json_t *object = json_object();

    for (const struct edit *edit = variables; edit; edit = edit->next)
        json_object_set_new(object, edit->name, json_text(edit->value));
    json_print(object);
}

static void print_slurm(const struct edit *variables)
{
    for (const struct edit *edit = variables; edit; edit = edit->next) {
        if (edit->value)
            printf("export %s=%s\n", edit->name, edit->value);
        else
            printf("unset %s\n", edit->name);
    }
}

static const struct env_format formats[] = {
    {.name = "sh", .print = print_sh},
    {.name = "env-file", .print = print_env_file, .line_limit = ENV_FILE_LINE_LIMIT},
    {.name = "json", .print = print_json},
    {.name = "slurm", .print = print_slurm, .line_limit = SLURM_LINE_LIMIT},
};

const struct env_format *env_format_find(const struct invocation *invocation, const char *typed)
{
    struct guess guess = {.typed = typed};

    for (const struct env_format *format = formats; format < formats + LENGTH(formats); format++) {
        if (text_means(typed, format->name))
            return format;
        guess_consider(&guess, format->name);
    }
    typed = text_escape(invocation->arena, typed);
    if (guess.nearest)
        command_fail(invocation, "unknown format \"%s\"; did you mean %s?", typed, guess.nearest);
    else
        command_fail(invocation, "unknown format \"%s\"; use sh, env-file, json or slurm", typed);
    return NULL;
}

/* The reader of a format without quotes would take the rest of such a value for a new line. */
static int check_lines(const struct invocation *invocation, const struct env_format *format,
                       const struct edit *variables)
{
    for (const struct edit *edit = variables; edit && format->line_limit; edit = edit->next) {
        const char *value = edit->value ? edit->value : "";
        bool breaks = strpbrk(value, "\r\n");

        if (breaks || strlen(edit->name) + 1 + strlen(value) > format->line_limit)
            return command_fail(invocation,
                                "%s %s, which --format %s cannot express; mend it, or use sh or "
                                "json",
                                text_assignment(invocation->arena, edit->name, value),
                                breaks ? "holds a line break" : "is too long a line", format->name);
    }
    return 0;
}

int env_format_print(const struct invocation *invocation, const struct env_format *format,
                     const struct edit *variables)
{
    int status = check_lines(invocation, format, variables);

    json_use_arena(invocation->arena);
    if (status == 0)
        format->print(variables);
    return status;
}
