/* A finding's place in the file, and its fix, which the core writes for a shell, in that syntax. */
#include <string.h>

#include "cli/envfile/envfile.h"
#include "cli/envfile/words.h"
#include "util/environment.h"

/* What goes before the name, between it and the value, and after the value. */
static const char *const forms[][3] = {
    [SYNTAX_SHELL] = {"export ", "=", ""},
    [SYNTAX_SETENV] = {"setenv ", " ", ""},
    [SYNTAX_WORD] = {"", "=", ""},
    [SYNTAX_DOTENV] = {"", "=", ""},
    [SYNTAX_SYSTEMD] = {"Environment=\"", "=", "\""},
    [SYNTAX_DOCKERFILE] = {"ENV ", "=\"", "\""},
    [SYNTAX_YAML_LIST] = {"- \"", "=", "\""},
    [SYNTAX_YAML_MAP] = {"", ": \"", "\""},
    [SYNTAX_YAML_PAIR] = {"- {name: ", ", value: \"", "\"}"},
    [SYNTAX_JSON_LIST] = {"\"", "=", "\""},
    [SYNTAX_JSON_MAP] = {"\"", "\": \"", "\""},
    [SYNTAX_JSON_PAIR] = {"{\"name\": \"", "\", \"value\": \"", "\"}"},
};

/* Stands for a value that the user has to fill in. */
static const char some_value[] = "VALUE";

/* NULL if the fix is anything but `export` and `unset`. */
static struct edit *parse_fix(struct arena *arena, const char *at)
{
    struct edit *edits = NULL;
    const char *rest;

    while (at && ((rest = after_word(at, "export")) || (rest = after_word(at, "unset")))) {
        bool unsets = *at == 'u';

        for (at = rest; name_length(at) > 0; at = skip_blanks(at)) {
            const char *name = text_copy(arena, at, name_length(at));
            struct shell_word word = shell_word_read(at, NULL);
            char *entry = arena_alloc(arena, word.length + 1);

            if (!entry || word.expands || word.unclosed)
                return NULL;
            shell_word_read(at, entry);

            const char *value = entry_value(entry, name);
            edits_set(arena, &edits, name, unsets ? NULL : value ? value : some_value);
            at = word.end;
        }
        at = skip_blanks(at + strspn(at, ";&"));
    }
    return at && (!*at || *at == '#') ? edits : NULL;
}

const struct assignment *envfile_assignment(const struct file_environment *environment,
                                            const char *name)
{
    for (const struct assignment **one = environment->assignments; *one; one++)
        if (text_equal((*one)->name, name))
            return *one;
    return NULL;
}

const struct assignment *envfile_locate(struct arena *arena,
                                        const struct file_environment *environment,
                                        const struct finding *finding)
{
    const struct assignment *found;

    for (const struct edit *edit = parse_fix(arena, finding->fix); edit; edit = edit->next)
        if ((found = envfile_assignment(environment, edit->name)) &&
            (found->fault || !text_equal(found->value, edit->value)))
            return found;

    /* The fix is in another variable, so the line is that of the first one that is named. */
    size_t length;
    for (const char *at = finding->message; *at; at += length ? length : 1)
        if ((length = name_length(at)) &&
            (found = envfile_assignment(environment, text_copy(arena, at, length))))
            return found;
    return NULL;
}

static const char *quoted_value(struct arena *arena, const char *value, enum syntax syntax)
{
    struct buffer text = {.arena = arena};

    if (syntax == SYNTAX_SHELL || syntax == SYNTAX_SETENV || syntax == SYNTAX_WORD)
        return quote_for_shell(arena, value);
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        buffer_add(&text, "\\", syntax != SYNTAX_DOTENV && strchr("\"\\", *at));
        buffer_add(&text, *at >= ' ' && *at <= '~' ? (const char *)at : "?", 1);
    }
    return buffer_text(&text);
}

static const char *write_edit(struct arena *arena, const struct edit *edit,
                              const struct assignment *old, enum syntax syntax)
{
    const char *const *form = forms[syntax];

    if (edit->value)
        return text_format(arena, "%s%s%s%s%s", form[0], edit->name, form[1],
                           quoted_value(arena, edit->value, syntax), form[2]);
    if (syntax == SYNTAX_SHELL || syntax == SYNTAX_SETENV)
        return text_join(arena, syntax == SYNTAX_SHELL ? "unset " : "unsetenv ", edit->name, "");
    if (old)
        return text_format(arena, "remove %s from line %d", edit->name, old->line);
    return text_join(arena, "leave out ", edit->name, "");
}

const char *envfile_fix(struct arena *arena, const struct file_environment *environment,
                        const struct finding *finding)
{
    const struct assignment *place = envfile_locate(arena, environment, finding);
    struct buffer text = {.arena = arena};
    bool is_shell = true;
    bool follows_word = false;

    for (const struct edit *edit = parse_fix(arena, finding->fix); edit; edit = edit->next) {
        const struct assignment *old = envfile_assignment(environment, edit->name);
        enum syntax syntax = old ? old->syntax : place ? place->syntax : environment->scope.syntax;
        bool is_word = syntax == SYNTAX_WORD && edit->value;

        is_shell &= syntax == SYNTAX_SHELL;
        if (text.length > 0)
            buffer_add_text(&text, is_word && follows_word ? " " : "; ");
        buffer_add_text(&text, write_edit(arena, edit, old, syntax));
        follows_word = is_word;
    }
    /* The comment is left out, since most of these formats would keep it in the value. */
    return is_shell ? finding->fix : buffer_text(&text);
}
