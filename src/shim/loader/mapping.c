#include "shim/loader/mapping.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "util/line_search.h"

static bool line_covers(const char *line, const void *wanted)
{
    uintptr_t address = (uintptr_t)wanted;
    char *end;

    return strtoul(line, &end, 16) <= address && *end == '-' &&
           address < strtoul(end + 1, NULL, 16);
}

const char *mapping_file_at(struct arena *arena, const void *address)
{
    const char *line = line_search(arena, "/proc/self/maps", line_covers, address);

    return line ? strchr(line, '/') : NULL;
}
