/* The output of `visshim ps`, as a table and as JSON. */
#include <stdio.h>

#include "cli/json.h"
#include "cli/ps/processes.h"
#include "cli/table.h"

enum {
    SHOWN_LIMIT = 64,
};

/* Each code once, then NULL. */
static const char **codes_of(struct arena *arena, const struct record *record)
{
    const char **codes = arena_alloc(arena, (SHOWN_LIMIT + 1) * sizeof *codes);

    for (const struct record_finding *each = record->findings; codes && each; each = each->next) {
        size_t at = 0;

        while (codes[at] && !text_equal(codes[at], each->code))
            at++;
        if (at < SHOWN_LIMIT)
            codes[at] = each->code;
    }
    return codes;
}

static const char *show_findings(struct arena *arena, const struct record *record)
{
    const char *text = "";

    if (!record)
        return "?";
    for (const char **code = codes_of(arena, record); code && *code; code++)
        text = text_join(arena, text, *text ? "," : "", *code);
    return *text ? text : "-";
}

static const char *show_devices(struct arena *arena, const struct devices *devices)
{
    const char *text = "";

    if (devices->count <= 0)
        return devices->count ? "?" : "-";
    for (int i = 0; i < devices->count && i < SHOWN_LIMIT; i++) {
        const struct record_device *device = &devices->items[i];
        const char *name = device->pci_address ? device->pci_address : "?";

        text = text_join(arena, text, i ? "," : "",
                         device->physical < 0 ? name : text_format(arena, "%d", device->physical));
    }
    return devices->count > SHOWN_LIMIT ? text_join(arena, text, ",...", "") : text;
}

static void print_table(struct arena *arena, const struct client *clients)
{
    struct table table = {.arena = arena};

    TABLE_ADD(&table, "PID", "USER", "JOB", "COMMAND", "VENDOR", "SOURCE", "VISIBLE", "USED",
              "FINDINGS");
    for (const struct client *client = clients; client; client = client->next) {
        const char *no_job = client->knows_job ? "-" : "?";

        TABLE_ADD(&table, text_format(arena, "%d", client->owner.pid),
                  user_name(arena, client->owner.uid), client->job ? client->job : no_job,
                  client->owner.command, client->vendor ? client->vendor : "?", client->source,
                  show_devices(arena, &client->visible), show_devices(arena, &client->used),
                  show_findings(arena, client->record));
    }
    table_print(&table);
}

void listing_print_text(struct arena *arena, const struct ps_listing *listing)
{
    print_table(arena, listing->clients);
    if (listing->overlaps)
        putchar('\n');
    for (const struct overlap *overlap = listing->overlaps; overlap; overlap = overlap->next)
        printf("%s is shared by %s\n", overlap_device(arena, overlap),
               overlap_clients(arena, overlap, 0));
    fflush(stdout);
    for (const struct line *note = listing->notes; note; note = note->next)
        fprintf(stderr, "visshim ps: %s\n", note->text);
}

static json_t *json_physical(int physical)
{
    return physical < 0 ? json_null() : json_integer(physical);
}

static json_t *json_devices(const struct devices *devices, bool by_address)
{
    json_t *array = devices->count < 0 ? json_null() : json_array();

    for (int i = 0; i < devices->count; i++)
        json_array_append_new(array, by_address ? json_text(devices->items[i].pci_address)
                                                : json_physical(devices->items[i].physical));
    return array;
}

static json_t *json_client(struct arena *arena, const struct client *client)
{
    const char **code = client->record ? codes_of(arena, client->record) : NULL;
    json_t *findings = code ? json_array() : json_null();

    for (; code && *code; code++)
        json_array_append_new(findings, json_text(*code));
    return json_pack("{si ss ss? ss ss? ss so so so so}", "pid", client->owner.pid, "user",
                     user_name(arena, client->owner.uid), "job", client->job, "command",
                     client->owner.command, "vendor", client->vendor, "source", client->source,
                     "visible", json_devices(&client->visible, false), "used",
                     json_devices(&client->used, false), "used_pci_addresses",
                     json_devices(&client->used, true), "findings", findings);
}

static json_t *json_overlap(const struct overlap *overlap)
{
    json_t *pids = json_array();

    for (int i = 0; i < overlap->count; i++)
        json_array_append_new(pids, json_integer(overlap->clients[i]->owner.pid));
    return json_pack("{ss so ss? so}", "vendor", overlap->vendor, "physical",
                     json_physical(overlap->device.physical), "pci_address",
                     overlap->device.pci_address, "pids", pids);
}

void listing_print_json(struct arena *arena, const struct ps_listing *listing)
{
    json_use_arena(arena);

    json_t *processes = json_array();
    json_t *overlaps = json_array();
    json_t *notes = json_array();

    for (const struct client *client = listing->clients; client; client = client->next)
        json_array_append_new(processes, json_client(arena, client));
    for (const struct overlap *overlap = listing->overlaps; overlap; overlap = overlap->next)
        json_array_append_new(overlaps, json_overlap(overlap));
    for (const struct line *note = listing->notes; note; note = note->next)
        json_array_append_new(notes, json_text(note->text));
    json_print(
        json_pack("{so so so}", "processes", processes, "overlaps", overlaps, "notes", notes));
}
