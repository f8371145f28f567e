#include "cli/ps/overlap.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/text.h"

struct use {
    const struct client *client;
    const struct record_device *device;
    const char *key; /* Equal for the uses of one device. */
};

bool clients_are_strangers(const struct client *one, const struct client *other)
{
    return one->owner.uid != other->owner.uid ||
           (one->knows_job && other->knows_job && !text_equal(one->job, other->job));
}

/* Vendors write an address in either case, and its domain with four digits or eight. */
static const char *key_of(struct arena *arena, const struct client *client,
                          const struct record_device *device)
{
    const char *address = device->pci_address;

    if (!address && device->physical < 0)
        return NULL;
    if (!address)
        return text_format(arena, "%s %d", client->vendor, device->physical);
    return text_join(arena, address + strspn(address, "0"), " ",
                     device->partition ? device->partition : "");
}

static int compare_uses(const void *one, const void *other)
{
    const struct use *first = one;
    const struct use *second = other;
    int order = strcasecmp(first->key, second->key);

    return order ? order : first->client->owner.pid - second->client->owner.pid;
}

static struct use *list_uses(struct arena *arena, const struct process_table *processes,
                             size_t *count)
{
    size_t room = 0;

    for (const struct client *client = processes->clients; client; client = client->next)
        room += client->used.count > 0 ? (size_t)client->used.count : 0;

    struct use *uses = arena_alloc(arena, room * sizeof *uses);
    *count = 0;
    if (!uses)
        return NULL;
    for (const struct client *client = processes->clients; client; client = client->next) {
        for (int i = 0; i < client->used.count; i++) {
            const struct record_device *device = &client->used.items[i];

            uses[*count] = (struct use){client, device, key_of(arena, client, device)};
            *count += uses[*count].key != NULL;
        }
    }
    qsort(uses, *count, sizeof *uses, compare_uses);
    return uses;
}

/* A container numbers its devices from 0, so its own index is the last resort. */
static int physical_of(struct arena *arena, const struct process_table *processes,
                       const struct use *uses, size_t count)
{
    const char *our_scope = owner_scope(arena, getpid());
    int physical = uses->device->physical;

    for (const struct gpu *gpu = processes->gpus; gpu; gpu = gpu->next)
        if (strcasecmp(key_of(arena, uses->client, &gpu->device), uses->key) == 0)
            return gpu->device.physical;
    for (const struct use *use = uses; use < uses + count; use++) {
        if (use->device->physical >= 0 && text_equal(use->client->scope, our_scope))
            return use->device->physical;
        if (use->device->physical != physical)
            physical = -1;
    }
    return physical;
}

static struct overlap *judge(struct arena *arena, const struct process_table *processes,
                             const struct use *uses, size_t count)
{
    bool is_shared = false;
    bool is_certain = false;

    for (size_t i = 0; i < count && !is_certain; i++) {
        for (size_t j = 0; j < i && !is_certain; j++) {
            if (!clients_are_strangers(uses[i].client, uses[j].client))
                continue;
            is_shared = true;
            is_certain = uses->device->pci_address ||
                         text_equal(uses[i].client->scope, uses[j].client->scope);
        }
    }

    struct overlap *overlap = is_shared ? arena_alloc(arena, sizeof *overlap) : NULL;
    const struct client **clients = overlap ? arena_alloc(arena, count * sizeof(void *)) : NULL;
    if (!clients)
        return NULL;
    *overlap = (struct overlap){
        .vendor = uses->client->vendor,
        .physical = physical_of(arena, processes, uses, count),
        .pci_address = uses->device->pci_address,
        .is_certain = is_certain,
        .clients = clients,
    };
    for (size_t i = 0; i < count; i++)
        if (!i || uses[i].client != uses[i - 1].client)
            clients[overlap->count++] = uses[i].client;
    return overlap;
}

struct overlap *overlaps_find(struct arena *arena, const struct process_table *processes)
{
    struct overlap *first = NULL;
    struct overlap **link = &first;
    size_t count;
    const struct use *uses = list_uses(arena, processes, &count);

    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && strcasecmp(uses[start].key, uses[end].key) == 0)
            end++;
        if ((*link = judge(arena, processes, uses + start, end - start)))
            link = &(*link)->next;
    }
    return first;
}

const struct client *overlap_client(const struct overlap *overlap, int pid)
{
    for (int i = 0; i < overlap->count; i++)
        if (overlap->clients[i]->owner.pid == pid)
            return overlap->clients[i];
    return NULL;
}

const char *overlap_device(struct arena *arena, const struct overlap *overlap)
{
    const char *address = overlap->pci_address;

    if (overlap->physical < 0)
        return text_join(arena, overlap->vendor, " device ", address ? address : "?");
    return text_format(arena, "%s device %d%s", overlap->vendor, overlap->physical,
                       address ? text_join(arena, " (", address, ")") : "");
}

const char *client_describe(struct arena *arena, const struct client *client)
{
    return text_format(arena, "%d (%s%s%s)", client->owner.pid, client->owner.user,
                       client->job ? ", job " : "", client->job ? client->job : "");
}
