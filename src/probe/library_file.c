/*
 * Reads a library's ELF file, which may be damaged, to learn whose runtime it is. We avoid the
 * loader, whose locks may stay held after a fork, and libelf, which libvisshim-api does not link.
 */
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "probe/locate.h"
#include "registry/signature.h"

/* A mapped ELF file. A table that is missing, or lies outside the file, has a size of 0. */
struct object_file {
    char *bytes;
    size_t size;
    const ElfW(Sym) * symbols;
    size_t symbol_count;
    const ElfW(Dyn) * dynamic;
    size_t dynamic_count;
    const char *strings;
    size_t strings_size;
};

/* The table of @p size bytes at @p offset, with its @p count of entries; NULL if out of bounds. */
static const void *find_table(const struct object_file *file, size_t offset, size_t size,
                              size_t entry_size, size_t *count)
{
    bool fits =
        offset <= file->size && size <= file->size - offset && (entry_size == 1 || offset % 8 == 0);

    *count = fits ? size / entry_size : 0;
    return fits ? file->bytes + offset : NULL;
}

static void read_sections(struct object_file *file)
{
    const ElfW(Ehdr) *header = (const void *)file->bytes;
    size_t count;
    const ElfW(Shdr) *sections = find_table(
        file, header->e_shoff, header->e_shnum * sizeof *sections, sizeof *sections, &count);

    for (size_t i = 0; i < count; i++) {
        const ElfW(Shdr) *section = &sections[i];

        if (section->sh_type == SHT_DYNAMIC) {
            file->dynamic = find_table(file, section->sh_offset, section->sh_size,
                                       sizeof(ElfW(Dyn)), &file->dynamic_count);
        } else if (section->sh_type == SHT_DYNSYM && section->sh_link < count) {
            const ElfW(Shdr) *link = &sections[section->sh_link];

            file->symbols = find_table(file, section->sh_offset, section->sh_size,
                                       sizeof(ElfW(Sym)), &file->symbol_count);
            file->strings =
                find_table(file, link->sh_offset, link->sh_size, 1, &file->strings_size);
        }
    }
    if (file->strings_size && file->strings[file->strings_size - 1] != '\0')
        file->strings_size = 0;
}

/* Maps the file at @p path. The result's `size` is 0 if the file cannot be read. */
static struct object_file map_file(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status = {0};

    if (descriptor < 0)
        return (struct object_file){0};
    fstat(descriptor, &status);

    char *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    return (struct object_file){bytes, .size = bytes == MAP_FAILED ? 0 : (size_t)status.st_size};
}

static const char *string_at(const struct object_file *file, size_t offset)
{
    return offset < file->strings_size ? file->strings + offset : "";
}

static bool defines_symbol(const struct object_file *file, const char *name)
{
    /* Search the strings first: most libraries lack the name, and some have 100,000 symbols. */
    if (!file->strings_size || !memmem(file->strings, file->strings_size, name, strlen(name) + 1))
        return false;
    for (size_t i = 0; i < file->symbol_count; i++)
        if (file->symbols[i].st_shndx != SHN_UNDEF &&
            strcmp(string_at(file, file->symbols[i].st_name), name) == 0)
            return true;
    return false;
}

static bool file_is_runtime(const struct object_file *file, const char *path,
                            const struct interface *api)
{
    struct signature_evidence evidence = {.api = api};

    if (!defines_symbol(file, api->count_function) ||
        !defines_symbol(file, interface_second_symbol(api)))
        return false;
    signature_add_name(&evidence, path);
    for (size_t i = 0; i < file->symbol_count; i++)
        signature_add_entry(&evidence, string_at(file, file->symbols[i].st_name),
                            file->symbols[i].st_info, file->symbols[i].st_shndx);
    return signature_is_runtime(&evidence);
}

struct library_file library_file_read(const char *path)
{
    struct object_file file = map_file(path);
    struct library_file library = {.marks = vendors_marked_in(path)};
    char real_path[PATH_MAX];
    size_t count = 0;

    if (file.size >= EI_NIDENT && memcmp(file.bytes, ELFMAG, SELFMAG) == 0) {
        library.is_foreign = file.bytes[EI_CLASS] != ELFCLASS64;
        if (!library.is_foreign && file.size >= sizeof(ElfW(Ehdr)))
            read_sections(&file);
    }
    if (realpath(path, real_path))
        library.marks |= vendors_marked_in(real_path);
    for (size_t i = 0; i < file.dynamic_count; i++)
        if (file.dynamic[i].d_tag == DT_SONAME || file.dynamic[i].d_tag == DT_NEEDED)
            library.marks |= vendors_marked_in(string_at(&file, file.dynamic[i].d_un.d_val));
    FOR_EACH_VENDOR (vendor)
        FOR_EACH (api, vendor->apis)
            if (count < LENGTH(library.offers) && !library_file_offers(&library, *api) &&
                file_is_runtime(&file, path, *api))
                library.offers[count++] = *api;
    if (file.size)
        munmap(file.bytes, file.size);
    return library;
}

bool library_file_offers(const struct library_file *file, const struct interface *api)
{
    FOR_EACH (offered, file->offers)
        if (*offered == api)
            return true;
    return false;
}
