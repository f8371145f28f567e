/* `visshim run` and `visshim env`: their options, and the order of their steps. */
#include "cli/run/run.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/hold/hold.h"

enum {
    FLAG_VISIBLE,
    FLAG_GPUS,
    FLAG_DEVICE,
    FLAG_RANKS_PER_GPU,
    FLAG_VENDOR,
    FLAG_MODE,
    FLAG_EXPECT,
    FLAG_WAIT,
    FLAG_RELATIVE,
    FLAG_REFUSAL,
    FLAG_RAY,
    FLAG_ISOLATE,
    FLAG_FORMAT,
};

/* clang-format off */
#define SHARED_FLAGS                                                                               \
    [FLAG_VISIBLE] = {"visible", "LIST|" BY_RANK_KEYWORDS,                                         \
                      "Show only these devices, such as 4,6 or 0-3. With rank, each rank of a "    \
                      "parallel job sees one device. With closest, one that is near its CPUs."},   \
    [FLAG_DEVICE] = {"device", DEVICE_KEYWORDS "|INDEX",                                           \
                     "The device for threads that do not select one. With rank, each rank gets "   \
                     "its own device and still sees the others."},                                 \
    [FLAG_RANKS_PER_GPU] = {"ranks-per-gpu", "K", "Let K neighbouring ranks share each device."},  \
    [FLAG_VENDOR] = {"vendor", "VENDOR", "Use this vendor, such as amd, and do not detect it."},   \
    [FLAG_MODE] = {"mode", MODE_KEYWORDS,                                                          \
                   "What to do about a mistake in the mask: correct it (the default), refuse it, " \
                   "only report it, or nothing."},                                                 \
    [FLAG_EXPECT] = {"expect", "N", "Fail unless exactly N devices are visible."},                 \
    [FLAG_WAIT] = {"wait", "SECONDS", "If the devices are not there yet, wait this long."},        \
    [FLAG_RELATIVE] = {"relative", NULL,                                                           \
                       "Always count the program's own mask within the job's devices: 0 is the "   \
                       "first of them."},                                                          \
    [FLAG_REFUSAL] = {"refusal", "exit|fail",                                                      \
                      "When a mask is refused, end the program (the default) or fail its calls."}, \
    [FLAG_RAY] = {"ray", NULL, "Stop Ray from rewriting the mask of its workers."}
/* clang-format on */

/* Sets @p variable from @p flag. A bad value is an error here, though the shim would only warn. */
static const char *read_setting(const struct invocation *invocation, int flag, const char *variable,
                                const char *choices, struct edit **settings)
{
    struct arena *arena = invocation->arena;
    const char *typed = invocation->values[flag];
    struct finding *findings = NULL;

    if (!typed)
        return NULL;

    char *alone[] = {(char *)text_join(arena, variable, "=", typed), NULL};
    settings_read(arena, alone, &findings);
    if (findings || text_equal_loosely(typed, ""))
        return text_format(arena, "--%s \"%s\" is not %s", invocation->command->flags[flag].name,
                           text_escape(arena, typed), choices);
    edits_set(arena, settings, variable, typed);
    return NULL;
}

static bool assigns_by_rank(const struct invocation *invocation)
{
    const char *device = invocation->values[FLAG_DEVICE];

    if (!device)
        device = environment_get(environ, "VISSHIM_DEVICE");
    return list_is_by_rank(invocation->values[FLAG_VISIBLE]) ||
           (device && text_equal_loosely(device, "rank"));
}

/* Without this, `--visible closets` would be refused as a bad list of devices. */
static const char *misspelt_word(struct arena *arena, const char *list)
{
    const char *nearest =
        list && !list_is_by_rank(list) ? keywords_nearest(arena, BY_RANK_KEYWORDS, list) : NULL;

    return nearest ? text_format(arena, "--visible \"%s\" is unknown; did you mean %s?",
                                 text_escape(arena, list), nearest)
                   : NULL;
}

/* Turns the flags into VISSHIM_* @p settings. Returns an error message, or NULL. */
static const char *read_settings(const struct invocation *invocation, struct edit **settings)
{
    static const struct {
        int flag;
        const char *variable;
        const char *choices;
    } rows[] = {
        {FLAG_MODE, "VISSHIM_MODE", "enforce, strict, warn or off"},
        {FLAG_REFUSAL, "VISSHIM_REFUSAL", "fail or exit"},
        {FLAG_DEVICE, "VISSHIM_DEVICE", "auto, a logical index, rank, follow or off"},
        {FLAG_RANKS_PER_GPU, "VISSHIM_RANKS_PER_GPU", "a number above 0"},
    };
    const char *name = invocation->values[FLAG_VENDOR];
    const struct vendor *vendor = name ? vendor_find(name) : NULL;

    if (name && text_equal_loosely(name, ""))
        return "--vendor needs a name; visshim platform --all lists them";
    if (name)
        edits_set(invocation->arena, settings, "VISSHIM_VENDOR", vendor ? vendor->name : name);
    if (invocation->values[FLAG_RELATIVE])
        edits_set(invocation->arena, settings, "VISSHIM_MASKS", "relative");
    expectation_consume(invocation->arena, settings);

    const char *problem = misspelt_word(invocation->arena, invocation->values[FLAG_VISIBLE]);
    for (size_t i = 0; i < LENGTH(rows) && !problem; i++)
        problem =
            read_setting(invocation, rows[i].flag, rows[i].variable, rows[i].choices, settings);
    if (!problem && invocation->values[FLAG_RANKS_PER_GPU] && !assigns_by_rank(invocation))
        problem = "--ranks-per-gpu needs --visible rank, --visible closest or --device rank";
    return problem;
}

