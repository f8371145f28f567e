/* The ELF files that make up a program, on disk or in a running process. */
#pragma once

#include "cli/binary.h"
#include "registry/vendor.h"

/** Libraries form a list, whose head may be a program. */
struct elf_file {
    const char *name;              /**< What it was asked for by. */
    const char *path;              /**< NULL if it was not found; `binary` is then empty. */
    const struct elf_file *needer; /**< The first file that needs it, or NULL. */
    struct binary binary;
    struct elf_file *next;
};

/** binary_read() on a file. Any negative errno comes with a phrase in @p problem. */
int elf_file_read(struct arena *arena, const char *path, enum binary_depth depth,
                  struct binary *binary, const char **problem);

/** Whose runtime of @p api @p library is, among @p all, as the shim would decide it. */
const struct vendor *elf_file_vendor(const struct elf_file *all, const struct elf_file *library,
                                     const struct interface *api, char *const *environment);
