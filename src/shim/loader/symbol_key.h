#pragma once

#include <stdint.h>

/** A name, with the hash by which most objects find it. */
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
