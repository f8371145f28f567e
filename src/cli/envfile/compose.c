/* Compose files: an environment for each service. */
#include "cli/envfile/tree.h"

/* Compose takes the values from its own environment and from .env, never from the service's. */
static const char *substitute(struct reader *reader, const char *at, int line)
{
    struct source source = source_make(reader, at, line, DIALECT_QUOTES);
    struct buffer text = {.reader = reader};

    while (*source.at) {
        if (*source.at == '$' && source.at[1] != '$') {
            source_expand(&source, &text);
            continue;
        }
        buffer_add(&text, source.at, 1);
        source.at += *source.at == '$' ? 2 : 1;
    }
    return buffer_text(&text);
}

/* An entry of `gpus`, or of the devices that `deploy` reserves. */
static void read_reservation(struct reader *reader, struct node *entry)
{
    struct node *identifiers = tree_get(entry, "device_ids");
    const char *count = tree_text(entry, "count");

    reader->now.scope.request.vendor = vendor_named_in(tree_text(entry, "driver"));
    if (!identifiers)
        request_add_gpus(reader, count ? substitute(reader, count, entry->line) : "all",
                         entry->line);
    FOR_EACH_ITEM (item, identifiers) {
        const char *text = substitute(reader, item->value->text, item->value->line);

        if (strchr(text, '='))
            request_add_device(reader, text, identifiers->line);
        else
            request_add_gpus(reader, text_join(reader->arena, "device=", text, ""),
                             identifiers->line);
    }
}

static void read_devices(const struct tree *tree, struct node *service)
{
    struct reader *reader = tree->reader;
    struct node *gpus = tree_get(service, "gpus");
    struct node *reserved =
        gpus ? gpus : tree_get(service, "deploy resources reservations devices");
    struct node *devices = tree_get(service, "devices");

    if (gpus && gpus->kind == NODE_SCALAR)
        request_add_gpus(reader, "all", gpus->line);
    FOR_EACH_ITEM (item, reserved)
        read_reservation(reader, item->value);
    FOR_EACH_ITEM (item, devices)
        request_add_device(reader, substitute(reader, item->value->text, item->value->line),
                           item->value->line);
    /* A privileged container has every device of its host. */
    if (text_equal(tree_text(service, "privileged"), "true"))
        request_add_gpus(reader, "all", service->line);
}

/* Gives @p visit the services that @p service extends, and then the service itself. */
static void walk_bases(const struct tree *tree, struct node *services, struct node *service,
                       void (*visit)(const struct tree *tree, struct node *service))
{
    struct node *extends = tree_get(service, "extends");
    const char *base =
        extends && extends->items ? tree_text(extends, "service") : tree_text(extends, "");

    if (extends && base && *base && !tree_get(extends, "file")) {
        reader_spend(tree->reader, extends->line, services->size);
        reader_descend(tree->reader, extends->line);
        walk_bases(tree, services, tree_get(services, base), visit);
        tree->reader->depth--;
    }
    visit(tree, service);
}

static void read_other_files(const struct tree *tree, struct node *service)
{
    struct node *file = tree_get(service, "env_file");

    if (file || (file = tree_get(service, "extends file")))
        reader_doubt(tree->reader, file->line, "it reads another file, which doctor does not open");
}

static void read_variables(const struct tree *tree, struct node *service)
{
    struct node *variables = tree_get(service, "environment");

    if (variables && variables->kind == NODE_LIST)
        tree->reader->now.scope.syntax = tree->is_json ? SYNTAX_JSON_LIST : SYNTAX_YAML_LIST;
    tree_read_variables(tree, variables);
}

bool compose_read(struct tree tree, struct node *document)
{
    struct reader *reader = tree.reader;
    struct node *services = tree_get(document, "services");

    if (!services || services->kind != NODE_MAP)
        return false;
    reader->file->format = "Compose file";
    tree.substitute = substitute;
    FOR_EACH_ITEM (item, services) {
        struct context outer = reader_enter(reader, "service", item->key->text, item->key->line,
                                            reader->now.scope.syntax);

        reader->now.scope.is_container = true;
        /* `environment` overrules the other files. */
        walk_bases(&tree, services, item->value, read_other_files);
        walk_bases(&tree, services, item->value, read_variables);
        walk_bases(&tree, services, item->value, read_devices);
        tree_run_container(&tree, tree_get(item->value, "entrypoint"),
                           tree_get(item->value, "command"));
        reader->now = outer;
    }
    return true;
}
