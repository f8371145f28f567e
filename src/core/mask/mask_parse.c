/*
 * From what people type to a list of devices. Every process that has a mask runs this at start-up,
 * where strspn() costs more than the loops here.
 */
#include <string.h>

#include "core/mask/mask.h"
#include "util/text.h"

/* What keyboards, chat programs and editors put in place of ASCII. */
static const struct {
    char utf8[4];
    char ascii;
} look_alikes[] = {
    {"\xef\xbc\x8c", ','}, /* full-width comma */
    {"\xe3\x80\x81", ','}, /* ideographic comma */
    {"\xef\xbc\x9b", ','}, /* full-width semicolon */
    {"\xc2\xa0", ' '},     /* no-break space */
    {"\xe3\x80\x80", ' '}, /* ideographic space */
    {"\xef\xbb\xbf", '"'}, /* byte-order mark: it may wrap an entry, but never splits one */
    {"\xe2\x80\x8b", '"'}, /* zero-width space, likewise */
    {"\xe2\x80\x98", '"'}, /* left single quote */
    {"\xe2\x80\x99", '"'}, /* right single quote */
    {"\xe2\x80\x9c", '"'}, /* left double quote */
    {"\xe2\x80\x9d", '"'}, /* right double quote */
    {"\xe2\x80\x93", '-'}, /* en dash */
};

struct mask_parser {
    struct mask mask;
    struct mask_entry *entries;
    const struct vendor *vendor;
    int listed;    /* Entries seen, repeats included. */
    uint64_t seen; /* Bit (index % 64) of each entry, which saves most searches for a repeat. */
};

static bool is_separator(char c)
{
    return c == ',' || c == ';';
}

/* Blanks, quotes and brackets may surround an entry. */
static inline bool is_padding(char c)
{
    return is_blank(c) || c == '"' || c == '\'' || c == '[' || c == ']' || c == '(' || c == ')';
}

/* Reads one character and advances *text. A character in look_alikes comes back as ASCII. */
static char read_character(const char **text)
{
    if ((unsigned char)**text < 0x80)
        return *(*text)++;

    /* Full-width digits. */
    const char *digit = text_after(*text, "\xef\xbc");
    if (digit && (unsigned char)*digit >= 0x90 && (unsigned char)*digit <= 0x99) {
        *text = digit + 1;
        return (char)('0' + (unsigned char)*digit - 0x90);
    }
    for (size_t i = 0; i < LENGTH(look_alikes); i++) {
        const char *rest = text_after(*text, look_alikes[i].utf8);

        if (rest) {
            *text = rest;
            return look_alikes[i].ascii;
        }
    }
    return *(*text)++;
}

/* Whether @p text has only padding and separators, as may follow the last entry. */
static bool is_only_padding(const char *text)
{
    while (is_padding(*text) || is_separator(*text))
        text++;
    return !*text;
}

/* Returns the next entry of *text without its padding, and advances *text past its separator. */
static const char *cut_entry(char **text)
{
    char *start = *text;

    while (is_padding(*start))
        start++;

    char *end = start;
    while (*end && !is_blank(*end) && !is_separator(*end))
        end++;

    char *next = end;
    while (is_padding(*next))
        next++;
    *text = is_separator(*next) ? next + 1 : next;

    while (end > start && is_padding(end[-1]))
        end--;
    *end = '\0';
    return start;
}

static void add_entry(struct mask_parser *parser, struct mask_entry entry)
{
    struct mask *mask = &parser->mask;
    uint64_t bit = UINT64_C(1) << (unsigned)entry.index % 64;
    struct mask_entry *end = parser->entries + mask->count;
    struct mask_entry *known = parser->seen & bit ? parser->entries : end;

    parser->seen |= bit;
    while (known < end && (known->index != entry.index || !text_equal(known->name, entry.name)))
        known++;
    if (++parser->listed > MASK_ENTRY_LIMIT) {
        mask->flaws |= MASK_TOO_LONG;
    } else if (known == end) {
        mask->has_names |= entry.name != NULL;
        parser->entries[mask->count++] = entry;
    } else if (known->tiles == entry.tiles) {
        mask->flaws |= MASK_REPEATS;
    } else {
        /* A card has one entry, however many of its tiles are listed. */
        known->tiles = known->tiles && entry.tiles ? known->tiles | entry.tiles : 0;
    }
}

