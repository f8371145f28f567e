/* The machine's GPUs as the kernel lists them in /sys and /proc. No runtime is loaded. */
#pragma once

#include "core/plan/closest.h"
#include "registry/vendor.h"

#define PCI_DEVICES "/sys/bus/pci/devices/"

enum {
    /* The function bits of a PCI address. amdkfd numbers the partitions of a card in them. */
    PCI_FUNCTION_BITS = 7,
};

/** A GPU, or one partition of an AMD GPU. It is listed even if we cannot open its device node. */
struct gpu {
    const struct vendor *vendor;
    int physical;    /**< Its index in PCI order, or in amdkfd's order; -1 if its node is hidden. */
    int64_t address; /**< Domain, bus, device and function, packed as PCI packs them. */
    const char *pci_address; /**< `address` as text: `0000:3b:00.0`. */
    const char *node;        /**< `/dev/dri/renderD128` */
    bool can_open;           /**< This user may read and write the node. */
    const char *model;       /**< From NVIDIA's driver; NULL under other drivers. */
    bool has_slices;         /**< It is split by NVIDIA's MIG. */
    long kfd_id;             /**< amdkfd's gpu_id; -1 under other drivers. */
    struct gpu *next;
};

/** Lists the GPUs of @p vendor, or of all vendors if NULL. A vendor needs a `node_map` for it. */
struct gpu *gpus_list(struct arena *arena, const struct vendor *vendor);

/** Whether /dev/null is mounted over the device node @p path, which is a way to hide a GPU. */
bool device_node_is_replaced(const char *path);

/** Parses `0000:3b:00.0` at the start of @p text, in upper or lower case. Returns -1 if invalid. */
int64_t pci_address_parse(const char *text);

const char *pci_address_text(struct arena *arena, int64_t address);

/** The CPUs of the NUMA node and socket nearest to @p pci_address. Empty if that is not known. */
struct device_place topology_place(struct arena *arena, const char *pci_address);

/** The CPUs that this process may run on. */
struct cpus topology_own_cpus(void);
