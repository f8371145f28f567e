/* The facts about each vendor. Every array here ends at its first NULL, or when it is full. */
#pragma once

#include <stddef.h>

#include "registry/interface.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/** Walks one of the registry's lists of pointers. */
#define FOR_EACH(item, list) \
    for (__typeof__(&(list)[0]) item = (list); (item) < (list) + LENGTH(list) && *(item); (item)++)

enum variable_kind {
    VARIABLE_READ,      /**< The runtime reads it. */
    VARIABLE_LAUNCHERS, /**< Only launchers use it. visshim passes its value on to the runtime. */
    VARIABLE_UNPROVEN,  /**< Its precedence is not known, so it applies only if no other is set. */
};

struct variable {
    const char *name;
    enum variable_kind kind;
    bool primary; /**< Recommend this one, and not the first VARIABLE_READ of the vendor. */
    /** Some versions take an empty value for no device, and others go on to the next alias. */
    bool empty_may_be_unset;
    /** Slurm sets it on every vendor's nodes, so it is no sign that this vendor is in use. */
    bool is_set_on_any_machine;
};

/** A variable that decides whether the runtime accepts `CARD.TILE` entries, and its values. */
struct tile_modes {
    const char *variable;
    const char *keeping;
    const char *dropping[2];
};

/**
 * The library below a vendor's runtime, which programs may also call themselves: HSA under HIP. It
 * is the first companion of the vendor's first interface, and reads only the lower mask.
 */
struct lower_layer {
    const char *name;
    const char *each_agent; /**< `(int (*visit)(uint64_t agent, void *), void *)` */
    const char *agent_info; /**< `(uint64_t agent, int attribute, int *value)` */
    int kind_attribute;
    int kind_of_device;
    /** How the names of libraries that compute through it begin. Others may only list devices. */
    const char *offloaders[2];

    /* A second runtime on this layer, and its own mask: OpenCL. It is the second companion. */
    const char *sibling_name;
    const char *sibling_variable;
};

enum node_source {
    /** `place/N/properties` in amdkfd's format. The partitions of a card share its address. */
    NODES_IN_TOPOLOGY,
    /** `place` is a glob of files. Each path has a PCI address, and a line has the minor number. */
    NODES_IN_FILES,
    /** `place` is a glob. Each path has a PCI address, and ends with the device node's name. */
    NODES_IN_NAMES,
};

/** How the kernel tells which node belongs to which device. Device 0 need not be /dev/nvidia0. */
struct node_map {
    enum node_source source;
    const char *place;
    const char *minor_key; /**< How the line with the minor number begins: "Device Minor:". */
    const char *stem;      /**< A node's name without its minor number: "renderD". */
    const char *directory;
    /**
     * Nodes are hidden by rebuilding `directory`, which other vendors share and which has a second
     * node for each card. Otherwise /dev/null is bound over them.
     */
    bool is_drm;
    /** If one node is denied or replaced, the runtime shows no device. Others skip that node. */
    bool bad_node_hides_all;
    /** /proc/PID/fdinfo shows which devices a process uses, and nothing else does. */
    bool use_is_in_fdinfo;
};

/** How the runtime reads its mask. All zero means a list such as "4,6" that ends at a bad entry. */
struct grammar {
    const char *uuid_prefix;  /**< A UUID in the mask must begin with this. */
    const char *slice_prefix; /**< "MIG-": begins the name of a part of a card. */
    /** "S" for MetaX's sockets: "S0" stands for devices that only the runtime can name. */
    const char *group_prefix;
    const char *no_mask_values[2];  /**< Values for which the runtime shows every device. */
    const struct tile_modes *tiles; /**< NULL if no entry is like "1.0", a tile of card 1. */
    bool keeps_to_one_notation;     /**< "GPU-ab,2" gives only the first, and so does "2,GPU-ab". */
    bool mask_must_ascend;          /**< "6,4" gives no device. */
    bool ignores_order;             /**< "6,4" gives 4 and then 6. */
    bool ignores_entry_suffix;      /**< "1gpu" is 1, as for strtoul(). */
    bool reads_hexadecimal;         /**< "0x2" is 2. */
    bool skips_bad_entries;         /**< "1,-1,2" gives 1 and 2. */
    bool rejects_words;             /**< It aborts on "none" or a UUID. Use "-1" for no device. */
};

