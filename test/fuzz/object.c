/*
 * The shim reads only tables that the loader has accepted, so this builds well-formed ones and
 * compares the shim's answers with a plain search. Each table is an allocation of its own.
 *
 * Input: a line of four bytes, which give the layout, the bucket count, and the Bloom filter's size
 * and shift. Then a line for each symbol: a byte of `enum trait`, and the name.
 */
#include "elf/object.h"

#include <stdlib.h>
#include <string.h>

#include "fuzz.h"

enum arrangement {
    HAS_GNU_HASH = 1,
    HAS_SYSV_HASH = 2,
    RELOCATED = 4, /* The dynamic section holds addresses, as glibc leaves it. */
    REVERSED = 8,  /* Its entries come in the opposite order. */
};

enum trait {
    UNDEFINED = 1,
    VARIABLE = 2,
    HAS_ADDEND = 4,
    RELOCATION_SHIFT = 3, /* Two bits choose among relocation_types. */
};

#if defined(__x86_64__)
static const uint32_t relocation_types[] = {R_X86_64_TPOFF64, R_X86_64_GLOB_DAT, R_X86_64_64,
                                            R_X86_64_JUMP_SLOT};
#else
static const uint32_t relocation_types[] = {R_AARCH64_TLS_TPREL, R_AARCH64_GLOB_DAT,
                                            R_AARCH64_ABS64, R_AARCH64_JUMP_SLOT};
#endif

struct image {
    unsigned layout;
    uint32_t bucket_count;
    uint32_t bloom_count;
    uint32_t bloom_shift;
    uintptr_t base;

    /* Symbol 0 is the null symbol, and the undefined ones follow it. */
    char **lines;
    uint32_t count;
    uint32_t first_defined;
    Elf64_Sym *symbols;
    uintptr_t *words; /* The place of each symbol's relocation. */
    unsigned *visits;

    Elf64_Dyn entries[8];
    size_t entry_count;
};

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;

    while (*name)
        hash += (hash << 5) + (unsigned char)*name++;
    return hash;
}

static uint32_t sysv_hash(const char *name)
{
    uint32_t hash = 0;

    while (*name) {
        hash = (hash << 4) + (unsigned char)*name++;

        uint32_t top = hash & 0xf0000000;
        hash = (hash ^ top >> 24) & ~top;
    }
    return hash;
}

static int compare_places(const void *one, const void *other, void *context)
{
    const struct image *image = context;
    const char *lines[] = {*(char *const *)one, *(char *const *)other};
    int places[2];

    for (int i = 0; i < 2; i++)
        places[i] =
            *lines[i] & UNDEFINED ? -1 : (int)(gnu_hash(lines[i] + 1) % image->bucket_count);
    return places[0] - places[1];
}

static void add_value(struct image *image, Elf64_Sxword tag, uintptr_t value)
{
    image->entries[image->entry_count++] = (Elf64_Dyn){tag, {value}};
}

static void *add_table(struct image *image, Elf64_Sxword tag, size_t count, size_t size)
{
    void *table = allocate(count, size);

    add_value(image, tag, (uintptr_t)table - (image->layout & RELOCATED ? 0 : image->base));
    return table;
}

static void add_symbols(struct image *image, size_t input_size)
{
    char *strings = add_table(image, DT_STRTAB, input_size + 1, 1);
    char *end = strings + 1;

    image->symbols = add_table(image, DT_SYMTAB, image->count, sizeof(Elf64_Sym));
    image->first_defined = 1;
    for (uint32_t i = 1; i < image->count; i++) {
        const char *line = image->lines[i];

        image->symbols[i] = (Elf64_Sym){
            .st_name = (uint32_t)(end - strings),
            .st_info = ELF64_ST_INFO(STB_GLOBAL, *line & VARIABLE ? STT_OBJECT : STT_FUNC),
            .st_shndx = *line & UNDEFINED ? SHN_UNDEF : 1,
        };
        image->first_defined += *line & UNDEFINED;
        end = stpcpy(end, line + 1) + 1;
    }
}

static void add_gnu_hash(struct image *image)
{
    uint32_t first = image->first_defined;
    size_t size = 4 + 2 * image->bloom_count + image->bucket_count + image->count - first;
    uint32_t *table = add_table(image, DT_GNU_HASH, size, sizeof *table);
    uint64_t *bloom = (uint64_t *)(table + 4);
    uint32_t *buckets = (uint32_t *)(bloom + image->bloom_count);
    uint32_t *chain = buckets + image->bucket_count;

    memcpy(table, (uint32_t[]){image->bucket_count, first, image->bloom_count, image->bloom_shift},
           4 * sizeof *table);
    for (uint32_t i = image->count - 1; i >= first; i--) {
        uint32_t hash = gnu_hash(image->lines[i] + 1);
        uint32_t *bucket = &buckets[hash % image->bucket_count];

        bloom[hash / 64 % image->bloom_count] |=
            1ULL << hash % 64 | 1ULL << (hash >> image->bloom_shift) % 64;
        chain[i - first] = *bucket ? hash & ~1U : hash | 1;
        *bucket = i;
    }
}

