/* VS Code's launch.json, also within a workspace file: an environment for each configuration. */
#include "cli/envfile/tree.h"

/* ${env:NAME}, ${input:id} and the like. */
static const char *substitute(struct reader *reader, const char *at, int line)
{
    struct buffer text = {.arena = reader->arena};

    (void)line;
    for (const char *start; (start = strstr(at, "${")); at += *at == '}') {
        buffer_add(&text, at, (size_t)(start - at));
        buffer_add_text(&text, MARK_UNKNOWN);
        at = strchrnul(start, '}');
    }
    buffer_add_text(&text, at);
    return buffer_text(&text);
}

static void read_configuration(const struct tree *tree, struct node *configuration)
{
    struct reader *reader = tree->reader;
    const char *name = tree_text(configuration, "name");
    struct node *file = tree_get(configuration, "envFile");
    /* The C++ debuggers take a list of names and values. */
    struct node *pairs = tree_get(configuration, "environment");
    struct scope outer = reader_enter(
        reader, text_join(reader->arena, "configuration", name ? " " : "", name ? name : ""),
        configuration->line, pairs ? SYNTAX_JSON_PAIR : SYNTAX_JSON_MAP);

    if (file)
        reader_note_other_file(reader, file->line, "an env file");
    tree_read_variables(tree, pairs);
    tree_read_variables(tree, tree_get(configuration, "env"));
    tree_read_variables(tree, tree_get(configuration, "linux env"));
    reader_emit(reader);
    reader_undo(reader, NULL);
    reader->scope = outer;
}

bool launch_read(const struct tree *outer, struct node *node)
{
    struct reader *reader = outer->reader;
    struct node *configurations = tree_get(node, "configurations");
    struct tree tree = *outer;

    if (!tree.is_json || !configurations || configurations->kind != NODE_LIST)
        return false;
    reader->file->format = reader->embedded ? reader->file->format : "launch.json";
    tree.substitute = substitute;
    FOR_EACH_ITEM (item, configurations)
        if (reader_ok(reader))
            read_configuration(&tree, item->value);
    return true;
}
