#include "probe/detect.h"

#include "core/settings.h"
#include "probe/locate.h"
#include "util/environment.h"
#include "util/machine.h"
#include "util/text.h"

static const char *first_node(const struct vendor *vendor)
{
    FOR_EACH (node, vendor->control_nodes)
        if (this_machine.has_node(*node))
            return *node;
    return "a device node";
}

/* A vendor whose driver derives from @p original's has that one's nodes, as well as its own. */
static bool has_derivative_here(const struct vendor *original)
{
    FOR_EACH_VENDOR (vendor)
        if (original->owns_shared_apis && vendor != original &&
            vendor->apis[0] == original->apis[0] &&
            text_equal(vendor->device_nodes, original->device_nodes) &&
            vendor_has_devices(vendor, &this_machine))
            return true;
    return false;
}

static struct detection weigh(const struct locator *locator, const struct vendor *vendor)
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

    if (vendor_has_devices(vendor, &this_machine) && !has_derivative_here(vendor)) {
        detection.basis = runtime.place == PLACE_LOADED ? DETECTED_IN_USE : DETECTED_NODES;
        detection.reason = text_format(arena, "%s exists", first_node(vendor));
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

/* A mask is a hint, and the fewer vendors read it, the better a one. */
static int tie_break(const struct vendor *vendor, char *const *environment)
{
    int best = 0;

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
        struct detection detection = weigh(&locator, vendor);
        int score = tie_break(vendor, environment);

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
