#include "core/mask/mask.h"

#include <errno.h>
#include <string.h>

#include "util/text.h"

/* Writes the `.0` of a tile, or the `.0.2` of a slice. */
static char *put_tile(char *out, uint32_t tiles)
{
    int first = __builtin_ctz(tiles);

    out = text_put_number(stpcpy(out, "."), first / SLICE_LIMIT);
    return tiles == 1U << first ? text_put_number(stpcpy(out, "."), first % SLICE_LIMIT) : out;
}

const char *mask_text(struct arena *arena, const struct mask *mask)
{
    struct mask parts = mask_has_tiles(mask) ? mask_split_tiles(arena, mask) : *mask;
    const struct mask_entry *entries = parts.entries;
    size_t size = 0;

    for (int i = 0; i < parts.count; i++)
        size += entries[i].name ? strlen(entries[i].name) + sizeof ".0.0" : sizeof "2147483647.0.0";

    char *text = size ? arena_alloc(arena, size) : NULL;
    char *out = text;
    if (!text)
        return mask->limits ? "-1" : NULL;
    for (int i = 0; i < parts.count; i++) {
        if (i)
            *out++ = ',';
        out =
            entries[i].name ? stpcpy(out, entries[i].name) : text_put_number(out, entries[i].index);
        if (entries[i].tiles)
            out = put_tile(out, entries[i].tiles);
    }
    return text;
}

const char *mask_value(struct arena *arena, const struct mask *mask, const struct vendor *vendor)
{
    return mask->limits && !mask->count && !vendor->grammar.rejects_words ? "NoDevFiles"
                                                                          : mask_text(arena, mask);
}

const char *mask_describe(struct arena *arena, const struct mask *mask)
{
    return text_escape(arena, mask_text(arena, mask));
}

struct mask mask_of(const struct mask_entry *entries, int count)
{
    struct mask mask = {.limits = true, .entries = entries, .count = count};

    for (int i = 0; i < count; i++)
        mask.has_names |= entries[i].name != NULL;
    return mask;
}

static struct mask_entry *entries_new(struct arena *arena, int count)
{
    return arena_alloc(arena, (size_t)count * sizeof(struct mask_entry));
}

struct mask mask_first(struct arena *arena, int count)
{
    struct mask_entry *entries = entries_new(arena, count);
    int made = 0;

    for (; entries && made < count; made++)
        entries[made].index = made;
    return mask_of(entries, made);
}

int mask_highest(const struct mask *mask)
{
    int highest = -1;

    for (int i = 0; i < mask->count; i++)
        if (mask->entries[i].index > highest)
            highest = mask->entries[i].index;
    return highest;
}

/* One may be a prefix of the other, because runtimes accept any unique prefix of a UUID. */
static bool same_name(const char *one, const char *other)
{
    return text_after_any_case(one, other) || text_after_any_case(other, one);
}

static bool is_part_of(const struct mask_entry *entry, const struct mask_entry *whole)
{
    return entry->index == whole->index &&
           (!whole->tiles || (entry->tiles && !(entry->tiles & ~whole->tiles)));
}

static enum mask_relation entry_compare(const struct mask_entry *entry, const struct mask *outer)
{
    enum mask_relation relation = MASK_OUTSIDE;

    for (int i = 0; i < outer->count; i++) {
        const struct mask_entry *candidate = &outer->entries[i];

        if (!entry->name != !candidate->name)
            relation = MASK_INCOMPARABLE;
        else if (entry->name ? same_name(entry->name, candidate->name)
                             : is_part_of(entry, candidate))
            return MASK_INSIDE;
    }
    return relation;
}

struct mask mask_intersect(struct arena *arena, const struct mask *mask, const struct mask *outer)
{
    struct mask_entry *entries = entries_new(arena, mask->count);
    int made = 0;

    for (int i = 0; entries && i < mask->count; i++)
        if (!outer->limits || entry_compare(&mask->entries[i], outer) == MASK_INSIDE)
            entries[made++] = mask->entries[i];
    return mask_of(entries, made);
}

struct mask mask_sorted(struct arena *arena, const struct mask *mask)
{
    if (!mask->limits)
        return *mask;

    struct mask_entry *entries = entries_new(arena, mask->count);
    int made = 0;

    for (; entries && made < mask->count; made++) {
        int place = made;

        for (; place && entries[place - 1].index > mask->entries[made].index; place--)
            entries[place] = entries[place - 1];
        entries[place] = mask->entries[made];
    }
    return mask_of(entries, made);
}

bool mask_has_tiles(const struct mask *mask)
{
    for (int i = 0; i < mask->count; i++)
        if (mask->entries[i].tiles)
            return true;
    return false;
}

/* The first whole tile or single slice in @p tiles. */
static uint32_t first_part(uint32_t tiles)
{
    int bit = __builtin_ctz(tiles);
    uint32_t whole = (uint32_t)WHOLE_TILE << (bit - bit % SLICE_LIMIT);

    return (tiles & whole) == whole ? whole : 1U << bit;
}

