/* What `visshim ps` prints. */
#pragma once

#include "cli/doctor/lines.h"
#include "cli/ps/overlap.h"

struct listing {
    struct client *clients;
    struct overlap *overlaps;
    struct line *notes; /**< What could not be read. */
};

/** The notes go to stderr. */
void listing_print_text(struct arena *arena, const struct listing *listing);

void listing_print_json(struct arena *arena, const struct listing *listing);
