/* `visshim list`: the devices that a program would see with the shim. */
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/doctor/result.h"
#include "cli/json.h"
#include "cli/output.h"
#include "core/plan/rank.h"
#include "probe/detect.h"
#include "probe/gpus.h"

enum {
    FLAG_VENDOR,
    FLAG_TIMEOUT,
    FLAG_BRIEF,
    FLAG_JSON,
};

/* The terminal's width. It is 0 for a pipe, which gets one line for each device, however long. */
static int table_width(void)
{
    struct winsize size;

    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static const char *nearness(struct arena *arena, const struct cpus *own, const char *pci_address)
{
    struct cpus near = topology_place(arena, pci_address).numa_node;
    int count = cpus_in_common(own, &near);

    if (cpus_first(&near) == CPU_LIMIT)
        return "distance unknown";
    if (count == 0)
        return "far";
    return count == cpus_in_common(own, own) ? "near" : "partly near";
}

/* `node7 rank 002: cpus 16-23; physical 2 (0000:c9:00.0, near)`. The zeros are for sort(1). */
static void print_brief(struct arena *arena, const struct doctor_result *result)
{
    int rank = launcher_local_rank(environ);
    struct cpus own = topology_own_cpus();
    const char *host = this_machine.host_name(arena);
    const char *line =
        text_format(arena, "%s rank %s: cpus %s%s", text_escape(arena, host),
                    rank < 0 ? "-" : text_format(arena, "%03d", rank), cpus_to_list(arena, &own),
                    result->with_shim.count ? "" : "; no device");

    for (int logical = 0; logical < result->with_shim.count; logical++) {
        const struct visible_device *device = &result->with_shim.devices[logical];
        const char *address = device->description->pci_address;
        bool is_default = result->with_shim.count > 1 && logical == result->chooser.preset;

        line = text_format(
            arena, "%s; physical %s (%s%s%s%s)", line,
            device->physical == PHYSICAL_UNKNOWN ? "?" : text_format(arena, "%d", device->physical),
            address, *address ? ", " : "", nearness(arena, &own, address),
            is_default ? ", default" : "");
    }
    /* One write, so that the lines of several ranks do not mix. */
    setvbuf(stdout, NULL, _IONBF, 0);
    fputs(text_join(arena, line, "\n", ""), stdout);
}

static int list_main(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const char *name = invocation->values[FLAG_VENDOR];
    const struct vendor *vendor =
        name ? command_vendor(invocation, name) : detect_vendor(arena, environ).vendor;
    struct probe_request request = {vendor, environ, .describe = true};
    struct doctor_result result;

    if (invocation->values[FLAG_BRIEF] && invocation->values[FLAG_JSON])
        return command_fail(invocation, "use --brief or --json, not both");
    if ((name && !vendor) || command_seconds(invocation, FLAG_TIMEOUT, &request.timeout_ms))
        return STATUS_TROUBLE;

    int status = doctor_result_make(arena, &request, &this_machine, &result);
    if (status < 0)
        return command_fail(invocation, "cannot ask the runtime: %s", strerror(-status));

    enum numbering_state state = result.prediction.numbering.state;
    output_findings(result.findings);
    if (state == NUMBERING_BROKEN || state == NUMBERING_REFUSED || result.has_idle_nodes)
        return command_fail(invocation, "the devices cannot be listed; see visshim doctor");
    if (invocation->values[FLAG_BRIEF])
        print_brief(arena, &result);
    else if (!invocation->values[FLAG_JSON])
        devices_print(arena, &result.with_shim, 0, table_width());
    else
        json_print(json_pack("{ss? so so}", "vendor", vendor ? vendor->name : NULL, "devices",
                             devices_json(&result.with_shim), "findings",
                             json_findings(result.findings)));
    return 0;
}

const struct command list_command = {
    .name = "list",
    .summary = "List the devices that a program would see.",
    .description =
        "Lists the devices that a program would see with the shim. LOGICAL is a device's "
        "number in the program, and PHYSICAL is its number on the machine. Warnings go "
        "to standard error.\n\n"
        "The exit status is 0, even if there is no device. It is 2 if the runtime does "
        "not work, a device cannot be read or the mask is refused.",
    .examples = "CUDA_VISIBLE_DEVICES=4,6 visshim list\n"
                "srun visshim list --brief | sort\n",
    .flags =
        {
            [FLAG_VENDOR] = {"vendor", "VENDOR",
                             "Use this vendor, such as amd, and do not detect it."},
            [FLAG_TIMEOUT] = {"timeout", "SECONDS", TIMEOUT_HELP},
            [FLAG_BRIEF] = {"brief", NULL,
                            "Print one line: the host, the local rank, its CPUs, and whether each "
                            "device is near them."},
            [FLAG_JSON] = {"json", NULL, "Print one JSON object."},
        },
    .trouble_status = STATUS_TROUBLE,
    .main = list_main,
};
