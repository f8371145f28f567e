/* `visshim ps`: its options, and which processes and notes it shows. */
#include <errno.h>
#include <string.h>

#include "cli/command.h"
#include "cli/doctor/process.h"
#include "cli/hold/hold.h"
#include "cli/ps/processes.h"

enum {
    FLAG_JSON,
    FLAG_DEVICES,
    FLAG_VENDOR,
};

/* The processes that were named; none stands for all. */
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
    *wanted = (struct wanted){0, arena_alloc(arena, room * sizeof *wanted->owners)};
    for (char **operand = invocation->operands; wanted->owners && *operand; operand++) {
        /* As `pgrep -d,` and "$(pidof ...)" give them. */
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

/* Reading a process's libraries takes too long to be done for all of them. */
static int look_closely(const struct invocation *invocation, const struct owner *owner,
                        struct process_table *processes, struct line **notes)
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
    lines_add(arena, notes, "", text_format(arena, "process %d uses no accelerator", owner->pid));
    return 0;
}

static void keep_overlaps(struct arena *arena, const struct wanted *wanted,
                          struct ps_listing *listing)
{
    for (struct overlap **link = &listing->overlaps, *overlap; (overlap = *link);) {
        bool matters = false;

        for (int i = 0; i < overlap->count; i++)
            matters = matters || is_wanted(wanted, overlap->clients[i]->owner.pid);
        if (matters && !overlap->is_certain)
            lines_add(arena, &listing->notes, "",
                      text_format(
                          arena,
                          "%d processes use %s; it is not known whether they share it, since %s",
                          overlap->count, overlap_device(arena, overlap),
                          overlap->device.pci_address
                              ? "each may have its own part of the card"
                              : "their containers or cgroups may number the devices differently"));
        if (matters && overlap->is_certain)
            link = &overlap->next;
        else
            *link = overlap->next;
    }
}

static void keep_clients(struct arena *arena, const struct wanted *wanted,
                         struct ps_listing *listing)
{
    int unknown = 0;

    for (struct client **link = &listing->clients, *client; (client = *link);) {
        unknown += client->used.count == DEVICES_UNKNOWN;
        if (!is_wanted(wanted, client->owner.pid)) {
            *link = client->next;
            continue;
        }
        if (client->remark)
            lines_add(arena, &listing->notes, "",
                      text_format(arena, "process %d: %s", client->owner.pid, client->remark));
        link = &client->next;
    }
    if (unknown)
        lines_add(
            arena, &listing->notes, "",
            text_format(arena,
                        "the devices in use are not known for %d process%s; the shim can tell them",
                        unknown, unknown > 1 ? "es" : ""));
}

static int show_processes(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct ps_listing listing = {0};
    struct process_table processes;
    struct wanted wanted;
    int status = read_wanted(invocation, &wanted);

    if (status)
        return status;
    if ((status = process_table_read(arena, &processes)) < 0)
        return command_fail(invocation, "cannot list the processes: %s; /proc must be mounted",
                            strerror(-status));
    for (size_t i = 0; i < wanted.count; i++)
        if ((status = look_closely(invocation, &wanted.owners[i], &processes, &listing.notes)))
            return status;

    listing.overlaps = overlaps_find(arena, &processes);
    listing.clients = processes.clients;
    if (!listing.clients && !wanted.count)
        lines_add(arena, &listing.notes, "", "no process was found that uses an accelerator");
    keep_overlaps(arena, &wanted, &listing);
    keep_clients(arena, &wanted, &listing);

    const char *gap = process_table_gap(arena, &processes);
    if (gap)
        lines_add(arena, &listing.notes, "", gap);

    if (invocation->values[FLAG_JSON])
        listing_print_json(arena, &listing);
    else
        listing_print_text(arena, &listing);
    return listing.overlaps ? STATUS_FINDINGS : 0;
}

static int ps_main(const struct invocation *invocation)
{
    const char *const *values = invocation->values;

    if (values[FLAG_DEVICES] && *invocation->operands)
        return command_fail(invocation,
                            "--devices shows every device, and takes no process number");
    if (values[FLAG_DEVICES])
        return hold_show(invocation, values[FLAG_VENDOR], values[FLAG_JSON] != NULL);
    if (values[FLAG_VENDOR])
        return command_fail(invocation, "--vendor works only with --devices");
    return show_processes(invocation);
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
