#include "core/mask/tiles.h"

#include "util/text.h"

enum {
    TILE_LIMIT = 8,
    SLICE_LIMIT = 4,
    WHOLE_TILE = (1 << SLICE_LIMIT) - 1,
};

static uint32_t tile_bits(int tile)
{
    return (uint32_t)WHOLE_TILE << tile * SLICE_LIMIT;
}

uint32_t tiles_read(const char **text)
{
    int tile = text_read_number(text);

    if (tile < 0 || tile >= TILE_LIMIT)
        return 0;
    if (**text != '.')
        return tile_bits(tile);
    ++*text;

    int slice = text_read_number(text);
    return slice < 0 || slice >= SLICE_LIMIT ? 0 : 1U << (tile * SLICE_LIMIT + slice);
}

uint32_t tiles_first(uint32_t tiles)
{
    int bit = __builtin_ctz(tiles);
    uint32_t whole = tile_bits(bit / SLICE_LIMIT);

    return (tiles & whole) == whole ? whole : 1U << bit;
}

char *tiles_write(char *out, const char *card, size_t length, uint32_t tiles)
{
    while (tiles) {
        uint32_t part = tiles_first(tiles);
        int bit = __builtin_ctz(part);

        *out++ = '.';
        *out++ = (char)('0' + bit / SLICE_LIMIT);
        if (part == 1U << bit) {
            *out++ = '.';
            *out++ = (char)('0' + bit % SLICE_LIMIT);
        }
        tiles &= ~part;
        if (tiles)
            *out++ = ',';
        for (size_t i = 0; tiles && i < length; i++)
            *out++ = card[i];
    }
    return out;
}
