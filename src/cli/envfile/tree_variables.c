/* The ways in which YAML and JSON files list variables and commands, and the traps of each. */
#include <stdlib.h>

#include "cli/envfile/tree.h"

static const char *value_text(const struct tree *tree, const struct node *node)
{
    return tree->substitute ? tree->substitute(tree->reader, node->text, node->line) : node->text;
}

/* Whether YAML takes the text for a number or a truth value. */
static bool is_typed(const struct node *node)
{
    const char *digits = node->text + (*node->text == '-' || *node->text == '+');
    char *end;

    if (!node->is_plain)
        return false;
    if (is_one_of(node->text, strlen(node->text), "true false True False yes no on off"))
        return true;
    strtod(digits, &end);
    return is_digit(digits[*digits == '.']) && !*end;
}

static void check_scalar(const struct tree *tree, struct binding *binding, const struct node *node)
{
    struct reader *reader = tree->reader;
    struct arena *arena = reader->arena;
    enum syntax syntax = binding->assignment.syntax;
    const char *typed = text_escape(arena, node->text);
    const char *digits = node->text + (*node->text == '-');
    bool is_integer = !digits[strspn(digits, "0123456789")] && (*digits != '0' || !digits[1]);

    if (is_typed(node) && !is_integer && is_digit(*digits)) {
        /* 1.0 is one device, and 0.1 is a slip for two. */
        char *meant = (char *)text_copy(arena, node->text, strlen(node->text));
        char *point = strchr(meant, '.');

        while (meant[0] == '0' && is_digit(meant[1]))
            meant++;
        if (point)
            *point = (char)(point[1 + strspn(point + 1, "0")] ? ',' : '\0');
        reader_fault(reader, binding, FINDING_FILE_SYNTAX,
                     text_format(arena,
                                 "%s has no quotes, so it is read as a number, and the program may "
                                 "get other text than was typed",
                                 typed),
                     meant);
        binding->assignment.is_cut_short = true;
    } else if (is_typed(node) && (tree->is_json || syntax == SYNTAX_YAML_PAIR)) {
        reader_fault(
            reader, binding, FINDING_FILE_SYNTAX,
            text_format(arena, "%s has no quotes, and a value here must be a string", typed),
            node->text);
    } else if (node->is_plain && strchr(digits, ',') && !digits[strspn(digits, "0123456789,")]) {
        binding->assignment.note = text_format(
            arena,
            "Line %d has %s without quotes. It is read as text, but some YAML readers take it for "
            "a number, and within braces the comma ends it. Write \"%s\".",
            node->line, typed, typed);
    }
}

struct binding *tree_read_variable(const struct tree *tree, const char *name, struct node *value,
                                   enum syntax syntax)
{
    struct reader *reader = tree->reader;
    struct buffer items = {.arena = reader->arena};

    if (value->kind == NODE_MAP)
        return reader_set_unknown(reader, name, "its value is not text", value->line, syntax);
    FOR_EACH_ITEM (item, value) {
        buffer_add(&items, ",", item != value->items);
        buffer_add_text(&items, item->value->text);
    }

    const char *text = value->kind == NODE_LIST ? buffer_text(&items) : value_text(tree, value);
    struct binding *binding = reader_set(reader, name, text, value->line, syntax);
    if (!binding || !binding->symbol->is_decisive)
        return binding;
    value->is_read = true;
    if (value->kind == NODE_LIST)
        reader_fault(reader, binding, FINDING_FILE_SYNTAX,
                     "the value is a list, but a variable takes one string", text);
    else
        check_scalar(tree, binding, value);
    return binding;
}

/* Within brackets or braces, `0,1` is two items. Returns the last item of the mask. */
static struct item *check_split(const struct tree *tree, struct binding *binding,
                                const struct node *table, struct item *item)
{
    struct buffer rest = {.arena = tree->reader->arena};

    for (; table->is_flow && item->next; item = item->next) {
        const struct node *piece = item->next->key ? item->next->key : item->next->value;

        if (!piece->is_plain || !continues_mask(piece->text))
            break;
        buffer_add(&rest, ",", rest.length > 0);
        buffer_add_text(&rest, piece->text);
    }
    if (rest.length > 0)
        reader_fault_split(tree->reader, binding, "comma", rest.text);
    return item;
}

static struct binding *read_map_item(const struct tree *tree, const struct item *item)
{
    enum syntax syntax = tree->is_json ? SYNTAX_JSON_MAP : SYNTAX_YAML_MAP;
    struct node *key = item->key;

