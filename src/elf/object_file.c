#include "elf/object_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Points @p table at @p size bytes of the file. Returns how many entries they hold, or 0. */
static size_t find_table(const struct object_file *file, size_t offset, size_t size,
                         size_t entry_size, const void **table)
{
    if (offset > file->size || size > file->size - offset || (entry_size > 1 && offset % 8))
        return 0;
    *table = file->bytes + offset;
    return size / entry_size;
}

static void read_sections(struct object_file *file)
{
    const ElfW(Ehdr) *header = (const void *)file->bytes;
    const void *table = NULL;
    size_t count = find_table(file, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr)),
                              sizeof(ElfW(Shdr)), &table);
    const ElfW(Shdr) *sections = table;

    for (size_t i = 0; i < count; i++) {
        const ElfW(Shdr) *section = &sections[i];

        if (section->sh_type == SHT_DYNAMIC) {
            file->dynamic_count =
                find_table(file, section->sh_offset, section->sh_size, sizeof(ElfW(Dyn)), &table);
            file->dynamic = table;
        } else if (section->sh_type == SHT_DYNSYM && section->sh_link < count) {
            const ElfW(Shdr) *link = &sections[section->sh_link];

            file->symbol_count =
                find_table(file, section->sh_offset, section->sh_size, sizeof(ElfW(Sym)), &table);
            file->symbols = table;
            file->strings_size = find_table(file, link->sh_offset, link->sh_size, 1, &table);
            file->strings = table;
        }
    }
    if (file->strings_size && file->strings[file->strings_size - 1] != '\0')
        file->strings_size = 0;
}

struct object_file object_file_open(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status = {0};

    if (descriptor < 0)
        return (struct object_file){0};
    fstat(descriptor, &status);

    struct object_file file = {.size = (size_t)status.st_size};
    file.bytes = mmap(NULL, file.size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file.bytes == MAP_FAILED)
        return (struct object_file){0};
    if (file.size >= EI_NIDENT && memcmp(file.bytes, ELFMAG, SELFMAG) == 0) {
        file.is_foreign = file.bytes[EI_CLASS] != ELFCLASS64;
        if (!file.is_foreign && file.size >= sizeof(ElfW(Ehdr)))
            read_sections(&file);
    }
    return file;
}

void object_file_close(struct object_file *file)
{
    if (file->bytes)
        munmap(file->bytes, file->size);
    *file = (struct object_file){0};
}
