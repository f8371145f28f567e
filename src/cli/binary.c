/* Reads an ELF file's headers, symbols and constants with libelf. The bytes are untrusted. */
#include "cli/binary.h"

#include <errno.h>
#include <gelf.h>
#include <limits.h>
#include <link.h>
#include <string.h>

#include "registry/signature.h"
#include "registry/vendor.h"
#include "util/text.h"

#define LOAD_CALLBACK "__gmon_start__"

struct elf_reader {
    struct arena *arena;
    struct binary *binary;
    const char *bytes;
    size_t size;
    Elf *elf;
    bool is_dynamic;
    GElf_Addr init; /* DT_INIT: the function that the loader calls first. */
};

struct section {
    Elf_Data *data; /* NULL if the file has no such section. */
    size_t strings; /* The index of the section that holds its names. */
    GElf_Addr address;
};

/* A read_*() function that can fail returns a phrase such as these, and NULL on success. */
static const char cut_short[] = "it is cut short; copy or download it again";
static const char damaged[] = "its ELF tables are damaged";

static bool fits(const struct elf_reader *reader, uint64_t offset, uint64_t size)
{
    return offset <= reader->size && size <= reader->size - offset;
}

static void add_api(const struct interface *list[BINARY_INTERFACE_LIMIT],
                    const struct interface *api)
{
    for (int i = 0; i < BINARY_INTERFACE_LIMIT && list[i] != api; i++) {
        if (!list[i]) {
            list[i] = api;
            return;
        }
    }
}

static uint32_t architecture_of(const unsigned char ident[EI_NIDENT], uint16_t machine)
{
    return (uint32_t)ident[EI_CLASS] << 24 | (uint32_t)ident[EI_DATA] << 16 | machine;
}

static const char *read_header(struct elf_reader *reader)
{
    GElf_Ehdr header;

    if (!gelf_getehdr(reader->elf, &header))
        return reader->size < sizeof(header) ? cut_short : damaged;
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        return "it is an ELF file, but neither a program nor a shared library";
    if (!fits(reader, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize) ||
        !fits(reader, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize))
        return cut_short;

    reader->binary->architecture = architecture_of(header.e_ident, header.e_machine);
    reader->binary->is_program = header.e_type == ET_EXEC;
    return NULL;
}

static const char *read_segments(struct elf_reader *reader)
{
    size_t count;

    if (elf_getphdrnum(reader->elf, &count) < 0 || count == 0 || count > INT_MAX)
        return damaged;
    for (int i = 0; i < (int)count; i++) {
        GElf_Phdr segment;

        if (!gelf_getphdr(reader->elf, i, &segment))
            return damaged;
        if (!fits(reader, segment.p_offset, segment.p_filesz))
            return cut_short;
        reader->is_dynamic |= segment.p_type == PT_DYNAMIC;
        if (segment.p_type == PT_INTERP && !reader->binary->interpreter) {
            const char *path = reader->bytes + segment.p_offset;

            reader->binary->interpreter =
                text_copy(reader->arena, path, strnlen(path, segment.p_filesz));
        }
    }
    return NULL;
}

/* The first section of @p type, and of @p name unless that is NULL. */
static struct section find_section(const struct elf_reader *reader, GElf_Word type,
                                   const char *name)
{
    size_t names = 0;
    GElf_Shdr header;

    elf_getshdrstrndx(reader->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == type &&
            (!name || text_equal(name, elf_strptr(reader->elf, names, header.sh_name))))
            return (struct section){elf_getdata(section, NULL), header.sh_link, header.sh_addr};
    }
    return (struct section){0};
}

static const char *read_dynamic(struct elf_reader *reader, struct section table)
{
    struct binary *binary = reader->binary;
    size_t needs = 0;
    GElf_Dyn entry;

    for (int i = 0; gelf_getdyn(table.data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        const char **field = entry.d_tag == DT_SONAME    ? &binary->soname
                             : entry.d_tag == DT_RPATH   ? &binary->rpath
                             : entry.d_tag == DT_RUNPATH ? &binary->runpath
                             : entry.d_tag == DT_NEEDED  ? &binary->needed[needs++]
                                                         : NULL;

        binary->is_program |= entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE);
        if (entry.d_tag == DT_INIT)
            reader->init = entry.d_un.d_ptr;
        if (!field || *field)
            continue;
        if (needs > BINARY_NEED_LIMIT)
            return "it needs over 1,024 libraries";

        const char *text = elf_strptr(reader->elf, table.strings, entry.d_un.d_val);
        if (!text || (entry.d_tag == DT_NEEDED && strnlen(text, PATH_MAX) == PATH_MAX))
            return damaged;
        *field = text_duplicate(reader->arena, text);
    }
    /* Older linkers do not mark a position-independent program. */
    binary->is_program |= binary->interpreter && !binary->soname;
    return NULL;
}

static bool has_name(const char *const *defined, const char *name)
{
    while (*defined && !text_equal(*defined, name))
        defined++;
    return *defined != NULL;
}

/* Whether the file really implements @p api. TensorFlow exports stubs that only forward to it. */
static bool is_runtime(const struct elf_reader *reader, struct section table,
                       const struct interface *api)
{
    struct signature_evidence evidence = {.api = api};
    GElf_Sym symbol;

    if (reader->binary->soname)
        signature_add_name(&evidence, reader->binary->soname);
    for (int i = 1; gelf_getsym(table.data, i, &symbol); i++) {
        const char *name = elf_strptr(reader->elf, table.strings, symbol.st_name);

        if (name)
            signature_add_entry(&evidence, name, symbol.st_info, symbol.st_shndx);
    }
    return reader->binary->is_program || signature_is_runtime(&evidence);
}

