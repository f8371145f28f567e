/* Writing to the read-only symbol table and GOT of a loaded object. See loaded.h. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "elf/loaded.h"

/*
 * How much is made writable at a time. Writable pages count against a machine's commit limit, and a
 * driver's code can be 100 MB.
 */
enum {
    WINDOW_SIZE = 256 * 1024,
};

static int protection_of(const ElfW(Phdr) * segment)
{
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

/* Sets the patch's range to pages around @p address that all have the same protection. */
static void find_page_range(struct patch *patch, uintptr_t address)
{
    const struct object *object = patch->object;
    uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t relro_start = 0;
    uintptr_t relro_end = 0;

    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        uintptr_t start = object->base + segment->p_vaddr;
        uintptr_t end = start + segment->p_memsz;

        if (segment->p_type == PT_GNU_RELRO) {
            relro_start = start & -page;
            relro_end = end & -page;
        } else if (segment->p_type == PT_LOAD && address >= start && address < end) {
            patch->start = start & -page;
            patch->end = (end + page - 1) & -page;
            patch->protection = protection_of(segment);
        }
    }
    if (address >= relro_start && address < relro_end) {
        patch->start = relro_start;
        patch->end = relro_end;
        patch->protection = PROT_READ;
    } else if (address < relro_start && patch->end > relro_start) {
        patch->end = relro_start;
    } else if (address >= relro_end && patch->start < relro_end) {
        patch->start = relro_end;
    }

    uintptr_t window_size = patch->stays_writable ? page : WINDOW_SIZE;
    uintptr_t window = address & -window_size;
    if (patch->start < window)
        patch->start = window;
    /* A word that is not aligned may reach into the next page. */
    if (patch->end > window + window_size + page)
        patch->end = window + window_size + page;
}

static int protect(const struct patch *patch, int protection)
{
    if (patch->protection & PROT_WRITE)
        return 0;
    return mprotect((void *)patch->start, patch->end - patch->start, protection) ? -errno : 0;
}

int patch_finish(struct patch *patch)
{
    /* If this fails the pages stay writable, which stops nothing from working. */
    if (patch->end && !patch->stays_writable)
        protect(patch, patch->protection);
    patch->start = patch->end = 0;
    return patch->error;
}

void patch_word(struct patch *patch, void *place, uintptr_t value)
{
    uintptr_t address = (uintptr_t)place;

    if (address < patch->start || address + sizeof value > patch->end) {
        if (patch_finish(patch))
            return;
        find_page_range(patch, address);
        /* Code pages keep PROT_EXEC: a hardened process could never be given it back. */
        patch->error = patch->end ? protect(patch, patch->protection | PROT_WRITE) : -EFAULT;
        if (patch->error) {
            patch->start = patch->end = 0;
            return;
        }
    }
    memcpy(place, &value, sizeof value);
}

struct rebinding {
    struct patch patch;
    const struct redirect *redirects;
    size_t count;
    uint64_t filter; /* A Bloom filter of the real addresses, which rules out most slots at once. */
};

static uint64_t filter_bit(uintptr_t address)
{
    return 1ULL << address / 16 % 64;
}

static inline void rebind_slot(const struct slot *slot, void *context)
{
    struct rebinding *rebinding = context;

    if (!(rebinding->filter & filter_bit(slot->value)))
        return;
    for (size_t i = 0; i < rebinding->count; i++)
        if (slot->value && slot->value == *rebinding->redirects[i].real)
            patch_word(&rebinding->patch, slot->place, rebinding->redirects[i].target);
}

int patch_redirect(const struct object *owner, const struct redirect *redirects, size_t count,
                   const struct objects *callers)
{
    struct rebinding rebinding = {.redirects = redirects, .count = count};
    struct patch symbols = {.object = owner};

    for (const struct redirect *redirect = redirects; redirect < redirects + count; redirect++) {
        struct symbol_key key = symbol_key(redirect->name);
        ElfW(Sym) *symbol = object_find_function(owner, key, NULL);

        if (!symbol || symbol_address(owner, symbol) == redirect->target)
            continue;
        *redirect->real = symbol_address(owner, symbol);
        rebinding.filter |= filter_bit(*redirect->real);
        /* One function may have several versions: glibc 2.34 has two of dladdr(). */
        for (; symbol; symbol = object_find_function(owner, key, symbol))
            if (symbol_address(owner, symbol) == *redirect->real)
                patch_word(&symbols, &symbol->st_value, redirect->target - owner->base);
    }

    int error = patch_finish(&symbols);
    if (!rebinding.filter)
        return error;
    FOR_EACH_OBJECT (caller, callers) {
        rebinding.patch = (struct patch){.object = caller};
        object_each_slot(caller, rebind_slot, &rebinding);

        int caller_error = patch_finish(&rebinding.patch);
        error = error ? error : caller_error;
    }
    return error;
}
