/* What a mask says and the runtime takes no notice of: its order, and its tiles. */
#include "core/findings/check.h"
#include "util/text.h"

void finding_order_ignored(const struct check *check, const char *subject, const struct mask *mask,
                           const char *fix)
{
    finding_add_fault(
        check, FINDING_ORDER_IGNORED,
        text_format(check->arena,
                    "%s is not in rising order, but the %s runtime ignores the order. "
                    "Its device 0 is physical %d",
                    subject, check->plan->inputs.vendor->name, mask->entries[0].index),
        NULL, fix);
}

void check_tile_mode(const struct check *check)
{
    const struct mask_plan *plan = check->plan;
    const struct tile_modes *modes = plan->inputs.vendor->tiles;
    const char *mode = environment_get(plan->inputs.environment, modes->variable);
    struct arena *arena = check->arena;

    FOR_EACH (dropping, modes->dropping)
        if (text_equal(mode, *dropping) && mask_has_tiles(&plan->layers.devices))
            finding_add_fault(
                check, FINDING_TILE_DROPPED,
                text_format(arena,
                            "%s names a tile as CARD.TILE, and a runtime that reads %s drops such "
                            "an entry",
                            layers_describe(arena, plan->inputs.vendor, &plan->layers),
                            text_assignment(arena, modes->variable, mode)),
                NULL, text_format(arena, "export %s=%s", modes->variable, modes->keeping));
}

void finding_tile_missing(const struct check *check, int count)
{
    const struct mask_plan *plan = check->plan;
    const struct tile_modes *modes = plan->inputs.vendor->tiles;
    struct arena *arena = check->arena;

    if (findings_find(*check->findings, FINDING_TILE_DROPPED))
        return;
    finding_add_fault(
        check, FINDING_TILE_DROPPED,
        text_format(arena,
                    "%s names tiles, and the runtime shows %d of its %d cards: it drops an entry "
                    "whose card or tile does not exist, and may read CARD.TILE only under %s=%s",
                    layers_describe(arena, plan->inputs.vendor, &plan->layers), count,
                    plan->layers.devices.count, modes->variable, modes->keeping),
        NULL, "name tiles that exist and set that variable, or list plain indices");
}
