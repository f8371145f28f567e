#include "cli/doctor/order.h"

#include <string.h>

#include "cli/doctor/devices.h"
#include "util/text.h"

static void check_mask_order(struct arena *arena, struct doctor_result *result)
{
    const struct mask_plan *plan = &result->prediction.plan;
    const struct mask *wanted = &plan->layers.devices;
    const struct device_list *visible = &result->with_shim;
    bool is_in_order = true;
    bool is_inside = true;

    if (!wanted->limits || wanted->has_names || !settings_act(&plan->settings))
        return;
    for (int logical = 0; logical < visible->count; logical++) {
        int place = mask_to_logical(wanted, visible->devices[logical].physical);

        is_in_order &= place == logical;
        is_inside &= place >= 0;
    }
    if (is_in_order)
        return;
    findings_add(arena, &result->findings, is_inside ? FINDING_ORDER_IGNORED : FINDING_MASK_IGNORED,
                 text_format(arena,
                             "under %s the runtime shows physical %s, so a logical index is not "
                             "the device that the mask puts there",
                             layers_describe(arena, plan->inputs.vendor, &plan->layers),
                             devices_physical_list(arena, visible)),
                 "export VISSHIM_RENUMBER=always");
}

/* Management tools number devices by PCI address. */
static void check_device_order(struct arena *arena, struct doctor_result *result)
{
    const struct plan_inputs *inputs = &result->prediction.plan.inputs;
    const char *variable = inputs->vendor->order_variable;
    const struct device *devices = result->unmasked.devices;
    int count = result->unmasked.answer.count;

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
        findings_add(arena, &result->findings, FINDING_DEVICE_ORDER,
                     text_format(arena,
                                 "with %s the runtime does not number devices by PCI address: its "
                                 "device %d (%s) is device %d in %s, so a mask copied from there "
                                 "picks other cards",
                                 text_assignment(arena, variable,
                                                 environment_get(inputs->environment, variable)),
                                 physical, address, before, inputs->vendor->management_tool),
                     text_format(arena, "export %s=PCI_BUS_ID", variable));
        return;
    }
}

void order_check(struct arena *arena, struct doctor_result *result)
{
    check_mask_order(arena, result);
    check_device_order(arena, result);
}
