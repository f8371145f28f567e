/*
 * nvidia-smi and rocm-smi number devices by PCI address. NVIDIA's runtime numbers them by speed,
 * and AMD's in the order that the kernel found them, so a copied number may be another card.
 */
#include "cli/doctor/device_order.h"

#include "probe/gpus.h"

/* The PCI address of each device, by the runtime's number. */
struct addresses {
    int count;
    int64_t of[MASK_ENTRY_LIMIT];
};

static bool follows_kernel(const struct vendor *vendor)
{
    return vendor->node_map && vendor->node_map->source == NODES_IN_TOPOLOGY;
}

static void add_probed(struct addresses *addresses, const struct probe *probe)
{
    for (int i = 0; probe->devices && i < probe->answer.count && i < MASK_ENTRY_LIMIT; i++)
        addresses->of[addresses->count++] = pci_address_parse(probe->devices[i].pci_address);
}

/* The number that nvidia-smi or rocm-smi gives @p physical. Partitions keep their order. */
static int tool_number(const struct addresses *addresses, int physical)
{
    int number = 0;

    for (int other = 0; other < addresses->count; other++)
        number += addresses->of[other] < addresses->of[physical] ||
                  (addresses->of[other] == addresses->of[physical] && other < physical);
    return number;
}

/* The runtime's numbers for the devices that the tool calls @p wanted: `3,2`. */
static const char *runtime_numbers(struct arena *arena, const struct addresses *addresses,
                                   const struct mask *wanted)
{
    const char *list = "";

    for (int i = 0; i < wanted->count; i++)
        for (int physical = 0; physical < addresses->count; physical++)
            if (tool_number(addresses, physical) == wanted->entries[i].index)
                list = text_format(arena, "%s%s%d", list, *list ? "," : "", physical);
    return list;
}

/* Adds `device-order` for the first visible device that has another number in the vendor's tool. */
static void check_order(struct arena *arena, const struct layers *layers,
                        const struct addresses *addresses, bool is_option,
                        struct finding **findings)
{
    const struct vendor *vendor = layers->vendor;
    const char *tool = vendor->management_tool;
    struct mask all = mask_first(arena, addresses->count);
    const char *pci_order = runtime_numbers(arena, addresses, &all);
    const struct mask *wanted = layers->devices.limits ? &layers->devices : &all;
    struct fix fix;

    if (vendor->order_variable) {
        fix = fix_set(arena, vendor->order_variable, "PCI_BUS_ID");
    } else if (text_equal(mask_text(arena, &layers->lower), pci_order)) {
        return;
    } else if (is_option || layers->lower.limits) {
        fix = fix_advice(text_format(arena, "if you meant %s of %s, ask for %s, or use UUIDs",
                                     mask_text(arena, wanted), tool,
                                     runtime_numbers(arena, addresses, wanted)));
    } else {
        fix = fix_set(arena, vendor->lower_variable, pci_order);
        fix.caveat =
            text_format(arena, "%s then has the numbers of %s", vendor_variable(vendor), tool);
    }
    for (int i = 0; i < wanted->count; i++) {
        int physical = wanted->entries[i].index;

        if (physical < 0 || physical >= addresses->count ||
            tool_number(addresses, physical) == physical)
            continue;

        const char *message = text_format(
            arena,
            "the runtime's device %d (%s) is device %d in %s, so a number copied from there "
            "picks another card",
            physical, pci_address_text(arena, addresses->of[physical]),
            tool_number(addresses, physical), tool);
        findings_append(arena, findings,
                        &(struct finding){.code = FINDING_DEVICE_ORDER,
                                          .variable = layers_variable(layers),
                                          .message = message,
                                          .fix = fix});
        return;
    }
}

void device_order_check(struct arena *arena, const struct layers *layers,
                        const struct probe *unmasked, struct finding **findings)
{
    struct addresses addresses = {0};

    if (layers->vendor->order_variable || follows_kernel(layers->vendor))
        add_probed(&addresses, unmasked);
    check_order(arena, layers, &addresses, false, findings);
}

/* Whether the cards are of several models. CUDA keeps cards of one model in PCI order. */
static bool has_unlike_cards(struct arena *arena, const struct gpu *gpu)
{
    for (; gpu && gpu->next; gpu = gpu->next)
        if (!text_equal(file_text(arena, PCI_DEVICES "%s/device", gpu->pci_address),
                        file_text(arena, PCI_DEVICES "%s/device", gpu->next->pci_address)))
            return true;
    return false;
}

void device_order_check_launch(struct arena *arena, const struct vendor *vendor,
                               char *const *environment, struct finding **findings)
{
    const char *order = vendor->order_variable;
    struct layers layers = layers_read(arena, vendor, environment);
    struct addresses addresses = {0};

    if (mask_highest(&layers.devices) < 0)
        return;
    if (follows_kernel(vendor)) {
        for (const struct gpu *gpu = gpus_list(arena, vendor); gpu; gpu = gpu->next)
            if (gpu->can_open)
                addresses.of[addresses.count++] = gpu->address;
    } else if (order && !text_equal(environment_get(environment, order), "PCI_BUS_ID") &&
               has_unlike_cards(arena, gpus_list(arena, vendor))) {
        const struct probe_request request = {.vendor = vendor, .describe = true};
        struct probe probe;

        if (probe_runtime(arena, &request, &probe) == 0)
            add_probed(&addresses, &probe);
    }
    check_order(arena, &layers, &addresses, true, findings);
}
