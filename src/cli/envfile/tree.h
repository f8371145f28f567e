/* YAML and JSON as a tree with line numbers, and the readers of what such trees describe. */
#pragma once

#include "cli/envfile/formats.h"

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
    const char *text; /**< Empty unless it is a scalar. */
    /**
     * A map's merged items come before its own, so the last item of a key is the one that holds.
     */
    struct item *items;
    bool is_plain; /**< A scalar without quotes or a tag, whose type depends on its look. */
    bool is_flow;  /**< In brackets or braces. */
    bool is_read;  /**< A reader has dealt with it and with all below it. */
    /* With aliases expanded. */
    int height;
    size_t count;
    size_t bytes;
};

#define FOR_EACH_ITEM(each, node) \
    for (struct item * (each) = (node) ? (node)->items : NULL; (each); (each) = (each)->next)

/** The list of the documents in @p text. NULL if it is refused; @p problem then tells of syntax. */
struct node *tree_parse(struct reader *reader, const char *text, int line, struct remark *problem);

/** The value at a path of keys such as `deploy resources`, or NULL. @p node may be NULL. */
struct node *tree_get(struct node *node, const char *path);

/** The same for the text of a scalar. */
const char *tree_text(struct node *node, const char *path);

bool tree_is_null(const struct node *node);

/** The rules for a table of variables. */
struct tree {
    struct reader *reader;
    struct node *documents;
    bool is_json;
    /** Fills in what the format substitutes in a value; NULL if it substitutes nothing. */
    const char *(*substitute)(struct reader *reader, const char *text, int line);
};

/** Sets the variables of a map, a list of `NAME=value`, or a list of names and values. */
void tree_read_variables(const struct tree *tree, struct node *table);

/** Sets one variable to what YAML makes of @p value. */
struct binding *tree_read_variable(const struct tree *tree, const char *name, struct node *value,
                                   enum syntax syntax);

/**
 * Follows the command that the two, each a string or a list, make up; then makes an environment.
 */
void tree_finish_program(const struct tree *tree, struct node *command, struct node *arguments);

/* Each of these returns whether @p node is of its kind, and has been read. */

bool compose_read(const struct tree *tree, struct node *document);
bool kubernetes_read_pod(const struct tree *tree, struct node *node);
bool launch_read(const struct tree *tree, struct node *node);

/** The vendor that a driver or a resource such as `nvidia.com/gpu` is named after, or NULL. */
const struct vendor *tree_vendor(const char *name);

/** What a `valueFrom` stands for, if that is in a ConfigMap of the same file; else NULL. */
struct node *kubernetes_find_value(const struct tree *tree, struct node *source);
