/* Reading and writing all the variables that hold one vendor's masks. */
#include <sys/param.h>

#include "core/mask/mask.h"
#include "util/text.h"

bool layers_are_doubled(const struct mask *lower, const struct mask *upper)
{
    bool is_identity = true;     /* lower is 0,1,2..., so positions and numbers are equal. */
    bool may_be_indices = false; /* A number in lower is also a position, as the 1 in 1,5 is. */

    for (int logical = 0; logical < lower->count; logical++) {
        is_identity &= lower->entries[logical].index == logical;
        may_be_indices |= lower->entries[logical].index < lower->count;
    }
    if (mask_equal(lower, upper))
        return !is_identity;
    /* A launcher may have narrowed one: HIP="6" on ROCR="4,6". As an index, 6 selects nothing. */
    if (!lower->count || !upper->count || upper->entries[0].index < lower->count)
        return false;
    return mask_compare(lower, upper) == MASK_INSIDE ||
           (!may_be_indices && mask_compare(upper, lower) == MASK_INSIDE);
}

struct mask layers_undouble(struct arena *arena, const struct mask *lower, const struct mask *upper)
{
    if (upper->count > lower->count || upper->has_names)
        return mask_first(arena, MIN(lower->count, upper->count));
    return mask_to_relative(arena, lower, upper);
}

const struct mask *layers_alias(const struct layers *layers, const struct variable *alias)
{
    static const struct mask unset;

    return alias ? &layers->aliases[alias - layers->vendor->variables] : &unset;
}

const char *layers_variable(const struct layers *layers)
{
    if (layers->winner)
        return layers->winner->name;
    return layers->lower.limits ? layers->vendor->lower_variable : NULL;
}

struct mask layers_shown(const struct layers *layers)
{
    return layers->lower.limits && layers->upper.limits
               ? mask_of(layers->upper.entries, layers->devices.count)
               : layers->upper;
}

static const struct variable *first_set(const struct layers *layers, enum variable_kind kind)
{
    FOR_EACH_VARIABLE (variable, layers->vendor)
        if (variable->kind == kind && layers_alias(layers, variable)->limits)
            return variable;
    return NULL;
}

/* An alias that only launchers use wins if it is a proper subset of the runtime's own alias. */
static const struct variable *find_winner(const struct layers *layers)
{
    const struct variable *own = first_set(layers, VARIABLE_READ);
    const struct variable *launchers = first_set(layers, VARIABLE_LAUNCHERS);
    const struct mask *wide = layers_alias(layers, own);
    const struct mask *narrow = layers_alias(layers, launchers);

    if (launchers && mask_compare(narrow, wide) == MASK_INSIDE &&
        mask_compare(wide, narrow) != MASK_INSIDE)
        return launchers;
    return own ? own : first_set(layers, VARIABLE_UNPROVEN);
}

struct layers layers_read(struct arena *arena, const struct vendor *vendor,
                          char *const *environment)
{
    struct layers layers = {.vendor = vendor};

    FOR_EACH_VARIABLE (variable, vendor)
        layers.aliases[variable - vendor->variables] =
            mask_parse(arena, environment_get(environment, variable->name), vendor);
    if (vendor->lower_variable)
        layers.lower =
            mask_parse(arena, environment_get(environment, vendor->lower_variable), vendor);

    layers.winner = find_winner(&layers);
    if (layers.winner && layers.winner->empty_may_be_unset &&
        !*layers_alias(&layers, layers.winner)->typed &&
        layers_alias(&layers, layers.winner + 1)->count)
        layers.empty_alias = layers.winner++;
    layers.upper = *layers_alias(&layers, layers.winner);
    if (layers_are_doubled(&layers.lower, &layers.upper))
        layers.upper = layers_undouble(arena, &layers.lower, &layers.upper);
    layers.devices = mask_compose(arena, &layers.lower, &layers.upper);
    return layers;
}

const char *layers_describe_alias(struct arena *arena, const struct layers *layers,
                                  const struct variable *alias)
{
    return text_assignment(arena, alias->name, layers_alias(layers, alias)->typed);
}

const char *layers_describe(struct arena *arena, const struct layers *layers)
{
    const char *upper =
        layers->winner ? layers_describe_alias(arena, layers, layers->winner) : NULL;

    if (!layers->lower.limits)
        return upper;

    const char *lower = text_assignment(arena, layers->vendor->lower_variable, layers->lower.typed);
    return upper ? text_join(arena, upper, " with ", lower) : lower;
}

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
    /* Older releases of Ray rewrite the lower mask. */
    const char *rewritten[] = {known ? known : vendor_variable(vendor), vendor->selector_variable,
                               vendor->lower_variable};

    for (size_t i = 0; i < LENGTH(rewritten); i++)
        if (rewritten[i])
            edits_set(arena, edits, text_join(arena, "RAY_EXPERIMENTAL_NOSET_", rewritten[i], ""),
                      "1");
}
