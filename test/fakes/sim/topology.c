/* The driver's description of the machine in sysfs. Node 0 is the CPU; node n + 1 is GPU n. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

static const char root[] = "/sys/devices/virtual/kfd/kfd/topology/";

/** Moves past @p prefix if the path begins with it. */
static bool take(const char **path, const char *prefix)
{
    size_t length = strlen(prefix);

    if (strncmp(*path, prefix, length) != 0)
        return false;
    *path += length + strspn(*path + length, "/");
    return true;
}

/** Moves past "DIRECTORY/N/" and gives N, or -1 unless it is there and below @p limit. */
static int take_entry(const char **path, const char *directory, int limit)
{
    const char *digits = *path;
    char *end;

    if (!take(&digits, directory))
        return -1;
    long number = strtol(digits, &end, 10);
    if (end == digits || number < 0 || number >= limit)
        return -1;
    *path = end + strspn(end, "/");
    return (int)number;
}

static int count_nodes(void)
{
    return simulation()->gpus + 1;
}

/* Each GPU has one link to the CPU, and the CPU one to each GPU. */
static int count_links(int node)
{
    return node == 0 ? simulation()->gpus : 1;
}

static void describe_cpu(FILE *file)
{
    fprintf(file,
            "cpu_cores_count 2\nsimd_count 0\ncpu_core_id_base 0\n"
            "mem_banks_count 1\ncaches_count 0\nio_links_count %d\n",
            count_links(0));
}

static void describe_gpu(FILE *file, int gpu)
{
    int bus = SIM_FIRST_BUS + (simulation()->buses_descend ? simulation()->gpus - 1 - gpu : gpu);
    /* kfd_topology_add_device() puts the number of a partition in place of the PCI function. */
    int location = simulation()->has_partitions ? SIM_FIRST_BUS << 8 | gpu : bus << 8;

    fputs("cpu_cores_count 0\nmem_banks_count 1\ncaches_count 1\nio_links_count 1\n"
          "vendor_id 4098\ndevice_id 26720\ngfx_target_version 90000\ncapability 8192\n"
          "simd_count 16\nsimd_per_cu 4\ncu_per_simd_array 4\n"
          "array_count 1\nsimd_arrays_per_engine 1\n"
          "wave_front_size 64\nmax_waves_per_simd 10\nlds_size_in_kb 64\n"
          "max_slots_scratch_cu 32\nmax_engine_clk_fcompute 1000\nnum_cp_queues 24\n",
          file);
    fprintf(file, "location_id %d\ndrm_render_minor %d\nunique_id %" PRIu64 "\n", location,
            FIRST_RENDER_MINOR + gpu, bus * UINT64_C(0x0101010101010101));
}

static bool describe_node(FILE *file, int node, const char *path)
{
    bool is_gpu = node > 0;
    int link = take_entry(&path, "io_links", count_links(node));

    if (link >= 0)
        fprintf(file, "type 2\nnode_from %d\nnode_to %d\nweight 20\nflags 1\n", node,
                is_gpu ? 0 : link + 1);
    else if (strcmp(path, "gpu_id") == 0)
        fprintf(file, "%d\n", is_gpu ? FIRST_GPU_ID + node - 1 : 0);
    else if (strcmp(path, "properties") == 0 && is_gpu)
        describe_gpu(file, node - 1);
    else if (strcmp(path, "properties") == 0)
        describe_cpu(file);
    else if (strcmp(path, "mem_banks/0/properties") == 0)
        fprintf(file, "heap_type %d\nsize_in_bytes %" PRIu64 "\n", is_gpu,
                (uint64_t)(is_gpu ? node : 8) << 30);
    else if (strcmp(path, "caches/0/properties") == 0 && is_gpu)
        fputs("level 1\nsize 16\ncache_line_size 64\ntype 9\n", file);
    else
        return false;
    return true;
}

static bool describe(FILE *file, const char *path)
{
    int node = take_entry(&path, "nodes", count_nodes());

    if (node >= 0)
        return describe_node(file, node, path);
    if (strcmp(path, "generation_id") == 0)
        return fputs("1\n", file) >= 0;
    if (strcmp(path, "system_properties") == 0)
        return fputs("platform_oem 0\nplatform_id 0\nplatform_rev 0\n", file) >= 0;
    return false;
}

bool topology_contains(const char *path)
{
    return take(&path, root);
}

FILE *topology_open(const char *path)
{
    FILE *file = fmemopen(NULL, 4096, "w+");

    if (!file)
        return NULL;
    if (!take(&path, root) || !describe(file, path)) {
        fclose(file);
        errno = ENOENT;
        return NULL;
    }
    rewind(file);
    return file;
}

int topology_count_entries(const char *path)
{
    take(&path, root);
    int node = take_entry(&path, "nodes", count_nodes());

    if (node < 0)
        return take(&path, "nodes") && !*path ? count_nodes() : -1;
    return take(&path, "io_links") && !*path ? count_links(node) : -1;
}
