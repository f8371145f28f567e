/* The ways in which YAML and JSON files list variables and commands, and the traps of each. */
#include <stdlib.h>

#include "cli/envfile/tree.h"
#include "core/mask/mask.h"

const char *tree_expand(const struct tree *tree, const struct node *node)
{
    return text_expand(tree->reader, node->text, node->line, tree->dialect);
}

static bool is_null(const struct node *node)
{
    return node->is_plain && (!*node->text || is_one_of(node->text, "~ null Null NULL"));
}

/* What a program gets for a number without quotes: `1` for 1.0, `8` for 010. Else NULL. */
static const char *number_text(struct arena *arena, const struct node *node)
{
    const char *digits = node->text + (*node->text == '-' || *node->text == '+');
    char *end;

    if (!node->is_plain || !is_digit(digits[*digits == '.']))
        return NULL;

    long integer = strtol(node->text, &end, 0);
    if (!*end)
        return text_format(arena, "%ld", integer);

    double real = strtod(node->text, &end);
    return *end ? NULL : text_format(arena, "%.15g", real);
}

static struct assignment *read_variable(const struct tree *tree, const char *name,
                                        struct node *value, enum syntax syntax)
{
    struct reader *reader = tree->reader;
    struct arena *arena = reader->arena;
    struct buffer items = {.reader = reader};
    const char *number = number_text(arena, value);
    const char *text = number ? number : tree_expand(tree, value);

    FOR_EACH_ITEM (item, value) {
        buffer_add(&items, ",", item != value->items);
        buffer_add_text(&items, item->key ? MARK_UNKNOWN : item->value->text);
    }
    if (value->kind != NODE_SCALAR)
        text = buffer_text(&items);

    struct assignment *made = reader_assign(reader, name, text, value->line, syntax, EXPORT_YES);
    if (!name_matters(name))
        return made;
    value->is_read = true;

    struct mask typed = mask_parse(arena, value->text, vendor_reading(name));
    struct mask passed = mask_parse(arena, text, vendor_reading(name));
    bool is_changed = number && !(typed.flaws & MASK_CUT_SHORT) && !mask_equal(&typed, &passed);
    if (value->kind == NODE_LIST)
        fault_syntax(reader, made, "the value is a list, but a variable takes one string",
                     made->value);
    else if (is_changed)
        fault_syntax(
            reader, made,
            text_format(arena,
                        "%s has no quotes, so it is read as a number, and the program gets %s",
                        text_escape(arena, value->text), number),
            mask_text(arena, &typed));
    else if (number && (tree->is_json || syntax == SYNTAX_YAML_PAIR))
        fault_syntax(reader, made,
                     text_format(arena, "%s has no quotes, and a value here must be a string",
                                 text_escape(arena, value->text)),
                     number);
    return made;
}

/* Reports `[NAME=0,1]`, where the comma starts another item. Returns the mask's last item. */
static struct item *check_split(struct reader *reader, struct assignment *assignment,
                                const struct node *table, struct item *item)
{
    struct buffer rest = {.reader = reader};

    for (; table->is_flow && assignment && item->next; item = item->next) {
        const struct node *piece = item->next->key ? item->next->key : item->next->value;

        if (!piece->is_plain || !continues_mask(piece->text))
            break;
        buffer_add_text(&rest, text_join(reader->arena, ",", piece->text, ""));
    }
    if (rest.length > 0)
        fault_split(reader, assignment, "comma", rest.text);
    return item;
}

static struct assignment *read_map_item(const struct tree *tree, const struct item *item)
{
    struct reader *reader = tree->reader;
    enum syntax syntax = tree->is_json ? SYNTAX_JSON_MAP : SYNTAX_YAML_MAP;
    struct node *key = item->key;

    if (strchr(key->text, '=') || !*key->text)
        return NULL;
    key->is_read = true;
    if (item->value->is_reset || (is_null(item->value) && tree->is_json))
        return reader_assign(reader, key->text, NULL, key->line, syntax, EXPORT_NO);
    if (is_null(item->value))
        return reader_set_entry(reader, key->text, key->line, syntax);
    return read_variable(tree, key->text, item->value, syntax);
}

