/*
 * Reads YAML and JSON. Compose, Kubernetes and launch.json are read first. A second walk then finds
 * the masks that are left, as in a Helm chart's values or a CI job, so that none is missed.
 */
#include <stdlib.h>

#include "cli/envfile/tree.h"

/* VS Code's launch.json, also within a workspace file: an environment for each configuration. */
static bool read_launch_json(const struct tree *tree, struct node *node)
{
    struct reader *reader = tree->reader;
    struct node *configurations = tree_get(node, "configurations");

    if (!tree->is_json || !configurations || configurations->kind != NODE_LIST)
        return false;
    reader->file->format = "launch.json";
    FOR_EACH_ITEM (item, configurations) {
        struct node *file = tree_get(item->value, "envFile");
        /* The C++ debuggers take a list of names and values. */
        struct node *pairs = tree_get(item->value, "environment");
        struct context outer =
            reader_enter(reader, "configuration", tree_text(item->value, "name"), item->value->line,
                         pairs ? SYNTAX_JSON_PAIR : SYNTAX_JSON_MAP);

        if (file)
            reader_doubt(reader, file->line, READS_ANOTHER_FILE);
        tree_read_variables(tree, pairs);
        tree_read_variables(tree, tree_get(item->value, "env"));
        tree_read_variables(tree, tree_get(item->value, "linux env"));
        if (text_equal(tree_text(item->value, "request"), "attach") && reader->now.state)
            reader_doubt(reader, item->value->line,
                         "it attaches to a process that has its variables already");
        verdict_add(reader, NULL, item->value->line);
        reader->now = outer;
    }
    return true;
}

static void find_programs(const struct tree *tree, struct node *node)
{
    struct reader *reader = tree->reader;
    const char *kind = tree_text(node, "kind");
    const char *name = kind ? tree_text(node, "metadata name") : NULL;
    struct context outer = reader->now;

    if (name)
        reader_enter(reader, kind, name, node->line, outer.scope.syntax);
    if (!kubernetes_read_pod(*tree, node) && !read_launch_json(tree, node))
        FOR_EACH_ITEM (item, node)
            find_programs(tree, item->value);
    reader->now = outer;
}

/* Whether @p node has an unread item that is `NAME: value`, `NAME=value` or `name: NAME`. */
static bool is_unread_table(struct node *node)
{
    FOR_EACH_ITEM (item, node) {
        const struct node *name = item->key ? item->key : tree_get(item->value, "name");

        if (name
                ? !name->is_read && name_matters(name->text)
                : !item->value->is_read && find_mask_name(item->value->text) == item->value->text &&
                      !strpbrk(item->value->text, " \n"))
            return true;
    }
    return false;
}

/* The second walk. In a known kind of file, a mask found here is misplaced: `enviroment:`. */
static void read_leftovers(const struct tree *tree, struct node *node, const char *key,
                           bool is_known_kind)
{
    struct reader *reader = tree->reader;

    if (node->is_read || is_one_of(key, "description help label labels detail"))
        return;
    node->is_read = true;

    struct context outer = reader_enter(reader, key, NULL, node->line, reader->now.scope.syntax);
    if (!is_known_kind && is_unread_table(node)) {
        tree_read_variables(tree, node);
        verdict_add(reader, NULL, node->line);
    } else if (!is_known_kind && is_one_of(key, "run script command cmd") &&
               find_mask_setting(node->text)) {
        shell_run_script(reader, node->text, node->line);
    } else if (find_mask_name(node->text) == node->text || find_mask_setting(node->text)) {
        reader_unread(reader, node->line, "doctor cannot tell which program gets it");
        reader_doubt_all(reader);
    }
    reader->now = outer;
    FOR_EACH_ITEM (item, node) {
        if (item->key)
            read_leftovers(tree, item->key, "key", true);
        read_leftovers(tree, item->value, item->key ? item->key->text : key, is_known_kind);
    }
}

static void read_tree(struct reader *reader, const char *text, bool is_json)
{
    struct tree tree = {reader, tree_parse(reader, text, is_json ? "JSON" : "YAML"), is_json,
                        DIALECT_OTHER, NULL};
    struct source option = source_make(reader, text, 1, DIALECT_OTHER);

    FOR_EACH_ITEM (item, tree.documents)
        if (!compose_read(tree, item->value))
            find_programs(&tree, item->value);

    bool is_known_kind = reader->file->environments != NULL;
    read_leftovers(&tree, tree.documents, "file", is_known_kind);
    /* In devcontainer.json, "runArgs": ["--gpus", "device=2"] makes GPU 2 the mask's device 0. */
    if (!is_known_kind && (option.at = strstr(text, "--gpus")) && strstr(option.at, "device=")) {
        reader_doubt(reader, source_line(&option), "a container numbers its devices from 0");
        reader_doubt_all(reader);
    }
}

void yaml_read(struct reader *reader, const char *text)
{
    read_tree(reader, text, false);
}

/* Copies the string at @p at, and returns its end. In YAML, a surrogate pair is one \U escape. */
static const char *copy_string(struct buffer *yaml, const char *at)
{
    buffer_add(yaml, at++, 1);
    while (*at && *at != '"') {
        size_t length = *at == '\\' && at[1] ? 2 : 1;

        if (strnlen(at, 12) == 12 && text_after_any_case(at, "\\ud") && at[3] >= '8' &&
            text_after_any_case(at + 6, "\\ud")) {
            struct arena *arena = yaml->reader->arena;
            unsigned long high = strtoul(text_copy(arena, at + 2, 4), NULL, 16) & 0x3ff;
            unsigned long low = strtoul(text_copy(arena, at + 8, 4), NULL, 16) & 0x3ff;

            buffer_add_text(yaml, text_format(arena, "\\U%08lx", 0x10000 + (high << 10 | low)));
            at += 12;
        } else {
            buffer_add(yaml, at, length);
            at += length;
        }
    }
    buffer_add(yaml, at, *at != '\0');
    return at + (*at != '\0');
}

/* Blanks out comments and tabs, and reads the rest as YAML, which also allows trailing commas. */
void json_read(struct reader *reader, const char *at)
{
    struct buffer yaml = {.reader = reader};

    while (*at) {
        const char *end = at + (*at == '\t');

        if (text_after(at, "//"))
            end = strchrnul(at, '\n');
        else if (text_after(at, "/*"))
            end = strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : strchr(at, '\0');
        if (*at == '"')
            end = at = copy_string(&yaml, at);
        else if (end == at)
            buffer_add(&yaml, at++, 1);
        for (; at < end; at++)
            buffer_add_text(&yaml, *at == '\n' ? "\n" : " ");
    }
    read_tree(reader, buffer_text(&yaml), true);
}
