/* The formats that `visshim env` prints. */
#include <stdio.h>
#include <string.h>

#include "cli/json.h"
#include "cli/run/run.h"

enum {
    /* Slurm reads a prolog's lines in pieces of 4 KiB, and obeys each piece as a line. */
    SLURM_LINE_LIMIT = 4000,
    /* Docker's limit on a line of --env-file, which comes from Go's line scanner. */
    ENV_FILE_LINE_LIMIT = 64 * 1024 - 2,
};

/* Quotes @p value for a shell. Unlike text_shell_word(), it keeps unprintable bytes as they are. */
static const char *in_quotes(struct arena *arena, const char *value)
{
    const char *word = "'";

    for (const char *quote; (quote = strchr(value, '\'')); value = quote + 1)
        word = text_join(arena, word, text_copy(arena, value, (size_t)(quote - value)), "'\\''");
    return text_join(arena, word, value, "'");
}

/* The line for one @p edit. An env file starts a fresh environment, so it has nothing to unset. */
static const char *line_for(struct arena *arena, enum env_format format, const struct edit *edit)
{
    /* With the semicolons, an `eval` that lacks its quotes still works. */
    const char *end = format == FORMAT_SH ? ";\n" : "\n";

    if (!edit->value)
        return format == FORMAT_ENV_FILE ? "" : text_join(arena, "unset ", edit->name, end);
    return text_format(arena, "%s%s=%s%s", format == FORMAT_ENV_FILE ? "" : "export ", edit->name,
                       format == FORMAT_SH ? in_quotes(arena, edit->value) : edit->value, end);
}

int env_format_print(const struct invocation *invocation, enum env_format format,
                     const struct edit *variables)
{
    struct arena *arena = invocation->arena;
    size_t limit = format == FORMAT_SLURM ? SLURM_LINE_LIMIT : ENV_FILE_LINE_LIMIT;
    const char *lines = "";
    json_t *object = json_object();

    for (const struct edit *edit = variables; edit; edit = edit->next) {
        const char *value = edit->value ? edit->value : "";
        bool breaks = strpbrk(value, "\r\n");

        /* These formats have no quotes, so the rest of the value would become another variable. */
        if ((format == FORMAT_SLURM || format == FORMAT_ENV_FILE) &&
            (breaks || strlen(edit->name) + 1 + strlen(value) > limit))
            return command_fail(invocation,
                                "%s %s, which --format %s cannot express; mend it, or use sh or "
                                "json",
                                text_assignment(arena, edit->name, value),
                                breaks ? "holds a line break" : "is too long a line",
                                keywords_at(arena, ENV_FORMATS, (int)format));
        json_object_set_new(object, edit->name, json_text(edit->value));
        lines = text_join(arena, lines, line_for(arena, format, edit), "");
    }
    if (format == FORMAT_JSON)
        json_print(object);
    else
        fputs(lines, stdout);
    return 0;
}