static void read_pair(const struct tree *tree, struct node *pair, struct node *name)
{
    struct reader *reader = tree->reader;
    enum syntax syntax = tree->is_json ? SYNTAX_JSON_PAIR : SYNTAX_YAML_PAIR;
    struct node *value = tree_get(pair, "value");
    struct node *source = tree_get(pair, "valueFrom");

    if (strchr(name->text, '='))
        return;
    name->is_read = true;
    if (source && tree->find_value && (value = tree->find_value(tree, source))) {
        read_variable(tree, name->text, value, SYNTAX_YAML_MAP);
    } else if (source) {
        reader_set_entry(reader, name->text, name->line, syntax)->unknown =
            "the cluster fills it in";
    } else if (!value || is_null(value)) {
        reader_assign(reader, name->text, "", name->line, syntax, EXPORT_YES);
    } else {
        struct assignment *made = read_variable(tree, name->text, value, syntax);

        FOR_EACH_ITEM (item, pair)
            if (item->value == value)
                item = check_split(reader, made, pair, item);
    }
}

static struct assignment *read_list_item(const struct tree *tree, struct node *node)
{
    struct reader *reader = tree->reader;
    enum syntax syntax = tree->is_json ? SYNTAX_JSON_LIST : SYNTAX_YAML_LIST;
    struct assignment *made = NULL;

    if (tree_get(node, "name")) {
        read_pair(tree, node, tree_get(node, "name"));
    } else if (node->kind == NODE_MAP && node->items) {
        made = read_map_item(tree, node->items);
    } else if (name_length(node->text) > 0 && node->text[strcspn(node->text, "= ")] != ' ') {
        made = reader_set_entry(reader, tree_expand(tree, node), node->line, syntax);
        node->is_read |= name_matters(made->name);
    }
    if (made && reader->now.scope.is_container && made->syntax != reader->now.scope.syntax) {
        made->syntax = reader->now.scope.syntax;
        fault_syntax(reader, made, "an item of this list cannot have that form", made->value);
    }
    return made;
}

static bool is_listed_before(struct reader *reader, const struct node *table,
                             const struct item *item)
{
    const struct item *first = table->items;

    reader_spend(reader, table->size);
    while (first->key && !text_equal(first->key->text, item->key->text))
        first = first->next;
    return first != item;
}

void tree_read_variables(const struct tree *tree, struct node *table)
{
    /* To replace what a base service, a ConfigMap or a merged map has set is no mistake. */
    reader_use_masks(tree->reader);
    FOR_EACH_ITEM (item, table) {
        /* `!reset` removes what a base service has set, but not what `<<` has merged in. */
        if (item->key && item->value->is_reset && is_listed_before(tree->reader, table, item)) {
            item->key->is_read = true;
            continue;
        }

        struct assignment *made =
            item->key ? read_map_item(tree, item) : read_list_item(tree, item->value);

        if (made && item->key)
            made->is_used = true;
        item = check_split(tree->reader, made, table, item);
    }
}

static struct word *read_words(const struct tree *tree, struct node *node)
{
    struct word *words = NULL;
    struct word **end = &words;

    if (!node || is_null(node))
        return NULL;
    node->is_read = true;
    FOR_EACH_ITEM (item, node) {
        *end = word_make(tree->reader, tree_expand(tree, item->value), item->value->text,
                         item->value->line);
        end = &(*end)->next;
    }

    struct source text =
        source_make(tree->reader, tree_expand(tree, node), node->line, DIALECT_QUOTES);
    return words ? words : words_read(&text);
}

void tree_run_container(const struct tree *tree, struct node *command, struct node *arguments)
{
    struct word *words = read_words(tree, command);

    *words_end(&words) = read_words(tree, arguments);
    command_run_service(tree->reader, words);
}
