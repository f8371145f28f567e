/* Parses the bytes of an ELF program or library, to learn which runtimes it has or needs. */
#pragma once

#include "registry/registry.h"
#include "util/arena.h"

enum {
    BINARY_INTERFACE_LIMIT = 32,
    BINARY_NEED_LIMIT = 1024,
};

/** The arrays of interfaces end at their first NULL, or when full. Strings are not escaped. */
struct binary {
    /** e_machine, with EI_CLASS and EI_DATA in the high bytes. A process cannot mix two values. */
    uint32_t architecture;
    bool is_program;
    const char *interpreter; /**< NULL in a static program and in most libraries. */

    const char *soname;
    const char *rpath;
    const char *runpath;
    const char **needed; /**< Ends with NULL. */

    /* These fields need BINARY_SYMBOLS. */
    /** It calls __gmon_start__ when it is loaded, which is how the shim learns of it. */
    bool has_load_callback;
    bool is_shim;

    /** The APIs that it implements. */
    const struct interface *offers[BINARY_INTERFACE_LIMIT];

    /* These fields need BINARY_CONSTANTS. */
    bool embeds_cudart;
    /** The APIs that it may load: it holds a name such as "libcuda.so.1", or forwards calls. */
    const struct interface *names[BINARY_INTERFACE_LIMIT];
};

enum binary_depth {
    BINARY_HEADERS, /**< Read the fields up to `needed`. */
    BINARY_SYMBOLS,
    BINARY_CONSTANTS, /**< Also search .rodata for library names. */
};

/**
 * Libelf may write to @p bytes; the result does not point into them. Returns 0, -ENOMEM, or
 * -ENOEXEC with a phrase such as "it is cut short" in @p problem.
 */
int binary_read(struct arena *arena, char *bytes, size_t size, enum binary_depth depth,
                struct binary *binary, const char **problem);

/** The `architecture` of this program. */
uint32_t binary_own_architecture(void);

static inline bool binary_is_static(const struct binary *binary)
{
    return binary->is_program && !binary->interpreter;
}

/** The name of @p architecture, such as `x86-64`; `ELF machine 258` for a rare one. */
const char *binary_architecture(struct arena *arena, uint32_t architecture);
