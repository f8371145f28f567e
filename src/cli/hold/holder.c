/* Who has a device: the user, the time and the command line of a job or a process. */
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "cli/hold/hold.h"

enum {
    ARGUMENTS_LIMIT = 4 * 1024 * 1024,
    /* text_escape() shortens a long text, so a command is escaped in pieces of this many bytes. */
    ESCAPED_PIECE = 40,
};

struct holder {
    int pid; /* 0 if it has none in our namespace. */
    /* The rest are NULL or 0 if not known. */
    const char *user;    /* Printable. */
    const char *command; /* Untrusted. */
    time_t since;
    const char *left_file; /* The job's file, if its command has ended and left a child. */
};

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

static const char *escape_whole(struct arena *arena, const char *text)
{
    const char *escaped = "";

    for (size_t length; (length = strnlen(text, ESCAPED_PIECE)); text += length)
        escaped = text_join(arena, escaped, text_escape(arena, text_copy(arena, text, length)), "");
    return escaped;
}

static const char *describe_holder(struct arena *arena, const struct holder *holder, json_t *array)
{
    const char *text = holder->user ? holder->user : "an unknown user";
    char since[sizeof ", since 2026-12-31 08:00"];
    char utc[sizeof "2026-12-31T08:00:00Z"];
    struct tm date;
    bool has_utc = holder->since && gmtime_r(&holder->since, &date) &&
                   strftime(utc, sizeof utc, "%FT%TZ", &date);

    if (array)
        json_array_append_new(array, json_pack("{so ss? so ss?}", "pid",
                                               json_count(holder->pid ? holder->pid : -1), "user",
                                               holder->user, "command", json_text(holder->command),
                                               "since", has_utc ? utc : NULL));
    text = holder->pid ? text_format(arena, "%s, pid %d", text, holder->pid)
                       : text_join(arena, text, " in another pid namespace", "");
    if (holder->left_file)
        text = text_format(arena, "%s (ended; fuser -v %s shows what it left running)", text,
                           text_escape(arena, holder->left_file));
    if (holder->since && localtime_r(&holder->since, &date) &&
        strftime(since, sizeof since, ", since %F %R", &date))
        text = text_join(arena, text, since, "");
    if (holder->command && *holder->command)
        text = text_join(arena, text, ": ", escape_whole(arena, holder->command));
    return text;
}

const char *describe_job(struct arena *arena, const struct job *job, json_t *array)
{
    /* Under hidepid, /proc hides pid 1 and other users' commands, so those only seem to be gone. */
    bool has_ended = job->pid && !job_has_command(arena, job) && access("/proc/1", F_OK) == 0;
    const struct holder holder = {
        .pid = job->pid,
        .user = user_name(arena, job->uid),
        .command = command_line(arena, job->command, strlen(job->command)),
        .since = (time_t)job->since,
        .left_file = has_ended ? job->path : NULL,
    };

    return describe_holder(arena, &holder, array);
}

static const char *describe_process(struct arena *arena, int pid, json_t *array)
{
    struct holder holder = {.pid = pid};
    struct contents words;
    struct timespec uptime;
    struct owner owner;
    long start = process_start(arena, pid);

    if (owner_read(arena, pid, &owner) != 0)
        return describe_holder(arena, &holder, array);
    holder.user = user_name(arena, owner.uid);
    if (start >= 0 && clock_gettime(CLOCK_BOOTTIME, &uptime) == 0)
        holder.since = time(NULL) - uptime.tv_sec + start / sysconf(_SC_CLK_TCK);
    if (file_read(arena, text_format(arena, "/proc/%d/cmdline", owner.thread), ARGUMENTS_LIMIT,
                  &words) == 0)
        holder.command = command_line(arena, words.bytes, words.size);
    return describe_holder(arena, &holder, array);
}

/* Whether @p pid is the job's command or descends from it. True where we cannot look at either. */
static bool may_belong_to(struct arena *arena, const struct job *job, int pid)
{
    struct owner owner;

    if (!job->pid || owner_read(arena, pid, &owner) != 0)
        return true;
    while (owner.pid != job->pid)
        if (owner.pid == 1 || owner_read(arena, owner.parent, &owner) != 0)
            return false;
    return true;
}

const char *describe_holders(struct arena *arena, const struct inventory *inventory, int physical,
                             const struct job *jobs, json_t *array)
{
    const struct device_use *use = &inventory->devices[physical].use;
    bool is_in_job[PROCESS_LIMIT] = {0};
    const char *text = "";

    for (const struct job *job = jobs; job; job = job->next) {
        if (!job->is_holding || !job->taken[physical])
            continue;
        text = text_append(arena, text, "; ", describe_job(arena, job, array));
        for (int i = 0; i < use->process_count; i++)
            is_in_job[i] |= may_belong_to(arena, job, use->pids[i]);
    }
    for (int i = 0; i < use->process_count; i++)
        if (!is_in_job[i])
            text = text_append(arena, text, "; ", describe_process(arena, use->pids[i], array));
    return text;
}
