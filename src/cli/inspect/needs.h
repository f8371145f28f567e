/* Following DT_NEEDED as glibc's loader would, without loading anything. */
#pragma once

#include "cli/elf_file.h"

/** Appends to @p file, breadth first, every library that loading it here would bring in. */
void needs_follow(struct arena *arena, struct elf_file *file);
