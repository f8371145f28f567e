/*
 * The job files in the lock folder; visshim-run(1) has their format. Any user can write there, so
 * we write only to a file that we have just created, and skip any file that is not a job's.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/hold/hold.h"

#define FOLDER_VARIABLE "VISSHIM_LOCK_DIR"
#define FILE_PREFIX "visshim-job-"

enum {
    FORMAT_VERSION = 1,
    FILE_SIZE_LIMIT = 64 * 1024,
    /* Keep our descriptor clear of scripts, which use 0 to 9, and of shells, which start at 10. */
    LEAST_DESCRIPTOR = 50,
    /* A waiting job touches its file twice a second. One that has not for this long is skipped. */
    STOPPED_AFTER_SECONDS = 5,
    MICROSECONDS = 1000 * 1000,
};

static const char *lock_folder(void)
{
    const char *folder = environment_get(environ, FOLDER_VARIABLE);

    return folder && *folder ? folder : "/run/lock";
}

const char *lock_folder_fault(struct arena *arena, int error)
{
    return text_format(arena,
                       "cannot use the lock folder %s: %s; set " FOLDER_VARIABLE
                       ", for all users alike, to a folder that all may write to (mode 1777)",
                       text_escape(arena, lock_folder()),
                       *lock_folder() == '/' ? strerror(-error) : "it is not an absolute path");
}

/* Names this boot and our pid namespace. A pid means nothing outside them. */
static const char *pid_space(struct arena *arena)
{
    static char name[64];
    struct stat pids;

    if (!*name && stat("/proc/self/ns/pid", &pids) == 0)
        snprintf(name, sizeof name, "%.36s/%lu",
                 file_text(arena, "/proc/sys/kernel/random/boot_id"), (unsigned long)pids.st_ino);
    return name;
}

static json_t *keys_of(const struct inventory *inventory, const bool *is_chosen)
{
    json_t *keys = json_array();

    for (int physical = 0; physical < inventory->count; physical++)
        if (is_chosen[physical])
            json_array_append_new(keys, json_text(inventory->devices[physical].key));
    return keys;
}

static void read_keys(const struct inventory *inventory, const json_t *keys, bool *is_chosen)
{
    for (size_t i = 0; i < json_array_size(keys); i++)
        for (int physical = 0; physical < inventory->count; physical++)
            is_chosen[physical] |= text_equal(json_string_value(json_array_get(keys, i)),
                                              inventory->devices[physical].key);
}

/* Writes @p value as one line at @p offset. Returns the line's length, or a negative errno. */
static int write_line(struct arena *arena, int file, off_t offset, const json_t *value)
{
    const char *json = value ? json_dumps(value, JSON_COMPACT) : NULL;
    const char *line = text_join(arena, json ? json : "", "\n", "");

    if (!json || arena_status(arena) < 0)
        return -ENOMEM;
    if (strlen(line) > FILE_SIZE_LIMIT / 2)
        return -EFBIG;

    ssize_t written = pwrite(file, line, strlen(line), offset);
    if (written < 0)
        return -errno;
    return (size_t)written == strlen(line) ? (int)written : -ENOSPC;
}

/*
 * Creates a file from the mkstemp() template @p path, and returns a descriptor that the command
 * inherits. Other users can open the file only after it is locked.
 */
static int make_locked_file(char *path)
{
    int first = mkstemp(path);
    if (first < 0)
        return -errno;

    int file = fcntl(first, F_DUPFD, LEAST_DESCRIPTOR);
    int error = file < 0 || flock(file, LOCK_EX | LOCK_NB) || fchmod(file, 0644) ? errno : 0;
    close(first);
    if (error)
        unlink(path);
    return error ? -error : file;
}

int job_enter(struct arena *arena, const struct inventory *inventory, struct job *own)
{
    const char *outer = environment_get(environ, HOLD_VARIABLE);
    char *path = (char *)text_join(arena, lock_folder(), "/" FILE_PREFIX, "XXXXXX");
    struct timespec now;

    if (*path != '/')
        return -EINVAL;
    if ((own->file = make_locked_file(path)) < 0)
        return own->file;
    clock_gettime(CLOCK_REALTIME, &now);
    own->path = path;
    own->id = text_join(arena, outer ? outer : "", outer ? "," : "", strrchr(path, '-') + 1);
    own->arrival = (long long)now.tv_sec * MICROSECONDS + now.tv_nsec / 1000;

    /* /proc may be that of another pid namespace, where our pid is some other process's. */
    bool is_our_proc = field_number(file_text(arena, "/proc/self/stat"), "") == getpid();
    json_use_arena(arena);
    own->request_size =
        write_line(arena, own->file, 0,
                   json_pack("{si so sI si ss sI so si so}", "version", FORMAT_VERSION, "id",
                             json_text(own->id), "arrival", own->arrival, "pid", getpid(),
                             "pid_space", pid_space(arena), "start",
                             (json_int_t)(is_our_proc ? process_start(arena, getpid()) : -1),
                             "command", json_text(own->command), "count", own->count, "devices",
                             keys_of(inventory, own->wanted)));
    return own->request_size < 0 ? own->request_size : 0;
}

