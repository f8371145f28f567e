/* Prints the list of visible devices, as a table or as JSON. */
#include "cli/command.h"
#include "cli/doctor/result.h"
#include "cli/json.h"
#include "cli/table.h"

struct device_list devices_make(struct arena *arena, int count)
{
    return (struct device_list){
        count, must_alloc(arena, (size_t)count + 1, sizeof(struct visible_device))};
}

const char *devices_physical_list(struct arena *arena, const struct device_list *visible)
{
    const char *list = NULL;

    for (int logical = 0; logical < visible->count; logical++) {
        int physical = visible->devices[logical].physical;

        if (physical == PHYSICAL_UNKNOWN)
            return NULL;
        list =
            list ? text_format(arena, "%s,%d", list, physical) : text_format(arena, "%d", physical);
    }
    return list;
}

void devices_print(struct arena *arena, const struct device_list *visible, int indent, int width)
{
    struct table table = {.arena = arena, .indent = indent, .width = width};

    TABLE_ADD(&table, "LOGICAL", "PHYSICAL", "NAME", "PCI ADDRESS", "UUID");
    for (int logical = 0; logical < visible->count; logical++) {
        const struct device *device = visible->devices[logical].description;
        int physical = visible->devices[logical].physical;

        TABLE_ADD(&table, text_format(arena, "%d", logical),
                  physical == PHYSICAL_UNKNOWN ? "?" : text_format(arena, "%d", physical),
                  device->name, device->pci_address, device->uuid);
    }
    table_print(&table);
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
