#include "elf/object.h"

#include <string.h>

struct gnu_hash {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t bloom_count;
    uint32_t bloom_shift;
    uint64_t bloom[];
};

static uintptr_t distance(uintptr_t one, uintptr_t other)
{
    return one < other ? other - one : one - other;
}

/*
 * The table that an @p address in the dynamic section points to. glibc adds the load base to these
 * addresses in place, except in the vDSO, and musl never does. An object may be linked above or
 * below where it is loaded, so of the two possible addresses, take the one nearer to the section.
 */
static void *table_at(const struct object *object, uintptr_t address)
{
    uintptr_t dynamic = (uintptr_t)object->dynamic;
    uintptr_t moved = object->base + address;

    /* The distances would mislead for a library larger than its load address, as under valgrind. */
    if (object->base <= address && address <= dynamic)
        return (void *)address;
    return (void *)(distance(moved, dynamic) < distance(address, dynamic) ? moved : address);
}

static bool read_dynamic(struct object *object)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_SYMTAB)
            object->symbols = table_at(object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_STRTAB)
            object->strings = table_at(object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_HASH)
            object->sysv_hash = table_at(object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_GNU_HASH)
            object->gnu_hash = table_at(object, entry->d_un.d_ptr);
        else
            continue;
        if (object->symbols && object->strings && object->gnu_hash)
            return true;
    }
    return object->symbols && object->strings && object->sysv_hash;
}

bool object_from_info(struct object *object, const struct dl_phdr_info *info)
{
    *object = (struct object){
        .path = info->dlpi_name,
        .base = info->dlpi_addr,
        .segments = info->dlpi_phdr,
        .segment_count = info->dlpi_phnum,
    };
    for (size_t i = 0; i < object->segment_count && !object->dynamic; i++)
        if (object->segments[i].p_type == PT_DYNAMIC)
            object->dynamic = (const void *)(object->base + object->segments[i].p_vaddr);
    return read_dynamic(object);
}

bool object_from_link_map(struct object *object, const struct link_map *map)
{
    *object = (struct object){.path = map->l_name, .base = map->l_addr, .dynamic = map->l_ld};
    return read_dynamic(object);
}

bool object_from_header(struct object *object, const ElfW(Ehdr) * header)
{
    struct dl_phdr_info info = {.dlpi_name = "",
                                .dlpi_phdr = (const void *)((const char *)header + header->e_phoff),
                                .dlpi_phnum = header->e_phnum};

    for (const ElfW(Phdr) *at = info.dlpi_phdr; at < info.dlpi_phdr + info.dlpi_phnum; at++) {
        if (at->p_type == PT_LOAD && at->p_offset == 0) {
            info.dlpi_addr = (uintptr_t)header - at->p_vaddr;
            return object_from_info(object, &info);
        }
    }
    return false;
}

void object_extent(const struct object *object, uintptr_t *start, uintptr_t *size)
{
    uintptr_t low = UINTPTR_MAX;
    uintptr_t high = 0;

    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];

        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_vaddr < low)
            low = segment->p_vaddr;
        if (segment->p_vaddr + segment->p_memsz > high)
            high = segment->p_vaddr + segment->p_memsz;
    }
    *start = object->base + low;
    *size = high - low;
}

