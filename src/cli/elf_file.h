/* The ELF files that make up a program, on disk or in a running process. */
#pragma once

#include "cli/binary.h"
#include "registry/vendor.h"

/** A program or library. In a list of these, only the first may be a program. */
struct elf_file {
    const char *name;              /**< As in DT_NEEDED, such as libcuda.so.1. */
    const char *path;              /**< NULL if it was not found; `binary` is then empty. */
    const struct elf_file *needer; /**< The first file that has it in DT_NEEDED, or NULL. */
    struct binary binary;
    struct elf_file *next;
};

/** As binary_read(), for the file at @p path. Every error also sets @p problem to a phrase. */
int elf_file_read(struct arena *arena, const char *path, enum binary_depth depth,
                  struct binary *binary, const char **problem);

/** The vendor that the shim would choose for @p library, one of @p all, which implements @p api. */
const struct vendor *elf_file_vendor(const struct elf_file *all, const struct elf_file *library,
                                     const struct interface *api, char *const *environment);

/** Appends to @p file, breadth first, each library that glibc's loader would bring in with it. */
void elf_file_add_needs(struct arena *arena, struct elf_file *file);

/** The file that execvp() would choose for @p name, or NULL. */
const char *program_find(struct arena *arena, const char *name);

/** Why the shim cannot be preloaded when this user runs the file, such as "is static"; or NULL. */
const char *program_obstacle(struct arena *arena, const char *path, const struct binary *binary);

/** Whether the file system of @p path has the statvfs(3) @p flag, such as ST_NOEXEC. */
bool path_is_mounted_with(const char *path, unsigned long flag);
