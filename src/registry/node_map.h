/* How the kernel tells which node belongs to which device. The numbers need not run in step. */
#pragma once

#include <stdbool.h>

enum node_source {
    /** `place/N/properties` in amdkfd's format. The partitions of a card share its address. */
    NODES_IN_TOPOLOGY,
    /** `place` is a glob of files, each with a PCI address in its path and the minor in a line. */
    NODES_IN_FILES,
    /** `place` is a glob of entries, each with a PCI address in its path and the node's name. */
    NODES_IN_NAMES,
};

struct node_map {
    enum node_source source;
    const char *place;
    const char *minor_key; /**< What begins the line with the minor. */
    const char *stem;      /**< A node's name before its minor. */
    const char *directory;
    /**
     * Nodes are hidden by rebuilding `directory`, which other vendors share and which has a second
     * node for each card. Otherwise /dev/null is bound over them.
     */
    bool is_drm;
    /** One node that is denied or replaced leaves the runtime no device. Others skip that one. */
    bool bad_node_hides_all;
};
