#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/doctor/devices.h"
#include "cli/doctor/result.h"
#include "cli/json.h"
#include "cli/output.h"
#include "probe/detect.h"
#include "util/machine.h"

enum {
    FLAG_VENDOR,
    FLAG_TIMEOUT,
    FLAG_JSON,
};

/* A pipe gets one line for each device, however long. */
static int table_width(void)
{
    struct winsize size;

    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : INT_MAX;
}

static int list_main(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const char *name = invocation->values[FLAG_VENDOR];
    const struct vendor *vendor =
        name ? command_vendor(invocation, name) : detect_vendor(arena, environ).vendor;
    struct question question = {
        .request = {vendor, environ, .describe = true, .timeout_ms = PROBE_DEFAULT_TIMEOUT_MS},
        .machine = &this_machine,
    };
    struct doctor_result result;

    if ((name && !vendor) ||
        command_seconds(invocation, FLAG_TIMEOUT, &question.request.timeout_ms))
        return STATUS_TROUBLE;

    int status = doctor_result_make(arena, &question, &result);
    if (status < 0)
        return command_fail(invocation, "cannot ask the runtime: %s", strerror(-status));

    enum numbering_state state = result.prediction.numbering.state;
    output_findings(result.findings);
    if (state == NUMBERING_BROKEN || state == NUMBERING_REFUSED || result.has_idle_nodes)
        return command_fail(invocation, "the devices cannot be listed; see visshim doctor");
    if (!invocation->values[FLAG_JSON]) {
        devices_print(arena, &result.with_shim, 0, table_width());
        return 0;
    }
    json_use_arena(arena);
    json_print(json_pack("{ss? so so}", "vendor", vendor ? vendor->name : NULL, "devices",
                         devices_json(&result.with_shim), "findings",
                         json_findings(result.findings)));
    return 0;
}

const struct command list_command = {
    .name = "list",
    .summary = "List the visible devices.",
    .description = "Lists the devices that a program would see with the shim, in logical order. "
                   "Findings go to stderr.\n\n"
                   "No device is an empty list and exit 0. A broken runtime, a device that cannot "
                   "be read and a refused mask are errors, with exit 2.",
    .examples = "CUDA_VISIBLE_DEVICES=4,6 visshim list\n"
                "visshim list --json\n",
    .flags =
        {
            [FLAG_VENDOR] = {"vendor", "VENDOR", "Skip detection and use this vendor."},
            [FLAG_TIMEOUT] = {"timeout", "SECONDS", TIMEOUT_HELP},
            [FLAG_JSON] = {"json", NULL, "Print one JSON object."},
        },
    .trouble_status = STATUS_TROUBLE,
    .main = list_main,
};
