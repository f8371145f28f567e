/* `visshim ps`: its options, and its list of processes. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/doctor/process.h"
#include "cli/hold/hold.h"

enum {
    FLAG_JSON,
    FLAG_DEVICES,
    FLAG_VENDOR,
};

enum {
    SHOWN_LIMIT = 64,
};

/* The processes named on the command line. A count of 0 means all. */
struct wanted {
    size_t count;
    struct owner *owners;
};

static int read_wanted(const struct invocation *invocation, struct wanted *wanted)
{
    struct arena *arena = invocation->arena;
    size_t room = 0;

    for (char **operand = invocation->operands; *operand; operand++)
        room += strlen(*operand) / 2 + 1;
    *wanted = (struct wanted){0, must_alloc(arena, room, sizeof *wanted->owners)};
    for (char **operand = invocation->operands; *operand; operand++) {
        /* One operand may hold several pids, as from `pgrep -d,` or "$(pidof ...)". */
        char *rest = *operand;
        size_t before = wanted->count;

        for (const char *word; (word = strsep(&rest, ", \t\r\n"));) {
            int pid = text_to_index(word);

            if (!*word && (rest || wanted->count > before))
                continue;
            if (pid <= 0)
                return command_fail(invocation, "\"%s\" is not a process number",
                                    text_escape(arena, word));
            if (owner_read(arena, pid, &wanted->owners[wanted->count++]) != 0)
                return command_fail(invocation, "no program is running as process %d", pid);
        }
    }
    return 0;
}

static bool is_wanted(const struct wanted *wanted, int pid)
{
    for (size_t i = 0; i < wanted->count; i++)
        if (wanted->owners[i].pid == pid)
            return true;
    return !wanted->count;
}

/* Also searches the libraries of a process that the user named. That is too slow to do for all. */
static int look_closely(const struct invocation *invocation, const struct owner *owner,
                        struct process_table *processes, json_t *notes)
{
    struct arena *arena = invocation->arena;
    struct process process;

    if (process_table_include(arena, processes, owner->pid, NULL))
        return 0;

    int status = process_read(arena, owner->pid, &process);
    if (status < 0 && status != -ESRCH)
        return command_fail(invocation, "cannot read process %d: %s%s", owner->pid,
                            strerror(-status),
                            status == -EACCES ? "; run ps as its user, or as root" : "");
    for (const struct elf_file *library = status ? NULL : process.libraries; library;
         library = library->next) {
        const struct interface *api = library->binary.offers[0];

        if (api) {
            process_table_include(
                arena, processes, owner->pid,
                elf_file_vendor(process.libraries, library, api, process.environment));
            return 0;
        }
    }
    json_add_text(notes, "process %d uses no accelerator", owner->pid);
    return 0;
}

static const char *devices_text(struct arena *arena, const struct devices *devices)
{
    const char *text = "";

    if (!devices->count)
        return devices->items ? "-" : "?";
    for (int i = 0; i < devices->count && i < SHOWN_LIMIT; i++) {
        const struct record_device *device = &devices->items[i];
        const char *name = device->pci_address ? device->pci_address : "?";

        text = text_join(arena, text, i ? "," : "",
                         device->physical < 0 ? name : text_format(arena, "%d", device->physical));
    }
    return devices->count > SHOWN_LIMIT ? text_join(arena, text, ",...", "") : text;
}

static json_t *json_devices(const struct devices *devices, bool by_address)
{
    json_t *array = devices->items ? json_array() : json_null();

    for (int i = 0; devices->items && i < devices->count; i++)
        json_array_append_new(array, by_address ? json_text(devices->items[i].pci_address)
                                                : json_count(devices->items[i].physical));
    return array;
}

/* Puts the code of each of the findings in @p codes once, and returns them as `one,other`. */
static const char *gather_codes(struct arena *arena, const struct record *record, json_t *codes)
{
    json_t *seen = json_object();
    const char *text = "";

    for (const struct record_finding *each = record->findings; each; each = each->next) {
        if (json_object_get(seen, each->code) || json_array_size(codes) == SHOWN_LIMIT)
            continue;
        json_object_set_new(seen, each->code, json_true());
        json_array_append_new(codes, json_text(each->code));
        text = text_append(arena, text, ",", each->code);
    }
    return *text ? text : "-";
}

static void list_client(struct arena *arena, struct listing *listing, const struct client *client)
{
    const char *user = user_name(arena, client->owner.uid);
    const char *no_job = client->knows_job ? "-" : "?";
    json_t *codes = client->record ? json_array() : json_null();

    TABLE_ADD(&listing->table, text_format(arena, "%d", client->owner.pid), user,
              client->job ? client->job : no_job, client->owner.command,
              client->vendor ? client->vendor : "?", client->source,
              devices_text(arena, &client->visible), devices_text(arena, &client->used),
              client->record ? gather_codes(arena, client->record, codes) : "?");
    json_array_append_new(
        listing->rows,
        json_pack("{si ss ss? ss ss? ss so so so so}", "pid", client->owner.pid, "user", user,
                  "job", client->job, "command", client->owner.command, "vendor", client->vendor,
                  "source", client->source, "visible", json_devices(&client->visible, false),
                  "used", json_devices(&client->used, false), "used_pci_addresses",
                  json_devices(&client->used, true), "findings", codes));
    if (client->remark)
        json_add_text(listing->notes, "process %d: %s", client->owner.pid, client->remark);
}

