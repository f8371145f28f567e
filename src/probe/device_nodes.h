/*
 * A vendor's devices as the kernel lists them, whether or not this process can reach their nodes.
 */
#pragma once

#include "probe/handle.h"

struct device_node {
    const char *path;
    int64_t address;    /**< Domain, bus, device and function, packed as PCI packs them. */
    const char *source; /**< The file or folder in which the kernel describes it. */
    struct device_node *next;
};

/** Reads `0000:3b:00.0` at the start of @p text, in either case; -1 if it is not there. */
int64_t pci_address_parse(const char *text);

const char *pci_address_text(struct arena *arena, int64_t address);

/** In the kernel's order. NULL if there are none, or the vendor has no `node_map`. */
struct device_node *device_nodes_list(struct arena *arena, const struct vendor *vendor);

/**
 * The node of each of @p devices, which are all that the runtime shows, in its order. An entry is
 * NULL where no node that may be opened has the address. Tiles of a card have the same node.
 */
const char **device_nodes_match(struct arena *arena, const struct vendor *vendor,
                                const struct device *devices, int count);

/** The `cardN` node beside the render @p node, or NULL. */
const char *device_node_card(struct arena *arena, const struct node_map *map,
                             const struct device_node *node);

/** Whether /dev/null stands where the node @p path should be. */
bool device_node_is_replaced(const char *path);