/* Adds an index or a range. Returns false if @p entry is neither. */
static bool add_indices(struct mask_parser *parser, const char *entry)
{
    const char *rest = *entry == '+' ? entry + 1 : entry;
    bool plain = rest == entry && (entry[0] != '0' || !entry[1]);
    int first = text_read_number(&rest);
    int last = first;

    if (*rest == '-') {
        rest++;
        last = text_read_number(&rest);
        plain = false;
    }
    if (first < 0 || last < first || *rest)
        return false;
    if (!plain)
        parser->mask.flaws |= MASK_MISSPELT;
    for (int step = 0; step <= last - first && parser->listed <= MASK_ENTRY_LIMIT; step++)
        add_entry(parser, (struct mask_entry){.index = first + step});
    return true;
}

/* Reads the `0` or `0.2` after `1.` as bits, and advances *text. 0 if no card has such a part. */
static uint32_t read_tiles(const char **text)
{
    int tile = text_read_number(text);

    if (tile < 0 || tile >= TILE_LIMIT)
        return 0;
    if (**text != '.')
        return (uint32_t)WHOLE_TILE << tile * SLICE_LIMIT;
    ++*text;

    int slice = text_read_number(text);
    return slice < 0 || slice >= SLICE_LIMIT ? 0 : 1U << (tile * SLICE_LIMIT + slice);
}

/* Adds a tile such as `1.0`. Returns false if @p entry is not a possible tile. */
static bool add_tile(struct mask_parser *parser, const char *entry)
{
    int index = text_read_number(&entry);

    if (index < 0 || *entry++ != '.')
        return false;

    uint32_t tiles = read_tiles(&entry);
    if (!tiles || *entry)
        return false;
    add_entry(parser, (struct mask_entry){.index = index, .tiles = tiles});
    return true;
}

static bool is_bare_uuid(const char *entry)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

    for (size_t i = 0; i < sizeof shape; i++)
        if (shape[i] == 'x' ? !is_digit(entry[i]) && !is_letter(entry[i]) : entry[i] != shape[i])
            return false;
    return true;
}

static bool is_name(const char *entry, const char *group_prefix)
{
    const char *rest = group_prefix ? text_after(entry, group_prefix) : NULL;

    if (rest && text_read_number(&rest) >= 0 && !*rest)
        return true;

    rest = text_after_any_case(entry, "GPU-");
    if (!rest)
        rest = text_after_any_case(entry, "MIG-");
    if (!rest || !*rest)
        return is_bare_uuid(entry);
    while (is_digit(*rest) || is_letter(*rest) || *rest == '-' || *rest == '/')
        rest++;
    return !*rest;
}

static int read_hexadecimal(const char **text)
{
    int number = 0;

    while (number < 1 << 24 && text_hex_value(**text) >= 0)
        number = number * 16 + text_hex_value(*(*text)++);
    return number < 1 << 24 ? number : -1;
}

/* How a lenient runtime reads a bad entry: "1gpu" is 1. The index is negative if it cannot. */
static struct mask_entry read_leniently(const struct vendor *vendor, const char *text)
{
    struct mask_entry entry = {.index = -1};

    text += *text == '+';
    if (vendor->grammar.reads_hexadecimal && text_after_any_case(text, "0x")) {
        text += 2;
        entry.index = read_hexadecimal(&text);
    } else if (vendor->grammar.ignores_entry_suffix &&
               !(vendor->grammar.rejects_words && is_bare_uuid(text))) {
        entry.index = text_read_number(&text);
    }
    /* A tile that cannot be read must not stand for its whole card. */
    if (vendor->grammar.tiles && *text++ == '.' && *text && !(entry.tiles = read_tiles(&text)))
        entry.index = -1;
    return entry;
}

/* Returns false if the list ends at @p entry. */
static bool add_bad_entry(struct mask_parser *parser, const char *entry)
{
    struct mask_entry lenient = read_leniently(parser->vendor, entry);

    parser->mask.flaws |= MASK_CUT_SHORT;
    if (!parser->mask.bad_entry)
        parser->mask.bad_entry = entry;
    if (lenient.index >= 0)
        add_entry(parser, lenient);
    return lenient.index >= 0 || parser->vendor->grammar.skips_bad_entries;
}

static bool is_word(const char *entry, const char *word)
{
    return text_equal(text_after_any_case(entry, word), "");
}

/* Reads a word such as `all` or `none`, which is a whole mask. Returns false for other entries. */
static bool read_word(struct mask *mask, const char *entry, const struct vendor *vendor)
{
    bool means_all = is_word(entry, "all");

    FOR_EACH (value, vendor->grammar.no_mask_values)
        means_all |= is_word(entry, *value);
    if (means_all) {
        mask->limits = false;
        mask->flaws = MASK_MISSPELT;
        return true;
    }
    if (!is_word(entry, "none") && !is_word(entry, "void") && !is_word(entry, "NoDevFiles"))
        return false;
    if (vendor->grammar.rejects_words)
        mask->flaws |= MASK_MISSPELT;
    return true;
}