struct mask mask_split_tiles(struct arena *arena, const struct mask *mask)
{
    size_t room = (size_t)mask->count;

    for (int i = 0; i < mask->count; i++)
        room += (size_t)__builtin_popcount(mask->entries[i].tiles);

    struct mask_entry *entries = arena_alloc(arena, room * sizeof *entries);
    struct mask parts = {.limits = mask->limits, .entries = entries};

    for (int i = 0; entries && i < mask->count; i++) {
        uint32_t left = mask->entries[i].tiles;

        do {
            struct mask_entry *part = &entries[parts.count++];

            *part = mask->entries[i];
            part->tiles = left ? first_part(left) : 0;
            left &= ~part->tiles;
        } while (left);
    }
    return parts;
}

bool mask_ascends(const struct mask *mask)
{
    for (int i = 1; i < mask->count && !mask->has_names; i++)
        if (mask->entries[i].index < mask->entries[i - 1].index)
            return false;
    return true;
}

struct mask mask_compose(struct arena *arena, const struct mask *lower, const struct mask *upper)
{
    if (!lower->limits)
        return *upper;
    if (!upper->limits)
        return *lower;

    struct mask_entry *entries = entries_new(arena, upper->count);
    int made = 0;

    for (; entries && made < upper->count && upper->entries[made].index < lower->count; made++) {
        const struct mask_entry *entry = &upper->entries[made];

        if (entry->name && entry_compare(entry, lower) == MASK_OUTSIDE)
            break;
        entries[made] = entry->name ? *entry : lower->entries[entry->index];
    }
    return mask_of(entries, made);
}

struct mask mask_from_relative(struct arena *arena, const struct mask *base,
                               const struct mask *places)
{
    if (!base->limits || !places->limits)
        return *places;

    struct mask_entry *entries = entries_new(arena, places->count);
    int made = 0;

    for (; entries && made < places->count && places->entries[made].index < base->count; made++) {
        const struct mask_entry *place = &places->entries[made];

        entries[made] = place->name ? *place : base->entries[place->index];
        if (place->tiles)
            entries[made].tiles = place->tiles;
    }
    return mask_of(entries, made);
}

struct mask mask_to_relative(struct arena *arena, const struct mask *base,
                             const struct mask *devices)
{
    if (!base->limits || mask_compare(devices, base) != MASK_INSIDE)
        return *devices;

    struct mask_entry *entries = entries_new(arena, devices->count);
    int made = 0;

    for (; entries && made < devices->count; made++) {
        entries[made] = devices->entries[made];
        if (!entries[made].name)
            entries[made].index = mask_to_logical(base, entries[made].index);
    }
    return mask_of(entries, made);
}

bool mask_equal(const struct mask *one, const struct mask *other)
{
    if (one->limits != other->limits || one->count != other->count)
        return false;
    for (int i = 0; i < one->count; i++)
        if (one->entries[i].index != other->entries[i].index ||
            one->entries[i].tiles != other->entries[i].tiles ||
            !text_equal(one->entries[i].name, other->entries[i].name))
            return false;
    return true;
}

enum mask_relation mask_compare(const struct mask *inner, const struct mask *outer)
{
    enum mask_relation whole = MASK_INSIDE;

    if (!outer->limits || mask_equal(inner, outer))
        return MASK_INSIDE;
    if (!inner->limits)
        return MASK_OUTSIDE;
    for (int i = 0; i < inner->count && whole != MASK_OUTSIDE; i++) {
        enum mask_relation relation = entry_compare(&inner->entries[i], outer);

        if (relation != MASK_INSIDE)
            whole = relation;
    }
    return whole;
}

int mask_count_before_missing(const struct mask *inner, const struct mask *outer)
{
    int count = 0;

    if (!outer->count || outer->has_names || inner->has_names || mask_has_tiles(outer))
        return -1;
    while (mask_to_logical(outer, mask_to_physical(inner, count)) >= 0)
        count++;

    /*
     * The device surely exists if a higher index does. Look for one among the earlier entries of
     * inner. Use outer only if there are none, since it may run past the last device too.
     */
    for (int i = 0; i < (count ? count : outer->count); i++)
        if (mask_to_physical(count ? inner : outer, i) > mask_to_physical(inner, count))
            return -1;
    return count;
}

int mask_to_logical(const struct mask *mask, int physical)
{
    if (physical < 0)
        return -ENOENT;
    if (!mask->limits)
        return physical;
    for (int logical = 0; logical < mask->count; logical++)
        if (mask->entries[logical].index == physical)
            return logical;
    return -ENOENT;
}

int mask_to_physical(const struct mask *mask, int logical)
{
    if (logical < 0 || (mask->limits && logical >= mask->count))
        return -EINVAL;
    if (!mask->limits)
        return logical;
    return mask->entries[logical].name ? -ENODATA : mask->entries[logical].index;
}
