/* Dismissing an unrelated dlopen() in a time that does not grow with the number of libraries. */
#pragma once

#include <stdbool.h>

/**
 * True if @p caller is in one of the last @p added objects of the loader's list, and none of those
 * is a runtime. False otherwise, and always before glibc 2.35. The list must be locked.
 */
bool glance_finds_no_runtime(const void *caller, unsigned long long added);
