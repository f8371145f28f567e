/* The dynamic tables of an ELF file on disk, which may be damaged. The loader is not asked. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

/** A table that is missing, or that does not lie inside the file, has a size of 0. */
struct object_file {
    bool is_foreign; /**< It is for the other word size, so the loader passes over it. */
    const ElfW(Sym) * symbols;
    size_t symbol_count;
    const ElfW(Dyn) * dynamic;
    size_t dynamic_count;
    const char *strings;
    size_t strings_size;
    char *bytes;
    size_t size;
};

/** Maps the file. One that cannot be read, or is no ELF file, has no tables. */
struct object_file object_file_open(const char *path);

void object_file_close(struct object_file *file);

/** The string at @p offset, or "" if there is none. */
static inline const char *object_file_string(const struct object_file *file, size_t offset)
{
    return offset < file->strings_size ? file->strings + offset : "";
}
