/* What is true of each vendor. Every list here ends at its first NULL, or when it is full. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "registry/function.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/** Walks one of the registry's lists of pointers. */
#define FOR_EACH(item, list) \
    for (__typeof__(&(list)[0]) item = (list); (item) < (list) + LENGTH(list) && *(item); (item)++)

/** The calls of an interface that binds threads to contexts and has no set-device. */
struct context_calls {
    const char *set_current;     /**< `(void *context)` */
    const char *push_current;    /**< The same; used where set_current is absent. */
    const char *get_device;      /**< `(int *ordinal)`, of the current context. */
    const char *primary_retain;  /**< `(void **context, int ordinal)` */
    const char *primary_release; /**< `(int ordinal)` */
    const char *primary_state;   /**< `(int ordinal, unsigned *flags, int *active)` */
};

/** How `visshim list` and the C API read a device. Any of these may be NULL. */
struct describing_calls {
    const char *handle;      /**< `(void *handle, int ordinal)`, where a device is no `int`. */
    const char *name;        /**< `(char *name, int size, device)` */
    const char *uuid;        /**< `(char uuid[16], device)` */
    const char *pci_address; /**< `(char *address, int size, int ordinal)` */
    const char *properties;  /**< `(void *properties, int ordinal)`; they begin with the name. */
    const char *model;       /**< `const char *(void)`: one name for all devices. */
    const char *error_text;  /**< `const char *(int error)` */
    bool ordinal_first;      /**< The ordinal leads in uuid, pci_address and properties. */
    bool uuid_is_text;       /**< The 16 bytes are hexadecimal digits already. */
};

/** One C interface. Several vendors may offer the same one, and one vendor several. */
struct interface {
    const char *name;
    /** A function belongs to it if its name begins with one of these, as a whole word. */
    const char *prefixes[8];
    /** File names to try, in order, when visshim itself opens the runtime. */
    const char *libraries[8];

    /** A library that defines count_function and set_function (else init_function) offers it. */
    const char *count_function;
    const char *set_function;
    const char *get_function;
    const char *init_function;
    /** A library that defines this symbol reads the mask on the interface's behalf. */
    const char *companion_symbol;
    const struct context_calls *contexts;
    struct describing_calls describe;

    /** Rows for all other functions that are not plain ROLE_USES. An empty name ends them. */
    const struct function *functions;
    /** The rows were checked against the vendor's header, so no ordinal is missing. */
    bool ordinals_complete;

    int invalid_device;
    int no_device;
    int not_initialised;     /**< What the count gives before init_function; 0 if it works. */
    int already_initialised; /**< What a harmless second init_function gives, if not 0. */

    bool threads_start_unbound; /**< A new thread has no device, rather than device 0. */
    bool selection_is_counted;  /**< Each set-device takes a reference, until ROLE_RELEASE. */
    bool selection_is_free;     /**< Set-device creates no context. */
    bool crashes_without_device;
};

enum variable_kind {
    VARIABLE_READ,      /**< The runtime reads it. */
    VARIABLE_LAUNCHERS, /**< Launchers set it; it is copied to the primary variable. */
    VARIABLE_UNPROVEN,  /**< In use, with unknown precedence; it counts if no other is set. */
};

struct variable {
    const char *name;
    enum variable_kind kind;
    bool primary; /**< The one to recommend, where that is not the first that the runtime reads. */
};

/** What PyTorch, Ray and vLLM call this accelerator. NULL where nobody knows. */
struct framework {
    const char *device_name;
    const char *device_type;
    const char *dispatch_key;
    const char *communication_backend;
    const char *ray_device_key;
    const char *ray_variable;    /**< The mask that Ray rewrites for each worker. */
    const char *ray_noset;       /**< The flag that stops it. */
    const char *vllm_workers[2]; /**< Worker classes of engine V1 and V0. */
    /** Blank-separated `NAME=value`. `NAME?=value` yields to the environment. */
    const char *custom_variables;
    const char *vllm_variables; /**< The same, less the mask and Ray's flag. */
};

enum {
    VENDOR_LIMIT = 32,
    VENDOR_VARIABLE_LIMIT = 3,
};

struct vendor {
    const char *name;
    /** The aliases of the mask, in the runtime's order of precedence. */
    struct variable variables[VENDOR_VARIABLE_LIMIT];
    /** A mask applied first; the aliases index what it leaves. */
    const char *lower_variable;
    /** Names that container runtimes read, with host numbers. They are look-alikes too. */
    const char *container_variables[3];
    /** Other names that people take for the mask. */
    const char *look_alikes[3];
    /** Names the logical device of a thread when nothing else does. */
    const char *default_device_variable;
    /** Sorts devices by speed unless it is PCI_BUS_ID, so indices may differ from the tool's. */
    const char *order_variable;
    /** This and a number is a valid mask entry, which only the runtime can resolve. */
    const char *group_prefix;
    bool mask_must_ascend;

    /** The interface to ask about devices comes first. */
    const struct interface *apis[4];

    /* Evidence, for interfaces that several vendors offer and for detection. */
    bool owns_shared_apis;        /**< It wins where there is no evidence. */
    const char *path_markers[4];  /**< Parts of the path or soname of its libraries. */
    const char *root_variable;    /**< Its toolkit sets this to its install root. */
    const char *control_nodes[3]; /**< A machine that has one of these has its devices. */
    const char *device_nodes;     /**< A glob with one match for each device. */
    const char *install_roots[2]; /**< Its libraries are in lib or lib64 below these. */
    const char *management_tool;

    struct framework framework;
};

/** Every vendor, then NULL. */
extern const struct vendor *const registry_vendors[];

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
