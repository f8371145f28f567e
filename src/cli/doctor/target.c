#include "cli/doctor/target.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "probe/file.h"
#include "util/environment.h"

bool target_preloads_shim(char *const *environment)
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

void target_note_process(struct arena *arena, struct target *target)
{
    const struct process *process = target->process;

    if (process->has_other_mounts && !target->record)
        lines_add(arena, &target->notes, "",
                  "The process has its own mounts, as in a container, and may have other devices "
                  "than those shown. Run doctor inside it, or add --assume.");
    if (!process->has_shim && target_preloads_shim(process->environment))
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
    return 0;
}