uintptr_t object_tag(const struct object *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static bool is_defined_as(const struct object *object, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &object->symbols[index];

    return symbol->st_shndx != SHN_UNDEF && strcmp(symbol_name(object, symbol), name) == 0;
}

static const uint32_t *gnu_buckets(const struct gnu_hash *table)
{
    return (const uint32_t *)(table->bloom + table->bloom_count);
}

/* A symbol's word in the hash chain: its hash, with the lowest bit set at the end of the chain. */
static uint32_t gnu_chain_word(const struct gnu_hash *table, uint32_t index)
{
    return gnu_buckets(table)[table->bucket_count + index - table->first_symbol];
}

static bool passes_bloom_filter(const struct gnu_hash *table, uint32_t hash)
{
    uint64_t word = table->bloom[hash / 64 & (table->bloom_count - 1)];

    return (word >> hash % 64 & 1) && (word >> (hash >> table->bloom_shift) % 64 & 1);
}

/* The index of the next symbol after index @p after that has this hash, or 0. */
static uint32_t gnu_next(const struct gnu_hash *table, uint32_t hash, uint32_t after)
{
    for (uint32_t index = gnu_buckets(table)[hash % table->bucket_count]; index; index++) {
        uint32_t link = gnu_chain_word(table, index);

        if (index > after && (link | 1) == (hash | 1))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

bool object_may_define(const struct object *object, const uint32_t *hashes, size_t count)
{
    const struct gnu_hash *table = (const void *)object->gnu_hash;

    if (!table || !table->bucket_count)
        return !table;
    for (size_t i = 0; i < count; i++)
        if (passes_bloom_filter(table, hashes[i]) && gnu_next(table, hashes[i], 0))
            return true;
    return false;
}

static uint32_t gnu_find(const struct object *object, struct symbol_key key, uint32_t after)
{
    const struct gnu_hash *table = (const void *)object->gnu_hash;

    if (!table->bucket_count || !passes_bloom_filter(table, key.hash))
        return 0;
    do
        after = gnu_next(table, key.hash, after);
    while (after && !is_defined_as(object, after, key.name));
    return after;
}

static uint32_t sysv_find(const struct object *object, const char *name, uint32_t after)
{
    uint32_t bucket_count = object->sysv_hash[0];
    const uint32_t *buckets = object->sysv_hash + 2;
    const uint32_t *chains = buckets + bucket_count;
    uint32_t hash = 0;

    if (!bucket_count)
        return 0;
    for (const char *c = name; *c; c++) {
        hash = (hash << 4) + (unsigned char)*c;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }

    uint32_t index = after ? chains[after] : buckets[hash % bucket_count];
    while (index && !is_defined_as(object, index, name))
        index = chains[index];
    return index;
}

ElfW(Sym) * object_find_symbol(const struct object *object, struct symbol_key key,
                               const ElfW(Sym) * previous)
{
    uint32_t after = previous ? (uint32_t)(previous - object->symbols) : 0;
    uint32_t index =
        object->gnu_hash ? gnu_find(object, key, after) : sysv_find(object, key.name, after);

    return index ? &object->symbols[index] : NULL;
}

ElfW(Sym) * object_find_function(const struct object *object, struct symbol_key key,
                                 const ElfW(Sym) * previous)
{
    ElfW(Sym) *symbol = object_find_symbol(object, key, previous);

    while (symbol && !symbol_is_function(symbol))
        symbol = object_find_symbol(object, key, symbol);
    return symbol;
}

const char *object_version_name(const struct object *object, size_t index)
{
    uintptr_t table = object_tag(object, DT_VERDEF);
    const ElfW(Verdef) *version = table ? table_at(object, table) : NULL;

    for (; version && index; index--)
        version =
            version->vd_next ? (const void *)((const char *)version + version->vd_next) : NULL;
    if (!version)
        return NULL;

    const ElfW(Verdaux) *name = (const void *)((const char *)version + version->vd_aux);
    return object->strings + name->vda_name;
}

size_t object_symbol_count(const struct object *object)
{
    const struct gnu_hash *table = (const void *)object->gnu_hash;
    uint32_t last = 0;

    if (!table)
        return object->sysv_hash[1];
    for (uint32_t i = 0; i < table->bucket_count; i++)
        if (gnu_buckets(table)[i] > last)
            last = gnu_buckets(table)[i];
    if (!last)
        return table->first_symbol;
    while (!(gnu_chain_word(table, last) & 1))
        last++;
    return (size_t)last + 1;
}

struct relocations object_relocations(const struct object *object, bool of_plt)
{
    uintptr_t table = object_tag(object, of_plt ? DT_JMPREL : DT_RELA);
    size_t size = object_tag(object, of_plt ? DT_PLTRELSZ : DT_RELASZ);

    if (!table)
        return (struct relocations){0};

    const ElfW(Rela) *all = table_at(object, table);
    /* Skip the relative relocations. They come first, are the majority, and name no symbol. */
    return (struct relocations){all + (of_plt ? 0 : object_tag(object, DT_RELACOUNT)),
                                all + size / sizeof *all};
}
