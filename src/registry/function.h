/* What the shim must know about one function of a vendor's C interface. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/**
 * What a call means for the choice of device.
 *
 * The shim jumps to a ROLE_USES, ROLE_QUERY or ROLE_INERT function without ordinals, whatever its
 * signature. It calls any other, so those take integers and pointers alone. A function that does
 * not return an error code must be ROLE_INERT or ROLE_PASSIVE, which are never failed.
 */
enum role {
    ROLE_USES,        /**< Needs the thread's device. A function without a row has this role. */
    ROLE_QUERY,       /**< Initialises the runtime, but needs no current device. */
    ROLE_INERT,       /**< Never reads the mask: error strings, descriptors. */
    ROLE_PASSIVE,     /**< Needs no device, but some versions initialise the runtime in it. */
    ROLE_LOOKUP,      /**< Passive, and `(const char *name, void **function, ...)`. */
    ROLE_INIT,        /**< The explicit initialisation. */
    ROLE_COUNT,       /**< `(int *count)`. */
    ROLE_SET_DEVICE,  /**< Selects the ordinal in its first argument. */
    ROLE_GET_DEVICE,  /**< `(int *ordinal)`. */
    ROLE_SET_CONTEXT, /**< May change the thread's device in some other way. */
    ROLE_GET_CONTEXT, /**< Reads the thread's context, or that context's device. */
    ROLE_RELEASE,     /**< Drops one reference to the device in its first argument. */
    ROLE_RESET,       /**< Tears down the device in its first argument, whoever holds it. */
    ROLE_TAKE_ERROR,  /**< Returns the thread's last error and clears it. */
    ROLE_PEEK_ERROR,  /**< Returns the thread's last error. */
};

/** How an argument carries ordinals. */
enum carrier {
    CARRIES_NOTHING,
    CARRIES_VALUE,  /**< An `int`. A negative one stands for the host or for no device. */
    CARRIES_RESULT, /**< An `int *` that receives an ordinal; a hidden device reads as 0. */
    CARRIES_FOUND,  /**< The same, but a hidden device fails the call. */
};

struct ordinal {
    uint8_t carrier;  /**< An enum carrier. */
    uint8_t argument; /**< Counted from 0. */
};

enum {
    FUNCTION_NAME_SIZE = 56,
    FUNCTION_ORDINAL_LIMIT = 3,
    FUNCTION_ARGUMENT_LIMIT = 12,
};

/** Rows hold no pointer, so that a process which loads no runtime never touches their pages. */
struct function {
    char name[FUNCTION_NAME_SIZE];
    uint8_t role;           /**< An enum role. */
    uint8_t argument_count; /**< Needed only above six, where arguments reach the stack. */
    struct ordinal ordinals[FUNCTION_ORDINAL_LIMIT];
};

#define TAKES(index)                                  \
    {                                                 \
        .carrier = CARRIES_VALUE, .argument = (index) \
    }
#define GIVES(index)                                   \
    {                                                  \
        .carrier = CARRIES_RESULT, .argument = (index) \
    }
#define FINDS(index)                                  \
    {                                                 \
        .carrier = CARRIES_FOUND, .argument = (index) \
    }
