/* What the fuzz targets share. Each defines fuzz(). */
#pragma once

#include <stdint.h>

#include "core/findings/finding.h"
#include "core/mask/mask.h"
#include "registry/vendor.h"
#include "util/environment.h"
#include "util/text.h"

/** Checks one input. @p bytes is a copy that it may change, with no terminator. */
void fuzz(char *bytes, size_t size);

/** It is released after each input. */
extern struct arena *const arena;

/** Aborts unless the condition holds, so that libFuzzer saves the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
_Noreturn void fail(const char *file, int line, const char *condition);

/** Zeroed memory from the arena; never NULL. */
void *allocate(size_t count, size_t size);

/** The input's lines, then NULL. A NUL in the input stands for a newline within a line. */
char **lines_of(const char *bytes, size_t size);

/** @p environment with one variable set, or removed if @p value is NULL. */
char **with(char *const *environment, const char *name, const char *value);

/** A machine called node1, whose device nodes are those in the variable `nodes`. */
const struct machine *machine_of(char *const *environment);

/** Each is one line of printable ASCII, and has a fix in which a shell would expand nothing. */
void check_findings(const struct finding *findings);
