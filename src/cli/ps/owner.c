/* The text files of /proc and /sys, and whose a process is. */
#include <errno.h>
#include <glob.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/ps/processes.h"
#include "probe/file.h"

enum {
    ENVIRONMENT_LIMIT = 16 * 1024 * 1024,
};

const char *fields_read(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    char *bytes = NULL;
    size_t room = 0;

    va_start(arguments, format);
    FILE *file = fopen(text_vformat(arena, format, arguments), "re");
    va_end(arguments);
    if (!file)
        return "";

    ssize_t length = getdelim(&bytes, &room, '\0', file);
    const char *text = length > 0 ? text_copy(arena, bytes, (size_t)length) : "";
    free(bytes);
    fclose(file);
    return text;
}

const char *fields_text(struct arena *arena, const char *text, const char *key)
{
    while (*text) {
        const char *value = text_after(text, key);

        if (value) {
            value += strspn(value, " \t");
            return text_copy(arena, value, strcspn(value, "\n"));
        }
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    return NULL;
}

long fields_number(struct arena *arena, const char *text, const char *key)
{
    const char *value = fields_text(arena, text, key);

    return value && is_digit(*value) ? strtol(value, NULL, 10) : -1;
}

bool any_file_matches(const char *pattern)
{
    glob_t found = {0};
    bool matches = glob(pattern, GLOB_BRACE, NULL, &found) == 0;

    globfree(&found);
    return matches;
}

static bool is_alive(struct arena *arena, const char *status)
{
    const char *state = fields_text(arena, status, "State:");

    return state && *state != 'Z' && *state != 'X';
}

/* After pthread_exit() the main thread is a zombie, while the others go on. Returns -1 if none. */
static int find_live_thread(struct arena *arena, int pid)
{
    glob_t threads = {0};
    int found = -1;

    glob(text_format(arena, "/proc/%d/task/*", pid), 0, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc && found < 0; i++)
        if (is_alive(arena, fields_read(arena, "%s/status", threads.gl_pathv[i])))
            found = text_to_index(strrchr(threads.gl_pathv[i], '/') + 1);
    globfree(&threads);
    return found;
}

int owner_read(struct arena *arena, int pid, struct owner *owner)
{
    const char *status = fields_read(arena, "/proc/%d/status", pid);
    const char *name = fields_text(arena, status, "Name:");
    const char *pids = fields_text(arena, status, "NStgid:");
    const char *innermost = pids ? strrchr(pids, '\t') : NULL;
    int thread = is_alive(arena, status) ? pid : find_live_thread(arena, pid);

    if (!name || thread < 0)
        return -ESRCH;
    *owner = (struct owner){
        .pid = (int)fields_number(arena, status, "Tgid:"),
        .thread = thread,
        .parent = (int)fields_number(arena, status, "PPid:"),
        .uid = (uid_t)fields_number(arena, status, "Uid:"),
        .command = text_escape(arena, name),
    };
    owner->own_pid = innermost ? text_to_index(innermost) : owner->pid;
    return 0;
}

const char *user_name(struct arena *arena, uid_t uid)
{
    const struct passwd *account = getpwuid(uid);

    return account ? text_escape(arena, account->pw_name) : text_format(arena, "%u", uid);
}

/* A title leaves zeros, blanks or a part of itself where the variables were. */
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
