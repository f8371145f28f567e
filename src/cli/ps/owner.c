#include "cli/ps/owner.h"

#include <errno.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/ps/fields.h"
#include "probe/file.h"
#include "util/text.h"

enum {
    ENVIRONMENT_LIMIT = 16 * 1024 * 1024,
};

static const char *read_entry(struct arena *arena, int pid, const char *name)
{
    return fields_read(arena, text_format(arena, "/proc/%d/%s", pid, name));
}

int owner_read(struct arena *arena, int pid, struct owner *owner)
{
    const char *status = read_entry(arena, pid, "status");
    const char *name = fields_text(arena, status, "Name:");
    const char *state = fields_text(arena, status, "State:");
    const char *pids = fields_text(arena, status, "NStgid:");
    const char *innermost = pids ? strrchr(pids, '\t') : NULL;

    if (!name || !state || *state == 'Z')
        return -ESRCH;
    *owner = (struct owner){
        .pid = (int)fields_number(arena, status, "Tgid:"),
        .parent = (int)fields_number(arena, status, "PPid:"),
        .uid = (uid_t)fields_number(arena, status, "Uid:"),
        .command = text_escape(arena, name),
    };
    owner->own_pid = innermost ? text_to_index(innermost) : owner->pid;

    const struct passwd *account = getpwuid(owner->uid);
    owner->user =
        account ? text_escape(arena, account->pw_name) : text_format(arena, "%u", owner->uid);
    return 0;
}

const char *owner_cgroup_job(struct arena *arena, int pid)
{
    const char *slurm = strstr(read_entry(arena, pid, "cgroup"), "/slurm");
    const char *job = slurm ? strstr(slurm, "/job_") : NULL;
    const char *number = job ? job + strlen("/job_") : "";

    return is_digit(*number) ? text_copy(arena, number, strspn(number, "0123456789")) : NULL;
}

const char *owner_scope(struct arena *arena, int pid)
{
    struct stat mounts = {0};

    stat(text_format(arena, "/proc/%d/ns/mnt", pid), &mounts);
    return text_format(arena, "%lu %s", (unsigned long)mounts.st_ino,
                       read_entry(arena, pid, "cgroup"));
}

/* A title leaves zeros, blanks or a part of itself where the variables were. */
bool owner_has_wiped_environment(struct arena *arena, int pid)
{
    const char *path = text_format(arena, "/proc/%d/environ", pid);
    struct contents block;

    if (file_read(arena, path, ENVIRONMENT_LIMIT, &block) != 0)
        return false;
    for (const char *entry = block.bytes; entry < block.bytes + block.size;
         entry += strlen(entry) + 1)
        if (!strchr(entry, '='))
            return true;
    return false;
}
