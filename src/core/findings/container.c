/* Advice for a machine that has a vendor's software and none of its devices. */
#include <string.h>

#include "core/findings/check.h"
#include "util/text.h"

bool advice_lacks_nodes(const struct vendor *vendor, const struct machine *machine)
{
    return vendor->detection.control_nodes[0] && !vendor_has_devices(vendor, machine) &&
           !(vendor->detection.shared_node && machine->has_node(vendor->detection.shared_node));
}

static const char *container_options(struct arena *arena, const struct vendor *vendor)
{
    const char *nodes = vendor->detection.device_nodes;
    const char *options = "";

    if (vendor->container_option)
        return text_join(arena, " ", vendor->container_option, "");
    if (text_after(vendor->detection.control_nodes[0], "/dev/"))
        options = text_join(arena, " --device ", vendor->detection.control_nodes[0], "");
    if (!nodes)
        return options;
    if (text_after(nodes, "/dev/dri/"))
        return text_join(arena, options, " --device /dev/dri", "");
    return text_format(arena, "%s --device %.*sN", options, (int)strcspn(nodes, "[*"), nodes);
}

const char *advice_for_container(struct arena *arena, const struct vendor *vendor)
{
    return text_format(arena,
                       "start the container with its devices, as in docker run%s, or ask for them "
                       "in the pod or job. Outside a container, load the driver",
                       container_options(arena, vendor));
}
