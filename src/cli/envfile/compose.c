/* Compose files: an environment for each service. */
#include "cli/envfile/tree.h"

/* Compose takes the values from its own environment and from .env, never from the service's. */
static const char *substitute(struct reader *reader, const char *at, int line)
{
    struct buffer text = {.arena = reader->arena};
    const struct expansion expansion = {reader, &text, .line = line, .is_outside = true};

    while (*at) {
        if (*at == '$' && at[1] != '$') {
            at = expand_variable(&expansion, at);
            continue;
        }
        buffer_add(&text, at, 1);
        at += *at == '$' ? 2 : 1;
    }
    return buffer_text(&text);
}

static int count_identifiers(struct node *identifiers)
{
    int count = 0;

    FOR_EACH_ITEM (item, identifiers) {
        const char *text = item->value->text;

        if (strchr(text, '$') || strstr(text, MARK_UNKNOWN) || strstr(text, "all"))
            return 0;
        for (count++; (text = strchr(text, ',')); text++)
            count++;
    }
    return count;
}

static void read_request(struct reader *reader, struct node *service)
{
    struct node *devices = tree_get(service, "deploy resources reservations devices");
    struct device_request request = {0};

    if (!devices && !(devices = tree_get(service, "gpus")))
        return;
    request.line = devices->line;
    FOR_EACH_ITEM (item, devices) {
        const char *typed = tree_text(item->value, "count");
        struct node *identifiers = tree_get(item->value, "device_ids");
        int count = typed ? text_to_index(typed) : count_identifiers(identifiers);

        request.vendor = tree_vendor(tree_text(item->value, "driver"));
        request.count = count > 0 && count <= ENVFILE_NODE_LIMIT ? request.count + count : 0;
        if (!request.count || request.count > ENVFILE_NODE_LIMIT)
            break;
    }
    /* A privileged container has every device of its host. */
    if (text_equal(tree_text(service, "privileged"), "true"))
        request.count = 0;
    reader->scope.request = request;
}

/* Returns whether the service may have devices. */
static bool read_service(const struct tree *tree, struct node *services, struct node *service)
{
    struct reader *reader = tree->reader;
    struct node *extends = tree_get(service, "extends");
    struct node *files = tree_get(service, "env_file");
    bool has_devices = false;

    if (extends && tree_get(extends, "file")) {
        reader_note_other_file(reader, extends->line, "another Compose file");
        has_devices = true;
    } else if (extends && reader_grow(reader, extends->line, services->count + services->bytes) &&
               reader_descend(reader, extends->line)) {
        const char *name =
            extends->kind == NODE_MAP ? tree_text(extends, "service") : extends->text;

        has_devices = name && *name && read_service(tree, services, tree_get(services, name));
        reader->depth--;
    }
    if (files)
        reader_note_other_file(reader, files->line, "an env file");
    read_request(reader, service);

    struct node *variables = tree_get(service, "environment");
    if (variables && variables->kind == NODE_LIST)
        reader->scope.syntax = tree->is_json ? SYNTAX_JSON_LIST : SYNTAX_YAML_LIST;
    tree_read_variables(tree, variables);
    return has_devices || reader->scope.request.line || tree_get(service, "runtime") ||
           tree_get(service, "devices") || tree_get(service, "privileged");
}

bool compose_read(const struct tree *outer, struct node *document)
{
    struct reader *reader = outer->reader;
    struct node *services = tree_get(document, "services");
    struct tree tree = *outer;

    if (!services || services->kind != NODE_MAP)
        return false;
    reader->file->format = reader->embedded ? reader->file->format : "Compose file";
    tree.substitute = substitute;
    FOR_EACH_ITEM (item, services) {
        struct scope scope =
            reader_enter(reader, text_join(reader->arena, "service ", item->key->text, ""),
                         item->key->line, reader->scope.syntax);

        reader->scope.is_container = true;
        if (!read_service(&tree, services, item->value))
            reader_note(reader,
                        "The file gives this service no device. The devices shown are those "
                        "it has if something else passes them in.");
        tree_finish_program(&tree, tree_get(item->value, "entrypoint"),
                            tree_get(item->value, "command"));
        reader_undo(reader, NULL);
        reader->scope = scope;
        if (!reader_ok(reader))
            break;
    }
    return true;
}
