/* The machine's GPUs as the kernel lists them in /sys and /proc. No runtime is loaded. */
#pragma once

#include "core/plan/closest.h"
#include "registry/vendor.h"

#define PCI_DEVICES "/sys/bus/pci/devices/"

enum {
    /* amdkfd numbers the partitions of a card in these bits of its PCI address. */
    PCI_FUNCTION_BITS = 7,
};

/** A GPU, or one partition of an AMD GPU. It is listed even if we cannot reach its node. */
struct gpu {
    const struct vendor *vendor;
    int physical;    /**< Its index in PCI order, or amdkfd's; -1 if its node is hidden from us. */
    int64_t address; /**< Domain, bus, device and function, packed as PCI packs them. */
    const char *pci_address; /**< The same as text: `0000:3b:00.0`. */
    const char *node;        /**< `/dev/dri/renderD128` */
    bool can_open;           /**< This user may read and write the node. */
    const char *model;       /**< From NVIDIA's driver; NULL under other drivers. */
    bool has_slices;         /**< It is split by NVIDIA's MIG. */
    long kfd_id;             /**< amdkfd's gpu_id; -1 under other drivers. */
    struct gpu *next;
};

/** The GPUs of @p vendor, or of all vendors if that is NULL. Only one with a `node_map` has any. */
struct gpu *gpus_list(struct arena *arena, const struct vendor *vendor);

/** Whether /dev/null stands where the node @p path should be. */
bool device_node_is_replaced(const char *path);

/** Reads `0000:3b:00.0` at the start of @p text, in either case; -1 if it is not there. */
int64_t pci_address_parse(const char *text);

const char *pci_address_text(struct arena *arena, int64_t address);

/** The CPUs near the device at @p pci_address, which may be "". */
struct device_place topology_place(struct arena *arena, const char *pci_address);

/** The CPUs that this process may run on. */
struct cpus topology_own_cpus(void);
