/* Weighs each vendor's device nodes and libraries, and picks the vendor with the best evidence. */
#include "probe/detect.h"

#include "core/plan/settings.h"
#include "probe/locate.h"

static const char *first_node(const struct vendor *vendor)
{
    FOR_EACH (node, vendor->detection.control_nodes)
        if (this_machine.has_node(*node))
            return *node;
    return "a device node";
}

/* Hygon's driver is a copy of AMD's. So where Hygon's node exists, /dev/kfd does not mean AMD. */
static bool has_derivative_here(const struct vendor *original)
{
    FOR_EACH_VENDOR (vendor)
        if (original->detection.owns_shared_apis && vendor != original &&
            vendor->apis[0] == original->apis[0] &&
            text_equal(vendor->detection.device_nodes, original->detection.device_nodes) &&
            vendor_has_devices(vendor, &this_machine))
            return true;
    return false;
}

static const char *find_vendor_node(const struct vendor *vendor, struct site runtime)
{
    if (vendor_has_devices(vendor, &this_machine))
        return has_derivative_here(vendor) ? NULL : first_node(vendor);
    if (vendor->detection.shared_node && runtime.api == vendor->apis[0] &&
        this_machine.has_node(vendor->detection.shared_node))
        return vendor->detection.shared_node;
    return NULL;
}

/* Guesses that the GPU is integrated graphics: it is the only one, or no runtime is installed. */
static bool is_built_in(struct arena *arena, const struct vendor *vendor, struct site runtime)
{
    if (!vendor->detection.graphics_devices)
        return false;

    const char **found = files_matching(arena, "%s", vendor->detection.graphics_devices);
    return (found[0] && !found[1]) || !runtime.path;
}

/*
 * Whether the GPU can only draw. Most laptops have Intel graphics with no compute driver, and a
 * container may see the kernel's driver without the nodes in /dev/dri.
 */
static bool is_only_a_display(const struct locator *locator, const struct vendor *vendor)
{
    return vendor->detection.compute_library &&
           !(this_machine.has_node("/dev/dri") &&
             library_is_installed(locator, vendor->detection.compute_library));
}

static struct detection weigh_evidence(const struct locator *locator, const struct vendor *vendor)
{
    static const struct {
        enum detection_basis basis;
        const char *phrase;
    } places[] = {
        [PLACE_INSTALLED] = {DETECTED_INSTALLED, "is installed"},
        [PLACE_ON_PATH] = {DETECTED_ON_PATH, "is in LD_LIBRARY_PATH"},
        [PLACE_LOADED] = {DETECTED_LOADED, "is loaded"},
    };
    struct arena *arena = locator->arena;
    struct site runtime = locate_own(locator, vendor);
    struct detection detection = {.vendor = vendor, .basis = places[runtime.place].basis};
    const char *node = find_vendor_node(vendor, runtime);

    if (node && !is_only_a_display(locator, vendor)) {
        /* hwloc and MPI load Intel's runtime into any program, so that is no sign of use. */
        bool is_in_use = runtime.place == PLACE_LOADED && !vendor->detection.compute_library;

        detection.basis = is_in_use ? DETECTED_IN_USE : DETECTED_NODES;
        detection.reason = text_format(arena, "%s exists", node);
        detection.is_built_in = is_built_in(arena, vendor, runtime);
    } else if (runtime.path) {
        detection.reason = text_format(arena, "%s %s", text_escape(arena, runtime.path),
                                       places[runtime.place].phrase);
    }
    return detection;
}

static int count_readers(const char *name)
{
    int readers = 0;

    FOR_EACH_VENDOR (vendor)
        readers += vendor_reads(vendor, name);
    return readers;
}

/* Scores the masks that are set. MUSA_VISIBLE_DEVICES beats CUDA_*, which many vendors read. */
static int tie_break(const struct vendor *vendor, char *const *environment)
{
    int best = 0;

    /* Slurm sets Intel's mask everywhere, so Intel wins only if no other vendor's is set. */
    if (vendor->variables[0].is_set_on_any_machine)
        return environment_get(environment, vendor_variable(vendor)) ? 1 : -1;

    FOR_EACH_VARIABLE (variable, vendor) {
        int score = VENDOR_LIMIT - count_readers(variable->name);

        if (environment_get(environment, variable->name) && score > best)
            best = score;
    }
    return best;
}

struct detection detect_vendor(struct arena *arena, char *const *environment)
{
    struct settings settings = settings_read(arena, environment, NULL);
    struct detection best = {.reason = "no vendor's device node or runtime library was found"};

    if (settings.vendor)
        return (struct detection){
            .vendor = settings.vendor,
            .basis = DETECTED_SETTING,
            .reason = text_assignment(arena, "VISSHIM_VENDOR", settings.vendor_name),
        };

    struct locator locator = locator_make(arena);
    int best_score = 0;

    FOR_EACH_VENDOR (vendor) {
        struct detection detection = weigh_evidence(&locator, vendor);
        int score = 2 * tie_break(vendor, environment) + !detection.is_built_in;

        if (detection.basis == DETECTED_NOTHING || detection.basis < best.basis)
            continue;
        if (detection.basis > best.basis || score > best_score) {
            best = detection;
            best_score = score;
        } else if (score == best_score) {
            best.rivals |= vendor_bit(vendor);
        }
    }
    return best;
}
