#include "cli/doctor/target.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/doctor/envfile.h"
#include "probe/file.h"
#include "util/environment.h"

static bool preloads_shim(char *const *environment)
{
    const char *preload = environment_get(environment, "LD_PRELOAD");

    return preload && strstr(preload, "libvisshim.so");
}

void target_from_self(struct arena *arena, struct target *target)
{
    char **started_with;

    *target = (struct target){
        .environment = environ,
        .is_shimmed = dlsym(RTLD_DEFAULT, "visshim_preload_finding") != NULL,
    };
    /* The shim has repaired `environ` already, and not every repair leaves a note. */
    if (target->is_shimmed && file_read_environment(arena, 0, &started_with) == 0)
        target->environment = started_with;
}

static void report_remarks(const struct invocation *invocation, const char *name,
                           const struct envfile *file, struct target *target)
{
    struct arena *arena = invocation->arena;
    int unsaid = file->totals[REMARK_SKIPPED] + file->totals[REMARK_FATAL];

    for (const struct remark *remark = file->remarks; remark < file->remarks + file->remark_count;
         remark++) {
        if (remark->kind == REMARK_UNQUOTED) {
            lines_add(arena, &target->notes, "",
                      text_format(arena,
                                  "Line %d is read without its quotes, as a shell would. Docker's "
                                  "--env-file keeps them, and most runtimes then see no device.",
                                  remark->line));
            continue;
        }
        /* A line that does not matter is not shown, since it may be part of a secret. */
        if (remark->kind == REMARK_SKIPPED)
            command_fail(invocation, "%s: skipped line %d: %s", name, remark->line, remark->reason);
        else
            command_fail(invocation, "%s: cannot read line %d, \"%s\": %s", name, remark->line,
                         text_escape(arena, remark->text), remark->reason);
        unsaid--;
    }
    if (unsaid > 0)
        command_fail(invocation, "%s: %d more such line%s", name, unsaid, unsaid > 1 ? "s" : "");
}

int target_from_file(const struct invocation *invocation, const char *path, struct target *target)
{
    struct arena *arena = invocation->arena;
    bool is_stdin = text_equal(path, "-");
    const char *name = is_stdin ? "standard input" : text_escape(arena, path);
    struct contents contents;
    struct envfile file;
    int status = is_stdin ? file_read_descriptor(arena, STDIN_FILENO, ENVFILE_SIZE_LIMIT, &contents)
                          : file_read(arena, path, ENVFILE_SIZE_LIMIT, &contents);

    if (status == 0)
        status = envfile_parse(arena, contents.bytes, contents.size, &file);
    if (status == -EFBIG)
        return command_fail(invocation, "%s is over the limit of 16 MiB; give the output of env",
                            name);
    if (status != 0)
        return command_fail(invocation, "cannot read %s: %s", name, strerror(-status));

    *target = (struct target){.environment = file.environment,
                              .origin = name,
                              .is_shimmed = preloads_shim(file.environment)};
    report_remarks(invocation, name, &file, target);
    if (file.totals[REMARK_FATAL] || (file.totals[REMARK_SKIPPED] && !file.environment[0]))
        return command_fail(invocation, "write each variable as NAME=value, or save the output "
                                        "of env in the job");
    if (!file.environment[0])
        lines_add(arena, &target->notes, "", "The file sets no variable.");
    return 0;
}

static void note_process(struct arena *arena, const struct process *process, struct target *target)
{
    lines_add(arena, &target->notes, "",
              "This is the environment that the process started with. Later changes to it, such "
              "as os.environ[...] = ..., do not show.");
    if (process->has_other_mounts)
        lines_add(arena, &target->notes, "",
                  "The process has its own mounts, as in a container, and may have other devices "
                  "than those shown. Run doctor inside it, or add --assume.");
    if (!process->has_shim && preloads_shim(process->environment))
        findings_add(arena, &target->findings, FINDING_NOT_HOOKED,
                     "LD_PRELOAD names the shim, but the process has not loaded it: the path is "
                     "wrong, or the program is static or setuid",
                     text_format(arena, "visshim inspect /proc/%d/exe", process->pid));
}

int target_from_process(const struct invocation *invocation, const char *pid, struct target *target)
{
    struct arena *arena = invocation->arena;
    struct process *process = arena_alloc(arena, sizeof(*process));
    int number = text_to_index(pid);

    if (number <= 0)
        return command_fail(invocation, "--pid takes a process number, not \"%s\"",
                            text_escape(arena, pid));

    int status = process ? process_read(arena, number, process) : -ENOMEM;
    if (status == -ESRCH)
        return command_fail(invocation, "no program is running as process %d", number);
    if (status < 0 || !process)
        return command_fail(invocation, "cannot read process %d: %s%s", number, strerror(-status),
                            status == -EACCES ? "; run doctor as its user, or as root" : "");

    *target = (struct target){
        .environment = process->environment,
        .origin = text_format(arena, "process %d (%s)", number, process->name),
        .is_shimmed = process->has_shim,
        .process = process,
    };
    note_process(arena, process, target);
    return 0;
}
