#include "probe/device_nodes.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/text.h"

enum {
    FUNCTION_BITS = 7,
    LINE_SIZE = 256,
};

int64_t pci_address_parse(const char *text)
{
    static const int shifts[] = {16, 8, 3, 0};
    static const char separators[] = "::.";
    int64_t address = 0;

    for (size_t i = 0; i < LENGTH(shifts); i++) {
        char *end;
        unsigned long field = strtoul(text, &end, 16);

        if (end == text || field > UINT32_MAX || (separators[i] && *end != separators[i]))
            return -1;
        address |= (int64_t)field << shifts[i];
        text = end + 1;
    }
    return address;
}

const char *pci_address_text(struct arena *arena, int64_t address)
{
    return text_format(arena, "%04x:%02x:%02x.%x", (unsigned)(address >> 16),
                       (unsigned)(address >> 8 & 0xff), (unsigned)(address >> 3 & 0x1f),
                       (unsigned)(address & FUNCTION_BITS));
}

static int64_t address_in_path(const char *path)
{
    int64_t address = -1;

    for (; address < 0 && (path = strchr(path, '/')); path++)
        address = pci_address_parse(path + 1);
    return address;
}

/* The number after @p key, which begins a line; -1 if there is none. */
static long number_after(FILE *file, const char *key)
{
    char line[LINE_SIZE];

    if (fseek(file, 0, SEEK_SET) < 0)
        return -1;
    while (fgets(line, sizeof line, file)) {
        const char *rest = text_after(line, key);

        if (rest && is_blank(*rest))
            return strtol(rest, NULL, 10);
    }
    return -1;
}

static void append(struct arena *arena, struct device_node **list, const struct node_map *map,
                   const char *name, int64_t address, const char *source)
{
    struct device_node *node = arena_alloc(arena, sizeof *node);

    while (*list)
        list = &(*list)->next;
    if (node)
        *node = (struct device_node){text_join(arena, map->directory, "/", name), address, source,
                                     NULL};
    *list = node;
}

static void read_topology(struct arena *arena, const struct node_map *map,
                          struct device_node **list)
{
    for (int i = 0; i < MASK_ENTRY_LIMIT; i++) {
        const char *folder = text_format(arena, "%s/%d", map->place, i);
        FILE *file = fopen(text_join(arena, folder, "/properties", ""), "re");

        if (!file && errno == ENOENT)
            return;
        if (!file)
            continue;

        /* A processor has no minor, and a device that the cgroup forbids cannot be read. */
        long minor = number_after(file, map->minor_key);
        long location = number_after(file, "location_id");
        long domain = number_after(file, "domain");

        fclose(file);
        if (minor > 0 && location >= 0)
            append(arena, list, map, text_format(arena, "%s%ld", map->stem, minor),
                   (domain > 0 ? (int64_t)domain << 16 : 0) | location, folder);
    }
}

static const char *name_from(struct arena *arena, const struct node_map *map, const char *path)
{
    if (map->source == NODES_IN_NAMES)
        return strrchr(path, '/') + 1;

    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;

    long minor = number_after(file, map->minor_key);
    fclose(file);
    return minor < 0 ? NULL : text_format(arena, "%s%ld", map->stem, minor);
}

struct device_node *device_nodes_list(struct arena *arena, const struct vendor *vendor)
{
    const struct node_map *map = vendor->node_map;
    struct device_node *list = NULL;
    glob_t found = {0};

    if (map && map->source == NODES_IN_TOPOLOGY)
        read_topology(arena, map, &list);
    else if (map && glob(map->place, GLOB_BRACE, NULL, &found) == 0)
        for (char **path = found.gl_pathv; *path; path++) {
            const char *name = name_from(arena, map, *path);

            if (name)
                append(arena, &list, map, name, address_in_path(*path),
                       text_join(arena, *path, "", ""));
        }
    globfree(&found);
    return list;
}

static bool is_among(const char *path, const char *const *paths, int count)
{
    for (int i = 0; i < count; i++)
        if (text_equal(paths[i], path))
            return true;
    return false;
}

const char **device_nodes_match(struct arena *arena, const struct vendor *vendor,
                                const struct device *devices, int count)
{
    const struct device_node *list = device_nodes_list(arena, vendor);
    const char **paths = arena_alloc(arena, (size_t)(count + 1) * sizeof *paths);

    for (int i = 0; paths && i < count; i++) {
        /* The topology numbers partitions in these bits, and HIP may give 0 for each. */
        int64_t ignored = vendor->node_map->source == NODES_IN_TOPOLOGY ? FUNCTION_BITS : 0;
        int64_t address = pci_address_parse(devices[i].pci_address);

        paths[i] = NULL;
        for (const struct device_node *node = list; node && address >= 0; node = node->next) {
            if ((node->address | ignored) != (address | ignored) ||
                access(node->path, R_OK | W_OK) < 0)
                continue;
            paths[i] = node->path;
            if (!is_among(node->path, paths, i))
                break;
        }
    }
    return paths;
}

const char *device_node_card(struct arena *arena, const struct node_map *map,
                             const struct device_node *node)
{
    const char *pattern = text_join(arena, "/sys/bus/pci/devices/",
                                    pci_address_text(arena, node->address), "/drm/card*");
    const char *card = NULL;
    glob_t found = {0};

    if (glob(pattern, 0, NULL, &found) == 0)
        card = text_join(arena, map->directory, strrchr(found.gl_pathv[0], '/'), "");
    globfree(&found);
    return card;
}

bool device_node_is_replaced(const char *path)
{
    struct stat node;
    struct stat null;

    return stat(path, &node) == 0 && stat("/dev/null", &null) == 0 && S_ISCHR(node.st_mode) &&
           node.st_rdev == null.st_rdev;
}