    if (strchr(key->text, '=') || !*key->text)
        return NULL;
    key->is_read = true;
    if (!tree_is_null(item->value))
        return tree_read_variable(tree, key->text, item->value, syntax);
    if (tree->is_json)
        return reader_set(tree->reader, key->text, NULL, key->line, syntax);
    return reader_set_entry(tree->reader, key->text, key->line, syntax);
}

static void read_pair(const struct tree *tree, struct node *pair, struct node *name)
{
    struct reader *reader = tree->reader;
    enum syntax syntax = tree->is_json ? SYNTAX_JSON_PAIR : SYNTAX_YAML_PAIR;
    struct node *value = tree_get(pair, "value");
    struct node *source = tree_get(pair, "valueFrom");

    if (strchr(name->text, '=') || !*name->text)
        return;
    name->is_read = true;
    if (source) {
        value = kubernetes_find_value(tree, source);
        if (value)
            tree_read_variable(tree, name->text, value, SYNTAX_YAML_MAP);
        else
            reader_set_unknown(reader, name->text, "the cluster fills it in", name->line, syntax);
    } else if (!value || tree_is_null(value)) {
        reader_set(reader, name->text, "", name->line, syntax);
    } else {
        struct binding *binding = tree_read_variable(tree, name->text, value, syntax);

        FOR_EACH_ITEM (item, pair)
            if (item->value == value)
                item = check_split(tree, binding, pair, item);
    }
}

static struct binding *read_list_item(const struct tree *tree, struct node *node)
{
    struct reader *reader = tree->reader;
    struct node *name = tree_get(node, "name");
    enum syntax syntax = tree->is_json ? SYNTAX_JSON_LIST : SYNTAX_YAML_LIST;

    if (name) {
        read_pair(tree, node, name);
        return NULL;
    }
    if (node->kind == NODE_MAP && node->items) {
        struct binding *binding = read_map_item(tree, node->items);

        if (binding && reader->scope.is_container) {
            binding->assignment.syntax = reader->scope.syntax;
            reader_fault(reader, binding, FINDING_FILE_SYNTAX,
                         "an item of this list cannot have the form NAME: value",
                         binding->assignment.value);
        }
        return NULL;
    }

    size_t length = strcspn(node->text, "= ");
    if (length == 0 || node->text[length] == ' ')
        return NULL;

    struct binding *binding = reader_set_entry(reader, value_text(tree, node), node->line, syntax);
    node->is_read |= binding && binding->symbol->is_decisive;
    return binding;
}

void tree_read_variables(const struct tree *tree, struct node *table)
{
    FOR_EACH_ITEM (item, table) {
        if (!reader_ok(tree->reader))
            return;

        struct binding *binding =
            item->key ? read_map_item(tree, item) : read_list_item(tree, item->value);
        if (binding)
            item = check_split(tree, binding, table, item);
    }
}

/* Adds @p node to a command line whose end is on @p line, and keeps the lines in step. */
static void add_argument(const struct tree *tree, struct buffer *command, struct node *node,
                         int *line)
{
    const char *text = value_text(tree, node);

    for (; *line < node->line && reader_grow(tree->reader, node->line, 3); ++*line)
        buffer_add_text(command, " \\\n");
    command_line_add(command, text);
    for (; *text; text++)
        *line += *text == '\n';
    node->is_read |= node->kind == NODE_SCALAR;
}

void tree_finish_program(const struct tree *tree, struct node *command, struct node *arguments)
{
    struct reader *reader = tree->reader;
    struct node *const parts[] = {command, arguments};
    struct buffer words = {.arena = reader->arena};
    int count = reader->file->environment_count;
    int first_line = 0;
    int line = 0;

    for (size_t i = 0; i < LENGTH(parts); i++) {
        struct node *part = parts[i];

        if (part && part->kind == NODE_SCALAR) {
            part->is_read = true;
            embedded_command_read(reader, NULL, value_text(tree, part), part->line);
        }
        FOR_EACH_ITEM (item, part) {
            if (!first_line)
                first_line = line = item->value->line;
            add_argument(tree, &words, item->value, &line);
        }
    }
    embedded_command_read(reader, NULL, buffer_text(&words), first_line);
    if (count == reader->file->environment_count)
        reader_emit(reader);
}

const struct vendor *tree_vendor(const char *name)
{
    FOR_EACH_VENDOR (vendor)
        if (name && strcasestr(name, vendor->name))
            return vendor;
    return NULL;
}
