/*
 * Random bytes seldom make several valid variables at once, which is where policy has its corners.
 * So every other mutation puts a well-formed line first, where it overrules any of the same name.
 */
#include <stdlib.h>
#include <string.h>

#include "core/record/allocation.h"
#include "fuzz.h"

#define PICK(choices) ((choices)[below(LENGTH(choices))])

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);

static unsigned state;

static size_t below(size_t limit)
{
    return (size_t)rand_r(&state) % limit;
}

static const struct vendor *any_vendor(void)
{
    size_t count = 1;

    while (registry_vendors[count])
        count++;
    return registry_vendors[below(count)];
}

static const char *any_variable(const struct vendor *vendor)
{
    const char *name = PICK(vendor->variables).name;

    if (name)
        return name;
    return vendor->lower_variable ? vendor->lower_variable : vendor_variable(vendor);
}

/* Few values, so that two variables often agree or contain each other. */
static const char *any_assignment(const struct vendor *vendor)
{
    static const char *const masks[] = {"0",     "1",   "2",   "0,1",    "1,0", "2,3", "1,2,3",
                                        "2, 3",  "0-3", "2,2", "3,9",    "2,x", "",    "-1",
                                        "4,5,6", "all", "S0",  "GPU-1a", "1,2"};

    return text_join(arena, any_variable(vendor), "=", PICK(masks));
}

static const char *any_line(const struct vendor *current)
{
    static const char *const settings[] = {"VISSHIM_MODE=strict", "VISSHIM_MODE=warn",
                                           "VISSHIM_RENUMBER=always", "count=8"};
    const struct vendor *vendor = current && below(4) ? current : any_vendor();
    const char *record = ALLOCATION_VARIABLE "=1;host=node1;job=";

    switch (below(10)) {
    case 0:
        return text_join(arena, "vendor=", any_vendor()->name, "");
    case 1:
        return text_join(arena, "nodes=", vendor->detection.control_nodes[0],
                         below(2) ? any_vendor()->detection.control_nodes[0] : "");
    case 2:
        return PICK(settings);
    case 3:
        for (size_t left = 1 + below(3); left > 0; left--)
            record = text_join(arena, record, ";", any_assignment(vendor));
        return record;
    case 4:
        return text_join(arena, "+", below(2) ? any_assignment(vendor) : any_variable(vendor), "");
    default:
        return any_assignment(vendor);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed)
{
    state = seed;
    if (below(2))
        return LLVMFuzzerMutate(data, size, limit);

    const char *name = environment_get(lines_of((char *)data, size), "vendor");
    const char *line = text_join(arena, any_line(vendor_find(name ? name : "amd")), "\n", "");
    size_t length = strnlen(line, limit);
    size_t kept = size < limit - length ? size : limit - length;

    memmove(data + length, data, kept);
    memcpy(data, line, length);
    arena_release(arena);
    return length + kept;
}
