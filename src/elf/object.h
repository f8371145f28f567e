/* Reading the dynamic tables of an ELF object that the loader has mapped. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/** A symbol's name with its DT_GNU_HASH hash, to be looked up in many objects. */
struct symbol_key {
    const char *name;
    uint32_t hash;
};

static inline struct symbol_key symbol_key(const char *name)
{
    uint32_t hash = 5381;

    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    return (struct symbol_key){name, hash};
}

struct object {
    const char *path;
    uintptr_t base;
    const ElfW(Phdr) * segments; /**< NULL for an object known only by its link map. */
    size_t segment_count;
    const ElfW(Dyn) * dynamic;
    ElfW(Sym) * symbols;
    const char *strings;
    const uint32_t *gnu_hash;
    const uint32_t *sysv_hash;
};

/** Each of these fills in @p object, and returns false if it has no dynamic symbol table. */
bool object_from_info(struct object *object, const struct dl_phdr_info *info);
bool object_from_link_map(struct object *object, const struct link_map *map);

/** @p header is where dladdr()'s `dli_fbase` points. The object's path is then "". */
bool object_from_header(struct object *object, const ElfW(Ehdr) * header);

/** The lowest address of the object's segments, and the size up to their end. */
void object_extent(const struct object *object, uintptr_t *start, uintptr_t *size);

/** The value of the first dynamic entry with @p tag, or 0. */
uintptr_t object_tag(const struct object *object, ElfW(Sxword) tag);

/** The DT_SONAME, or "". */
static inline const char *object_soname(const struct object *object)
{
    return object->strings + object_tag(object, DT_SONAME);
}

/** The next definition of a name, or NULL. Each symbol version has one. @p previous starts NULL. */
ElfW(Sym) * object_find_symbol(const struct object *object, struct symbol_key key,
                               const ElfW(Sym) * previous);

/** As object_find_symbol(), but it skips symbols that are not functions. */
ElfW(Sym) * object_find_function(const struct object *object, struct symbol_key key,
                                 const ElfW(Sym) * previous);

/** A quick test: false if the object defines no name with one of these DT_GNU_HASH @p hashes. */
bool object_may_define(const struct object *object, const uint32_t *hashes, size_t count);

/** The name of the object's symbol version number @p index, from 0; NULL past the last. */
const char *object_version_name(const struct object *object, size_t index);

size_t object_symbol_count(const struct object *object);

static inline bool symbol_is_function(const ElfW(Sym) * symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
}

static inline const char *symbol_name(const struct object *object, const ElfW(Sym) * symbol)
{
    return object->strings + symbol->st_name;
}

static inline uintptr_t symbol_address(const struct object *object, const ElfW(Sym) * symbol)
{
    return object->base + symbol->st_value;
}

/** A word, in the GOT or in data, in which the loader puts or will put the address of a symbol. */
struct slot {
    void *place;
    uintptr_t value;
    const ElfW(Sym) * symbol;
    bool may_be_lazy; /**< It is a PLT slot, which points into its own object until it is bound. */
};

#if defined(__x86_64__)
enum {
    CALL_SLOT = R_X86_64_JUMP_SLOT,
    TABLE_SLOT = R_X86_64_GLOB_DAT,
    DATA_SLOT = R_X86_64_64
};
#else
enum {
    CALL_SLOT = R_AARCH64_JUMP_SLOT,
    TABLE_SLOT = R_AARCH64_GLOB_DAT,
    DATA_SLOT = R_AARCH64_ABS64
};
#endif

struct relocations {
    const ElfW(Rela) * next;
    const ElfW(Rela) * end;
};

/** The relocations that may name a symbol: those of the PLT, or all the others. */
struct relocations object_relocations(const struct object *object, bool of_plt);

/** Calls @p visit for each slot. Both are inlined: PyTorch has hundreds of thousands of slots. */
__attribute__((always_inline)) static inline void
object_each_slot(const struct object *object, void (*visit)(const struct slot *, void *),
                 void *context)
{
    for (int of_plt = 0; of_plt <= 1; of_plt++) {
        for (struct relocations at = object_relocations(object, of_plt); at.next < at.end;
             at.next++) {
            uint32_t type = ELF64_R_TYPE(at.next->r_info);
            struct slot slot = {
                .place = (void *)(object->base + at.next->r_offset),
                .symbol = &object->symbols[ELF64_R_SYM(at.next->r_info)],
                .may_be_lazy = type == CALL_SLOT,
            };

            if ((type != CALL_SLOT && type != TABLE_SLOT && type != DATA_SLOT) || at.next->r_addend)
                continue;
            memcpy(&slot.value, slot.place, sizeof slot.value);
            visit(&slot, context);
        }
    }
}
