#include "core/mask/layers.h"

#include "registry/vendor.h"
#include "util/environment.h"
#include "util/text.h"

bool layers_doubled(const struct mask *lower, const struct mask *upper)
{
    bool counts_alike = true;
    bool may_be_indices = false;

    for (int logical = 0; logical < lower->count; logical++) {
        counts_alike &= lower->entries[logical].index == logical;
        may_be_indices |= lower->entries[logical].index < lower->count;
    }
    if (mask_equal(lower, upper))
        return !counts_alike;
    /* A launcher has narrowed one of the two. Read as indices, the rest would select no device. */
    if (!lower->count || !upper->count || upper->entries[0].index < lower->count)
        return false;
    return mask_compare(lower, upper) == MASK_INSIDE ||
           (!may_be_indices && mask_compare(upper, lower) == MASK_INSIDE);
}

struct mask layers_undouble(struct arena *arena, const struct mask *lower, const struct mask *upper)
{
    return upper->count > lower->count ? mask_first(arena, lower->count)
                                       : mask_within(arena, lower, upper);
}

static bool alias_replaces(const struct mask *alias, const struct mask *own)
{
    return alias->limits && mask_compare(alias, own) == MASK_INSIDE &&
           mask_compare(own, alias) != MASK_INSIDE;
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
               ? mask_head(&layers->upper, layers->devices.count)
               : layers->upper;
}

static const struct variable *first_set(const struct layers *layers, enum variable_kind kind)
{
    FOR_EACH_VARIABLE (variable, layers->vendor)
        if (variable->kind == kind && layers_alias(layers, variable)->limits)
            return variable;
    return NULL;
}

static const struct variable *find_winner(const struct layers *layers)
{
    const struct variable *own = first_set(layers, VARIABLE_READ);
    const struct variable *launchers = first_set(layers, VARIABLE_LAUNCHERS);

    if (alias_replaces(layers_alias(layers, launchers), layers_alias(layers, own)))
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
    if (layers_doubled(&layers.lower, &layers.upper))
        layers.upper = layers_undouble(arena, &layers.lower, &layers.upper);
    layers.devices = mask_compose(arena, &layers.lower, &layers.upper);
    return layers;
}

const char *layers_describe_alias(struct arena *arena, const struct layers *layers,
                                  const struct variable *alias)
{
    return text_assignment(arena, alias->name, layers_alias(layers, alias)->typed);
}

const char *layers_describe(struct arena *arena, const struct vendor *vendor,
                            const struct layers *layers)
{
    const char *upper =
        layers->winner ? layers_describe_alias(arena, layers, layers->winner) : NULL;

    if (!layers->lower.limits)
        return upper;

    const char *lower = text_assignment(arena, vendor->lower_variable, layers->lower.typed);
    return upper ? text_join(arena, upper, " with ", lower) : lower;
}
