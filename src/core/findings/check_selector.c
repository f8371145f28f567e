/* A selector, such as SYCL's `level_zero:0,1;opencl:cpu`, counts what the mask leaves. */
#include <string.h>

#include "core/findings/check.h"
#include "util/text.h"

struct selector {
    int inside;  /* Indices of a visible device. */
    int outside; /* Indices past the last. */
    bool holds_physical_numbers;
    const char *renumbered; /* The text, with each physical number made a logical one. */
};

static void read_index(struct arena *arena, struct selector *selector, const struct mask *devices,
                       int index)
{
    int logical = mask_to_logical(devices, index);

    selector->inside += index < devices->count;
    selector->outside += index >= devices->count;
    selector->holds_physical_numbers &= logical >= 0;
    selector->renumbered = text_format(arena, "%s%d", selector->renumbered, logical);
}

/* Terms for other backends, and those that discard devices, are passed over. */
static struct selector read_selector(struct arena *arena, const char *text, const char *backend,
                                     const struct mask *devices)
{
    struct selector selector = {.holds_physical_numbers = true, .renumbered = ""};
    bool counts = false;
    char mark = ';';

    while (*text) {
        int index = counts && mark != ';' ? text_read_number(&text) : -1;
        size_t length = strcspn(text, ":,;");

        if (index >= 0)
            read_index(arena, &selector, devices, index);
        if (mark == ';') {
            const char *name = text_copy(arena, text, length);

            counts = text_means(name, backend) || text_means(name, "*");
        }
        mark = text[length];
        length += mark != '\0';
        selector.renumbered =
            text_join(arena, selector.renumbered, text_copy(arena, text, length), "");
        text += length;
    }
    return selector;
}

static struct fix selector_fix(struct arena *arena, const struct vendor *vendor,
                               const struct selector *selector)
{
    const char *text = selector->renumbered;

    if (!selector->holds_physical_numbers || strchr(text, '\'') ||
        !text_equal(text, text_escape(arena, text)))
        text = text_join(arena, vendor->selector_backend, ":gpu", "");
    return fix_set(arena, vendor->selector_variable, text);
}

void check_selector(const struct check *check)
{
    enum {
        SELECTOR_LIMIT = 1024
    };
    const struct mask_plan *plan = check->plan;
    const struct vendor *vendor = plan->inputs.vendor;
    const struct mask *devices = &plan->layers.devices;
    const char *text = environment_get(plan->inputs.environment, vendor->selector_variable);
    struct arena *arena = check->arena;

    if (!text || !devices->count || strlen(text) > SELECTOR_LIMIT)
        return;

    struct selector selector = read_selector(arena, text, vendor->selector_backend, devices);
    /* `0,1,2,3` over two devices asks for all that there are. */
    if (!selector.outside || (selector.inside && !selector.holds_physical_numbers))
        return;
    check_report(
        check,
        (struct mistake){
            .code = FINDING_DOUBLE_MASK,
            .variable = vendor->selector_variable,
            .fact = text_format(
                arena, "%s counts from 0 within the devices that %s leaves, and SYCL loses %s",
                text_assignment(arena, vendor->selector_variable, text),
                text_assignment(arena, vendor_variable(vendor), mask_text(arena, devices)),
                selector.inside ? "some of them" : "all of them"),
            .fix = selector_fix(arena, vendor, &selector),
        });
}
