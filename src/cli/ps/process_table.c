/* Finds the processes that use an accelerator, and the job and the devices of each. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/ps/processes.h"

enum {
    ANCESTOR_LIMIT = 8,
};

/*
 * The job's name in Slurm's cgroup: 4711 for `/slurm/uid_1000/job_4711/step_0`. From Slurm 26.05 on
 * it is an id called SLUID, as in `/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0`.
 */
static const char *find_job_cgroup(struct arena *arena, const char *cgroups)
{
    const char *slurm = strstr(cgroups, "slurm");
    const char *step = slurm ? strstr(slurm, "/step_") : NULL;
    const char *slash = step ? memrchr(slurm, '/', (size_t)(step - slurm)) : NULL;

    if (!slash)
        return NULL;

    const char *name = text_after(slash, "/job_") ? slash + strlen("/job_") : slash + 1;
    return text_escape(arena, text_copy(arena, name, (size_t)(step - name)));
}

/*
 * Gives all clients in one Slurm cgroup the same `job`. That is the number that squeue prints, once
 * any of them has shown it, and until then the cgroup's name.
 */
static void share_job_number(struct client *clients, struct client *added)
{
    if (!added->job || is_digit(*added->job_cgroup))
        added->job = added->job_cgroup;
    added->knows_job = true;
    for (struct client *other = clients; other; other = other->next) {
        if (!text_equal(other->job_cgroup, added->job_cgroup))
            continue;
        if (text_equal(added->job, added->job_cgroup))
            added->job = other->job;
        other->job = added->job;
    }
}

static void add_client(struct arena *arena, struct process_table *processes, struct client client)
{
    const char *cgroups = file_text(arena, "/proc/%d/cgroup", client.owner.thread);
    struct client **link = &processes->clients;
    struct stat mounts = {0};

    stat(text_format(arena, "/proc/%d/ns/mnt", client.owner.thread), &mounts);
    client.scope = text_format(arena, "%lu %s", (unsigned long)mounts.st_ino, cgroups);
    if ((client.job_cgroup = find_job_cgroup(arena, cgroups)))
        share_job_number(processes->clients, &client);
    while (*link && (*link)->owner.pid <= client.owner.pid)
        link = &(*link)->next;
    client.next = *link;
    *link = must_copy(arena, &client, sizeof client);
}

/* Adds @p client, filled in by kernel_ask(), with the devices of one recorded @p runtime. */
static void add_recorded(struct arena *arena, struct process_table *processes, struct client client,
                         const struct record_runtime *runtime)
{
    const struct vendor *vendor = vendor_find(runtime->vendor);
    size_t count = (size_t)runtime->device_count;
    struct devices used = {0, must_alloc(arena, count, sizeof *used.items)};

    client.visible = (struct devices){0, must_alloc(arena, count, sizeof *used.items)};
    for (size_t logical = 0; logical < count; logical++) {
        struct record_device device = runtime->devices[logical];

        kernel_identify(processes->gpus, vendor, client.descriptors, &device);
        client.visible.items[client.visible.count++] = device;
        if (device.is_used)
            used.items[used.count++] = device;
    }
    if (runtime->sees_uses)
        client.used = used;
    else if (client.driver != vendor)
        client.used = (struct devices){0};
    client.job = client.record->job ? text_escape(arena, client.record->job) : NULL;
    client.knows_job = true;
    client.vendor = runtime->vendor;
    client.source = "shim";
    client.remark = client.record->is_partial ? "its record had no room for everything" : NULL;
    add_client(arena, processes, client);
}

static bool read_environment(struct arena *arena, const struct owner *owner, char ***environment)
{
    return !owner_has_wiped_environment(arena, owner->thread) &&
           file_read_environment(arena, owner->thread, environment) == 0;
}

/* Sets `job` from the environment. If the process has overwritten that, its ancestors' is used. */
static void find_job(struct arena *arena, struct client *client)
{
    struct owner owner = client->owner;
    char **environment;

    for (int step = 0; step < ANCESTOR_LIMIT; step++) {
        if (read_environment(arena, &owner, &environment)) {
            const char *job = allocation_job(environment);

            client->job = job ? text_escape(arena, job) : NULL;
            client->knows_job = job || step == 0;
            return;
        }
        if (owner_read(arena, owner.parent, &owner) != 0 || owner.uid != client->owner.uid)
            return;
    }
}

/* The devices that the mask leaves. Unknown for a flawed mask, which runtimes read differently. */
static struct devices visible_by_mask(struct arena *arena, const struct gpu *gpus,
                                      const struct client *client, char *const *environment)
{
    const struct vendor *vendor = client->driver;
    struct layers layers = layers_read(arena, vendor, environment);
    struct mask upper =
        layers.winner ? layers.aliases[layers.winner - vendor->variables] : (struct mask){0};
    struct mask mask = mask_compose(arena, &layers.lower, &upper);
    struct record_device *items = must_alloc(arena, (size_t)mask.count, sizeof *items);

    if (!mask.limits || upper.flaws || layers.lower.flaws)
        return (struct devices){0};
    for (int logical = 0; logical < mask.count; logical++) {
        items[logical].physical = mask.entries[logical].index;
        kernel_identify(gpus, vendor, client->descriptors, &items[logical]);
    }
    return (struct devices){mask.count, items};
}

