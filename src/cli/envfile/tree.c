/* libyaml's own loader has no limits and looks up anchors one by one, so this uses its events. */
#include "cli/envfile/tree.h"

#include <yaml.h>

struct builder {
    struct reader *reader;
    yaml_parser_t parser;
    int line;
    bool has_failed;
    struct remark *problem;
};

static bool fail(struct builder *builder, size_t line, const char *reason)
{
    if (!builder->has_failed)
        *builder->problem = (struct remark){REMARK_UNREAD, builder->line + (int)line, "", reason};
    builder->has_failed = true;
    return false;
}

static bool next_event(struct builder *builder, yaml_event_t *event)
{
    const yaml_parser_t *parser = &builder->parser;

    if (builder->has_failed || !reader_ok(builder->reader))
        return false;
    if (yaml_parser_parse(&builder->parser, event))
        return true;
    builder->reader->arena->failed |= parser->error == YAML_MEMORY_ERROR;
    return fail(builder, parser->problem_mark.line,
                parser->problem ? parser->problem : "no memory");
}

/* Anchors share the table of variables, under names that no variable can have. */
static struct symbol *anchor_symbol(struct builder *builder, const yaml_char_t *anchor)
{
    const char *name = text_join(builder->reader->arena, "=", (const char *)anchor, "");

    return reader_symbol(builder->reader, name, strlen(name));
}

static void add_weight(struct builder *builder, struct node *node, const struct node *child)
{
    node->count += child->count;
    node->bytes += child->bytes;
    if (child->height >= node->height)
        node->height = child->height + 1;
    if (node->height > ENVFILE_DEPTH_LIMIT)
        reader_refuse(builder->reader, child->line, NESTING_REFUSAL);
}

static struct item **append(struct builder *builder, struct item **end, struct node *key,
                            struct node *value)
{
    if (!(*end = arena_alloc(builder->reader->arena, sizeof(**end))))
        return end;
    **end = (struct item){key, value, NULL};
    return &(*end)->next;
}

/* Puts the items of @p from before those of @p map, so that they yield to them. */
static void merge(struct builder *builder, struct item **merged, struct node *from)
{
    if (from->kind == NODE_LIST) {
        FOR_EACH_ITEM (item, from)
            merge(builder, merged, item->value);
        return;
    }

    struct item *stronger = *merged;
    struct item **end = merged;
    FOR_EACH_ITEM (item, from)
        if (reader_grow(builder->reader, from->line, sizeof(*item)))
            end = append(builder, end, item->key, item->value);
    *end = stronger;
}

static struct node *build(struct builder *builder, const yaml_event_t *event);

/* NULL at the end of a collection, and after a failure. */
static struct node *build_next(struct builder *builder)
{
    yaml_event_t event;

    while (next_event(builder, &event)) {
        bool is_between = event.type == YAML_STREAM_START_EVENT ||
                          event.type == YAML_DOCUMENT_START_EVENT ||
                          event.type == YAML_DOCUMENT_END_EVENT;
        struct node *node = build(builder, &event);

        yaml_event_delete(&event);
        if (!is_between)
            return node;
    }
    return NULL;
}

static void build_items(struct builder *builder, struct node *node)
{
    struct item *merged = NULL;
    struct item **end = &node->items;

    if (!reader_descend(builder->reader, node->line))
        return;
    for (struct node *first; (first = build_next(builder));) {
        struct node *key = node->kind == NODE_MAP ? first : NULL;
        struct node *value = key ? build_next(builder) : first;

        if (!value)
            break;
        add_weight(builder, node, value);
        if (key)
            add_weight(builder, node, key);
        if (key && key->is_plain && text_equal(key->text, "<<"))
            merge(builder, &merged, value);
        else
            end = append(builder, end, key, value);
    }
    builder->reader->depth--;
    for (end = &merged; *end;)
        end = &(*end)->next;
    *end = node->items;
    node->items = merged;
}

static bool count_nodes(struct reader *reader, int line, size_t count)
{
    if ((reader->nodes += count) > ENVFILE_NODE_LIMIT)
        reader_refuse(reader, line, "it is over the limit of 1,000,000 values, aliases included");
    return reader_ok(reader);
}

