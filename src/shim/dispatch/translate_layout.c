/* Renumbering the devices inside structures, as registry/layout.h describes them. */
#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "shim/dispatch/translate.h"

enum {
    DEVICE_BIT_COUNT = 32,
};

struct access_list {
    char *first;
    size_t count;
};

/** Any field's value. It is copied in and out, since the vendor's type is not ours to alias. */
union value {
    int ordinal;
    struct location location;
    uint32_t bits;
    struct access_list list;
    void *address;
};

static const uint8_t field_sizes[] = {
    [FIELD_ORDINAL] = sizeof(int),          [FIELD_LOCATION] = sizeof(struct location),
    [FIELD_DEVICE_BITS] = sizeof(uint32_t), [FIELD_ACCESS_LIST] = sizeof(struct access_list),
    [FIELD_NEW_ADDRESS] = sizeof(void *),
};

/** An iterator over the valid fields of some structures. Set only `structures` to start. */
struct field_walk {
    struct structures structures;
    size_t step;
    enum field_kind kind;
    size_t offset; /**< From the first structure. */
    union value value;
};

static bool walk_next(struct field_walk *walk)
{
    const struct layout *layout = walk->structures.layout;
    const char *first = walk->structures.first;

    while (first && walk->step / LAYOUT_FIELD_LIMIT < walk->structures.count) {
        size_t start = walk->step / LAYOUT_FIELD_LIMIT * layout->size;
        const struct field *field = &layout->fields[walk->step++ % LAYOUT_FIELD_LIMIT];
        int tag = 0;

        if (field->tag)
            memcpy(&tag, first + start + field->tag_offset, sizeof(tag));
        if (field->kind == FIELD_NONE || tag != field->tag)
            continue;
        walk->kind = field->kind;
        walk->offset = start + field->offset;
        memcpy(&walk->value, first + walk->offset, field_sizes[field->kind]);
        if (field->kind != FIELD_LOCATION || walk->value.location.type == LOCATION_IS_DEVICE)
            return true;
    }
    return false;
}

static void walk_store(const struct field_walk *walk, char *first)
{
    memcpy(first + walk->offset, &walk->value, field_sizes[walk->kind]);
}

static struct structures structures_of(struct access_list list)
{
    return (struct structures){&registry_layouts[LAYOUT_ACCESS], list.first, list.count};
}

static int highest_in_field(enum field_kind kind, const union value *value)
{
    switch (kind) {
    case FIELD_ORDINAL:
        return value->ordinal;
    case FIELD_LOCATION:
        return value->location.ordinal;
    case FIELD_DEVICE_BITS:
        return value->bits ? DEVICE_BIT_COUNT - 1 - __builtin_clz(value->bits) : -1;
    case FIELD_ACCESS_LIST:
        return structures_highest(structures_of(value->list));
    default:
        return -1;
    }
}

int structures_highest(struct structures structures)
{
    int highest = -1;

    for (struct field_walk walk = {.structures = structures}; walk_next(&walk);) {
        int index = highest_in_field(walk.kind, &walk.value);

        if (index > highest)
            highest = index;
    }
    return highest;
}

static int renumber(const struct numbering *numbering, enum direction direction, int index,
                    int if_hidden)
{
    return direction == TO_RUNTIME ? numbering_to_ordinal(numbering, index)
                                   : numbering_to_result(numbering, index, if_hidden);
}

/** Returns 0, which the runtime rejects, if a device is hidden or its new number is above 31. */
static uint32_t renumber_bits(const struct numbering *numbering, enum direction direction,
                              uint32_t bits)
{
    uint32_t renumbered = 0;

    for (; bits; bits &= bits - 1) {
        int bit = renumber(numbering, direction, __builtin_ctz(bits), DEVICE_BIT_COUNT);

        if (bit >= DEVICE_BIT_COUNT)
            return 0;
        renumbered |= UINT32_C(1) << bit;
    }
    return renumbered;
}

struct kept_list {
    struct kept_list *next;
    size_t size;
    char bytes[];
};

/*
 * A graph node may hold on to the list that it was given, and a program to the one that it was
 * shown, for as long as the node lives. So these copies are never freed. Equal ones are shared,
 * which bounds their number by the program's different lists and not by its calls.
 */
static struct kept_list *_Atomic kept_lists;

static char *intern_list(struct kept_list *fresh, struct arena *its_arena)
{
    fresh->next = atomic_load(&kept_lists);
    for (struct kept_list *kept = fresh->next; kept; kept = kept->next) {
        if (kept->size == fresh->size && memcmp(kept->bytes, fresh->bytes, kept->size) == 0) {
            arena_release(its_arena);
            return kept->bytes;
        }
    }
    while (!atomic_compare_exchange_weak(&kept_lists, &fresh->next, fresh)) {
    }
    return fresh->bytes;
}

static int renumber_list(const struct numbering *numbering, enum direction direction,
                         struct access_list *list)
{
    if (structures_highest(structures_of(*list)) < 0)
        return 0;

    struct arena arena = {0};
    size_t size = list->count * registry_layouts[LAYOUT_ACCESS].size;
    struct kept_list *copy = arena_alloc(&arena, sizeof(*copy) + size);

    if (!copy)
        return -ENOMEM;
    copy->size = size;
    memcpy(copy->bytes, list->first, size);
    list->first = copy->bytes;
    structures_rewrite(structures_of(*list), numbering, direction);
    list->first = intern_list(copy, &arena);
    return 0;
}

int structures_rewrite(struct structures structures, const struct numbering *numbering,
                       enum direction direction)
{
    for (struct field_walk walk = {.structures = structures}; walk_next(&walk);) {
        union value *value = &walk.value;

        switch (walk.kind) {
        case FIELD_ORDINAL:
            value->ordinal = renumber(numbering, direction, value->ordinal, 0);
            break;
        case FIELD_LOCATION:
            value->location.ordinal =
                renumber(numbering, direction, value->location.ordinal, NO_DEVICE_ORDINAL);
            break;
        case FIELD_DEVICE_BITS:
            value->bits = renumber_bits(numbering, direction, value->bits);
            break;
        case FIELD_ACCESS_LIST:
            if (renumber_list(numbering, direction, &value->list) < 0)
                return -ENOMEM;
            break;
        default:
            continue;
        }
        walk_store(&walk, structures.first);
    }
    return 0;
}

void structures_write_back(struct structures copies, char *originals)
{
    /* Write only an address that changed: if the call only sets parameters, it may be read-only. */
    for (struct field_walk walk = {.structures = copies}; walk_next(&walk);)
        if (walk.kind == FIELD_NEW_ADDRESS &&
            memcmp(originals + walk.offset, &walk.value, field_sizes[walk.kind]) != 0)
            walk_store(&walk, originals);
}
