/* Prints text for people. The caller must first escape any text that came from the user. */
#pragma once

#include <stdio.h>

#include "core/findings/finding.h"

enum {
    OUTPUT_WIDTH = 80,
};

/**
 * Prints @p label, then @p text from column @p indent, wrapped at blanks. A newline in the text is
 * kept. A label that reaches the indent gets a line of its own.
 */
void output_item(const char *label, int indent, const char *text);

/** Prints a line, in bold on a terminal unless NO_COLOR is set. */
void output_heading(const char *text);

/** Prints the "Findings" section of a report on stdout. Messages are wrapped, but fixes are not. */
void output_verdict(const struct finding *findings);

/** Writes each finding to stderr: `visshim: code: message`, then `  fix: line`. */
void output_findings(const struct finding *findings);
