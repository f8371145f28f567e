/* Who has a device: the user, the time and the command line of a process. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/hold/hold.h"
#include "probe/file.h"

enum {
    ARGUMENTS_LIMIT = 4 * 1024 * 1024,
    /* In /proc/PID/stat, counted from the name in brackets. */
    START_TIME_FIELD = 20,
    /* text_escape() cuts a text that is much longer. */
    ESCAPED_PIECE = 40,
};

long process_start(struct arena *arena, int pid)
{
    const char *field = strrchr(file_text(arena, "/proc/%d/stat", pid), ')');
    struct owner owner;

    for (int i = 0; field && i < START_TIME_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field && owner_read(arena, pid, &owner) == 0 ? strtol(field, NULL, 10) : -1;
}

bool job_has_command(struct arena *arena, const struct job *job)
{
    return job->pid && job->start >= 0 && process_start(arena, job->pid) == job->start;
}

const char *command_line(struct arena *arena, const char *words, size_t size)
{
    char line[COMMAND_LIMIT];
    size_t length = MIN(size, sizeof line);

    for (size_t i = 0; i < length; i++)
        line[i] = (char)(words[i] ? words[i] : ' ');
    while (length && line[length - 1] == ' ')
        length--;
    return text_join(arena, text_copy(arena, line, length), size > sizeof line ? "..." : "", "");
}

struct holder holder_of_job(struct arena *arena, const struct job *job)
{
    /* With hidepid, /proc shows neither pid 1 nor another user's command. */
    bool has_ended = job->pid && !job_has_command(arena, job) && access("/proc/1", F_OK) == 0;

    return (struct holder){
        .pid = job->pid,
        .user = user_name(arena, job->uid),
        .command = command_line(arena, job->command, strlen(job->command)),
        .since = (time_t)job->since,
        .left_file = has_ended ? job->path : NULL,
    };
}

static struct holder holder_of_process(struct arena *arena, int pid)
{
    struct holder holder = {.pid = pid};
    struct contents words;
    struct timespec uptime;
    struct owner owner;
    long start = process_start(arena, pid);

    if (owner_read(arena, pid, &owner) != 0)
        return holder;
    holder.user = user_name(arena, owner.uid);
    if (start >= 0 && clock_gettime(CLOCK_BOOTTIME, &uptime) == 0)
        holder.since = time(NULL) - uptime.tv_sec + start / sysconf(_SC_CLK_TCK);
    if (file_read(arena, text_format(arena, "/proc/%d/cmdline", owner.thread), ARGUMENTS_LIMIT,
                  &words) == 0)
        holder.command = command_line(arena, words.bytes, words.size);
    return holder;
}

static void append(struct arena *arena, struct holder **list, struct holder holder)
{
    while (*list)
        list = &(*list)->next;
    if ((*list = arena_alloc(arena, sizeof holder)))
        **list = holder;
}

struct holder *device_holders(struct arena *arena, const struct job *jobs, int physical,
                              const struct device_use *use)
{
    struct holder *holders = NULL;

    for (const struct job *job = jobs; job; job = job->next)
        if (job->is_holding && job->taken[physical])
            append(arena, &holders, holder_of_job(arena, job));
    if (holders)
        return holders;
    for (int i = 0; i < use->process_count; i++)
        append(arena, &holders, holder_of_process(arena, use->pids[i]));
    return holders;
}

static const char *escape_whole(struct arena *arena, const char *text)
{
    const char *escaped = "";

    for (size_t length; (length = strnlen(text, ESCAPED_PIECE)); text += length)
        escaped = text_join(arena, escaped, text_escape(arena, text_copy(arena, text, length)), "");
    return escaped;
}

static const char *describe(struct arena *arena, const struct holder *holder)
{
    const char *text = holder->user ? holder->user : "an unknown user";
    char since[sizeof ", since 2026-12-31 08:00"];
    struct tm local;

    text = holder->pid ? text_format(arena, "%s, pid %d", text, holder->pid)
                       : text_join(arena, text, " in another pid namespace", "");
    if (holder->left_file)
        text = text_format(arena, "%s (ended; fuser -v %s shows what it left running)", text,
                           text_escape(arena, holder->left_file));
    if (holder->since && localtime_r(&holder->since, &local) &&
        strftime(since, sizeof since, ", since %F %R", &local))
        text = text_join(arena, text, since, "");
    return holder->command ? text_join(arena, text, ": ", escape_whole(arena, holder->command))
                           : text;
}

const char *holders_describe(struct arena *arena, const struct holder *holders)
{
    const char *text = "";

    for (const struct holder *holder = holders; holder; holder = holder->next)
        text = text_join(arena, text, *text ? "; " : "", describe(arena, holder));
    return text;
}
