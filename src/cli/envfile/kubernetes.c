/* Kubernetes manifests: an environment for each container, in whichever kind of workload. */
#include <fnmatch.h>

#include "cli/envfile/tree.h"

static struct node *find_config_map(const struct tree *tree, const char *name)
{
    reader_spend(tree->reader, name ? tree->documents->size / sizeof(struct node) : 0);
    FOR_EACH_ITEM (item, name ? tree->documents : NULL)
        if (text_equal(tree_text(item->value, "kind"), "ConfigMap") &&
            text_equal(tree_text(item->value, "metadata name"), name)) {
            reader_spend(tree->reader, item->value->size);
            return tree_get(item->value, "data");
        }
    return NULL;
}

static struct node *find_value(const struct tree *tree, struct node *source)
{
    struct node *data = find_config_map(tree, tree_text(source, "configMapKeyRef name"));

    FOR_EACH_ITEM (item, data)
        if (item->key && text_equal(item->key->text, tree_text(source, "configMapKeyRef key"))) {
            item->key->is_read = true;
            return item->value;
        }
    return NULL;
}

/* Whether @p resource counts GPUs, and not network cards, memory or cores (nvidia.com/gpumem). */
static bool is_accelerator(const char *resource)
{
    static const char *const kinds[] = {"*/*[gnxp]pu",
                                        "*/*[gd]cu",
                                        "*/mlu*",
                                        "*/gpu.shared",
                                        "*/mig-*",
                                        "*/Ascend*",
                                        "gpu.intel.com/[ix][9e]*"};

    FOR_EACH (kind, kinds)
        if (fnmatch(*kind, resource, 0) == 0)
            return !strcasestr(resource, "mem") && !strcasestr(resource, "core");
    return false;
}

static void read_request(struct reader *reader, struct node *container)
{
    struct node *limits = tree_get(container, "resources limits");
    struct node *const lists[] = {limits, tree_get(container, "resources requests")};

    for (size_t i = 0; i < LENGTH(lists) && !reader->now.scope.request.line; i++)
        FOR_EACH_ITEM (item, lists[i])
            if (item->key && is_accelerator(item->key->text) &&
                !text_equal(item->value->text, "0")) {
                reader->now.scope.request.vendor = vendor_named_in(item->key->text);
                request_add_gpus(reader,
                                 is_digit(*item->value->text) ? item->value->text : MARK_UNKNOWN,
                                 item->key->line);
            }
    if (tree_get(container, "resources claims"))
        request_add_gpus(reader, MARK_UNKNOWN, container->line);
    /* A privileged container has every device of its node. */
    if (text_equal(tree_text(container, "securityContext privileged"), "true"))
        request_add_gpus(reader, "all", container->line);
}

static void read_container(const struct tree *tree, struct node *container)
{
    struct reader *reader = tree->reader;
    struct node *sources = tree_get(container, "envFrom");
    struct node *variables = tree_get(container, "env");
    struct context outer =
        reader_enter(reader, "container", tree_text(container, "name"), container->line,
                     tree->is_json ? SYNTAX_JSON_PAIR : SYNTAX_YAML_PAIR);

    reader->now.scope.is_container = true;
    FOR_EACH_ITEM (item, sources) {
        struct node *data = find_config_map(tree, tree_text(item->value, "configMapRef name"));

        if (data && !tree_get(item->value, "prefix"))
            tree_read_variables(tree, data);
        else
            reader_doubt(reader, item->value->line,
                         "it reads a ConfigMap or a Secret that is not in the file");
    }
    if (variables && variables->kind == NODE_LIST)
        tree_read_variables(tree, variables);
    read_request(reader, container);
    tree_run_container(tree, tree_get(container, "command"), tree_get(container, "args"));
    reader->now = outer;
}

bool kubernetes_read_pod(struct tree tree, struct node *node)
{
    struct node *const lists[] = {tree_get(node, "initContainers"), tree_get(node, "containers")};

    if (!lists[1] || lists[1]->kind != NODE_LIST)
        return false;
    tree.reader->file->format = "Kubernetes manifest";
    tree.dialect = DIALECT_KUBERNETES;
    tree.find_value = find_value;
    for (size_t i = 0; i < LENGTH(lists); i++)
        FOR_EACH_ITEM (item, lists[i])
            if (item->value->kind == NODE_MAP)
                read_container(&tree, item->value);
    return true;
}
