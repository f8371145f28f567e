/* `visshim ps --devices`: one line for each device, and one for each job that waits. */
#include <string.h>
#include <unistd.h>

#include "cli/hold/hold.h"
#include "probe/detect.h"

enum {
    MIB = 1024 * 1024,
};

static const char *state_of(const struct job *jobs, int physical, const struct device_use *use)
{
    for (const struct job *job = jobs; job; job = job->next)
        if (job->taken[physical])
            return "held";
    if (use->process_count)
        return "busy";
    return use->is_known ? "free" : "unknown";
}

static void list_device(struct arena *arena, struct listing *listing,
                        const struct inventory *inventory, int physical, const struct job *jobs)
{
    const struct inventory_device *device = &inventory->devices[physical];
    const struct device_use *use = &device->use;
    json_t *holders = json_array();
    const char *who = describe_holders(arena, inventory, physical, jobs, holders);
    const char *state = state_of(jobs, physical, use);
    const char *memory =
        text_format(arena, "%ld/%ld MiB", use->memory_used / MIB, use->memory_total / MIB);

    TABLE_ADD(&listing->table, inventory->vendor->name, text_format(arena, "%d", physical),
              device->name ? device->name : "?", state,
              use->memory_used >= 0 && use->memory_total >= 0 ? memory : "?", *who ? who : "-");
    json_array_append_new(listing->rows,
                          json_pack("{ss si ss? ss? ss so so so}", "vendor",
                                    inventory->vendor->name, "physical", physical, "pci_address",
                                    device->pci_address, "name", device->name, "state", state,
                                    "memory_used", json_count(use->memory_used), "memory_total",
                                    json_count(use->memory_total), "holders", holders));
}

static void list_waiter(struct arena *arena, struct listing *listing, const struct job *job)
{
    size_t index = json_array_size(listing->footer_rows);

    listing->footer = text_format(arena, "%swaiting for %d: %s\n", listing->footer, job->count,
                                  describe_job(arena, job, listing->footer_rows));
    json_object_set_new(json_array_get(listing->footer_rows, index), "gpus",
                        json_integer(job->count));
}

/* Returns 0, or an error of jobs_read(). */
static int list_vendor(struct arena *arena, struct listing *listing, const struct vendor *vendor)
{
    struct inventory inventory = inventory_open(arena, vendor);
    struct job *jobs;

    if (!inventory_ask(arena, &inventory))
        json_add_text(listing->notes, "%s", unknown_use_warning(arena, vendor));
    inventory_close(&inventory);

    int status = jobs_read(arena, &inventory, &jobs);
    for (int physical = 0; physical < inventory.count; physical++)
        list_device(arena, listing, &inventory, physical, jobs);
    for (const struct job *job = jobs; job; job = job->next)
        if (!job->is_holding && memchr(job->wanted, true, sizeof job->wanted))
            list_waiter(arena, listing, job);
    return status;
}

int hold_list_devices(const struct invocation *invocation, const char *vendor_name,
                      struct listing *listing)
{
    struct arena *arena = invocation->arena;
    struct detection detection = {0};

    if (!vendor_name)
        detection = detect_vendor(arena, environ);
    else if (!(detection.vendor = command_vendor(invocation, vendor_name)))
        return STATUS_TROUBLE;
    TABLE_ADD(&listing->table, "VENDOR", "DEVICE", "NAME", "STATE", "MEMORY", "WHO");
    FOR_EACH_VENDOR (vendor) {
        bool is_here = vendor == detection.vendor || detection.rivals & vendor_bit(vendor);
        int error = is_here ? list_vendor(arena, listing, vendor) : 0;

        if (error)
            return command_fail(invocation, "%s", lock_folder_fault(arena, error));
    }
    if (!json_array_size(listing->rows))
        json_add_text(listing->notes, "no device was found; visshim doctor says why");
    return 0;
}
