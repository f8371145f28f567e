/* YAML and JSON as a tree with line numbers, and the readers of what such trees describe. */
#pragma once

#include "cli/envfile/reader.h"

enum node_kind {
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAP,
};

/** An item of a list, which has no key, or of a map. */
struct item {
    struct node *key;
    struct node *value;
    struct item *next;
};

/** An alias is the very node that it stands for. */
struct node {
    enum node_kind kind;
    int line;
    const char *text;   /**< Empty unless it is a scalar. */
    struct item *items; /**< Merged items come first, so the last item of a key holds. */
    bool is_plain;      /**< A scalar without quotes or a tag, whose type depends on its look. */
    bool is_flow;       /**< In brackets or braces. */
    bool is_reset; /**< Compose's `!reset`, which removes the key, or its `!override` of a table. */
    bool is_read;  /**< A reader has dealt with it and with all below it. */
    int height;    /**< With aliases expanded, as is the size. */
    size_t size;
};

#define FOR_EACH_ITEM(each, node) \
    for (struct item * (each) = (node) ? (node)->items : NULL; (each); (each) = (each)->next)

/** The list of the documents in @p text. @p language is for the message that refuses it. */
struct node *tree_parse(struct reader *reader, const char *text, const char *language);

/** The value at a path of keys such as `deploy resources`, or NULL. @p node may be NULL. */
struct node *tree_get(struct node *node, const char *path);

/** The same for the text of a scalar. */
const char *tree_text(struct node *node, const char *path);

/** The rules for a table of variables. */
struct tree {
    struct reader *reader;
    struct node *documents;
    bool is_json;
    enum dialect dialect; /**< For a `$` in a value. */
    /** What a `valueFrom` stands for, or NULL. It is NULL itself outside Kubernetes. */
    struct node *(*find_value)(const struct tree *tree, struct node *source);
};

/** The text of @p node, with its variables filled in. */
const char *tree_expand(const struct tree *tree, const struct node *node);

/** Sets the variables of a map, a list of `NAME=value`, or a list of names and values. */
void tree_read_variables(const struct tree *tree, struct node *table);

/** Gives a verdict to the container whose command the two make up. Each is a string or a list. */
void tree_run_container(const struct tree *tree, struct node *command, struct node *arguments);

/* Each of these returns whether @p node is of its kind, and has been read. */

bool compose_read(struct tree tree, struct node *document);
bool kubernetes_read_pod(struct tree tree, struct node *node);
