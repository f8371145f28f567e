/* Labelled lines of a report, gathered before it is printed as text or as JSON. */
#pragma once

#include "util/arena.h"

/** Lines form a list, which starts as NULL. */
struct line {
    const char *label;
    const char *text; /**< Printable ASCII. */
    struct line *next;
};

static inline void lines_add(struct arena *arena, struct line **lines, const char *label,
                             const char *text)
{
    while (*lines)
        lines = &(*lines)->next;
    if ((*lines = arena_alloc(arena, sizeof(**lines))))
        **lines = (struct line){.label = label, .text = text};
}
