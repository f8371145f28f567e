/* What the shim must know about one function of a vendor's C interface. */
#pragma once

#include "registry/layout.h"

/**
 * What a call means for the choice of device.
 *
 * A ROLE_USES, ROLE_QUERY or ROLE_INERT function without ordinals may have any signature, because
 * the shim only jumps to it. The shim calls all others, so they must take only integers and
 * pointers. The shim never makes a ROLE_INERT or ROLE_PASSIVE call fail, so a function that does
 * not return an error code needs one of those two roles.
 */
enum role {
    ROLE_USES,        /**< Needs the thread's device. A function without a row has this role. */
    ROLE_QUERY,       /**< Initialises the runtime, but needs no current device. */
    ROLE_INERT,       /**< Never reads the mask: error strings, descriptors. */
    ROLE_PASSIVE,     /**< Needs no device, but some versions initialise the runtime in it. */
    ROLE_LOOKUP,      /**< Passive, and finds functions: `(const char *name, void **out, ...)`. */
    ROLE_INIT,        /**< The explicit initialisation. */
    ROLE_COUNT,       /**< `(int *count)`. */
    ROLE_SET_DEVICE,  /**< Selects the ordinal in its first argument. */
    ROLE_GET_DEVICE,  /**< `(int *ordinal)`. */
    ROLE_SET_CONTEXT, /**< May change the thread's device in some other way. */
    ROLE_PREFER,      /**< `(int *ordinals, int count)`: a default, which set-device overrules. */
    ROLE_PUSH,        /**< As ROLE_SET_CONTEXT, until ROLE_POP. */
    ROLE_POP,
    ROLE_GET_CONTEXT,   /**< Reads the thread's context, or that context's device. */
    ROLE_CHECK_CONTEXT, /**< cudart's ROLE_GET_CONTEXT. Only shim/dispatch/lookup.c gives it. */
    ROLE_RELEASE,       /**< Drops one reference to the device in its first argument. */
    ROLE_RESET,         /**< Tears down the device in its first argument, whoever holds it. */
    ROLE_TAKE_ERROR,    /**< Returns the thread's last error and clears it. */
    ROLE_PEEK_ERROR,    /**< Returns the thread's last error. */
};

/** How an argument carries ordinals. */
enum carrier {
    CARRIES_NOTHING,
    CARRIES_VALUE,      /**< An `int`. A negative one stands for the host or for no device. */
    CARRIES_RESULT,     /**< An `int *` that receives an ordinal; a hidden device reads as 0. */
    CARRIES_FOUND,      /**< As CARRIES_RESULT, but a hidden device makes the call fail. */
    CARRIES_FOUND_LIST, /**< An `int *` that receives a list; hidden devices are left out. */
    CARRIES_ALL,        /**< An `int *` that receives the ordinal of every device. */
    CARRIES_RETURN,     /**< No argument: the function returns an ordinal, and no error code. */
    CARRIES_LOCATION,   /**< A LAYOUT_LOCATION by value, which fills one register. */
    CARRIES_INPUT,      /**< A pointer to structures that the runtime reads. */
    CARRIES_OUTPUT,     /**< A pointer to a structure that the runtime fills. */
    CARRIES_ATTRIBUTE,  /**< A buffer for an attribute, or an array of buffers for several. */
};

enum {
    NO_ARGUMENT = UINT8_MAX,
};

struct ordinal {
    uint8_t carrier;  /**< An enum carrier. */
    uint8_t argument; /**< Counted from 0. */
    uint8_t shape;    /**< An enum layout_name; for CARRIES_ATTRIBUTE, an enum attribute_family. */
    /* The numbers of other arguments that the carrier needs, or NO_ARGUMENT. */
    uint8_t count;    /**< The number of structures or attributes, or a pointer that receives it. */
    uint8_t size;     /**< The room in the buffer: bytes for an attribute, entries for a list. */
    uint8_t selector; /**< Which attribute is asked for. */
};

enum {
    FUNCTION_NAME_SIZE = 56,
    FUNCTION_MARKER_SIZE = 32,
    FUNCTION_ORDINAL_LIMIT = 3,
    FUNCTION_ARGUMENT_LIMIT = 12,
};

/** One row. It has no pointer to relocate, so a process with no runtime never touches its page. */
struct function {
    char name[FUNCTION_NAME_SIZE];
    uint8_t role;           /**< An enum role. */
    uint8_t argument_count; /**< Needed only above six, where arguments reach the stack. */
    /** The call takes memory on a device: the thread's for ROLE_USES, else its first ordinal. */
    bool opens_device;
    struct ordinal ordinals[FUNCTION_ORDINAL_LIMIT];
    /**
     * For a function that changed and kept its name: in a library that defines this symbol, the
     * next row replaces this one. See translate_revision().
     */
    char revised_by[FUNCTION_MARKER_SIZE];
};
