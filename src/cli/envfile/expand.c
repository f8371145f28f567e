/* Shells, Dockerfiles, Compose and dotenv files share the plain forms of substitution. */
#include "cli/envfile/formats.h"

/* The binding that holds for certain here, or NULL. */
static struct binding *look_up(const struct expansion *expansion, const char *name, size_t length)
{
    struct symbol *symbol = reader_symbol(expansion->reader, name, length);
    struct binding *binding = symbol && !expansion->is_outside ? symbol->current : NULL;

    if (!binding)
        return NULL;
    /* So the script does not count on its export, unless a program has already gone without. */
    if (expansion->uses_value && !binding->is_exported && !binding->is_used)
        binding->assignment.fault = NULL;
    return binding;
}

static const char *value_of(const struct expansion *expansion, const struct binding *binding)
{
    if (!binding || (binding->serial <= expansion->inherited && !binding->is_exported) ||
        (binding->serial <= expansion->repeated && binding->symbol->writes > 1))
        return MARK_UNKNOWN;
    return binding->text ? binding->text : "";
}

static void add_value(const struct expansion *expansion, const char *value)
{
    if (reader_grow(expansion->reader, expansion->line, strlen(value)))
        buffer_add_text(expansion->result, value);
}

/* An apostrophe in a message, as in ${X:?it's unset}, opens none. */
static bool opens_quote(const char *at)
{
    return (*at == '"' || *at == '\'') &&
           at[1 + strcspn(at + 1, *at == '"' ? "\"\n" : "'}\n")] == *at;
}

/* Reads up to the brace that closes a substitution, and returns what follows that. */
static const char *read_operand(const struct expansion *expansion, const char *at)
{
    char quote = '\0';

    if (!reader_descend(expansion->reader, expansion->line))
        return line_end(at);
    while (*at && *at != '\n' && (quote || *at != '}') && reader_ok(expansion->reader)) {
        if (*at == '$' && quote != '\'') {
            at = expand_variable(expansion, at);
        } else if (*at == quote || (!quote && opens_quote(at))) {
            quote = (char)(quote ? '\0' : *at);
            at++;
        } else {
            at += *at == '\\' && at[1];
            buffer_add_text(expansion->result, *at == '`' ? MARK_UNKNOWN : "");
            buffer_add(expansion->result, at++, 1);
        }
    }
    expansion->reader->depth--;
    return *at == '}' ? at + 1 : at;
}

static const char *expand_braces(const struct expansion *expansion, const char *name)
{
    struct reader *reader = expansion->reader;
    size_t length = is_digit(*name) ? strspn(name, "0123456789") : name_length(name);
    const struct binding *binding = length ? look_up(expansion, name, length) : NULL;
    const char *value = value_of(expansion, binding);
    bool has_colon = name[length] == ':';
    const char *sign = name + length + has_colon;
    bool has_default = length > 0 && (*sign == '-' || *sign == '=');

    struct buffer operand = {.arena = reader->arena};
    struct expansion inner = *expansion;
    inner.result = &operand;
    const char *end = read_operand(&inner, sign + has_default);

    if (has_default && !binding)
        value = operand.length ? text_join(reader->arena, MARK_DEFAULT, operand.text, "")
                               : MARK_UNKNOWN;
    else if (has_default && (!binding->text || (has_colon && !*value)))
        value = buffer_text(&operand);
    else if (!has_default && *sign != '?' && (*sign != '}' || has_colon))
        value = MARK_UNKNOWN;
    add_value(expansion, value);

    if (has_default && *sign == '=' && !binding && !expansion->is_outside) {
        struct binding *made = reader_set(reader, text_copy(reader->arena, name, length), value,
                                          expansion->line, SYNTAX_SHELL);
        if (made)
            made->is_exported = false;
    }
    return end;
}

const char *expand_variable(const struct expansion *expansion, const char *at)
{
    size_t length = name_length(++at);

    if (*at == '{')
        return expand_braces(expansion, at + 1);
    if (length > 0) {
        add_value(expansion, value_of(expansion, look_up(expansion, at, length)));
        return at + length;
    }

    bool is_special = *at && strchr("0123456789@*#?!$-", *at);
    buffer_add_text(expansion->result, is_special ? MARK_UNKNOWN : "$");
    return at + is_special;
}
