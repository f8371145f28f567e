/*
 * A YAML or JSON file. The kinds that are known are read first. A second walk then finds each mask
 * that is left, such as one in a Helm chart's values or in a CI job, so that none goes unsaid.
 */
#include "cli/envfile/encoding.h"
#include "cli/envfile/tree.h"

static void find_programs(const struct tree *tree, struct node *node)
{
    struct reader *reader = tree->reader;
    const char *kind = tree_text(node, "kind");
    const char *name = kind ? tree_text(node, "metadata name") : NULL;
    struct scope outer = reader->scope;

    if (!node->items || !reader_ok(reader))
        return;
    if (name)
        reader_enter(reader, text_join(reader->arena, kind, " ", name), node->line, outer.syntax);
    if (!kubernetes_read_pod(tree, node) && !launch_read(tree, node))
        FOR_EACH_ITEM (item, node)
            find_programs(tree, item->value);
    reader->scope = outer;
}

/* Whether @p node is `NAME` or `NAME=value` for a mask, and no reader has taken it. */
static bool is_unread_name(const struct node *node, bool takes_value)
{
    const char *end = node ? node->text + name_length(node->text) : NULL;

    if (!node || node->is_read || !find_mask_name(node->text, node->text + (end > node->text)))
        return false;
    return !*end || (takes_value && *end == '=' && !strpbrk(end, " \n"));
}

static bool is_unread_table(struct node *node)
{
    FOR_EACH_ITEM (item, node)
        if (item->key ? is_unread_name(item->key, false)
                      : is_unread_name(item->value, true) ||
                            is_unread_name(tree_get(item->value, "name"), false))
            return true;
    return false;
}

/* Other tools have substitutions of their own. */
static const char *substitute(struct reader *reader, const char *text, int line)
{
    const char *dollar = strchr(text, '$');

    (void)line;
    return dollar
               ? text_join(reader->arena, text_copy(reader->arena, text, (size_t)(dollar - text)),
                           MARK_UNKNOWN, "")
               : text;
}

static void read_leftover_text(struct reader *reader, const struct node *node, const char *key)
{
    const char *text = node->text;
    const char *end = text + strlen(text);
    const char *name = find_mask_name(text, end);

    if (!name || is_one_of(key, strlen(key), "description help label detail"))
        return;
    if (strchr(text, '\n'))
        embedded_file_read(reader, key, text, node->line);
    else if (name == text && !strchr(text, '='))
        reader_remark(reader, REMARK_UNREAD, node->line, text, "doctor cannot tell what it sets");
    else if (find_mask_setting(text, end))
        embedded_command_read(reader, key, text, node->line);
}

static void read_leftovers(const struct tree *tree, struct node *node, const char *key)
{
    struct reader *reader = tree->reader;

    if (node->is_read || !reader_ok(reader))
        return;
    if (node->kind == NODE_SCALAR) {
        read_leftover_text(reader, node, key ? key : "text");
    } else if (is_unread_table(node)) {
        struct scope outer = reader_enter(reader, key, node->line, reader->scope.syntax);

        tree_read_variables(tree, node);
        reader_emit_unused(reader, NULL);
        reader_undo(reader, NULL);
        reader->scope = outer;
    }
    node->is_read = true;
    FOR_EACH_ITEM (item, node) {
        const struct node *name = item->key;

        if (name && !name->is_read && find_mask_name(name->text, strchr(name->text, '\0')))
            reader_remark(reader, REMARK_UNREAD, name->line, name->text, "it is not NAME: value");
        read_leftovers(tree, item->value, name ? name->text : key);
    }
}

/* libyaml's own words do not name the two slips that cannot be seen. */
static void sharpen(const char *text, int line, struct remark *problem)
{
    for (; *text && line <= problem->line; text = next_line(text), line++) {
        const char *end = line_end(text);
        bool has_tab = line == problem->line && text[strspn(text, " ")] == '\t';

        if (has_tab || memmem(text, (size_t)(end - text), ":\u00a0", strlen(":\u00a0"))) {
            problem->line = line;
            problem->reason = has_tab ? "a tab indents the line; use spaces"
                                      : "a no-break space follows the colon; use a plain one";
            return;
        }
    }
}

static void read_tree(struct reader *reader, char *text, int line, bool is_json)
{
    encoding_make_printable(text);

    struct remark problem = {0};
    struct tree tree = {reader, tree_parse(reader, text, line, &problem), is_json, NULL};

    if (problem.reason) {
        sharpen(text, line, &problem);

        const char *reason = text_format(reader->arena, "it is not valid %s: %s",
                                         is_json ? "JSON" : "YAML", problem.reason);
        if (reader->embedded)
            reader_pass_over(reader, line, text, reason);
        else
            reader_refuse(reader, problem.line, reason);
    }
    FOR_EACH_ITEM (item, tree.documents)
        if (!compose_read(&tree, item->value))
            find_programs(&tree, item->value);
    tree.substitute = substitute;
    if (tree.documents)
        read_leftovers(&tree, tree.documents, NULL);
}

/* Helm's and Jinja's {{ }} are no YAML. One that is a line of its own only steers the template. */
static char *without_templates(struct reader *reader, const char *at, int line)
{
    struct source lines = {at, line};
    struct buffer text = {.arena = reader->arena};

    for (const char *end; *at; at = end) {
        const char *first = skip_blanks(at);
        bool steers = text_after(first, "{{") || text_after(first, "{%");
        const char *open;

        end = line_end(at);
        while (!steers && (open = memmem(at, (size_t)(end - at), "{{", 2))) {
            const char *close = memmem(open, (size_t)(end - open), "}}", 2);

            if (!close)
                break;
            buffer_add(&text, at, (size_t)(open - at));
            buffer_add_text(&text, MARK_UNKNOWN);
            at = close + 2;
        }
        if (steers && find_mask_name(at, end))
            reader_remark(reader, REMARK_UNREAD, source_line(&lines, at), first,
                          "it is part of a template");
        at = steers ? end : at;
        end += *end == '\n';
        buffer_add(&text, at, (size_t)(end - at));
    }
    return (char *)buffer_text(&text);
}

void yaml_read(struct reader *reader, const char *text, int line)
{
    read_tree(reader, without_templates(reader, text, line), line, false);
}

/* Returns the end of the string at @p at. libyaml knows no surrogate pairs, so they are spoilt. */
static char *skip_string(char *at)
{
    for (at++; *at && *at != '"'; at++) {
        if (text_after_any_case(at, "\\ud"))
            at[2] = '0';
        at += *at == '\\' && at[1];
    }
    return at + (*at == '"');
}

/* With its comments blanked out, JSON is YAML, which allows a comma after the last item. */
void json_read(struct reader *reader, const char *text, int line)
{
    /* A part that was copied out of a file has no braces around it. */
    bool is_part = text[strspn(text, " \t\n")] == '"';
    char *copy = (char *)text_join(reader->arena, is_part ? "{" : "", text, is_part ? "\n}" : "");

    for (char *at = copy; *at;) {
        const char *end = at + (*at == '\t');

        if (text_after(at, "//"))
            end = line_end(at);
        else if (text_after(at, "/*"))
            end = (end = strstr(at + 2, "*/")) ? end + 2 : strchr(at, '\0');
        if (end == at)
            at = *at == '"' ? skip_string(at) : at + 1;
        for (; at < end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    }
    read_tree(reader, copy, line, true);
}
