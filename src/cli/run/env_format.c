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
    const char *before_value; /* What stands before NAME=value. NULL for JSON. */
    bool can_unset;
    /* For a format that cannot quote: the longest NAME=value that it can hold. */
    size_t line_limit;
};

static const struct env_format formats[] = {
    {"sh", "export ", .can_unset = true},
    /* The file starts a fresh environment, so there is nothing to unset. */
    {"env-file", "", .line_limit = ENV_FILE_LINE_LIMIT},
    {"json", NULL, .can_unset = true},
    {"slurm", "export ", .can_unset = true, .line_limit = SLURM_LINE_LIMIT},
};

static void print_lines(struct arena *arena, const struct env_format *format,
                        const struct edit *variables)
{
    bool is_shell = !format->line_limit;
    /* With the semicolons, an `eval` that lacks its quotes still works. */
    const char *end = is_shell ? ";" : "";

    for (const struct edit *edit = variables; edit; edit = edit->next) {
        if (edit->value)
            printf("%s%s=%s%s\n", format->before_value, edit->name,
                   is_shell ? shell_word_quote(arena, edit->value, false) : edit->value, end);
        else if (format->can_unset)
            printf("unset %s%s\n", edit->name, end);
    }
}

static void print_json(struct arena *arena, const struct edit *variables)
{
    json_use_arena(arena);

    json_t *object = json_object();
    for (const struct edit *edit = variables; edit; edit = edit->next)
        json_object_set_new(object, edit->name, json_text(edit->value));
    json_print(object);
}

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

/* Without quotes, the rest of a long or multi-line value would be read as another variable. */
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

    if (status == 0 && format->before_value)
        print_lines(invocation->arena, format, variables);
    else if (status == 0)
        print_json(invocation->arena, variables);
    return status;
}
