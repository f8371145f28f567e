#include "core/mask_plan.h"

#include "core/check.h"
#include "util/text.h"

static void diagnose_vendor(const struct diagnosis *diagnosis)
{
    const struct settings *settings = &diagnosis->settlement->settings;
    const struct vendor *vendor = diagnosis->settlement->situation.vendor;
    struct arena *arena = diagnosis->arena;

    if (vendor != &unknown_vendor && settings->vendor != &unknown_vendor)
        return;

    const char *name = settings->vendor == &unknown_vendor ? settings->vendor_name : NULL;
    const char *who = name ? text_assignment(arena, "VISSHIM_VENDOR", name) : "this";
    const struct vendor *nearest = name ? vendor_nearest(name) : NULL;
    const char *effect = vendor == &unknown_vendor
                             ? text_join(arena, "the mask is ", vendor_variable(vendor),
                                         ", which its runtime may accept and ignore")
                             : text_join(arena, "the runtime is known by its functions, which are ",
                                         vendor->name, "'s");

    diagnose(diagnosis, FINDING_UNKNOWN_VENDOR,
             text_join(arena, who, " is no vendor that visshim knows, so ", effect), NULL,
             nearest ? text_join(arena, "export VISSHIM_VENDOR=", nearest->name, "")
                     : "visshim platform --all  # lists the known vendors");
}

/* One alias carries the mask and the others go, so that no version's precedence can matter. */
static void make_view(struct arena *arena, struct settlement *settlement)
{
    const struct vendor *vendor = settlement->situation.vendor;
    const struct layers *layers = &settlement->layers;
    const struct variable *winner = layers->winner;
    bool refused = findings_refuse(settlement->findings);
    bool winner_is_read = winner && winner->kind == VARIABLE_READ;
    const char *carrier = winner_is_read ? winner->name : vendor_variable(vendor);

    FOR_EACH_VARIABLE (variable, vendor) {
        const struct mask *typed = &layers->aliases[variable - vendor->variables];
        /* Nobody knows whether the runtime needs this one beside its own, so it stays. */
        bool stays = variable->kind == VARIABLE_UNPROVEN && winner_is_read && !refused &&
                     !settlement->hides_mask;

        edits_set(arena, &settlement->view, variable->name, stays ? mask_text(arena, typed) : NULL);
    }
    if (refused)
        edits_set(arena, &settlement->view, carrier, "-1");
    else if (!settlement->hides_mask)
        edits_set(arena, &settlement->view, carrier, mask_text(arena, &layers->upper));
    if (vendor->lower_variable)
        edits_set(arena, &settlement->view, vendor->lower_variable,
                  mask_text(arena, &layers->lower));
}

static bool hides_mask(const struct settlement *settlement)
{
    const struct mask *upper = &settlement->layers.upper;

    return settings_act(&settlement->settings) && settlement->settings.always_renumber &&
           upper->limits && !upper->has_names;
}

int settlement_make(struct arena *arena, const struct situation *situation,
                    struct settlement *settlement)
{
    const struct diagnosis diagnosis = {arena, settlement, &settlement->findings};

    *settlement = (struct settlement){.situation = *situation};
    settlement->settings = settings_read(arena, situation->environment, &settlement->findings);
    settlement->layers = layers_read(arena, situation->vendor, situation->environment);
    if (settlement->settings.mode == MODE_OFF) {
        settlement->findings = NULL;
        return arena_status(arena);
    }

    settlement->hides_mask = hides_mask(settlement);
    diagnose_vendor(&diagnosis);
    diagnose_variables(&diagnosis);
    diagnose_bounds(&diagnosis, &settlement->layers);
    /* The allocation may have taken the place of the mask. */
    settlement->hides_mask = hides_mask(settlement);
    if (settings_act(&settlement->settings))
        make_view(arena, settlement);
    return arena_status(arena);
}
