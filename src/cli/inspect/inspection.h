/* Which runtimes a file uses, and whether the shim can reach them. */
#pragma once

#include "cli/elf_file.h"
#include "core/findings/finding.h"

enum relation {
    RELATION_IS,
    RELATION_NEEDS,
    RELATION_EMBEDS, /**< It is linked statically. */
    RELATION_NAMES,  /**< The file holds its name, so it may load it while it runs. */
};

struct use {
    enum relation relation;
    const struct interface *api;
    const struct vendor *vendor;
    const struct elf_file *library; /**< The file that is, embeds or names the runtime. */
    struct use *next;
};

struct inspection {
    const struct elf_file *file; /**< The head of a list, with the libraries that it needs. */
    const char *libc;            /**< `glibc`, `musl` or `other`; NULL if it needs none. */
    bool is_static;
    struct use *uses;
    /** Set if it links a vendor's lower library and not the runtime, as HSA without HIP. */
    const struct vendor *bypassed;
    /** A `not-hooked` for each thing that would keep the shim out, and `mask-bypassed`. */
    struct finding *findings;
};

/** Returns 0, or a negative errno with a phrase in @p problem. */
int inspection_make(struct arena *arena, const char *path, struct inspection *inspection,
                    const char **problem);

/** Appends to @p file, breadth first, every library that loading it here would bring in. */
void needs_follow(struct arena *arena, struct elf_file *file);
