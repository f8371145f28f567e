#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/run/isolate.h"
#include "cli/run/launch.h"
#include "cli/run/preload.h"

enum {
    RUN_ISOLATE = LAUNCH_FLAG_COUNT,
};

static int run_main(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const char *name = invocation->operands[0];
    struct finding *findings = NULL;
    struct launch launch;
    int status = launch_prepare(invocation, &launch);

    if (status == 0 && invocation->values[RUN_ISOLATE])
        status = isolate_launch(invocation, &launch);
    if (status != 0)
        return status;
    launch_check_command(arena, name, &findings);
    launch_report(arena, &launch, findings);
    execvpe(name, invocation->operands, launch.environment);

    int error = errno;
    command_fail(invocation, "cannot run \"%s\": %s", text_escape(arena, name), strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

const struct command run_command = {
    .name = "run",
    .summary = "Run a command with the shim, inside an allocation.",
    .description =
        "Writes the mask, adds the shim to LD_PRELOAD, records the mask in force as the "
        "allocation, and becomes COMMAND. A later mask that reaches outside the allocation is "
        "refused.\n\n"
        "The exit status is COMMAND's, or: 121 the runtime is broken, 122 the count is wrong, 123 "
        "the mask is refused, 125 bad usage, no usable shim or no isolation, 126 COMMAND cannot be "
        "run, 127 COMMAND is not found.",
    .examples = "visshim run --visible 4,6 -- python train.py\n"
                "visshim run --expect 8 --wait 60 -- ./server\n"
                "mpirun -n 4 visshim run --device rank -- ./solver\n",
    .flags = {LAUNCH_FLAGS, [RUN_ISOLATE] =
                                {"isolate", NULL,
                                 "Have the kernel hide the other devices. The rest count from 0."}},
    .operands = OPERANDS_COMMAND,
    .operand_name = "COMMAND",
    .trouble_status = STATUS_LAUNCH_TROUBLE,
    .main = run_main,
};
