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

int env_format_print(const struct invocation *invocation, const struct env_format *format,
                     const struct edit *variables)
{
    struct arena *arena = invocation->arena;
    bool is_shell = !format->line_limit;
    /* With the semicolons, an `eval` that lacks its quotes still works. */
    const char *end = is_shell ? ";\n" : "\n";
    const char *lines = "";
    json_t *object = json_object();

    for (const struct edit *edit = variables; edit; edit = edit->next) {
        const char *value = edit->value ? edit->value : "";
        bool breaks = strpbrk(value, "\r\n");

        /* Unquoted, the rest of a long or multi-line value would be read as another variable. */
        if (format->line_limit &&
            (breaks || strlen(edit->name) + 1 + strlen(value) > format->line_limit))
            return command_fail(invocation,
                                "%s %s, which --format %s cannot express; mend it, or use sh or "
                                "json",
                                text_assignment(arena, edit->name, value),
                                breaks ? "holds a line break" : "is too long a line", format->name);
        if (!format->before_value)
            json_object_set_new(object, edit->name, json_text(edit->value));
        else if (edit->value)
            lines = text_format(arena, "%s%s%s=%s%s", lines, format->before_value, edit->name,
                                is_shell ? shell_word_quote(arena, value, false) : value, end);
        else if (format->can_unset)
            lines = text_format(arena, "%sunset %s%s", lines, edit->name, end);
    }
    if (format->before_value)
        fputs(lines, stdout);
    else
        json_print(object);
    return 0;
}
