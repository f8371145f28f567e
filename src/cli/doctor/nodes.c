/* A vendor's device nodes on this machine, and whether this user may open them. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/doctor/result.h"
#include "probe/gpus.h"

struct node_tally {
    struct arena *arena;
    const struct vendor *vendor;
    struct finding **findings;
    bool may_open;
    size_t usable;
    /* The nodes that cannot be opened, and those that /dev/null replaces: " nvidia0 nvidia1". */
    const char *closed;
    const char *replaced;
};

/*
 * The errno of opening @p path, or 0. access() gives it without waking the driver, even for a
 * device cgroup. It misses only Landlock, which almost always comes with no_new_privs.
 */
static int open_error(const char *path, bool may_open)
{
    if (access(path, R_OK | W_OK) < 0)
        return errno;
    if (!may_open || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1)
        return 0;

    int node = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (node < 0)
        return errno == EACCES ? EACCES : 0;
    close(node);
    return 0;
}

static const char *permission_fix(struct arena *arena, const char *path)
{
    struct stat status;

    if (access(path, R_OK | W_OK) == 0)
        return text_format(arena, "let the sandbox of this process read and write %s",
                           text_escape(arena, path));
    if (stat(path, &status) < 0 || status.st_gid == 0 || !(status.st_mode & S_IWGRP))
        return text_format(arena, "ls -l %s  # shows who may open it",
                           text_shell_word(arena, path));

    const struct group *group = getgrgid(status.st_gid);
    if (!group)
        return text_format(arena, "docker run --group-add %u ...", (unsigned)status.st_gid);
    return text_format(arena, "sudo usermod -aG %s \"$USER\"  # then log in again",
                       text_shell_word(arena, group->gr_name));
}

static void report_denied(struct arena *arena, struct finding **findings, const char *path,
                          int error, const char *effect)
{
    if (findings_find(*findings, FINDING_NODE_DENIED))
        return;
    findings_add(arena, findings, FINDING_NODE_DENIED,
                 text_format(arena, "%s cannot be opened (%s), so %s", text_escape(arena, path),
                             error == EPERM ? "the device cgroup forbids it" : strerror(error),
                             effect),
                 error == EPERM
                     ? text_format(arena, "docker run --device %s ...  # or ask for it in the job",
                                   text_shell_word(arena, path))
                     : permission_fix(arena, path));
}

static const char *add_name(struct arena *arena, const char *names, const char *path)
{
    return text_join(arena, names, " ", text_escape(arena, strrchr(path, '/') + 1));
}

static void check_node(struct node_tally *tally, const char *path)
{
    struct arena *arena = tally->arena;
    const struct node_map *map = tally->vendor->node_map;
    bool hides_all = map && map->bad_node_hides_all;
    const char *effect = hides_all ? "the runtime shows no device at all"
                                   : "its device is missing, and the later ones get lower numbers";

    if (device_node_is_replaced(path)) {
        tally->replaced = add_name(arena, tally->replaced, path);
        /* For other vendors, mounting /dev/null over a node is a valid way to hide a device. */
        if (hides_all && !findings_find(*tally->findings, FINDING_NODE_DENIED))
            findings_add(arena, tally->findings, FINDING_NODE_DENIED,
                         text_format(arena, "%s is replaced by /dev/null, so %s",
                                     text_escape(arena, path), effect),
                         "leave the node out instead, as visshim run --isolate does");
        return;
    }

    int error = open_error(path, tally->may_open);
    tally->usable += error == 0;
    if (error)
        tally->closed = add_name(arena, tally->closed, path);
    /* Report only EACCES. EPERM comes from a cgroup, where a scheduler hides devices on purpose. */
    if (error == EACCES)
        report_denied(arena, tally->findings, path, error, effect);
}

/* Whether @p path is a denied node of another vendor. All vendors' render nodes look alike. */
static bool is_foreign(const struct gpu *known, const char *path)
{
    for (const struct gpu *gpu = known; gpu; gpu = gpu->next)
        if (text_equal(gpu->node, path))
            return false;
    return known && access(path, R_OK | W_OK) < 0 && errno == EACCES;
}

static const char *hidden_names(struct arena *arena, const struct gpu *known)
{
    const char *names = "";

    for (; known; known = known->next)
        if (access(known->node, F_OK) < 0 && errno == ENOENT)
            names = add_name(arena, names, known->node);
    return names;
}

static const char *add_clause(struct arena *arena, const char *text, const char *words,
                              const char *names)
{
    return *names ? text_format(arena, "%s; %s%s", text, words, names) : text;
}

const char *nodes_check(struct arena *arena, const struct vendor *vendor, bool may_open,
                        struct finding **findings)
{
    struct node_tally tally = {arena, vendor, findings, may_open, 0, "", ""};
    const struct gpu *known = gpus_list(arena, vendor);
    size_t count = 0;

    FOR_EACH (path, vendor->detection.control_nodes) {
        int error = text_after(*path, "/dev/") ? open_error(*path, may_open) : 0;

        if (error == EACCES || error == EPERM)
            report_denied(arena, findings, *path, error, "the runtime can reach no device");
    }
    if (!vendor->detection.device_nodes)
        return NULL;
    for (const char **path = files_matching(arena, "%s", vendor->detection.device_nodes); *path;
         path++) {
        if (is_foreign(known, *path))
            continue;
        check_node(&tally, *path);
        count++;
    }

    const char *hidden = hidden_names(arena, known);
    const char *text = count
                           ? text_format(arena, "%zu of %zu %s can be opened", tally.usable, count,
                                         vendor->detection.device_nodes)
                           : text_format(arena, "none matches %s", vendor->detection.device_nodes);

    text = add_clause(arena, text, "not", tally.closed);
    text = add_clause(arena, text, "/dev/null replaces", tally.replaced);
    text = add_clause(arena, text, "this process lacks", hidden);
    if ((*hidden || *tally.replaced) && tally.usable &&
        !findings_find(*findings, FINDING_NODE_DENIED))
        text = text_join(arena, text, "; the runtime numbers the rest from 0", "");
    return text;
}