static void read_symbols(struct elf_reader *reader, struct section table)
{
    struct binary *binary = reader->binary;
    size_t most = table.data ? table.data->d_size / sizeof(Elf32_Sym) : 0;
    const char **defined = arena_alloc(reader->arena, (most + 1) * sizeof(*defined));
    size_t count = 0;
    GElf_Sym symbol;

    if (!defined)
        return;
    for (int i = 1; gelf_getsym(table.data, i, &symbol); i++) {
        const char *name = elf_strptr(reader->elf, table.strings, symbol.st_name);

        if (symbol.st_shndx == SHN_UNDEF)
            binary->has_load_callback |= text_equal(name, LOAD_CALLBACK);
        else if (name && !text_after(name, "_Z"))
            defined[count++] = name;
    }
    /* The call to __gmon_start__ is in .init, which does not run if -Wl,-init replaced it. */
    binary->has_load_callback &=
        reader->init == find_section(reader, SHT_PROGBITS, ".init").address;
    binary->is_shim = has_name(defined, "visshim_preload_finding");
    FOR_EACH_VENDOR (vendor)
        FOR_EACH (api, vendor->apis)
            if (has_name(defined, (*api)->count_function) &&
                has_name(defined, interface_second_symbol(*api)))
                add_api(is_runtime(reader, table, *api) ? binary->offers : binary->names, *api);
}

static void read_library_name(struct binary *binary, const char *text, size_t room)
{
    if (!memchr(text, '\0', room < NAME_MAX ? room : NAME_MAX))
        return;
    FOR_EACH_VENDOR (vendor)
        FOR_EACH (api, vendor->apis)
            FOR_EACH (name, (*api)->libraries)
                if (text_equal(text, *name))
                    add_api(binary->names, *api);
}

static void read_constants(struct elf_reader *reader)
{
    struct binary *binary = reader->binary;
    const Elf_Data *constants = find_section(reader, SHT_PROGBITS, ".rodata").data;

    if (!constants || !constants->d_buf)
        return;

    const char *start = constants->d_buf;
    const char *end = start + constants->d_size;
    for (const char *at = start; (at = memmem(at, (size_t)(end - at), "lib", 3)); at++)
        read_library_name(binary, at, (size_t)(end - at));

    /*
     * Even a stripped program has this message of a static cudart. It is written in two halves so
     * that visshim does not find it in its own executable.
     */
    const char *marker = text_format(reader->arena, "%s %s", "CUDA driver version is insufficient",
                                     "for CUDA runtime version");
    FOR_EACH (api, binary->names)
        if (*api == &cuda_driver_api && !binary->offers[0])
            binary->embeds_cudart = memmem(start, constants->d_size, marker, strlen(marker));
}

static const char *read_elf(struct elf_reader *reader, enum binary_depth depth)
{
    const char *problem = read_header(reader);

    if (problem || (problem = read_segments(reader)))
        return problem;
    if (reader->is_dynamic) {
        struct section dynamic = find_section(reader, SHT_DYNAMIC, NULL);

        if (!dynamic.data)
            return "its section table is stripped or damaged";
        if ((problem = read_dynamic(reader, dynamic)))
            return problem;
        if (depth >= BINARY_SYMBOLS)
            read_symbols(reader, find_section(reader, SHT_DYNSYM, NULL));
    }
    if (depth == BINARY_CONSTANTS)
        read_constants(reader);
    return NULL;
}

static const char *other_format(const char *bytes, size_t size)
{
    if (size == 0)
        return "it is empty";
    if (size >= 2 && memcmp(bytes, "#!", 2) == 0)
        return "it is a script, not an ELF file; inspect the program or library that it runs";
    if (size < SELFMAG || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return "it is not an ELF file; give a program or a shared library";
    return size < sizeof(Elf32_Ehdr) ? cut_short : NULL;
}

int binary_read(struct arena *arena, char *bytes, size_t size, enum binary_depth depth,
                struct binary *binary, const char **problem)
{
    struct elf_reader reader = {.arena = arena, .binary = binary, .bytes = bytes, .size = size};

    *binary = (struct binary){0};
    binary->needed = arena_alloc(arena, (BINARY_NEED_LIMIT + 1) * sizeof(*binary->needed));
    *problem = binary->needed ? other_format(bytes, size) : "there is no memory to read it";
    if (!*problem) {
        elf_version(EV_CURRENT);
        reader.elf = elf_memory(bytes, size);
        *problem = read_elf(&reader, depth);
        elf_end(reader.elf);
    }
    if (arena_status(arena) < 0)
        return -ENOMEM;
    return *problem ? -ENOEXEC : 0;
}

uint32_t binary_own_architecture(void)
{
    /* The linker's name for this program's own ELF header. */
    extern const ElfW(Ehdr) own_header __asm__("__ehdr_start")
        __attribute__((visibility("hidden")));

    return architecture_of(own_header.e_ident, own_header.e_machine);
}

const char *binary_architecture(struct arena *arena, uint32_t architecture)
{
    static const struct {
        int machine;
        const char *name;
    } names[] = {
        {EM_X86_64, "x86-64"}, {EM_AARCH64, "aarch64"}, {EM_386, "i386"},  {EM_ARM, "arm"},
        {EM_PPC64, "ppc64"},   {EM_RISCV, "riscv"},     {EM_S390, "s390"},
    };

    for (size_t i = 0; i < LENGTH(names); i++)
        if (names[i].machine == (uint16_t)architecture)
            return names[i].name;
    return text_format(arena, "ELF machine %d", (uint16_t)architecture);
}