static void read_entries(struct mask_parser *parser, char *text)
{
    struct mask *mask = &parser->mask;
    const struct vendor *vendor = parser->vendor;
    /* The rest of the typed text, while it has only entries and single commas; otherwise NULL. */
    const char *plain = mask->typed;

    do {
        const char *entry = cut_entry(&text);

        if (plain && (parser->listed || mask->bad_entry))
            plain = text_after(plain, ",");
        if (plain)
            plain = text_after(plain, entry);

        if (add_indices(parser, entry) || (vendor->grammar.tiles && add_tile(parser, entry)))
            continue;
        if (text_equal(entry, "-1") &&
            (!vendor->grammar.skips_bad_entries || is_only_padding(text))) {
            if (vendor->grammar.rejects_words ? !plain || *plain : !plain && parser->listed)
                mask->flaws |= MASK_MISSPELT;
            return;
        }
        if (!parser->listed && !mask->flaws && is_only_padding(text) &&
            read_word(mask, entry, vendor))
            return;
        if (!vendor->grammar.rejects_words && is_name(entry, vendor->grammar.group_prefix))
            add_entry(parser, (struct mask_entry){.index = -1, .name = entry});
        else if (!add_bad_entry(parser, entry))
            return;
    } while (!(mask->flaws & MASK_TOO_LONG) && !is_only_padding(text));

    if (!plain || *plain)
        mask->flaws |= MASK_MISSPELT;
}

/* Reads a list such as "4,6", which nearly every mask is, at a third of the cost of read_text(). */
static bool read_plain_list(struct mask_parser *parser)
{
    const char *text = parser->mask.typed;

    do {
        int index = *text == '0' && is_digit(text[1]) ? -1 : text_read_number(&text);

        if (index < 0)
            return false;
        add_entry(parser, (struct mask_entry){.index = index});
    } while (*text++ == ',');
    return !text[-1];
}

static void read_text(struct arena *arena, struct mask_parser *parser)
{
    const char *typed = parser->mask.typed;
    char *text = arena_alloc(arena, strlen(typed) + 1);

    if (!text)
        return;
    for (char *out = text; *typed; out++)
        *out = read_character(&typed);
    if (is_only_padding(text))
        parser->mask.flaws = MASK_MISSPELT; /* HIP takes an empty pair of quotes for no mask. */
    else
        read_entries(parser, text);
}

struct mask mask_parse_list(struct arena *arena, const char *typed, const struct vendor *vendor)
{
    const struct mask too_long = {.limits = true, .flaws = MASK_TOO_LONG, .typed = typed};
    struct mask_parser parser = {
        .mask = {.limits = typed != NULL, .typed = typed},
        .vendor = vendor ? vendor : &unknown_vendor,
    };

    while (typed && is_blank(*typed))
        typed++;
    if (!typed || !*typed)
        return parser.mask;

    size_t length = strlen(parser.mask.typed);
    if (length > MASK_TEXT_LIMIT)
        return too_long;

    /* Only a range has more entries than characters. Its dash may be an en dash, not ASCII. */
    size_t capacity = length < MASK_ENTRY_LIMIT ? length : MASK_ENTRY_LIMIT;
    for (; *typed; typed++)
        if (*typed == '-' || (unsigned char)*typed >= 0x80)
            capacity = MASK_ENTRY_LIMIT;
    parser.mask.entries = parser.entries = arena_alloc(arena, capacity * sizeof *parser.entries);
    if (!parser.entries)
        return parser.mask;

    const struct mask_parser fresh = parser;
    if (!read_plain_list(&parser)) {
        parser = fresh;
        read_text(arena, &parser);
    }
    if (parser.mask.flaws & MASK_TOO_LONG)
        return too_long;
    if (parser.vendor->grammar.ignores_order && !mask_ascends(&parser.mask)) {
        struct mask sorted = mask_sorted(arena, &parser.mask);

        parser.mask.entries = sorted.entries;
        parser.mask.count = sorted.count;
        parser.mask.was_sorted = true;
    }
    return parser.mask;
}

struct mask mask_parse(struct arena *arena, const char *typed, const struct vendor *vendor)
{
    if (!typed || !vendor)
        return mask_parse_list(arena, typed, vendor);
    FOR_EACH (value, vendor->grammar.no_mask_values) {
        if (text_equal(typed, *value))
            return (struct mask){.typed = typed};
        if (text_equal_loosely(typed, *value))
            return (struct mask){.typed = typed, .flaws = MASK_MISSPELT};
    }
    return mask_parse_list(arena, typed, vendor);
}