static void list_overlap(struct arena *arena, struct listing *listing, const struct wanted *wanted,
                         const struct overlap *overlap)
{
    const char *device = overlap_device(arena, overlap);
    json_t *pids = json_array();
    bool matters = false;

    for (int i = 0; i < overlap->count; i++) {
        matters |= is_wanted(wanted, overlap->clients[i]->owner.pid);
        json_array_append_new(pids, json_integer(overlap->clients[i]->owner.pid));
    }
    if (matters && overlap->is_certain) {
        listing->footer = text_format(arena, "%s%s is shared by %s\n", listing->footer, device,
                                      overlap_clients(arena, overlap, 0));
        json_array_append_new(listing->footer_rows,
                              json_pack("{ss so ss? so}", "vendor", overlap->vendor, "physical",
                                        json_count(overlap->device.physical), "pci_address",
                                        overlap->device.pci_address, "pids", pids));
    } else if (matters) {
        json_add_text(listing->notes,
                      "%d processes use %s; it is not known whether they share it, since %s",
                      overlap->count, device,
                      overlap->device.pci_address
                          ? "each may have its own part of the card"
                          : "their containers or cgroups may number the devices differently");
    }
}

/* Fills in @p listing. Returns 0, or prints an error and returns an exit status. */
static int list_processes(const struct invocation *invocation, struct listing *listing)
{
    struct arena *arena = invocation->arena;
    struct process_table processes;
    struct wanted wanted;
    int status = read_wanted(invocation, &wanted);
    int unknown = 0;

    if (status)
        return status;
    if ((status = process_table_read(arena, &processes)) < 0)
        return command_fail(invocation, "cannot list the processes: %s; /proc must be mounted",
                            strerror(-status));
    for (size_t i = 0; i < wanted.count; i++)
        if ((status = look_closely(invocation, &wanted.owners[i], &processes, listing->notes)))
            return status;
    if (!processes.clients && !wanted.count)
        json_add_text(listing->notes, "no process was found that uses an accelerator");

    TABLE_ADD(&listing->table, "PID", "USER", "JOB", "COMMAND", "VENDOR", "SOURCE", "VISIBLE",
              "USED", "FINDINGS");
    for (const struct overlap *each = overlaps_find(arena, &processes); each; each = each->next)
        list_overlap(arena, listing, &wanted, each);
    for (const struct client *client = processes.clients; client; client = client->next) {
        unknown += !client->used.items;
        if (is_wanted(&wanted, client->owner.pid))
            list_client(arena, listing, client);
    }
    if (unknown)
        json_add_text(listing->notes,
                      "the devices in use are not known for %d process%s; the shim can tell them",
                      unknown, unknown > 1 ? "es" : "");

    const char *gap = process_table_gap(arena, &processes);
    if (gap)
        json_add_text(listing->notes, "%s", gap);
    return 0;
}

static int ps_main(const struct invocation *invocation)
{
    struct listing listing = {
        {.arena = invocation->arena}, json_array(), "", json_array(), json_array()};
    const char *vendor = invocation->values[FLAG_VENDOR];
    bool by_device = invocation->values[FLAG_DEVICES];

    if (by_device && *invocation->operands)
        return command_fail(invocation,
                            "--devices shows every device, and takes no process number");
    if (vendor && !by_device)
        return command_fail(invocation, "--vendor works only with --devices");

    int status = by_device ? hold_list_devices(invocation, vendor, &listing)
                           : list_processes(invocation, &listing);
    if (status)
        return status;
    if (invocation->values[FLAG_JSON]) {
        json_print(json_pack("{so so so}", by_device ? "devices" : "processes", listing.rows,
                             by_device ? "waiting" : "overlaps", listing.footer_rows, "notes",
                             listing.notes));
    } else {
        table_print(&listing.table);
        printf("%s%s", *listing.footer ? "\n" : "", listing.footer);
        fflush(stdout);
        for (size_t i = 0; i < json_array_size(listing.notes); i++)
            fprintf(stderr, "visshim ps: %s\n",
                    json_string_value(json_array_get(listing.notes, i)));
    }
    return *listing.footer && !by_device ? STATUS_FINDINGS : 0;
}

const struct command ps_command = {
    .name = "ps",
    .summary = "Show which process is on which device.",
    .description = "Shows each process that uses an accelerator, with its user, job, visible and "
                   "used devices and findings. Then it names each device that two jobs or users "
                   "share. It starts no runtime. A ? is a value that could not be read.\n\n"
                   "Exits 0, 1 if a device is shared, and 2 if it could not do its job.",
    .examples = "visshim ps\n"
                "visshim ps --json 4242\n"
                "visshim ps --devices\n",
    .flags =
        {
            [FLAG_JSON] = {"json", NULL, "Print one JSON object."},
            [FLAG_DEVICES] = {"devices", NULL,
                              "Show each device: whether it is free, and who has it."},
            [FLAG_VENDOR] = {"vendor", "VENDOR", "With --devices, show this vendor's."},
        },
    .operands = OPERANDS_ANY,
    .operand_name = "PID",
    .trouble_status = STATUS_TROUBLE,
    .main = ps_main,
};
