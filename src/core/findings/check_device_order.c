/* A value of the order variable for which the runtime does not start. */
#include "core/findings/check.h"
#include "util/text.h"

static const char orders[][16] = {"PCI_BUS_ID", "FASTEST_FIRST"};

static const char *likely_order(const char *typed)
{
    for (size_t i = 0; i < LENGTH(orders); i++)
        if (text_distance(typed, orders[i]) <= 3)
            return orders[i];
    return text_after_any_case(typed, "PCI") ? orders[0] : NULL;
}

void check_order_variable(const struct check *check, struct mask_plan *plan)
{
    const struct vendor *vendor = plan->inputs.vendor;
    const char *name = vendor->order_variable;
    const char *typed = environment_get(plan->inputs.environment, name);
    struct arena *arena = check->arena;
    const char *meant = NULL;

    if (!typed)
        return;
    for (size_t i = 0; i < LENGTH(orders); i++) {
        if (text_equal(typed, orders[i]))
            return;
        if (text_means(typed, orders[i]))
            meant = orders[i];
    }

    bool is_certain = meant || text_means(typed, "");
    const char *remedy = meant        ? text_format(arena, "The shim reads it as \"%s\"", meant)
                         : is_certain ? "The shim reads it as not set"
                                      : NULL;

    if (is_certain && settings_act(&plan->settings))
        edits_set(arena, &plan->view, name, meant);
    else
        plan->stops_runtime = true;
    if (!is_certain)
        meant = likely_order(typed);
    finding_add_fault(check, FINDING_ORDER_INVALID,
                      text_format(arena, "%s stops the %s runtime, which takes only %s or %s",
                                  text_assignment(arena, name, typed), vendor->name, orders[0],
                                  orders[1]),
                      remedy,
                      meant ? text_format(arena, "export %s=%s", name, meant)
                            : text_join(arena, "unset ", name, ""));
}
