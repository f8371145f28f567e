/* What the tests of the file readers share. */
#pragma once

#include <criterion/criterion.h>

#include "cli/envfile/envfile.h"
#include "util/text.h"

/**
 * In a text, `@` stands for HIP_VISIBLE_DEVICES. What is read is written as one part for each
 * environment, with ` | ` between, and in it a word for each line that bears on the devices:
 *
 *     2:4,6         line 2 sets @ to 4,6; other variables come with their names
 *     2:?  2:-      its value is unknown; it is unset
 *     2:4?  2:4*    its default is 4; it has a note
 *     ~2            line 2 may have changed any variable
 *     !code:2       a finding about line 2
 *     [1]  [job 1]  a container or a job asks for one device
 *     unread:2      at the end: line 2 may set a mask, and is not understood
 */
struct row {
    const char *text;
    const char *read;
};

extern struct arena *const arena;

const char *spelt_out(const char *text);

/** The file must be accepted. */
struct envfile read_text(const char *path, const char *text);

void expect_rows(const char *format, const struct row *rows, size_t count);
