/* Keeps the tables of docs/vendors.md in step with the registry. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/vendor.h"

/* Writes the cells of the vendor's row that come from the registry. */
typedef void write_cells(FILE *row, const struct vendor *vendor);

static void write_item(FILE *row, int *count, const char *item, const char *mark)
{
    if (item)
        (void)fprintf(row, "%s `%s`%s", (*count)++ ? "," : "", item, mark);
}

static void end_cell(FILE *row, int *count)
{
    (void)fputs(" |", row);
    *count = 0;
}

static void write_variables(FILE *row, const struct vendor *vendor)
{
    static const char *const marks[] = {
        [VARIABLE_READ] = "", [VARIABLE_LAUNCHERS] = "†", [VARIABLE_UNPROVEN] = "‡"};
    int count = 0;

    FOR_EACH_VARIABLE (variable, vendor)
        write_item(row, &count, variable->name, marks[variable->kind]);
    write_item(row, &count, vendor->lower_variable, "§");
    end_cell(row, &count);
    FOR_EACH (name, vendor->container_variables)
        write_item(row, &count, *name, "");
    FOR_EACH (name, vendor->look_alikes)
        write_item(row, &count, *name, "");
    end_cell(row, &count);
}

static void write_evidence(FILE *row, const struct vendor *vendor)
{
    int count = 0;

    FOR_EACH (api, vendor->apis)
        write_item(row, &count, (*api)->count_function, "");
    end_cell(row, &count);
    FOR_EACH (marker, vendor->path_markers)
        write_item(row, &count, *marker, "");
    end_cell(row, &count);
    FOR_EACH (node, vendor->control_nodes)
        write_item(row, &count, *node, "");
    end_cell(row, &count);
    write_item(row, &count, vendor->root_variable, "");
    end_cell(row, &count);
}

/* The table that begins with @p heading has a row for each vendor, in order, and no other. */
static void check_table(const char *heading, write_cells *cells)
{
    const char *path = getenv("VENDORS_PAGE");
    FILE *page = path ? fopen(path, "r") : NULL;
    char line[1024] = "";

    cr_assert(page, "VENDORS_PAGE must name docs/vendors.md");
    while (strncmp(line, heading, strlen(heading)) != 0)
        cr_assert(fgets(line, sizeof line, page), "no table begins with %s", heading);
    cr_assert(fgets(line, sizeof line, page));

    FOR_EACH_VENDOR (vendor) {
        char expected[sizeof line] = "";
        FILE *row = fmemopen(expected, sizeof expected, "w");

        (void)fprintf(row, "| `%s` |", vendor->name);
        cells(row, vendor);
        (void)fclose(row);
        cr_assert(fgets(line, sizeof line, page));
        cr_expect(strncmp(line, expected, strlen(expected)) == 0, "the row should begin\n%s",
                  expected);
    }
    cr_expect(!fgets(line, sizeof line, page) || line[0] != '|', "not in the registry: %s", line);
    (void)fclose(page);
}

Test(manual, lists_every_vendors_variables_and_look_alikes)
{
    check_table("| Vendor | Variables", write_variables);
}

Test(manual, lists_the_evidence_for_every_vendor)
{
    check_table("| Vendor | Count functions", write_evidence);
}
