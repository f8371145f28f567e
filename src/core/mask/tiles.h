/* Parts of a card, as bits. In a mask, `1.0` is a tile and `1.0.2` a slice of that tile. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/** Reads what follows `1.`, and moves past it. 0 if no card has such a part. */
uint32_t tiles_read(const char **text);

/** The first tile or slice of @p tiles, which is not 0. */
uint32_t tiles_first(uint32_t tiles);

/** Continues the text of @p card, which ends at @p out, to `1.0,1.1`. Returns the new end. */
char *tiles_write(char *out, const char *card, size_t length, uint32_t tiles);
