/* Rules that only some runtimes have: the order of a mask, its tiles, and the device order. */
#include <string.h>

#include "core/findings/check.h"
#include "util/text.h"

static const char device_orders[][16] = {"PCI_BUS_ID", "FASTEST_FIRST"};

void finding_order_ignored(const struct check *check, const char *subject, const struct mask *mask,
                           const char *advice)
{
    check_report(check, (struct mistake){
                            .code = FINDING_ORDER_IGNORED,
                            .variable = advice ? NULL : layers_variable(&check->plan->layers),
                            .fact = text_format(check->arena,
                                                "%s is not in rising order. The %s runtime sorts "
                                                "the list, so its device 0 is physical %d",
                                                subject, check->plan->inputs.vendor->name,
                                                mask->entries[0].index),
                            .fix = advice ? fix_advice(advice) : meant_fix(check),
                        });
}

void check_grammar(const struct check *check)
{
    const struct mask_plan *plan = check->plan;
    const struct vendor *vendor = plan->inputs.vendor;
    const struct tile_modes *modes = vendor->grammar.tiles;
    struct arena *arena = check->arena;

    if (vendor->grammar.mask_must_ascend && !plan->hides_mask && !mask_ascends(&plan->layers.upper))
        check_report(check,
                     (struct mistake){
                         .code = FINDING_MASK_ORDER,
                         .variable = layers_variable(&plan->layers),
                         .fact = text_format(
                             arena, "%s is not in rising order, so the %s runtime shows no device",
                             check_describe_masks(check), vendor->name),
                         .fix = meant_fix(check),
                     });
    if (!modes || !mask_has_tiles(&plan->layers.devices))
        return;

    const char *mode = environment_get(plan->inputs.environment, modes->variable);
    FOR_EACH (dropping, modes->dropping)
        if (text_equal(mode, *dropping))
            check_report(
                check,
                (struct mistake){
                    .code = FINDING_TILE_DROPPED,
                    .variable = modes->variable,
                    .fact = text_format(
                        arena, "%s names a tile as CARD.TILE. With %s the runtime drops that entry",
                        check_describe_masks(check), text_assignment(arena, modes->variable, mode)),
                    .fix = fix_set(arena, modes->variable, modes->keeping),
                });
}

static const char *likely_order(const char *typed)
{
    if (strcasestr(typed, "PCI") || strcasestr(typed, "BUS_ID"))
        return device_orders[0];
    return strcasestr(typed, "FAST") ? device_orders[1] : NULL;
}

void check_order_variable(const struct check *check, struct mask_plan *plan)
{
    const struct vendor *vendor = plan->inputs.vendor;
    const char *name = vendor->order_variable;
    const char *typed = environment_get(plan->inputs.environment, name);
    const char *meant = typed ? likely_order(typed) : NULL;
    struct arena *arena = check->arena;

    if (text_equal(typed, meant))
        return;

    /* Only the letter case, blanks or quotes are wrong. */
    bool is_certain = text_means(typed, meant ? meant : "");
    const char *action = meant ? text_format(arena, "visshim reads it as \"%s\"", meant)
                               : "visshim reads it as not set";

    if (is_certain && settings_act(&plan->settings))
        edits_set(arena, &plan->view, name, meant);
    else
        plan->stops_runtime = true;
    check_report(check, (struct mistake){
                            .code = FINDING_ORDER_INVALID,
                            .variable = name,
                            .fact = text_format(
                                arena, "%s is not %s or %s, so the %s runtime fails to start",
                                text_assignment(arena, name, typed), device_orders[0],
                                device_orders[1], vendor->name),
                            .action = is_certain ? action : NULL,
                            .fix = fix_set(arena, name, meant),
                        });
}
