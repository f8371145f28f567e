/* Asking the kernel about an address. The loader would need its lock to answer. */
#pragma once

#include "util/arena.h"

/** The path of the file that is mapped at @p address, or NULL. */
const char *mapping_file_at(struct arena *arena, const void *address);
