#include "cli/doctor/order.h"

#include <string.h>

#include "cli/doctor/devices.h"
#include "util/text.h"

static void check_mask_order(struct arena *arena, struct checkup *checkup)
{
    const struct settlement *settlement = &checkup->survey.settlement;
    const struct mask *wanted = &settlement->layers.devices;
    const struct sight *sight = &checkup->with_shim;
    bool is_in_order = true;
    bool is_inside = true;

    if (!wanted->limits || wanted->has_names || !settings_act(&settlement->settings))
        return;
    for (int logical = 0; logical < sight->count; logical++) {
        int place = mask_to_logical(wanted, sight->devices[logical].physical);

        is_in_order &= place == logical;
        is_inside &= place >= 0;
    }
    if (is_in_order)
        return;
    findings_add(
        arena, &checkup->findings, is_inside ? FINDING_ORDER_IGNORED : FINDING_MASK_IGNORED,
        text_format(arena,
                    "under %s the runtime shows physical %s, so a logical index is not "
                    "the device that the mask puts there",
                    layers_describe(arena, settlement->situation.vendor, &settlement->layers),
                    devices_physical_list(arena, sight)),
        "export VISSHIM_RENUMBER=always");
}

/* Management tools number devices by PCI address. */
static void check_device_order(struct arena *arena, struct checkup *checkup)
{
    const struct situation *situation = &checkup->survey.settlement.situation;
    const char *variable = situation->vendor->order_variable;
    const struct device *devices = checkup->unmasked.devices;
    int count = checkup->unmasked.answer.count;

    for (int physical = 0; variable && devices && physical < count; physical++) {
        const char *address = devices[physical].pci_address;
        int before = 0;
        int alike = 0;

        for (int other = 0; other < count; other++) {
            int order = strcasecmp(devices[other].pci_address, address);

            before += order < 0;
            alike += order == 0;
        }
        if (physical >= before && physical < before + alike)
            continue;
        findings_add(arena, &checkup->findings, FINDING_DEVICE_ORDER,
                     text_format(arena,
                                 "with %s the runtime does not number devices by PCI address: its "
                                 "device %d (%s) is device %d in %s, so a mask copied from there "
                                 "picks other cards",
                                 text_assignment(arena, variable,
                                                 environment_get(situation->environment, variable)),
                                 physical, address, before, situation->vendor->management_tool),
                     text_format(arena, "export %s=PCI_BUS_ID", variable));
        return;
    }
}

void order_check(struct arena *arena, struct checkup *checkup)
{
    check_mask_order(arena, checkup);
    check_device_order(arena, checkup);
}
