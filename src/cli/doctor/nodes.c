#include "cli/doctor/nodes.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/shellword.h"
#include "util/text.h"

/* The kernel answers as for open(), device cgroup included, without waking the driver. */
static int open_error(const char *path)
{
    return access(path, R_OK | W_OK) == 0 ? 0 : errno;
}

static const char *permission_fix(struct arena *arena, const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0 || status.st_gid == 0 || !(status.st_mode & S_IWGRP))
        return text_format(arena, "ls -l %s  # shows who may open it",
                           shell_word_quote(arena, path, true));

    const struct group *group = getgrgid(status.st_gid);
    if (!group)
        return text_format(arena, "docker run --group-add %u ...", (unsigned)status.st_gid);
    return text_format(arena, "sudo usermod -aG %s \"$USER\"  # then log in again",
                       shell_word_quote(arena, group->gr_name, true));
}

static void deny(struct arena *arena, struct finding **findings, const char *path, int error,
                 const char *effect)
{
    if (findings_find(*findings, FINDING_NODE_DENIED))
        return;
    findings_add(arena, findings, FINDING_NODE_DENIED,
                 text_format(arena, "%s cannot be opened (%s), so %s", text_escape(arena, path),
                             error == EPERM ? "the device cgroup forbids it" : strerror(error),
                             effect),
                 error == EPERM
                     ? text_format(arena, "docker run --device %s ...  # or ask for it in the job",
                                   shell_word_quote(arena, path, true))
                     : permission_fix(arena, path));
}

const char *nodes_check(struct arena *arena, const struct vendor *vendor, struct finding **findings)
{
    glob_t nodes = {0};
    const char *closed = "";
    size_t usable = 0;

    FOR_EACH (path, vendor->control_nodes) {
        int error = text_after(*path, "/dev/") ? open_error(*path) : 0;

        if (error == EACCES || error == EPERM)
            deny(arena, findings, *path, error, "the runtime can reach no device");
    }
    if (!vendor->device_nodes)
        return NULL;

    size_t count = glob(vendor->device_nodes, 0, NULL, &nodes) == 0 ? nodes.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        const char *path = nodes.gl_pathv[i];
        int error = open_error(path);

        usable += error == 0;
        if (error)
            closed = text_format(arena, "%s%s %s", closed, *closed ? "" : "; not",
                                 text_escape(arena, strrchr(path, '/') + 1));
        /* EPERM is a cgroup at work, which is how a scheduler means to hide a device. */
        if (error == EACCES)
            deny(arena, findings, path, error, "its device is missing and later ones move down");
    }
    globfree(&nodes);
    if (count == 0)
        return text_format(arena, "none matches %s", vendor->device_nodes);
    return text_format(arena, "%zu of %zu %s can be opened%s", usable, count, vendor->device_nodes,
                       closed);
}
