#include "cli/ps/process_table.h"

#include <dirent.h>
#include <errno.h>

#include "core/record/allocation.h"
#include "probe/file.h"
#include "registry/vendor.h"
#include "util/text.h"

enum {
    ANCESTOR_LIMIT = 8,
};

static const struct devices unknown = {DEVICES_UNKNOWN, NULL};

static void append(struct arena *arena, struct process_table *processes, struct client client)
{
    struct client **link = &processes->clients;
    struct client *kept = arena_alloc(arena, sizeof *kept);

    if (!kept)
        return;
    while (*link && (*link)->owner.pid <= client.owner.pid)
        link = &(*link)->next;
    *kept = client;
    kept->scope = owner_scope(arena, client.owner.pid);
    kept->next = *link;
    *link = kept;
}

static void add_record(struct arena *arena, struct process_table *processes,
                       const struct owner *owner, const struct record *record,
                       const struct kernel_answer *answer)
{
    const char *job = owner_cgroup_job(arena, owner->pid);

    for (const struct record_runtime *each = record->runtimes; each; each = each->next) {
        size_t size = (size_t)each->device_count * sizeof *each->devices;
        struct devices used = {0, arena_alloc(arena, size)};

        for (int logical = 0; used.items && logical < each->device_count; logical++)
            if (each->devices[logical].is_used)
                used.items[used.count++] = each->devices[logical];
        if (!each->sees_uses)
            used = text_equal(answer->vendor, each->vendor) ? answer->used : unknown;
        append(arena, processes,
               (struct client){
                   .owner = *owner,
                   .job = job || !record->job ? job : text_escape(arena, record->job),
                   .knows_job = true,
                   .vendor = each->vendor,
                   .source = SOURCE_SHIM,
                   .visible = {each->device_count, each->devices},
                   .used = used,
                   .record = record,
                   .remark = record->is_partial ? "its record had no room for everything" : NULL,
               });
    }
}

static bool read_environment(struct arena *arena, int pid, char ***environment)
{
    return !owner_has_wiped_environment(arena, pid) &&
           file_read_environment(arena, pid, environment) == 0;
}

/* A worker that has wiped its environment is in the job of whoever started it. */
static void find_job(struct arena *arena, struct client *client)
{
    struct owner owner = client->owner;
    char **environment;

    client->job = owner_cgroup_job(arena, owner.pid);
    client->knows_job = client->job != NULL;
    for (int step = 0; !client->knows_job && step < ANCESTOR_LIMIT; step++) {
        if (read_environment(arena, owner.pid, &environment)) {
            const char *job = allocation_job(environment);

            client->job = job ? text_escape(arena, job) : NULL;
            client->knows_job = job || step == 0;
            return;
        }
        if (owner_read(arena, owner.parent, &owner) != 0 || owner.uid != client->owner.uid)
            return;
    }
}

/* With no shim to repair it, a runtime reads a flawed mask in ways of its own. */
static struct devices visible_by_mask(struct arena *arena, const struct vendor *vendor,
                                      char *const *environment)
{
    struct layers layers = layers_read(arena, vendor, environment);
    struct mask upper =
        layers.winner ? layers.aliases[layers.winner - vendor->variables] : (struct mask){0};
    struct mask mask = mask_compose(arena, &layers.lower, &upper);
    struct record_device *items = arena_alloc(arena, (size_t)mask.count * sizeof *items);

    if (!items || !mask.limits || upper.flaws || layers.lower.flaws)
        return unknown;
    for (int logical = 0; logical < mask.count; logical++)
        items[logical].physical = mask.entries[logical].index;
    return (struct devices){mask.count, items};
}

static void add_unrecorded(struct arena *arena, struct process_table *processes,
                           const struct owner *owner, struct kernel_answer answer,
                           const char *remark)
{
    const struct vendor *vendor = vendor_find(answer.vendor);
    struct client client = {
        .owner = *owner,
        .vendor = answer.vendor,
        .source = answer.visible.items || answer.used.items ? SOURCE_KERNEL : SOURCE_ENVIRONMENT,
        .visible = answer.visible,
        .used = answer.used,
        .remark = remark,
    };
    char **environment;

    find_job(arena, &client);
    if (vendor && !client.visible.items) {
        if (read_environment(arena, owner->pid, &environment))
            client.visible = visible_by_mask(arena, vendor, environment);
        else if (!remark)
            client.remark = "its environment is overwritten or cannot be read";
    }
    append(arena, processes, client);
}

void process_table_add(struct arena *arena, struct process_table *processes,
                       const struct owner *owner, const struct vendor *vendor)
{
    add_unrecorded(arena, processes, owner, (struct kernel_answer){vendor->name, unknown, unknown},
                   NULL);
}

const char *record_fault_text(int status)
{
    if (status == -EPROTONOSUPPORT)
        return "its record is of a later version of visshim";
    return status == -ENOENT ? NULL : "its record is damaged";
}

static void examine(struct arena *arena, struct process_table *processes, int pid, bool shares_pids)
{
    struct descriptor *descriptors;
    int status = descriptors_read(arena, pid, &descriptors);
    bool is_refused = status == -EACCES || status == -EPERM;

    processes->refused += is_refused;
    if (!descriptors && !(is_refused && shares_pids))
        return;

    struct kernel_answer answer = kernel_ask(arena, processes->gpus, pid, descriptors);
    struct owner owner;
    if ((!answer.vendor && !descriptors_find(descriptors, RECORD_PATH)) ||
        owner_read(arena, pid, &owner) != 0)
        return;

    struct record *record = arena_alloc(arena, sizeof *record);
    status = record ? descriptors_record(arena, pid, owner.own_pid, descriptors, record) : -ENOENT;
    if (status == 0 && record->runtimes) {
        add_record(arena, processes, &owner, record, &answer);
    } else if (answer.vendor) {
        add_unrecorded(arena, processes, &owner, answer, status ? record_fault_text(status) : NULL);
    } else if (status != 0 && status != -ENOENT) {
        append(arena, processes,
               (struct client){.owner = owner,
                               .source = SOURCE_ENVIRONMENT,
                               .visible = answer.visible,
                               .used = answer.used,
                               .remark = record_fault_text(status)});
    }
}

int process_table_read(struct arena *arena, struct process_table *processes)
{
    DIR *folder = opendir("/proc");
    int error = errno;
    bool shares_pids = kernel_shares_pids();
    bool has_processes = false;

    *processes = (struct process_table){.gpus = kernel_gpus(arena)};
    if (!folder)
        return -error;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!is_digit(*entry->d_name))
            continue;
        has_processes = true;

        int pid = text_to_index(entry->d_name);
        if (descriptors_may_matter(pid))
            examine(arena, processes, pid, shares_pids);
    }
    closedir(folder);
    return has_processes ? 0 : -ENOENT;
}

static bool has_client(const struct process_table *processes, int pid)
{
    const struct client *client = processes->clients;

    while (client && client->owner.pid != pid)
        client = client->next;
    return client != NULL;
}

bool process_table_include(struct arena *arena, struct process_table *processes, int pid)
{
    if (!has_client(processes, pid))
        examine(arena, processes, pid, false);
    return has_client(processes, pid);
}
