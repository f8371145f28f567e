/* Finds the devices that several jobs or users share. */
#include "cli/ps/processes.h"

/* Trusts the cgroup first, since a process can lose or change the variable that names its job. */
static bool in_different_jobs(const struct client *one, const struct client *other)
{
    if (one->owner.uid != other->owner.uid)
        return true;
    if (one->job_cgroup && other->job_cgroup)
        return !text_equal(one->job_cgroup, other->job_cgroup);
    return one->knows_job && other->knows_job && !text_equal(one->job, other->job);
}

/* Compares addresses as numbers: vendors differ in letter case, and in the digits of the domain. */
static bool is_same_device(const struct overlap *overlap, const char *vendor,
                           const struct record_device *device)
{
    const struct record_device *known = &overlap->device;

    if (known->pci_address && device->pci_address)
        return pci_address_parse(known->pci_address) == pci_address_parse(device->pci_address) &&
               text_equal(known->partition, device->partition);
    return !known->pci_address && !device->pci_address && text_equal(overlap->vendor, vendor) &&
           known->physical == device->physical;
}

/* Puts @p client on the list of its device, which has room for all @p client_count of them. */
static void add_use(struct arena *arena, struct overlap **link, size_t client_count,
                    const struct client *client, const struct record_device *device)
{
    while (*link && !is_same_device(*link, client->vendor, device))
        link = &(*link)->next;
    if (!*link) {
        *link = must_alloc(arena, 1, sizeof **link);
        **link = (struct overlap){client->vendor, *device,
                                  .clients = must_alloc(arena, client_count, sizeof(void *))};
    }

    struct overlap *overlap = *link;
    /* Two clients can give it different indices only if the kernel does not list it for us. */
    if (overlap->device.physical != device->physical) {
        overlap->has_two_numbers |= overlap->device.physical >= 0 && device->physical >= 0;
        overlap->device.physical = -1;
    }
    if (!overlap->count || overlap->clients[overlap->count - 1] != client)
        overlap->clients[overlap->count++] = client;
}

/* Sets `is_certain`, and returns whether the clients belong to different jobs or users. */
static bool check_shared(struct overlap *overlap)
{
    const struct record_device *device = &overlap->device;
    bool is_shared = false;

    for (int i = 0; i < overlap->count && !overlap->is_certain; i++) {
        for (int j = 0; j < i && !overlap->is_certain; j++) {
            const struct client *one = overlap->clients[i];
            const struct client *other = overlap->clients[j];

            if (!in_different_jobs(one, other))
                continue;

            bool is_one_scope = text_equal(one->scope, other->scope);
            is_shared = true;
            if (!device->pci_address)
                overlap->is_certain |= is_one_scope;
            else if (device->partition)
                overlap->is_certain = !text_equal(device->partition, SOME_PARTITION);
            else /* In one scope, two numbers for one address may be two partitions. */
                overlap->is_certain |= !(is_one_scope && overlap->has_two_numbers);
        }
    }
    return is_shared;
}

struct overlap *overlaps_find(struct arena *arena, const struct process_table *processes)
{
    struct overlap *overlaps = NULL;
    size_t count = 0;

    for (const struct client *client = processes->clients; client; client = client->next)
        count++;
    for (const struct client *client = processes->clients; client; client = client->next)
        for (int i = 0; i < client->used.count; i++)
            if (client->used.items[i].pci_address || client->used.items[i].physical >= 0)
                add_use(arena, &overlaps, count, client, &client->used.items[i]);
    for (struct overlap **link = &overlaps; *link;) {
        if (check_shared(*link))
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
    return overlaps;
}

const char *overlap_device(struct arena *arena, const struct overlap *overlap)
{
    const char *address = overlap->device.pci_address;

    if (overlap->device.physical < 0)
        return text_join(arena, overlap->vendor, " device ", address ? address : "?");
    return text_format(arena, "%s device %d%s", overlap->vendor, overlap->device.physical,
                       address ? text_join(arena, " (", address, ")") : "");
}

const char *overlap_clients(struct arena *arena, const struct overlap *overlap, int pid)
{
    const struct client *own = NULL;
    const char *text = "";

    for (int i = 0; i < overlap->count; i++)
        if (overlap->clients[i]->owner.pid == pid)
            own = overlap->clients[i];
    for (int i = 0; i < overlap->count; i++) {
        const struct client *client = overlap->clients[i];

        if (!pid || (own && in_different_jobs(own, client)))
            text = text_format(arena, "%s%s%d (%s%s%s)", text, *text ? ", " : "", client->owner.pid,
                               user_name(arena, client->owner.uid), client->job ? ", job " : "",
                               client->job ? client->job : "");
    }
    return text;
}
