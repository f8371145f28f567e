/*
 * `!visshim doctor` in a notebook. Doctor has the kernel's variables as they are now, but the
 * kernel's runtime keeps the mask that it started with.
 */
#include <string.h>
#include <unistd.h>

#include "cli/doctor/report.h"
#include "cli/ps/processes.h"

enum {
    COMMAND_LINE_LIMIT = 1 << 20,
};

static bool is_kernel(struct arena *arena, int pid)
{
    static const char *const modules[] = {"ipykernel_launcher", "ipykernel",
                                          "colab_kernel_launcher"};
    struct contents line;

    if (file_read(arena, text_format(arena, "/proc/%d/cmdline", pid), COMMAND_LINE_LIMIT, &line) <
        0)
        return false;
    FOR_EACH (module, modules) {
        const char *words = text_format(arena, "-m%c%s", '\0', *module);

        if (memmem(line.bytes, line.size, words, sizeof "-m" + strlen(*module) + 1))
            return true;
    }
    return false;
}

/* The pid of the nearest ancestor that is a Jupyter kernel, or 0. */
static int find_kernel(struct arena *arena)
{
    struct owner owner = {.parent = getppid()};

    while (owner.parent > 0 && owner_read(arena, owner.parent, &owner) == 0)
        if (is_kernel(arena, owner.pid))
            return owner.pid;
    return 0;
}

static bool is_visible(const struct device_list *visible, const char *address)
{
    for (int i = 0; i < visible->count; i++)
        if (pci_address_parse(visible->devices[i].description->pci_address) ==
            pci_address_parse(address))
            return true;
    return false;
}

/* The devices that the notebook still has, if they differ from the current mask's; else NULL. */
static const char *what_it_keeps(struct arena *arena, const struct client *client,
                                 const struct doctor_result *result)
{
    const struct plan_inputs *inputs = &result->prediction.plan.inputs;
    struct layers now = layers_read(arena, inputs->vendor, inputs->environment);

    for (const struct record_runtime *runtime = client->record ? client->record->runtimes : NULL;
         runtime; runtime = runtime->next) {
        struct layers then = layers_read(arena, inputs->vendor, runtime->variables);

        if (text_equal(runtime->vendor, client->vendor) && !mask_equal(&then.devices, &now.devices))
            return then.devices.limits ? layers_describe(arena, &then) : "every device";
    }
    for (int i = 0; !client->record && i < client->used.count; i++) {
        const char *address = client->used.items[i].pci_address;

        if (address && !is_visible(&result->with_shim, address))
            return text_join(arena, "device ", address, "");
    }
    return NULL;
}

void notebook_check(struct report *report)
{
    struct arena *arena = report->arena;
    const struct vendor *vendor = report->request.vendor;
    struct doctor_result *result = &report->result;
    struct process_table processes;
    char **started_with;
    int pid = vendor && !report->machine.assumed ? find_kernel(arena) : 0;

    if (!pid || process_table_read(arena, &processes) != 0 ||
        file_read_environment(arena, pid, &started_with) != 0)
        return;

    const struct client *client = processes.clients;
    while (client && (client->owner.pid != pid || !text_equal(client->vendor, vendor->name)))
        client = client->next;

    bool has_record = client && client->record;
    bool was_changed = !vendor_masks_match(vendor, started_with, result->typed);
    const char *kept =
        client && (has_record || was_changed) ? what_it_keeps(arena, client, result) : NULL;
    const char *masks = layers_describe(arena, &result->prediction.plan.layers);

    json_add_text(report->notes,
                  "This report is for a new program. For the notebook's kernel, run: "
                  "visshim doctor --pid %d",
                  pid);
    if (kept)
        findings_add(
            arena, &result->findings, FINDING_LATE_MASK,
            text_format(arena,
                        "%s too late for the notebook's kernel (process %d). It had "
                        "already started the runtime, and keeps %s",
                        masks ? text_join(arena, masks, " was set", "") : "the mask was removed",
                        pid, kept),
            "restart the kernel, and set the mask in the first cell, before any import");
    else if (was_changed && !has_record)
        json_add_text(
            report->notes,
            "The mask was set in the notebook. If a cell had used a GPU before that, the "
            "mask has no effect: restart the kernel, and set the mask in the first cell.");
}