/** What shows that a machine, or a library with CUDA's or HIP's functions, is this vendor's. */
struct detection_clues {
    bool owns_shared_apis;        /**< Such a library is its own if no clue names another vendor. */
    const char *path_markers[4];  /**< Parts of the path or soname of its libraries. */
    const char *root_variable;    /**< Its toolkit sets this to its install root. */
    const char *install_roots[2]; /**< Its libraries are in lib or lib64 of these folders. */
    const char *control_nodes[3]; /**< A machine that has one of these has its devices. */
    const char *device_nodes;     /**< A glob with one match for each device. */
    /** WSL's /dev/dxg, which all vendors share. It counts only if `apis[0]` is installed. */
    const char *shared_node;
    /** Built-in graphics have the same nodes, so nodes count only if this library is installed. */
    const char *compute_library;
    /** For a vendor that also makes built-in graphics: a glob with one match for each GPU. */
    const char *graphics_devices;
};

/** What PyTorch, Ray and vLLM call this accelerator. NULL where nobody knows. */
struct framework {
    const char *device_name;
    const char *device_type;
    const char *dispatch_key;
    const char *communication_backend;
    const char *ray_device_key;
    const char *ray_variable; /**< The mask that Ray rewrites for each worker. */
    const char *ray_noset;    /**< The variable that stops Ray from rewriting that mask. */
    const char *vllm_worker;  /**< vLLM's worker class, with its module. */
    /** For a training worker: blank-separated `NAME=value`, or `NAME?=value` for a default. */
    const char *custom_variables;
    const char *vllm_variables; /**< Likewise for a vLLM worker, without its mask and Ray's flag. */
};

enum {
    VENDOR_LIMIT = 32,
    VENDOR_VARIABLE_LIMIT = 3,
};

struct vendor {
    const char *name;
    /** The aliases of the mask, in the runtime's order of precedence. */
    struct variable variables[VENDOR_VARIABLE_LIMIT];
    /** The lower mask: ROCR_VISIBLE_DEVICES. The aliases index the devices that it leaves. */
    const char *lower_variable;
    const struct lower_layer *lower_layer; /**< The library that reads the lower mask. */
    /** Frameworks raise an error if the aliases differ, so `visshim run` writes only this one. */
    const char *sole_alias;
    /** Variables that container runtimes read, with the host's numbers. They are no masks. */
    const char *container_variables[3];
    /** The option that gives `docker run` the devices; NULL for one `--device` for each node. */
    const char *container_option;
    /** Other variables that people mistake for the mask. */
    const char *look_alikes[3];
    /** A variable such as ASCEND_DEVICE_ID: the logical device of a thread that has no other. */
    const char *default_device_variable;
    /** Unless this is PCI_BUS_ID, devices are sorted by speed, not as nvidia-smi lists them. */
    const char *order_variable;
    bool rejects_bad_order; /**< The runtime fails to start if `order_variable` is invalid. */
    /** SYCL's variable, which picks from what the mask leaves, as in `level_zero:0,1`. */
    const char *selector_variable;
    const char *selector_backend;
    /** If this variable is set or this pipe exists, a daemon (MPS) renumbers the devices. */
    const char *multiplexer_variable;
    const char *multiplexer_pipe;

    /** The first is the one that visshim asks about devices. */
    const struct interface *apis[4];
    /** Its runtime checks the driver's answers, and fails if the shim translates ordinals there. */
    bool driver_is_verified;

    const char *management_tool; /**< Such as nvidia-smi. */
    const char *nvml_library;    /**< The library behind that tool, if it has NVML's functions. */
    const struct node_map *node_map; /**< NULL if its devices cannot be isolated. */

    struct grammar grammar;
    struct detection_clues detection;
    struct framework framework;
};

/** Every vendor, then NULL. */
extern const struct vendor *const registry_vendors[];

/** The vendors' names as "nvidia|amd|...", for the functions of util/keywords.h. */
extern const char registry_names[];

/** Stands for any name that is not in the registry: it reads CUDA_VISIBLE_DEVICES. */
extern const struct vendor unknown_vendor;

/** Stands for a machine with no accelerator: it has a framework entry, and nothing else. */
extern const struct vendor cpu_vendor;

/* Interfaces that several vendors offer. */
extern const struct interface hip_api;
extern const struct interface cuda_runtime_api;
extern const struct interface cuda_driver_api;

#define FOR_EACH_VENDOR(item) \
    for (const struct vendor *const *at_ = registry_vendors, *(item); ((item) = *at_); at_++)

#define FOR_EACH_VARIABLE(item, vendor)                       \
    for (const struct variable *(item) = (vendor)->variables; \
         (item) < (vendor)->variables + VENDOR_VARIABLE_LIMIT && (item)->name; (item)++)