static void add_unrecorded(struct arena *arena, struct process_table *processes,
                           struct client client)
{
    char **environment;

    client.vendor = client.driver ? client.driver->name : NULL;
    client.source = client.visible.items || client.used.items ? "kernel" : "environment";
    find_job(arena, &client);
    if (client.driver && !client.visible.items) {
        if (read_environment(arena, &client.owner, &environment))
            client.visible = visible_by_mask(arena, processes->gpus, &client, environment);
        else if (!client.remark)
            client.remark = "its environment is overwritten or cannot be read";
    }
    add_client(arena, processes, client);
}

/*
 * Whether @p pid is another user's process that amdkfd does not list. Most processes are, and
 * reading their status too would make the scan three times slower.
 */
static bool is_out_of_reach(struct arena *arena, int pid)
{
    struct stat folder;

    return stat(text_format(arena, "/proc/%d", pid), &folder) == 0 && folder.st_uid != geteuid() &&
           access(text_format(arena, KFD_PROCESSES "/%d", pid), F_OK) != 0;
}

/* Returns whether the process is a client. @p mapped is as for process_table_include(). */
static bool examine_pid(struct arena *arena, struct process_table *processes, int pid,
                        const struct vendor *mapped)
{
    struct client seen = {0};
    struct record record;
    int status = descriptors_read(arena, pid, &seen.descriptors);

    if (status == -EACCES && is_out_of_reach(arena, pid)) {
        processes->refused++;
        return false;
    }
    if (owner_read(arena, pid, &seen.owner) != 0)
        return false;
    if (seen.owner.thread != pid)
        status = descriptors_read(arena, seen.owner.thread, &seen.descriptors);
    processes->refused += status == -EACCES || status == -EPERM;
    kernel_ask(arena, processes->gpus, &seen);
    if (!seen.driver)
        seen.driver = mapped;

    status = descriptors_record(arena, &seen.owner, seen.descriptors, &record);
    if (status == 0 && record.runtimes) {
        seen.record = must_copy(arena, &record, sizeof record);
        for (const struct record_runtime *each = record.runtimes; each; each = each->next)
            add_recorded(arena, processes, seen, each);
        return true;
    }
    seen.remark = status ? record_fault_text(status) : NULL;
    if (seen.driver || seen.remark)
        add_unrecorded(arena, processes, seen);
    return seen.driver || seen.remark;
}

/*
 * A quick test, since listing every descriptor on a machine is slow. A runtime starts threads, so
 * skip a process that has one thread and nothing open at RECORD_DESCRIPTOR.
 */
static bool may_be_client(int proc, int pid)
{
    const nlink_t one_thread = 3;
    char path[sizeof "2147483647/fd/2147483647"];
    struct stat threads;
    char letter;

    snprintf(path, sizeof path, "%d/fd/%d", pid, RECORD_DESCRIPTOR);
    if (readlinkat(proc, path, &letter, 1) >= 0 || errno != ENOENT)
        return true;
    snprintf(path, sizeof path, "%d/task", pid);
    return fstatat(proc, path, &threads, 0) != 0 || threads.st_nlink != one_thread;
}

int process_table_read(struct arena *arena, struct process_table *processes)
{
    bool has_processes = false;

    *processes = (struct process_table){.gpus = gpus_list(arena, NULL)};

    DIR *folder = opendir("/proc");
    if (!folder)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int pid = text_to_index(entry->d_name);

        has_processes |= pid > 0;
        if (pid > 0 && may_be_client(dirfd(folder), pid))
            examine_pid(arena, processes, pid, NULL);
    }
    closedir(folder);
    return has_processes ? 0 : -ENOENT;
}

const char *process_table_gap(struct arena *arena, const struct process_table *processes)
{
    if (processes->refused)
        return text_format(arena, "%d process%s could not be read; root on the host can read all",
                           processes->refused, processes->refused > 1 ? "es" : "");
    if (in_container())
        return "processes outside this container cannot be seen; root on the host can read all";
    if (access("/proc/1", F_OK) != 0)
        return "/proc hides the processes of other users; root on the host can read all";
    return NULL;
}

bool process_table_include(struct arena *arena, struct process_table *processes, int pid,
                           const struct vendor *vendor)
{
    for (const struct client *client = processes->clients; client; client = client->next)
        if (client->owner.pid == pid)
            return true;
    return examine_pid(arena, processes, pid, vendor);
}