static void add_sysv_hash(struct image *image)
{
    uint32_t *table =
        add_table(image, DT_HASH, 2 + image->bucket_count + image->count, sizeof *table);

    table[0] = image->bucket_count;
    table[1] = image->count;
    for (uint32_t i = 1; i < image->count; i++) {
        uint32_t *bucket = &table[2 + sysv_hash(image->lines[i] + 1) % image->bucket_count];

        table[2 + image->bucket_count + i] = *bucket;
        *bucket = i;
    }
}

static size_t relocation_of(const struct image *image, size_t symbol)
{
    return (unsigned char)*image->lines[symbol] >> RELOCATION_SHIFT & 3;
}

static bool is_call(const struct image *image, size_t symbol)
{
    return relocation_of(image, symbol) == LENGTH(relocation_types) - 1;
}

static void add_relocations(struct image *image, bool calls)
{
    size_t count = 0;

    for (uint32_t i = 1; i < image->count; i++)
        count += is_call(image, i) == calls;
    if (!count)
        return;

    Elf64_Rela *next = add_table(image, calls ? DT_JMPREL : DT_RELA, count, sizeof *next);
    add_value(image, calls ? DT_PLTRELSZ : DT_RELASZ, count * sizeof *next);
    for (uint32_t i = 1; i < image->count; i++) {
        image->words[i] = i;
        if (is_call(image, i) == calls)
            *next++ = (Elf64_Rela){(uintptr_t)&image->words[i] - image->base,
                                   ELF64_R_INFO(i, relocation_types[relocation_of(image, i)]),
                                   *image->lines[i] & HAS_ADDEND};
    }
}

static struct object load(const struct image *image)
{
    size_t count = image->entry_count;
    Elf64_Dyn *dynamic = allocate(count + 1, sizeof *dynamic);
    Elf64_Phdr *segment = allocate(1, sizeof *segment);
    struct dl_phdr_info info = {.dlpi_addr = image->base, .dlpi_phdr = segment, .dlpi_phnum = 1};
    struct object object;

    for (size_t i = 0; i < count; i++)
        dynamic[i] = image->entries[image->layout & REVERSED ? count - 1 - i : i];
    *segment = (Elf64_Phdr){.p_type = PT_DYNAMIC, .p_vaddr = (uintptr_t)dynamic - image->base};
    REQUIRE(object_from_info(&object, &info));
    return object;
}

static void check_lookup(const struct image *image, const struct object *object, const char *name)
{
    bool *found = allocate(image->count, sizeof *found);

    for (const Elf64_Sym *at = NULL; (at = object_find_function(object, symbol_key(name), at));) {
        REQUIRE(!found[at - image->symbols]);
        REQUIRE(object_may_define(object, (uint32_t[]){gnu_hash(name)}, 1));
        found[at - image->symbols] = true;
    }
    for (uint32_t i = 1; i < image->count; i++)
        REQUIRE(found[i] == (!(*image->lines[i] & (UNDEFINED | VARIABLE)) &&
                             strcmp(image->lines[i] + 1, name) == 0));
}

static void visit(const struct slot *slot, void *context)
{
    struct image *image = context;
    size_t i = (size_t)(slot->symbol - image->symbols);

    REQUIRE(slot->place == &image->words[i] && slot->value == i);
    REQUIRE(slot->may_be_lazy == is_call(image, i));
    image->visits[i]++;
}

void fuzz(char *bytes, size_t size)
{
    struct image image = {.lines = lines_of(bytes, size), .count = 1};
    const unsigned char *header = (const unsigned char *)image.lines[0];

    if (!header || strlen(image.lines[0]) < 4 || !(header[0] & (HAS_GNU_HASH | HAS_SYSV_HASH)))
        return;
    image.layout = header[0];
    image.bucket_count = 1 + header[1] % 16;
    image.bloom_count = 1U << header[2] % 4;
    image.bloom_shift = header[3] % 32;
    /* Below every table, and above every table's offset, as the base of a real object is. */
    image.base = (uintptr_t)header / 4 * 3;
    while (image.lines[image.count] && *image.lines[image.count])
        image.count++;
    qsort_r(image.lines + 1, image.count - 1, sizeof *image.lines, compare_places, &image);
    image.words = allocate(image.count, sizeof *image.words);
    image.visits = allocate(image.count, sizeof *image.visits);

    if (image.layout & HAS_SYSV_HASH)
        add_sysv_hash(&image);
    add_symbols(&image, size);
    if (image.layout & HAS_GNU_HASH)
        add_gnu_hash(&image);
    add_relocations(&image, false);
    add_relocations(&image, true);

    struct object object = load(&image);
    REQUIRE(object_symbol_count(&object) == image.count);
    object_each_slot(&object, visit, &image);
    check_lookup(&image, &object, "hipSetDevice");
    for (uint32_t i = 1; i < image.count; i++) {
        REQUIRE(image.visits[i] == (relocation_of(&image, i) && !(*image.lines[i] & HAS_ADDEND)));
        check_lookup(&image, &object, image.lines[i] + 1);
    }
}
