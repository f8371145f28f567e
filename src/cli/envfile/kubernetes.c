/* Kubernetes manifests: an environment for each container, in whichever kind of workload. */
#include "cli/envfile/tree.h"

/* $(NAME) stands for a variable that is listed earlier, and otherwise stays as it is. */
static const char *substitute(struct reader *reader, const char *at, int line)
{
    struct buffer text = {.arena = reader->arena};

    /* Kubernetes leaves a lone ${NAME} as it is, so it is there for envsubst to fill in. */
    if (text_after(at, "${") && text_equal(at + 2 + name_length(at + 2), "}"))
        return MARK_UNKNOWN;
    while (*at && reader_ok(reader)) {
        size_t length = text_after(at, "$(") ? name_length(at + 2) : 0;
        const struct symbol *symbol =
            length > 0 && at[2 + length] == ')' ? reader_symbol(reader, at + 2, length) : NULL;
        const char *value = symbol && symbol->current ? symbol->current->text : NULL;

        if (value && reader_grow(reader, line, strlen(value))) {
            buffer_add_text(&text, value);
            at += length + 3;
        } else {
            buffer_add(&text, at, 1);
            at += text_after(at, "$$") ? 2 : 1;
        }
    }
    return buffer_text(&text);
}

static struct node *find_config_map(const struct tree *tree, const char *name)
{
    FOR_EACH_ITEM (item, name ? tree->documents : NULL) {
        struct node *document = item->value;

        FOR_EACH_ITEM (key, document)
            reader_grow(tree->reader, document->line, sizeof(*key));
        if (!reader_grow(tree->reader, document->line, sizeof(*item)))
            break;
        if (text_equal(tree_text(document, "kind"), "ConfigMap") &&
            reader_grow(tree->reader, document->line, document->count + strlen(name)) &&
            text_equal(tree_text(document, "metadata name"), name) &&
            reader_grow(tree->reader, document->line, document->bytes))
            return tree_get(document, "data");
    }
    return NULL;
}

struct node *kubernetes_find_value(const struct tree *tree, struct node *source)
{
    const char *key = tree_text(source, "configMapKeyRef key");
    struct node *data = find_config_map(tree, tree_text(source, "configMapKeyRef name"));

    FOR_EACH_ITEM (item, data) {
        if (!item->key || !text_equal(item->key->text, key))
            continue;
        item->key->is_read = true;
        return item->value;
    }
    return NULL;
}

static void read_env_from(const struct tree *tree, struct node *sources)
{
    FOR_EACH_ITEM (item, sources) {
        struct node *data = find_config_map(tree, tree_text(item->value, "configMapRef name"));

        if (data && !tree_get(item->value, "prefix"))
            tree_read_variables(tree, data);
        else
            reader_note_other_file(tree->reader, item->value->line, "a ConfigMap or a Secret");
    }
}

/* Some plugins also count memory or cores, under names such as nvidia.com/gpumem. */
static struct device_request read_request(struct node *resources)
{
    FOR_EACH_ITEM (item, resources) {
        const char *name = item->key ? item->key->text : "";
        const char *slash = strchr(name, '/');
        int count = text_to_index(item->value->text);

        if (item->key && slash && count != 0 && (tree_vendor(name) || strcasestr(name, "gpu")) &&
            !strcasestr(slash, "mem") && !strcasestr(slash, "core") && !strstr(slash, "rdma"))
            return (struct device_request){item->key->line, count > 0 ? count : 0,
                                           tree_vendor(name)};
    }
    return (struct device_request){0};
}

static void note_overruled_request(struct reader *reader)
{
    const struct device_request *request = &reader->scope.request;
    const char *name = request->vendor ? request->vendor->container_variables[0] : NULL;
    const struct symbol *symbol = name ? reader_symbol(reader, name, strlen(name)) : NULL;

    if (symbol && symbol->current)
        reader_note(reader,
                    text_format(reader->arena,
                                "Line %d sets %s, which is the device plugin's to set. On "
                                "some clusters the container then gets other pods' devices.",
                                symbol->current->assignment.line, name));
}

static void read_container(const struct tree *tree, struct node *container)
{
    struct reader *reader = tree->reader;
    const char *name = tree_text(container, "name");
    struct scope outer = reader_enter(
        reader, text_join(reader->arena, "container", name ? " " : "", name ? name : ""),
        container->line, tree->is_json ? SYNTAX_JSON_PAIR : SYNTAX_YAML_PAIR);
    struct device_request *request = &reader->scope.request;

    reader->scope.is_container = true;
    *request = read_request(tree_get(container, "resources limits"));
    if (!request->line)
        *request = read_request(tree_get(container, "resources requests"));
    /* A privileged container has every device of its node. */
    if (text_equal(tree_text(container, "securityContext privileged"), "true"))
        request->count = 0;
    else if (!request->line && !tree_get(container, "resources claims"))
        reader_note(reader, "The container asks for no device. The devices shown are those it has "
                            "if something else passes them in.");
    read_env_from(tree, tree_get(container, "envFrom"));
    tree_read_variables(tree, tree_get(container, "env"));
    note_overruled_request(reader);
    tree_finish_program(tree, tree_get(container, "command"), tree_get(container, "args"));
    reader_undo(reader, NULL);
    reader->scope = outer;
}

bool kubernetes_read_pod(const struct tree *outer, struct node *node)
{
    struct reader *reader = outer->reader;
    struct node *const lists[] = {tree_get(node, "initContainers"), tree_get(node, "containers")};
    struct tree tree = *outer;

    if (!lists[1] || lists[1]->kind != NODE_LIST)
        return false;
    reader->file->format = reader->embedded ? reader->file->format : "Kubernetes manifest";
    tree.substitute = substitute;
    for (size_t i = 0; i < LENGTH(lists); i++)
        FOR_EACH_ITEM (item, lists[i])
            if (item->value->kind == NODE_MAP && reader_ok(reader))
                read_container(&tree, item->value);
    return true;
}
