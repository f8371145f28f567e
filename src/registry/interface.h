/* The facts about one C interface. Every array ends at its first NULL, or when it is full. */
#pragma once

#include "registry/function.h"

/** The calls of an interface that binds threads to contexts and has no set-device. */
struct context_calls {
    const char *set_current;     /**< `(void *context)` */
    const char *push_current;    /**< `(void *context)`; used if set_current is absent. */
    const char *get_device;      /**< `(int *ordinal)`, of the current context. */
    const char *primary_retain;  /**< `(void **context, int ordinal)` */
    const char *primary_release; /**< `(int ordinal)` */
    const char *primary_state;   /**< `(int ordinal, unsigned *flags, int *active)` */
};

/** The calls of an interface with neither ordinals nor a current device. See query.h. */
struct handle_calls {
    const char *devices; /**< Lists the devices of one driver. `count_function` lists drivers. */
    const char *properties;
    const char *pci_properties;
};

/** How `visshim list` and the C API read a device. Any of these may be NULL. */
struct describing_calls {
    const char *name;        /**< `(char *name, int size, int ordinal)` */
    const char *uuid;        /**< `(char uuid[16], int ordinal)` */
    const char *slice_uuid;  /**< As `uuid`, but a MIG slice gets its own UUID, not its card's. */
    const char *pci_address; /**< `(char *address, int size, int ordinal)` */
    const char *properties;  /**< `(void *properties, int ordinal)`; they begin with the name. */
    const char *model;       /**< `const char *(void)`: one name for all devices. */
    const char *error_text;  /**< `const char *(int error)` */
    bool ordinal_first;      /**< uuid, pci_address and properties take the ordinal first. */
    bool uuid_is_text;       /**< The 16 bytes are hexadecimal digits already. */
};

/**
 * A library that reads the mask on an interface's behalf, as HSA does under HIP. It is recognised
 * by its file name together with an entry point that its loader or its public API requires. Any
 * other export may be gone in the next release.
 */
struct companion {
    const char *entry_point;
    const char *file; /**< A file name prefix: "libigdrcl" matches libigdrcl_legacy1.so too. */
    /** The runtime loads it only as it starts. The companion before it has a complete `file`. */
    bool is_plugin;
};

/** What an OpenCL loader looks up in each driver (cl_khr_icd). */
#define OPENCL_ENTRY_POINT "clGetExtensionFunctionAddress"

/** One C interface. Several vendors may offer the same one, and one vendor several. */
struct interface {
    const char *name;
    /** A function belongs to the interface if the first word of its name is one of these. */
    const char *prefixes[8];
    /** File names to try, in order, when visshim itself opens the runtime. */
    const char *libraries[8];

    /** A library offers the interface if it defines this and interface_second_symbol(). */
    const char *count_function;
    const char *set_function;
    const char *get_function;
    const char *init_function;
    /** If the runtime is linked to a companion, that one comes first. */
    struct companion companions[2];
    /** Soname prefixes of libraries that use it, and whose licence forbids any change to them. */
    const char *unmodifiable[2];
    const struct context_calls *contexts;
    const struct handle_calls *handles;
    struct describing_calls describe;

    /** Rows for all other functions that are not plain ROLE_USES. An empty name ends them. */
    const struct function *functions;
    /** The rows were checked against the vendor's header, so no ordinal is missing. */
    bool ordinals_complete;

    int invalid_device;
    int no_device;
    int not_initialised;     /**< The error of count_function before init_function, or 0. */
    int already_initialised; /**< The error of a harmless second init_function, or 0. */

    bool threads_start_unbound; /**< A new thread has no device, rather than device 0. */
    bool selection_is_counted;  /**< Each set-device takes a reference, until ROLE_RELEASE. */
    bool selection_is_free;     /**< Set-device creates no context. */
    /** Set-device creates a context in a library that defines this symbol. */
    const char *selection_opens_since;
    /** Of the ROLE_USES functions, only those with `opens_device` take anything on a device. */
    bool only_marked_calls_open;
    bool crashes_without_device;
    bool reads_mask_at_load; /**< A constructor reads the mask, even if no call ever follows. */
    bool init_is_retried;    /**< After it found no device, init_function reads the mask again. */
};
