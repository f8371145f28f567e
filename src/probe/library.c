#include "probe/library.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "registry/signature.h"

struct table {
    const char *bytes;
    size_t size;
};

/* Empty unless the part lies inside @p whole. */
static struct table part_of(struct table whole, size_t offset, size_t size, size_t alignment)
{
    bool fits = offset <= whole.size && size <= whole.size - offset && offset % alignment == 0;

    return fits ? (struct table){whole.bytes + offset, size} : (struct table){0};
}

static bool defines(struct table symbols, struct table strings, const char *name)
{
    const ElfW(Sym) *symbol = (const void *)symbols.bytes;

    if (!memmem(strings.bytes, strings.size, name, strlen(name) + 1))
        return false;
    for (size_t left = symbols.size / sizeof *symbol; left > 0; left--, symbol++)
        if (symbol->st_shndx != SHN_UNDEF && symbol->st_name < strings.size &&
            strcmp(strings.bytes + symbol->st_name, name) == 0)
            return true;
    return false;
}

static bool is_runtime(const char *path, const struct interface *api, struct table symbols,
                       struct table strings)
{
    struct signature_evidence evidence = {.api = api};
    const ElfW(Sym) *symbol = (const void *)symbols.bytes;

    signature_add_name(&evidence, path);
    for (size_t left = symbols.size / sizeof *symbol; left > 0; left--, symbol++)
        if (symbol->st_name < strings.size)
            signature_add_entry(&evidence, strings.bytes + symbol->st_name, symbol->st_info,
                                symbol->st_shndx);
    return signature_is_runtime(&evidence);
}

static void read_symbols(struct library_file *file, const char *path, struct table symbols,
                         struct table strings)
{
    size_t count = 0;

    FOR_EACH_VENDOR (vendor)
        FOR_EACH (api, vendor->apis)
            if (count < LENGTH(file->offers) && !library_file_offers(file, *api) &&
                defines(symbols, strings, (*api)->count_function) &&
                defines(symbols, strings, interface_second_symbol(*api)) &&
                is_runtime(path, *api, symbols, strings))
                file->offers[count++] = *api;
}

static void read_sections(struct library_file *file, const char *path, struct table image)
{
    const ElfW(Ehdr) *header = (const void *)image.bytes;
    struct table all = part_of(image, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr)), 8);
    const ElfW(Shdr) *sections = (const void *)all.bytes;
    size_t count = all.size / sizeof *sections;

    for (size_t i = 0; i < count; i++) {
        const ElfW(Shdr) *link = &sections[sections[i].sh_link % count];
        struct table table = part_of(image, sections[i].sh_offset, sections[i].sh_size, 8);
        struct table strings = part_of(image, link->sh_offset, link->sh_size, 1);
        const ElfW(Dyn) *entry = (const void *)table.bytes;

        if (!strings.size || strings.bytes[strings.size - 1])
            continue;
        if (sections[i].sh_type == SHT_DYNSYM)
            read_symbols(file, path, table, strings);
        if (sections[i].sh_type != SHT_DYNAMIC)
            continue;
        for (size_t left = table.size / sizeof *entry; left > 0; left--, entry++)
            if ((entry->d_tag == DT_SONAME || entry->d_tag == DT_NEEDED) &&
                entry->d_un.d_val < strings.size)
                file->marks |= vendors_marked_in(strings.bytes + entry->d_un.d_val);
    }
}

struct library_file library_file_read(const char *path)
{
    struct library_file file = {.marks = vendors_marked_in(path)};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char real_path[PATH_MAX];
    struct stat status = {0};

    if (descriptor < 0)
        return file;
    if (realpath(path, real_path))
        file.marks |= vendors_marked_in(real_path);
    fstat(descriptor, &status);

    size_t size = (size_t)status.st_size;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return file;
    if (size >= EI_NIDENT && memcmp(bytes, ELFMAG, SELFMAG) == 0) {
        file.is_foreign = bytes[EI_CLASS] != ELFCLASS64;
        if (!file.is_foreign && size >= sizeof(ElfW(Ehdr)))
            read_sections(&file, path, (struct table){bytes, size});
    }
    munmap(bytes, size);
    return file;
}

bool library_file_offers(const struct library_file *file, const struct interface *api)
{
    FOR_EACH (offered, file->offers)
        if (*offered == api)
            return true;
    return false;
}
