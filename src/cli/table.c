/* Collects the rows of a table, and prints them in aligned columns. */
#include "cli/table.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    GAP = 2,
    /* A cell that gets a line of its own is printed under this column. */
    FOLD_COLUMN = 2,
};

struct table_row {
    const char *cells[TABLE_COLUMN_LIMIT];
    struct table_row *next;
};

void table_add(struct table *table, const char *const cells[TABLE_COLUMN_LIMIT])
{
    struct table_row *row = arena_alloc(table->arena, sizeof *row);

    if (!row)
        return;
    for (int column = 0; column < TABLE_COLUMN_LIMIT; column++)
        row->cells[column] = cells[column] ? cells[column] : "";
    *(table->last ? &table->last->next : &table->first) = row;
    table->last = row;
}

/* The width of @p column, with the gap after it; 0 if only the heading has text there. */
static int column_width(const struct table *table, int column)
{
    size_t width = 0;

    for (const struct table_row *row = table->first->next; row; row = row->next)
        width = MAX(width, strlen(row->cells[column]));
    return width ? (int)MAX(width, strlen(table->first->cells[column])) + GAP : 0;
}

void table_print(const struct table *table)
{
    int starts[TABLE_COLUMN_LIMIT + 1] = {table->indent};
    int last = 0;

    if (table->first == table->last)
        return;
    for (int column = 0; column < TABLE_COLUMN_LIMIT; column++) {
        starts[column + 1] = starts[column] + column_width(table, column);
        if (*table->first->cells[column])
            last = column;
    }

    bool folds = table->width && starts[last + 1] - GAP > table->width;

    for (const struct table_row *row = table->first; row; row = row->next) {
        int at = 0;

        for (int column = 0; column <= last; column++) {
            if (starts[column + 1] == starts[column] || !*row->cells[column])
                continue;
            if (column < last || !folds)
                at += printf("%*s%s", starts[column] - at, "", row->cells[column]);
            else if (row != table->first)
                printf("\n%*s%s", starts[FOLD_COLUMN], "", row->cells[column]);
        }
        putchar('\n');
    }
}