static struct node *build_alias(struct builder *builder, const yaml_event_t *event, int line)
{
    const struct symbol *symbol = anchor_symbol(builder, event->data.alias.anchor);
    struct node *node = symbol ? symbol->anchored : NULL;

    if (!node)
        fail(builder, event->start_mark.line, "the alias has no anchor before it");
    return node && count_nodes(builder->reader, line, node->count) &&
                   reader_grow(builder->reader, line, node->bytes)
               ? node
               : NULL;
}

static struct node *build(struct builder *builder, const yaml_event_t *event)
{
    struct reader *reader = builder->reader;
    int line = builder->line + (int)event->start_mark.line;
    const yaml_char_t *anchor;

    if (event->type == YAML_ALIAS_EVENT)
        return build_alias(builder, event, line);
    if (event->type != YAML_SCALAR_EVENT && event->type != YAML_SEQUENCE_START_EVENT &&
        event->type != YAML_MAPPING_START_EVENT)
        return NULL;

    struct node *node = arena_alloc(reader->arena, sizeof(*node));
    if (!node || !count_nodes(reader, line, 1))
        return NULL;
    *node = (struct node){.line = line, .text = "", .count = 1};
    if (event->type == YAML_SCALAR_EVENT) {
        yaml_scalar_style_t style = event->data.scalar.style;

        anchor = event->data.scalar.anchor;
        node->bytes = event->data.scalar.length;
        node->text = text_copy(reader->arena, (const char *)event->data.scalar.value, node->bytes);
        node->is_plain = style == YAML_PLAIN_SCALAR_STYLE && !event->data.scalar.tag;
        node->line += style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = event->data.sequence_start.anchor;
        node->kind = NODE_LIST;
        node->is_flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    } else {
        anchor = event->data.mapping_start.anchor;
        node->kind = NODE_MAP;
        node->is_flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    }
    if (node->kind != NODE_SCALAR)
        build_items(builder, node);

    /* Only now, so that no node can hold itself. */
    struct symbol *symbol = anchor ? anchor_symbol(builder, anchor) : NULL;
    if (symbol)
        symbol->anchored = node;
    return node;
}

struct node *tree_parse(struct reader *reader, const char *text, int line, struct remark *problem)
{
    struct builder builder = {.reader = reader, .line = line, .problem = problem};
    struct node *documents = arena_alloc(reader->arena, sizeof(*documents));
    int directives = 0;

    /* libyaml compares each of these with all before it. */
    for (const char *at = text; (at = strstr(at, "%TAG")); at++)
        if (++directives > ENVFILE_DEPTH_LIMIT)
            reader_refuse(reader, line, "it is over the limit of 64 %TAG directives");
    if (!documents || !yaml_parser_initialize(&builder.parser)) {
        reader->arena->failed = true;
        return NULL;
    }
    *documents = (struct node){.kind = NODE_LIST, .line = line, .text = ""};
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)text, strlen(text));
    build_items(&builder, documents);
    if (builder.parser.error == YAML_READER_ERROR)
        problem->line =
            source_line(&(struct source){text, line}, text + builder.parser.problem_offset);
    yaml_parser_delete(&builder.parser);
    return builder.has_failed || !reader_ok(reader) ? NULL : documents;
}

struct node *tree_get(struct node *node, const char *path)
{
    for (size_t length; node && *path; path += length + (path[length] == ' ')) {
        struct node *found = NULL;

        length = strcspn(path, " ");
        FOR_EACH_ITEM (item, node)
            if (item->key && strncmp(item->key->text, path, length) == 0 &&
                !item->key->text[length])
                found = item->value;
        node = found;
    }
    return node;
}

const char *tree_text(struct node *node, const char *path)
{
    node = tree_get(node, path);
    return node && node->kind == NODE_SCALAR ? node->text : NULL;
}

bool tree_is_null(const struct node *node)
{
    return node->is_plain &&
           (!*node->text || is_one_of(node->text, strlen(node->text), "~ null Null NULL"));
}
