#include "cli/doctor/devices.h"

#include <string.h>

#include "cli/json.h"
#include "util/text.h"

enum column {
    COLUMN_LOGICAL,
    COLUMN_PHYSICAL,
    COLUMN_NAME,
    COLUMN_PCI_ADDRESS,
    COLUMN_UUID,
    COLUMN_COUNT,
};

enum {
    GAP = 2,
};

struct row {
    const char *cells[COLUMN_COUNT];
};

struct grid {
    int starts[COLUMN_COUNT]; /* -1 for a column that no device fills. */
    bool folds;
};

static const struct row heading = {{"LOGICAL", "PHYSICAL", "NAME", "PCI ADDRESS", "UUID"}};

static struct row row_of(struct arena *arena, const struct device_list *visible, int logical)
{
    const struct visible_device *device = &visible->devices[logical];

    return (struct row){{
        text_format(arena, "%d", logical),
        device->physical == PHYSICAL_UNKNOWN ? "?" : text_format(arena, "%d", device->physical),
        device->description->name,
        device->description->pci_address,
        device->description->uuid,
    }};
}

static struct grid lay_out(struct arena *arena, const struct device_list *visible, int indent,
                           int width)
{
    struct grid grid = {0};
    int widths[COLUMN_COUNT] = {0};
    int end = indent;

    for (int logical = 0; logical < visible->count; logical++) {
        struct row row = row_of(arena, visible, logical);

        for (int column = 0; column < COLUMN_COUNT; column++)
            if ((int)strlen(row.cells[column]) > widths[column])
                widths[column] = (int)strlen(row.cells[column]);
    }
    for (int column = 0; column < COLUMN_COUNT; column++) {
        int least = (int)strlen(heading.cells[column]);

        grid.starts[column] = widths[column] > 0 ? end : -1;
        if (widths[column] > 0)
            end += (widths[column] > least ? widths[column] : least) + GAP;
    }
    grid.folds = end - GAP > width && widths[COLUMN_NAME] > 0 && widths[COLUMN_UUID] > 0;
    return grid;
}

static void print_row(const struct grid *grid, const struct row *row)
{
    int at = 0;

    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (grid->starts[column] < 0)
            continue;
        if (column != COLUMN_UUID || !grid->folds)
            at += printf("%*s%s", grid->starts[column] - at, "", row->cells[column]);
        else if (row != &heading)
            printf("\n%*s%s", grid->starts[COLUMN_NAME], "", row->cells[column]);
    }
    putchar('\n');
}

void devices_print(struct arena *arena, const struct device_list *visible, int indent, int width)
{
    struct grid grid = lay_out(arena, visible, indent, width);

    if (visible->count > 0)
        print_row(&grid, &heading);
    for (int logical = 0; logical < visible->count; logical++) {
        struct row row = row_of(arena, visible, logical);

        print_row(&grid, &row);
    }
}

static json_t *json_known(const char *text)
{
    return json_text(*text ? text : NULL);
}

json_t *devices_json(const struct device_list *visible)
{
    json_t *array = json_array();

    for (int logical = 0; logical < visible->count; logical++) {
        const struct device *device = visible->devices[logical].description;

        json_array_append_new(array, json_pack("{si si so so so}", "logical", logical, "physical",
                                               visible->devices[logical].physical, "name",
                                               json_known(device->name), "pci_address",
                                               json_known(device->pci_address), "uuid",
                                               json_known(device->uuid)));
    }
    return array;
}
