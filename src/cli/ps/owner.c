/* Reads the user, parent and name of a process from /proc. */
#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/ps/processes.h"

enum {
    ENVIRONMENT_LIMIT = 16 * 1024 * 1024,
    /* The place of `starttime` in /proc/PID/stat, counted from the `)` after the name. */
    START_TIME_FIELD = 20,
};

static bool is_alive(struct arena *arena, const char *status)
{
    const char *state = field_text(arena, status, "State:");

    return state && *state != 'Z' && *state != 'X';
}

/* A live thread of @p pid, or -1. After pthread_exit(), main is a zombie while others run. */
static int find_live_thread(struct arena *arena, int pid)
{
    for (const char **task = files_matching(arena, "/proc/%d/task/*", pid); *task; task++)
        if (is_alive(arena, file_text(arena, "%s/status", *task)))
            return text_to_index(strrchr(*task, '/') + 1);
    return -1;
}

int owner_read(struct arena *arena, int pid, struct owner *owner)
{
    const char *status = file_text(arena, "/proc/%d/status", pid);
    const char *name = field_text(arena, status, "Name:");
    const char *pids = field_text(arena, status, "NStgid:");
    const char *innermost = pids ? strrchr(pids, '\t') : NULL;
    int thread = is_alive(arena, status) ? pid : find_live_thread(arena, pid);

    if (!name || thread < 0)
        return -ESRCH;
    *owner = (struct owner){
        .pid = (int)field_number(status, "Tgid:"),
        .thread = thread,
        .parent = (int)field_number(status, "PPid:"),
        .uid = (uid_t)field_number(status, "Uid:"),
        .command = text_escape(arena, name),
    };
    owner->own_pid = innermost ? text_to_index(innermost) : owner->pid;
    return 0;
}

long process_start(struct arena *arena, int pid)
{
    const char *field = strrchr(file_text(arena, "/proc/%d/stat", pid), ')');
    struct owner owner;

    for (int i = 0; field && i < START_TIME_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field && owner_read(arena, pid, &owner) == 0 ? strtol(field, NULL, 10) : -1;
}

const char *user_name(struct arena *arena, uid_t uid)
{
    const struct passwd *account = getpwuid(uid);

    return account ? text_escape(arena, account->pw_name) : text_format(arena, "%u", uid);
}

/* setproctitle() overwrites the variables, which leaves entries that have no `=`. */
bool owner_has_wiped_environment(struct arena *arena, int thread)
{
    const char *path = text_format(arena, "/proc/%d/environ", thread);
    struct contents block;

    if (file_read(arena, path, ENVIRONMENT_LIMIT, &block) != 0)
        return false;
    for (const char *entry = block.bytes; entry < block.bytes + block.size;
         entry += strlen(entry) + 1)
        if (!strchr(entry, '='))
            return true;
    return false;
}

bool in_container(void)
{
    /* The kernel gives its first pid namespace this fixed number, PROC_PID_INIT_INO. */
    static const char first[] = "pid:[4026531836]";
    char ours[sizeof first + 1] = "";

    return readlink("/proc/self/ns/pid", ours, sizeof first) > 0 && !text_equal(ours, first);
}
