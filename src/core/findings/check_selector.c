/*
 * SYCL's selector, such as `level_zero:0,1;opencl:cpu`, picks from the devices that the mask
 * leaves. visshim reports its mistakes, and never rewrites it.
 */
#include <string.h>

#include "core/findings/check.h"

enum {
    SELECTOR_TEXT_LIMIT = 1024,
};

#define BACKENDS "*|level_zero|opencl|cuda|hip|native_cpu|offload|host|esimd_emulator"
#define GPU_TYPES "*|gpu"
#define OTHER_TYPES "cpu|fpga|acc|host"

struct selector {
    const char *error;      /* Why SYCL would reject it, or NULL. */
    bool has_more;          /* It selects by type, or from another backend. */
    int lowest, highest;    /* The range of its indices for the vendor's backend, or -1. */
    bool is_physical;       /* Each of those indices is in the mask. */
    const char *renumbered; /* The text, with those indices turned into positions in the mask. */
};

/* SYCL ignores the letter case, but not blanks or quotes. */
static bool is_among(const char *word, const char *keywords)
{
    return keywords_find(keywords, word) >= 0 && !strpbrk(word, " \t\r\n\"'");
}

/* Reads one of the devices after the colon, and returns it renumbered. */
static const char *read_device(const struct check *check, struct selector *selector,
                               const char *word, bool is_vendors)
{
    const char *rest = word;
    int index = text_read_number(&rest);
    int logical = mask_to_logical(&check->layers->devices, index);

    if (index < 0 && is_letter(*word) && !is_among(word, GPU_TYPES "|" OTHER_TYPES))
        selector->error = text_format(check->arena, "\"%s\" is not a number or a device type",
                                      text_escape(check->arena, word));
    if (!is_vendors || index < 0) {
        selector->has_more |= *word && !(is_vendors && is_among(word, OTHER_TYPES));
        return word;
    }
    if (selector->lowest < 0 || index < selector->lowest)
        selector->lowest = index;
    if (index > selector->highest)
        selector->highest = index;
    selector->is_physical &= logical >= 0;
    return text_format(check->arena, "%d%s", logical, rest);
}

static struct selector read_selector(const struct check *check, const char *text)
{
    struct arena *arena = check->arena;
    struct selector selector = {.lowest = -1, .highest = -1, .is_physical = true, .renumbered = ""};
    char *terms = (char *)text_duplicate(arena, text);
    bool has_discarded = false;

    if (!*terms)
        return (struct selector){.error = "it is empty"};
    for (char *term; !selector.error && (term = strsep(&terms, ";"));) {
        if (!*term)
            continue;

        const char *backend = strsep(&term, ":");
        bool discards = *backend == '!';
        bool is_vendors = text_equal_loosely(backend, check->vendor->selector_backend) ||
                          text_equal(backend, "*");
        const char *separator = ":";

        if (!term || !*term || strchr(term, ':'))
            selector.error = "each part must be BACKEND:DEVICES, with one colon";
        else if (!is_among(backend + discards, BACKENDS))
            selector.error = text_format(arena, "\"%s\" is not the name of a backend",
                                         text_escape(arena, backend));
        else if (has_discarded && !discards)
            selector.error = "the parts that begin with ! must come last";
        has_discarded |= discards;
        selector.renumbered = text_append(arena, selector.renumbered, ";", backend);
        for (const char *word; !selector.error && (word = strsep(&term, ",")); separator = ",")
            selector.renumbered = text_join(arena, selector.renumbered, separator,
                                            read_device(check, &selector, word, is_vendors));
    }
    return selector;
}

static const char *selector_text(const struct check *check)
{
    const char *name = check->vendor->selector_variable;
    const char *text = name ? environment_get(check->environment, name) : NULL;

    return text && strlen(text) <= SELECTOR_TEXT_LIMIT ? text : NULL;
}

/* Whether it uses physical numbers. `0,1,2,3` under a mask of two devices only means "all". */
static bool repeats_mask(const struct check *check, const struct selector *selector)
{
    int count = check->layers->devices.count;

    return count && selector->highest >= count &&
           (selector->lowest >= count || selector->is_physical);
}

/* `0,1` and the older `level_zero:gpu:0,1` both mean `level_zero:0,1`. */
static struct fix fix_invalid(const struct check *check, const char *text)
{
    const struct vendor *vendor = check->vendor;
    struct arena *arena = check->arena;
    const char *prefix = text_join(arena, vendor->selector_backend, ":", "");
    const char *list = text_after_any_case(text, prefix) ? text + strlen(prefix) : text;

    if (!*text)
        return fix_set(arena, vendor->selector_variable, NULL);
    if (text_after_any_case(list, "gpu:"))
        list += strlen("gpu:");

    const char *meant = text_join(arena, prefix, list, "");
    struct selector selector = read_selector(check, meant);
    bool is_list = is_digit(*list) && !list[strspn(list, "0123456789,")];
    bool is_doubled = repeats_mask(check, &selector);
    int count = advice_device_count(&check->plan->inputs);

    if (!is_list || (is_doubled && !selector.is_physical) ||
        (count > 0 && selector.lowest >= count))
        return fix_advice(text_format(arena, "write it as in %s0,1 or %sgpu", prefix, prefix));
    return fix_set(arena, vendor->selector_variable, is_doubled ? selector.renumbered : meant);
}

static void report_selector(const struct check *check, enum finding_code code, const char *effect,
                            struct fix fix)
{
    const char *name = check->vendor->selector_variable;

    check_report(check, code, name, fix, "%s %s",
                 text_assignment(check->arena, name, selector_text(check)), effect);
}

void check_selector(const struct check *check)
{
    const struct vendor *vendor = check->vendor;
    struct arena *arena = check->arena;
    const char *text = selector_text(check);
    struct selector selector = text ? read_selector(check, text) : (struct selector){0};

    if (selector.error)
        report_selector(
            check, FINDING_SELECTOR_INVALID,
            text_join(arena, "stops a SYCL program with an error: ", selector.error, ""),
            fix_invalid(check, text));
    else if (repeats_mask(check, &selector))
        report_selector(
            check, FINDING_DOUBLE_MASK,
            text_format(arena,
                        "selects too few devices. %s leaves %d, and SYCL numbers them from 0",
                        check_describe_masks(check), check->layers->devices.count),
            fix_set(arena, vendor->selector_variable,
                    selector.is_physical ? selector.renumbered
                                         : text_join(arena, vendor->selector_backend, ":gpu", "")));
}

void check_selector_count(const struct check *check, int count)
{
    const char *backend = check->vendor->selector_backend;
    const char *text = selector_text(check);

    if (!text || !count)
        return;

    struct selector selector = read_selector(check, text);
    if (selector.error || selector.has_more || repeats_mask(check, &selector) ||
        (selector.lowest >= 0 && selector.lowest < count))
        return;
    /* `*:5` may be a card of another vendor, and `*:cpu` asks for no GPU. */
    FOR_EACH_VENDOR (other)
        if (strchr(text, '*') &&
            (selector.lowest < 0 ||
             (other != check->vendor && vendor_has_devices(other, check->machine))))
            return;
    report_selector(
        check, FINDING_SELECTOR_EMPTY, "selects no device, so a SYCL program finds no GPU",
        fix_advice(text_format(check->arena, "use a number below %d, as in %s:0", count, backend)));
}
