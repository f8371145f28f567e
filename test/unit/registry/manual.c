/* Keeps the table of docs/vendors.md in step with the registry. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "registry/vendor.h"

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

Test(manual, has_a_row_for_each_vendor_in_order_with_its_variables_and_look_alikes)
{
    const char *heading = "| Vendor | Variables";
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
        write_variables(row, vendor);
        (void)fclose(row);
        cr_assert(fgets(line, sizeof line, page));
        cr_expect(strncmp(line, expected, strlen(expected)) == 0, "the row should begin\n%s",
                  expected);
    }
    cr_expect(!fgets(line, sizeof line, page) || line[0] != '|', "not in the registry: %s", line);
    (void)fclose(page);
}
