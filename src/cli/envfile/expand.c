/* What a `$` stands for, in each format. */
#include "cli/envfile/reader.h"

static const struct expansion {
    const char *opener;
    char escape; /* Before one of `escaped`, it makes that stand for itself. */
    const char *escaped;
} expansions[] = {
    [DIALECT_SYSTEMD] = {"${", '$', "$"},    [DIALECT_DOCKERFILE] = {"$", '\0', ""},
    [DIALECT_SHELL] = {"$", '\\', "$`\\"},   [DIALECT_COMPOSE] = {"$", '$', "$"},
    [DIALECT_KUBERNETES] = {"$(", '$', "$"},
};

/* The value of @p text, which the file does not tell: `SLURM_LOCALID` or `$((LOCAL_RANK % 4))`. */
static const char *unknown_value(struct reader *reader, const char *text)
{
    static const char *const ranks[] = {"LOCALID",   "PROCID",   "LOCAL_RANK",
                                        "LOCALRANK", "PMI_RANK", "WORLD_RANK"};

    FOR_EACH (rank, ranks)
        if (strstr(text, *rank) && !reader->now.launcher)
            return MARK_UNKNOWN MARK_RANK;
    return MARK_UNKNOWN;
}

/* `${NAME:-default}` and the like, from the sign on. @p value is NULL if the variable is unset. */
static const char *expand_operator(struct source *source, const char *name, const char *value)
{
    struct reader *reader = source->reader;
    bool has_colon = *source->at == ':';
    char sign = source->at[has_colon];
    bool has_default = *name && (sign == '-' || sign == '=');

    source->at += has_colon + has_default;
    reader_descend(reader, source_line(source));
    const char *operand = word_read(source, "}")->text;
    reader->depth--;
    source->at += *source->at == '}';

    if (!has_default)
        return sign == '?' || (sign == '}' && !has_colon) ? value : unknown_value(reader, operand);
    if (value && strstr(value, MARK_UNKNOWN))
        value = *operand && !strstr(value, MARK_RANK)
                    ? text_join(reader->arena, MARK_DEFAULT, operand, "")
                    : value;
    else if (!value || (has_colon && !*value))
        value = operand;
    else
        return value;
    if (sign == '=' && source->dialect == DIALECT_SHELL)
        reader_assign(reader, name, value, source->line, SYNTAX_SHELL,
                      reader_get(reader, name).export);
    return value;
}

/* The value of `$NAME` or `${...}`, or NULL if the variable is unset. */
static const char *expand_variable(struct source *source)
{
    struct reader *reader = source->reader;
    bool has_braces = source->at[1] == '{';
    const char *start = source->at + 1 + has_braces;
    size_t length = *start && strchr("0123456789@*#?!$-", *start) ? 1 : name_length(start);
    const char *name = text_copy(reader->arena, start, length);
    /* Compose takes the values from its own environment and from .env, never from the service's. */
    struct assignment *found =
        source->dialect == DIALECT_COMPOSE ? NULL : reader_get(reader, name).assignment;
    const char *value = found ? found->text : unknown_value(reader, name);

    source->at = start + length;
    if (found && !source->only_prints)
        found->is_used = true;
    return has_braces ? expand_operator(source, name, value) : length > 0 ? value : "$";
}

/* In Kubernetes, $(NAME) stands for a variable that is listed earlier. Any other stays as it is. */
static const char *expand_reference(struct source *source)
{
    const char *name = name_at(source->reader, source->at + strlen("$("));
    const char *end = source->at + strlen("$(") + strlen(name);
    struct binding found = reader_get(source->reader, name);
    bool is_listed = *end == ')' && found.export != EXPORT_NO;

    source->at = (is_listed ? end : source->at) + 1;
    return !is_listed ? "$" : found.assignment ? found.assignment->text : MARK_UNKNOWN;
}

const char *source_expand(struct source *source)
{
    struct reader *reader = source->reader;
    const char *start = source->at;
    const char *value;

    if (source->substitute && (*start == '`' || start[1] == '(')) {
        source->substitute(source);
        reader_spend(reader, (size_t)(source->at - start));
        return unknown_value(reader, copy_between(reader, start, source->at));
    }
    value =
        source->dialect == DIALECT_KUBERNETES ? expand_reference(source) : expand_variable(source);
    reader_spend(reader, value ? strlen(value) : 0);
    return value ? value : "";
}

const char *text_expand(struct reader *reader, const char *text, int line, enum dialect dialect)
{
    struct source source = source_make(reader, text, line, dialect);
    struct buffer result = {.reader = reader};

    if (dialect == DIALECT_OTHER)
        return text_join(reader->arena, copy_until(reader, text, "$"),
                         strchr(text, '$') ? MARK_UNKNOWN : "", "");

    const struct expansion *rules = &expansions[dialect];
    for (const char *at; *(at = source.at);) {
        bool is_escape = *at == rules->escape && at[1] && strchr(rules->escaped, at[1]);

        if (!is_escape && text_after(at, rules->opener)) {
            buffer_add_text(&result, source_expand(&source));
        } else {
            buffer_add(&result, at + is_escape, 1);
            source.at += 1 + is_escape;
        }
    }
    return buffer_text(&result);
}