int job_claim(struct arena *arena, const struct inventory *inventory, const struct job *own)
{
    json_use_arena(arena);

    int length = write_line(arena, own->file, own->request_size,
                            json_pack("{so sI}", "held", keys_of(inventory, own->taken), "since",
                                      (json_int_t)time(NULL)));
    return length < 0 ? length : 0;
}

int job_keep_waiting(const struct job *own)
{
    return ftruncate(own->file, own->request_size) || futimens(own->file, NULL) ? -errno : 0;
}

static bool parse_job(struct arena *arena, const struct inventory *inventory, char *text,
                      struct job *job)
{
    const char *its_pid_space;
    json_t *keys;
    int version;

    json_use_arena(arena);
    if (json_unpack(json_loads(strsep(&text, "\n"), 0, NULL), "{si ss sI si ss sI ss si so}",
                    "version", &version, "id", &job->id, "arrival", &job->arrival, "pid", &job->pid,
                    "pid_space", &its_pid_space, "start", &job->start, "command", &job->command,
                    "count", &job->count, "devices", &keys) != 0 ||
        version != FORMAT_VERSION || !text)
        return false;
    if (!text_equal(its_pid_space, pid_space(arena)) || job->pid < 0)
        job->pid = 0;
    read_keys(inventory, keys, job->wanted);
    job->is_holding = json_unpack(json_loads(strsep(&text, "\n"), 0, NULL), "{so sI}", "held",
                                  &keys, "since", &job->since) == 0;
    if (job->is_holding)
        read_keys(inventory, keys, job->taken);
    else
        job->since = job->arrival / MICROSECONDS;
    return true;
}

bool job_has_command(struct arena *arena, const struct job *job)
{
    return job->pid && job->start >= 0 && process_start(arena, job->pid) == job->start;
}

/*
 * Reads @p job, or deletes its file if the job has ended. A job lives while its lock is held or its
 * command runs. A job locks its file before it writes, so our trial lock cannot get in its way.
 */
static bool read_live_job(struct arena *arena, const struct inventory *inventory, int file,
                          struct job *job)
{
    struct contents contents;
    struct stat status;

    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        file_read_descriptor(arena, file, FILE_SIZE_LIMIT, &contents) != 0 ||
        !parse_job(arena, inventory, contents.bytes, job))
        return false;
    job->uid = status.st_uid;
    if (flock(file, LOCK_SH | LOCK_NB) == 0 && !job_has_command(arena, job)) {
        /* In a sticky folder this works only for the file's owner, and for root. */
        unlink(job->path);
        return false;
    }
    return job->is_holding || fabs(difftime(time(NULL), status.st_mtime)) <= STOPPED_AFTER_SECONDS;
}

bool job_is_before(const struct job *one, const struct job *other)
{
    return one->arrival != other->arrival ? one->arrival < other->arrival
                                          : strcmp(one->id, other->id) < 0;
}

int job_read(struct arena *arena, const struct inventory *inventory, const char *path,
             struct job **jobs)
{
    struct job job = {.path = text_duplicate(arena, path)};
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    /* After these errors it may still be a job's file, so fail rather than call devices free. */
    if (file < 0)
        return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? -errno : 0;
    if (read_live_job(arena, inventory, file, &job)) {
        while (*jobs && job_is_before(*jobs, &job))
            jobs = &(*jobs)->next;
        job.next = *jobs;
        *jobs = must_copy(arena, &job, sizeof job);
    }
    close(file);
    return arena_status(arena);
}

int jobs_read(struct arena *arena, const struct inventory *inventory, struct job **jobs)
{
    int status = 0;

    *jobs = NULL;
    if (*lock_folder() != '/')
        return -EINVAL;

    DIR *folder = opendir(lock_folder());
    if (!folder)
        return -errno;
    for (const struct dirent *entry; status == 0 && (entry = readdir(folder));)
        if (text_after(entry->d_name, FILE_PREFIX))
            status = job_read(arena, inventory, text_join(arena, lock_folder(), "/", entry->d_name),
                              jobs);
    closedir(folder);
    return status;
}
