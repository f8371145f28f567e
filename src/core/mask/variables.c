#include "core/mask/variables.h"

#include "registry/vendor.h"
#include "util/text.h"

/* Ray names all its flags in this way. */
#define RAY_FLAG_PREFIX "RAY_EXPERIMENTAL_NOSET_"

void variables_set_upper(struct arena *arena, struct edit **edits, const struct layers *now,
                         const struct mask *upper, enum aliases aliases)
{
    const struct vendor *vendor = now->vendor;
    const char *value =
        aliases == ALIASES_IN_USE ? mask_text(arena, upper) : mask_value(arena, upper, vendor);
    bool precedes_usual = true;

    if (aliases == ALIASES_FEWEST && vendor->sole_alias) {
        FOR_EACH_VARIABLE (variable, vendor)
            edits_set(arena, edits, variable->name,
                      text_equal(variable->name, vendor->sole_alias) ? value : NULL);
        return;
    }
    FOR_EACH_VARIABLE (variable, vendor) {
        const struct mask *typed = &now->aliases[variable - vendor->variables];
        bool is_usual = text_equal(variable->name, vendor_variable(vendor));

        precedes_usual &= !is_usual;
        if (aliases == ALIASES_IN_USE
                ? typed->limits || (is_usual && !now->winner)
                : typed->typed || !precedes_usual || variable->kind != VARIABLE_READ)
            edits_set(arena, edits, variable->name, value);
    }
}

/* A lower mask is never removed, since programs that read only that one would see everything. */
void variables_set_devices(struct arena *arena, struct edit **edits, const struct layers *now,
                           const struct mask *devices, enum aliases aliases)
{
    struct mask upper = mask_to_relative(arena, &now->base, devices);

    if (devices->count > 0 && now->lower.limits) {
        edits_set(arena, edits, now->vendor->lower_variable, mask_text(arena, &upper));
        upper = mask_first(arena, devices->count);
        if (aliases == ALIASES_IN_USE && !now->winner)
            return;
    }
    variables_set_upper(arena, edits, now, &upper, aliases);
}

void variables_set_ray_flags(struct arena *arena, struct edit **edits, const struct vendor *vendor)
{
    const char *known = vendor->framework.ray_variable;
    const char *rewritten = known ? known : vendor_variable(vendor);

    if (rewritten)
        edits_set(arena, edits, text_join(arena, RAY_FLAG_PREFIX, rewritten, ""), "1");
    if (vendor->selector_variable)
        edits_set(arena, edits, text_join(arena, RAY_FLAG_PREFIX, vendor->selector_variable, ""),
                  "1");
    /* Older releases of Ray rewrite the lower mask. */
    if (vendor->lower_variable)
        edits_set(arena, edits, text_join(arena, RAY_FLAG_PREFIX, vendor->lower_variable, ""), "1");
}
