/* Builds the tree from libyaml's events. Its own loader has no limits, and is slow on anchors. */
#include "cli/envfile/tree.h"

#include <yaml.h>

struct anchor {
    const char *name;
    struct node *node;
    struct anchor *earlier;
};

struct builder {
    struct reader *reader;
    const char *text;
    const char *language;
    yaml_parser_t parser;
    yaml_event_t event;
    struct anchor *anchors;
};

static _Noreturn void refuse(struct builder *builder, size_t line, const char *reason)
{
    struct reader *reader = builder->reader;

    reader_refuse(reader, (int)line + 1,
                  text_format(reader->arena, "it is not valid %s: %s", builder->language, reason));
}

/* Advice to add to libyaml's error message, which does not name these common causes. */
static const char *likely_cause(const char *text)
{
    static const char *const causes[][2] = {
        {"```", ". Remove the lines of ```"},
        {"{{", ". If it is a template, fill it in first, as with helm template"},
        {"\n\t", ". Indent with spaces, and not with a tab"},
        {"\xc2\xa0", ". Replace each no-break space by a plain one"},
    };

    for (size_t i = 0; i < LENGTH(causes); i++)
        if (strstr(text, causes[i][0]))
            return causes[i][1];
    return "";
}

static void next_event(struct builder *builder)
{
    const yaml_parser_t *parser = &builder->parser;
    struct source source = source_make(builder->reader, builder->text, 0, DIALECT_QUOTES);

    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event))
        return;
    source.at += parser->problem_offset;
    if (parser->error == YAML_READER_ERROR)
        refuse(builder, (size_t)source_line(&source), "it is not text in UTF-8");
    refuse(builder, parser->problem_mark.line,
           text_join(builder->reader->arena, parser->problem ? parser->problem : "no memory",
                     likely_cause(builder->text), ""));
}

static struct item **append(struct builder *builder, struct item **end, struct node *key,
                            struct node *value)
{
    *end = reader_alloc(builder->reader, sizeof(**end));
    **end = (struct item){key, value, NULL};
    return &(*end)->next;
}

/* Applies a `<<` key. The items of @p from go first, so those already @p merged override them. */
static void merge(struct builder *builder, struct item **merged, struct node *from)
{
    struct item *stronger = *merged;
    struct item **end = merged;

    FOR_EACH_ITEM (item, from)
        if (item->key)
            end = append(builder, end, item->key, item->value);
        else
            merge(builder, merged, item->value);
    if (from->kind == NODE_MAP)
        *end = stronger;
}

static struct node *build(struct builder *builder);

static void build_items(struct builder *builder, struct node *node)
{
    struct item *merged = NULL;
    struct item **end = &node->items;

    reader_descend(builder->reader, node->line);
    for (struct node *first; (first = build(builder));) {
        struct node *key = node->kind == NODE_MAP ? first : NULL;
        struct node *value = key ? build(builder) : first;

        node->size += value->size + (key ? key->size : 0);
        node->height = value->height >= node->height ? value->height + 1 : node->height;
        if (node->height > DEPTH_LIMIT)
            reader_refuse(builder->reader, value->line, "it is nested past the limit of 64 levels");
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

static struct node *find_anchor(struct builder *builder)
{
    for (const struct anchor *one = builder->anchors; one; one = one->earlier) {
        reader_spend(builder->reader, 1);
        if (text_equal(one->name, (const char *)builder->event.data.alias.anchor)) {
            reader_spend(builder->reader, one->node->size);
            return one->node;
        }
    }
    refuse(builder, builder->event.start_mark.line, "the alias has no anchor before it");
}

/* Parses and returns the next node; NULL at the end of a list, a map or the text. */
static struct node *build(struct builder *builder)
{
    struct reader *reader = builder->reader;
    const yaml_event_t *event = &builder->event;
    struct node *node = reader_alloc(reader, sizeof(*node));

    do
        next_event(builder);
    while (event->type == YAML_STREAM_START_EVENT || event->type == YAML_DOCUMENT_START_EVENT ||
           event->type == YAML_DOCUMENT_END_EVENT);
    reader->statement_line = (int)event->start_mark.line + 1;
    *node = (struct node){.line = reader->statement_line, .text = "", .size = sizeof(*node)};
    if (event->type == YAML_ALIAS_EVENT)
        return find_anchor(builder);
    if (event->type == YAML_SCALAR_EVENT) {
        yaml_scalar_style_t style = event->data.scalar.style;

        node->size += event->data.scalar.length;
        node->text = text_copy(reader->arena, (const char *)event->data.scalar.value,
                               event->data.scalar.length);
        node->is_plain = style == YAML_PLAIN_SCALAR_STYLE && !event->data.scalar.tag;
        node->line += style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        node->kind = NODE_LIST;
        node->is_flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        node->kind = NODE_MAP;
        node->is_flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    } else {
        return NULL;
    }

    /* The data of these three events all begin with an anchor and a tag. */
    const char *anchor = (const char *)event->data.scalar.anchor;
    const char *tag = (const char *)event->data.scalar.tag;
    anchor = text_duplicate(reader->arena, anchor);
    node->is_reset =
        text_equal(tag, "!reset") || (node->kind != NODE_SCALAR && text_equal(tag, "!override"));
    if (node->kind != NODE_SCALAR)
        build_items(builder, node);

    /* Register the anchor only after its items, so that no node can contain itself. */
    if (anchor) {
        struct anchor *entry = reader_alloc(reader, sizeof(*entry));

        *entry = (struct anchor){anchor, node, builder->anchors};
        builder->anchors = entry;
    }
    return node;
}

struct node *tree_parse(struct reader *reader, const char *text, const char *language)
{
    struct builder *builder = reader_alloc(reader, sizeof(*builder));
    struct node *documents = reader_alloc(reader, sizeof(*documents));
    int directives = 0;
    jmp_buf outer;

    /* libyaml takes quadratic time in the number of %TAG directives. */
    for (const char *at = text; (at = strstr(at, "%TAG")); at++)
        if (++directives > DEPTH_LIMIT)
            reader_refuse(reader, 0, "it is over the limit of 64 %TAG directives");
    *builder = (struct builder){.reader = reader, .text = text, .language = language};
    *documents = (struct node){.kind = NODE_LIST, .line = 1, .text = ""};
    if (!yaml_parser_initialize(&builder->parser))
        reader_refuse(reader, 0, "there is no memory");
    yaml_parser_set_input_string(&builder->parser, (const unsigned char *)text, strlen(text));

    /* Catch the longjmp() of reader_refuse(), to free libyaml's memory, and then jump on. */
    memcpy(outer, reader->refused, sizeof(outer));
    if (setjmp(reader->refused) == 0)
        build_items(builder, documents);
    memcpy(reader->refused, outer, sizeof(outer));
    yaml_event_delete(&builder->event);
    yaml_parser_delete(&builder->parser);
    if (reader->file->refusal.reason)
        longjmp(reader->refused, 1);
    return documents;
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
