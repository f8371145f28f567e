/* Prints a table with aligned columns on stdout. */
#pragma once

#include "util/arena.h"

enum {
    TABLE_COLUMN_LIMIT = 12,
};

/** Start from `{.arena = arena}`. The first row that is added is the heading. */
struct table {
    struct arena *arena;
    int indent;
    /** If not 0 and the table is wider than this, each row's last cell gets a line of its own. */
    int width;
    struct table_row *first, *last;
};

/** `TABLE_ADD(&table, "PID", "USER")`. The texts are not copied, and must be printable ASCII. */
#define TABLE_ADD(table, ...) table_add(table, (const char *[TABLE_COLUMN_LIMIT]){__VA_ARGS__})

void table_add(struct table *table, const char *const cells[TABLE_COLUMN_LIMIT]);

/** Prints the table, without its empty columns. If it has only a heading, prints nothing. */
void table_print(const struct table *table);
