/* Reads the environment and the mapped libraries of a running process from /proc. */
#include "cli/doctor/process.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/ps/processes.h"

enum {
    PROC_SIZE_LIMIT = 256 * 1024 * 1024,
};

/* Tries map_files first: it needs privilege, but has the library even if the file was replaced. */
static bool read_mapped(struct arena *arena, int pid, const char *range, struct elf_file *library)
{
    const char *paths[] = {text_format(arena, "/proc/%d/map_files/%s", pid, range),
                           text_format(arena, "/proc/%d/root%s", pid, library->name)};
    const char *problem;

    FOR_EACH (path, paths)
        if (elf_file_read(arena, *path, BINARY_SYMBOLS, &library->binary, &problem) == 0)
            return true;
    library->binary = (struct binary){0};
    return false;
}

static void add_mapping(struct arena *arena, struct process *process, int thread, const char *line)
{
    const char *path = mapped_code(line);

    if (!path)
        return;

    struct elf_file **end = &process->libraries;
    for (; *end; end = &(*end)->next)
        if (text_equal((*end)->name, path))
            return;

    struct elf_file *library = *end = must_alloc(arena, 1, sizeof(*library));
    library->name = path;
    if (read_mapped(arena, thread, text_copy(arena, line, strcspn(line, " ")), library)) {
        library->path = library->name;
        process->has_shim |= library->binary.is_shim;
    } else if (strstr(line, "/libvisshim.so")) {
        process->has_shim = true;
    }
}

static bool has_other_mounts(struct arena *arena, int pid)
{
    struct stat ours;
    struct stat theirs;

    return stat("/proc/self/ns/mnt", &ours) == 0 &&
           stat(text_format(arena, "/proc/%d/ns/mnt", pid), &theirs) == 0 &&
           ours.st_ino != theirs.st_ino;
}

int process_read(struct arena *arena, int pid, struct process *process)
{
    struct owner owner;
    struct contents maps;
    char **environment;
    int result = owner_read(arena, pid, &owner);

    if (result == 0)
        result = file_read(arena, text_format(arena, "/proc/%d/maps", owner.thread),
                           PROC_SIZE_LIMIT, &maps);
    if (result == -ENOENT || (result == 0 && maps.size == 0))
        return -ESRCH;
    if (result != 0 || (result = file_read_environment(arena, owner.thread, &environment)) < 0)
        return result;

    *process = (struct process){
        .pid = pid,
        .name = owner.command,
        .environment = environment,
        .has_other_mounts = has_other_mounts(arena, owner.thread),
    };
    for (const char *line; (line = strsep(&maps.bytes, "\n"));)
        add_mapping(arena, process, owner.thread, line);
    return arena_status(arena);
}
