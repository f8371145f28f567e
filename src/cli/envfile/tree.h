/* YAML and JSON as a tree with line numbers, and the readers of what such trees describe. */
#pragma once

#include "cli/envfile/reader.h"

enum node_kind {
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP,
};

/** An item of a list or a map. In a list, `key` is NULL. */
struct item {
    struct node *key;
    struct node *value;
    struct item *next;
};

/** A YAML or JSON value. An alias (`*name`) is not copied: it is the anchor's own node. */
struct node {
    enum node_kind kind;
    int line;
    const char *text;   /**< Empty unless it is a scalar. */
    struct item *items; /**< Items merged by `<<` come first. The last item with a key wins. */
    bool is_plain;      /**< A scalar without quotes or a tag, so `010` is a number. */
    bool is_flow;       /**< In brackets or braces. */
    bool is_reset; /**< Compose's `!reset`, which removes the key, or its `!override` of a table. */
    bool is_read;  /**< A reader has handled this node and all below it. */
    int height;    /**< Levels below this node. It and `size` count aliases as expanded. */
    size_t size;
};

#define FOR_EACH_ITEM(each, node) \
    for (struct item * (each) = (node) ? (node)->items : NULL; (each); (each) = (each)->next)

/** Parses @p text into a list of documents. @p language, "YAML" or "JSON", is for errors. */
struct node *tree_parse(struct reader *reader, const char *text, const char *language);

/** The value at a path of keys such as `deploy resources`, or NULL. @p node may be NULL. */
struct node *tree_get(struct node *node, const char *path);

/** As tree_get(), but gives the text of a scalar, and NULL for anything else. */
const char *tree_text(struct node *node, const char *path);

/** A parsed file, with the rules for reading the variables in it. */
struct tree {
    struct reader *reader;
    struct node *documents;
    bool is_json;
    enum dialect dialect; /**< For a `$` in a value. */
    /** Kubernetes only, else NULL: finds the value of a `valueFrom`, or returns NULL. */
    struct node *(*find_value)(const struct tree *tree, struct node *source);
};

/** The text of @p node, with its variables filled in. */
const char *tree_expand(const struct tree *tree, const struct node *node);

/** Sets the variables of a map, a list of `NAME=value`, or a list of names and values. */
void tree_read_variables(const struct tree *tree, struct node *table);

/** Gives a container its verdict. @p command and @p arguments are each a string or a list. */
void tree_run_container(const struct tree *tree, struct node *command, struct node *arguments);

/* Each reads the node and returns true, if it is a Compose file or a pod's spec. */

bool compose_read(struct tree tree, struct node *document);
bool kubernetes_read_pod(struct tree tree, struct node *node);
