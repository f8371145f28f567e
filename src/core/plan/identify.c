/* Which vendor a library belongs to, where several vendors offer its interface. */
#include "core/plan/plan.h"

enum strength {
    BY_DEFAULT = 1,
    BY_VARIABLE,
    BY_NEIGHBOUR,
    BY_DEVICES,
    BY_PATH,
};

static const char reasons[][32] = {
    [BY_DEFAULT] = "its functions",
    [BY_VARIABLE] = "its toolkit's variable",
    [BY_NEIGHBOUR] = "another loaded library",
    [BY_DEVICES] = "the device nodes",
    [BY_PATH] = "its path",
};

/* Vendors that imitate CUDA copy NVIDIA's file names, so a path is no evidence for NVIDIA. */
static int evidence_strength(const struct vendor *vendor, const struct evidence *evidence)
{
    uint32_t bit = vendor_bit(vendor);

    if (vendor->detection.owns_shared_apis)
        return vendor_has_devices(vendor, evidence->machine) ? BY_DEVICES : BY_DEFAULT;
    if (evidence->own & bit)
        return BY_PATH;
    if (vendor_has_devices(vendor, evidence->machine))
        return BY_DEVICES;
    if (evidence->nearby & bit)
        return BY_NEIGHBOUR;
    if (vendor->detection.root_variable &&
        environment_get(evidence->environment, vendor->detection.root_variable))
        return BY_VARIABLE;
    return 0;
}

const struct vendor *vendor_identify(const struct interface *api, const struct evidence *evidence,
                                     const char **reason)
{
    const struct vendor *named = settings_vendor(evidence->environment);
    const struct vendor *best = &unknown_vendor;
    int best_strength = -1;
    int candidates = 0;

    FOR_EACH_VENDOR (vendor) {
        if (!vendor_offers(vendor, api))
            continue;

        int strength = evidence_strength(vendor, evidence);
        if (strength > best_strength ||
            (strength == best_strength && best->detection.owns_shared_apis)) {
            best = vendor;
            best_strength = strength;
        }
        candidates++;
    }

    bool overruled =
        candidates > 1 && named && (named == &unknown_vendor || vendor_offers(named, api));
    if (reason && overruled)
        *reason = "VISSHIM_VENDOR";
    else if (reason)
        *reason = reasons[candidates > 1 && best_strength > 0 ? best_strength : BY_DEFAULT];
    return overruled ? named : best;
}
