/* Compose files: an environment for each service. */
#include "cli/envfile/tree.h"
#include "core/mask/mask.h"

/* Reads one entry of `gpus`, or of `deploy.resources.reservations.devices`. */
static void read_reservation(const struct tree *tree, struct node *entry)
{
    struct reader *reader = tree->reader;
    struct node *identifiers = tree_get(entry, "device_ids");
    struct node *count = tree_get(entry, "count");
    const char *amount = count ? tree_expand(tree, count) : "all";

    reader->now.scope.request.vendor = vendor_named_in(tree_text(entry, "driver"));
    /* Treat a count of 2 as devices 0-1, so that it does not add to a base service's request. */
    if (text_to_index(amount) > 0 && text_to_index(amount) <= MASK_ENTRY_LIMIT)
        amount = text_format(reader->arena, "device=0-%d", text_to_index(amount) - 1);
    if (!identifiers)
        request_add_gpus(reader, amount, entry->line);
    FOR_EACH_ITEM (item, identifiers) {
        const char *text = tree_expand(tree, item->value);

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
        read_reservation(tree, item->value);
    FOR_EACH_ITEM (item, devices)
        request_add_device(reader, tree_expand(tree, item->value), item->value->line);
    /* A privileged container has every device of its host. */
    if (text_equal(tree_text(service, "privileged"), "true"))
        request_add_gpus(reader, "all", service->line);
}

struct service_command {
    struct node *entrypoint;
    struct node *arguments;
};

/* Reads the services that @p service extends, and then the service itself. */
static struct service_command read_service(const struct tree *tree, struct node *services,
                                           struct node *service)
{
    struct reader *reader = tree->reader;
    struct node *extends = tree_get(service, "extends");
    const char *base_name = tree_text(extends, extends && extends->items ? "service" : "");
    struct node *base = base_name && *base_name && !tree_get(extends, "file")
                            ? tree_get(services, base_name)
                            : NULL;
    struct node *file = tree_get(service, "env_file");
    struct node *variables = tree_get(service, "environment");
    struct service_command command = {0};

    /* The doubt goes first: any `environment`, even a base service's, overrules env_file. */
    if (file || (extends && !base))
        reader_doubt(reader, (file ? file : extends)->line, READS_ANOTHER_FILE);
    if (base) {
        reader_spend(reader, services->size);
        reader_descend(reader, service->line);
        command = read_service(tree, services, base);
        reader->depth--;
    }
    if (base && variables && variables->is_reset)
        reader_doubt(reader, variables->line, "doctor does not follow that tag");
    if (variables && variables->kind == NODE_LIST)
        reader->now.scope.syntax = tree->is_json ? SYNTAX_JSON_LIST : SYNTAX_YAML_LIST;
    tree_read_variables(tree, variables);
    read_devices(tree, service);
    if (tree_get(service, "entrypoint"))
        command.entrypoint = tree_get(service, "entrypoint");
    if (tree_get(service, "command"))
        command.arguments = tree_get(service, "command");
    return command;
}

bool compose_read(struct tree tree, struct node *document)
{
    struct reader *reader = tree.reader;
    struct node *services = tree_get(document, "services");

    if (!services || services->kind != NODE_MAP)
        return false;
    reader->file->format = "Compose file";
    tree.dialect = DIALECT_COMPOSE;
    FOR_EACH_ITEM (item, services) {
        struct context outer = reader_enter(reader, "service", item->key->text, item->key->line,
                                            reader->now.scope.syntax);

        reader->now.scope.is_container = true;

        struct service_command command = read_service(&tree, services, item->value);
        tree_run_container(&tree, command.entrypoint, command.arguments);
        reader->now = outer;
    }
    return true;
}