static struct obstacle try_launch(const struct invocation *invocation,
                                  const struct expectation *expectation,
                                  struct launch_request *request, struct launch *launch)
{
    struct edit *settings = NULL;
    const char *problem = read_settings(invocation, &settings);

    *request = (struct launch_request){
        .environment = environ,
        .settings = settings,
        .list = invocation->values[FLAG_VISIBLE],
        .list_source = "--visible",
        .ray = invocation->values[FLAG_RAY] != NULL,
        .shim_path = problem ? NULL : launch_find_shim(invocation->arena, &problem),
    };
    if (!request->shim_path)
        return (struct obstacle){.status = STATUS_LAUNCH_TROUBLE, .reason = problem};
    if (invocation->values[FLAG_GPUS])
        return hold_launch(invocation, invocation->values[FLAG_GPUS], *request, *expectation,
                           launch);
    return launch_try(invocation->arena, *request, expectation, launch);
}

/* Tries to make @p launch until --wait ends. Returns 0, or prints an error and returns a status. */
static int prepare(const struct invocation *invocation, struct launch_request *request,
                   struct launch *launch)
{
    struct expectation expectation;
    int status = expectation_read(invocation, FLAG_EXPECT, FLAG_WAIT, &expectation);

    if (status != 0)
        return status;

    /* Each try starts afresh, since a late driver changes even the vendor and the repairs. */
    struct obstacle obstacle = try_launch(invocation, &expectation, request, launch);
    while (expectation_wait(invocation, &expectation, &obstacle)) {
        arena_release(invocation->arena);
        obstacle = try_launch(invocation, &expectation, request, launch);
    }
    if (obstacle.status == 0) {
        launch_report(invocation->arena, launch, launch->findings);
        return 0;
    }
    launch_print_findings(invocation->arena, obstacle.findings);
    command_fail(invocation, "%s", obstacle.reason);
    return obstacle.status;
}

static int run_main(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const char *name = invocation->operands[0];
    struct finding *findings = NULL;
    struct launch_request request;
    struct launch launch;
    int status = prepare(invocation, &request, &launch);

    if (status == 0 && invocation->values[FLAG_ISOLATE])
        status = isolate_launch(invocation, &request, &launch);
    if (status != 0)
        return status;
    launch_check_command(arena, name, &findings);
    launch_report(arena, &launch, findings);
    execvpe(name, invocation->operands, launch.environment);

    int error = errno;
    command_fail(invocation, "cannot run \"%s\": %s", text_escape(arena, name), strerror(error));
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

static int env_main(const struct invocation *invocation)
{
    const char *typed = invocation->values[FLAG_FORMAT];
    int format = typed ? command_keyword(invocation, "format", ENV_FORMATS, typed) : FORMAT_SH;
    struct launch_request request;
    struct launch launch;
    int status = format >= 0 ? prepare(invocation, &request, &launch) : STATUS_LAUNCH_TROUBLE;

    return status != 0 ? status : env_format_print(invocation, format, launch.variables);
}

const struct command run_command = {
    .name = "run",
    .summary = "Run a command, and keep it on its GPUs.",
    .description =
        "Runs COMMAND with the shim (libvisshim.so) preloaded. COMMAND gets the devices that you "
        "choose below, or else those of the mask that is set now, such as CUDA_VISIBLE_DEVICES. "
        "It and its child processes may use fewer of these devices, but no others.\n\n"
        "The exit status is that of COMMAND, or one of these:\n"
        "  121  The GPU runtime does not work.\n"
        "  122  The number of devices is wrong, or too few are free.\n"
        "  123  The mask is refused.\n"
        "  125  visshim cannot start the job, as with a wrong option.\n"
        "  126  COMMAND cannot be run.\n"
        "  127  COMMAND is not found.",
    .examples = "visshim run --visible 4,6 -- python train.py\n"
                "visshim run --gpus 2 --wait 3600 -- python train.py\n"
                "visshim run --expect 8 --wait 60 -- ./server\n"
                "srun visshim run --visible closest -- ./solver\n",
    .flags =
        {
            SHARED_FLAGS,
            [FLAG_GPUS] = {"gpus", "N", "Take N free devices, and hold them until COMMAND ends."},
            [FLAG_ISOLATE] =
                {"isolate", NULL,
                 "Have the kernel hide all other devices, also from programs that the shim cannot "
                 "reach. The job's devices are then numbered from 0."},
        },
    .operands = OPERANDS_COMMAND,
    .operand_name = "COMMAND",
    .trouble_status = STATUS_LAUNCH_TROUBLE,
    .main = run_main,
};

const struct command env_command = {
    .name = "env",
    .summary = "Print the variables that run would set.",
    .description = "Prints the variables that `visshim run` would give a command: the mask, "
                   "LD_PRELOAD and visshim's own. Use it where you cannot put `visshim run` before "
                   "the program.\n\n"
                   "If it fails, it prints no variables, and the exit status is that of run.",
    .examples = "variables=$(visshim env --visible 4,6) && eval \"$variables\"\n"
                "visshim env --format env-file --vendor ascend --visible 0-3 >job.env\n",
    .flags =
        {
            SHARED_FLAGS,
            [FLAG_FORMAT] = {"format", ENV_FORMATS,
                             "The default is sh. slurm is for a task prolog."},
        },
    .trouble_status = STATUS_LAUNCH_TROUBLE,
    .main = env_main,
};
