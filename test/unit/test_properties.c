/* What must hold for any environment, tried on seeded random ones. */
#include <stdlib.h>
#include <string.h>

#include "core/plan/plan.h"
#include "process.h"

enum {
    TRIALS = 4000,
};

#define PICK(choices) ((choices)[random_below(LENGTH(choices))])

static unsigned random_below(unsigned limit)
{
    static unsigned short state[3] = {0x5eed, 4, 6};

    return nrand48(state) % limit;
}

/** A list of distinct devices, and one of the ways in which people would type it. */
struct typed_list {
    const char *clean;
    const char *typed;
};

static struct typed_list random_list(void)
{
    static const char *const separators[] = {",", ",", ", ", " ", ";", " ,", "，"};
    static const char *const signs[] = {"", "", "", "0", "+"};
    static const char *const wrappers[][2] = {{"", ""},   {"", ""},     {" ", "\r"}, {"", ","},
                                              {"[", "]"}, {"\"", "\""}, {"'", "'"}};
    const char *separator = PICK(separators);
    const char *const *wrapper = PICK(wrappers);
    struct typed_list list = {"", ""};

    for (unsigned left = 1 + random_below(4); left > 0; left--) {
        int digit = '0' + (int)random_below(MODEL_DEVICES);
        bool first = !*list.clean;

        list.typed =
            text_format(arena, "%s%s%s%c", list.typed, first ? "" : separator, PICK(signs), digit);
        if (!strchr(list.clean, digit))
            list.clean = text_format(arena, "%s%s%c", list.clean, first ? "" : ",", digit);
    }
    list.typed = text_join(arena, wrapper[0], list.typed, wrapper[1]);
    return list;
}

static const char *random_noise(void)
{
    static const char *const pieces[] = {
        "0", "1", "2",  "3", "7",   "12", ",",    ",",      ",",    " ",  "-",    "-1", ";",
        "[", "]", "\"", "'", "all", "x",  "none", "GPU-1a", "\033", "\n", "\xff", "%s", "="};
    const char *text = "";

    for (unsigned left = random_below(7); left > 0; left--)
        text = text_join(arena, text, PICK(pieces), "");
    return text;
}

/* Variables often share a value, as they do under a scheduler. */
static char *const *random_environment(void)
{
    static const char *const names[] = {HIP, CUDA, ROCR, ASCEND, NPU, "ILUVATAR_VISIBLE_DEVICES"};
    char *const *environment = NULL;
    const char *value = random_list().typed;

    FOR_EACH_ROW (name, names) {
        if (random_below(2))
            value = random_below(3) ? random_list().typed : random_noise();
        if (random_below(2))
            environment = with(environment, *name, value);
    }
    return environment;
}

static const struct machine *random_machine(void)
{
    static const struct machine *const machines[] = {&bare_machine, &amd_machine, &nvidia_machine,
                                                     &mixed_machine};

    return machines[random_below(4)];
}

static const char *random_vendor(void)
{
    static const char *const vendors[] = {"amd", "amd", "nvidia", "ascend", "iluvatar", "metax"};

    return PICK(vendors);
}

static void try_many(void (*trial)(void))
{
    for (int i = 0; i < TRIALS; i++) {
        trial();
        arena_release(arena);
    }
}

static void repair_twice(void)
{
    const struct machine *machine = random_machine();
    char *const *environment = random_environment();
    char *const *once = repaired(environment, machine);
    struct edit *edits = repair_masks(arena, once, environment_masks(arena, once), machine);

    cr_assert_null(edits, "%s", entries_of(environment));
}

Test(properties, a_repaired_environment_needs_no_repair)
{
    try_many(repair_twice);
}

/* Far more generous than the grammar: any number in the text, or any between two with a dash. */
static bool names_device(const char *text, long physical)
{
    while (*text) {
        if (!is_digit(*text)) {
            text++;
            continue;
        }
        char *end;
        long first = strtol(text, &end, 10);
        long last = *end == '-' ? strtol(end + 1, NULL, 10) : first;

        if (physical == first || (physical > first && physical <= last))
            return true;
        text = end;
    }
    return false;
}

static void repair_noise(void)
{
    const char *typed = random_noise();
    const char *after = environment_get(repaired(with(NULL, HIP, typed), &amd_machine), HIP);

    if (!after) {
        cr_assert(strstr(typed, "all") && !strpbrk(typed, "0123456789"), "<%s>", typed);
        return;
    }
    if (text_equal(after, "-1"))
        return;
    for (int physical = 0; physical < 130; physical++)
        cr_assert(!names_device(after, physical) || names_device(typed, physical), "<%s>", typed);
}

Test(properties, a_repair_never_shows_a_device_that_the_text_does_not_name)
{
    try_many(repair_noise);
}

static void run_typed_list(void)
{
    static const char *const names[] = {HIP, CUDA, ROCR};
    static const char *const renumbering[] = {"auto", "always"};
    struct typed_list list = random_list();
    char *const *environment =
        with(with(NULL, PICK(names), list.typed), "VISSHIM_RENUMBER", PICK(renumbering));
    struct process *process = RUN(.environment = environment, .machine = random_machine(),
                                  .runtime_ignores_mask = random_below(2));

    cr_assert_str_eq(process->devices, list.clean, "%s", entries_of(environment));
    for (int logical = 0; logical < process->numbering.count; logical++) {
        int ordinal = numbering_to_ordinal(&process->numbering, logical);

        cr_assert_eq(numbering_to_logical(&process->numbering, ordinal), logical);
        cr_assert_eq(numbering_to_physical(&process->plan, &process->numbering, logical),
                     list.clean[2 * logical] - '0', "%s", entries_of(environment));
    }
}

Test(properties, a_list_gives_its_devices_however_it_is_typed_and_whoever_renumbers)
{
    try_many(run_typed_list);
}

static void run_parent_and_child(void)
{
    struct process parent = {.vendor = random_vendor(),
                             .machine = random_machine(),
                             .environment = random_environment()};
    struct process child = parent;

    child.environment = repaired(parent.environment, parent.machine);
    process_run(&parent);
    process_run(&child);
    cr_assert(text_equal(parent.devices, child.devices) && text_equal(parent.codes, child.codes),
              "%s: %s", parent.vendor, entries_of(parent.environment));
}

Test(properties, a_child_gets_the_devices_and_findings_of_its_parent)
{
    try_many(run_parent_and_child);
}

static void run_in_any_mode(void)
{
    static const char *const modes[] = {"enforce", "strict", "warn", "off"};
    const char *mode = PICK(modes);
    struct process *process = RUN(.vendor = random_vendor(), .machine = random_machine(),
                                  .environment = with(random_environment(), "VISSHIM_MODE", mode));
    const char *subject = entries_of(process->environment);

    for (struct finding *finding = process->numbering.findings; finding; finding = finding->next)
        cr_assert(*finding->message && is_one_line(finding->message) &&
                      *fix_text(arena, &finding->fix) &&
                      is_one_line(fix_text(arena, &finding->fix)),
                  "%s", subject);
    if (text_equal(mode, "warn") || text_equal(mode, "off"))
        cr_assert(text_equal(entries_of(process->view), subject) &&
                      process->numbering.state == NUMBERING_NATIVE,
                  "%s", subject);
}

Test(properties, every_finding_is_one_printable_line_with_a_fix_and_warn_changes_nothing)
{
    try_many(run_in_any_mode);
}

static const struct finding *first_with_edits(const struct finding *finding)
{
    while (finding && !finding->fix.edits)
        finding = finding->next;
    return finding;
}

/* A finding may be left whose fix is advice, such as one for a variable that nobody can read. */
static void apply_each_fix(void)
{
    struct machine machine = *random_machine();
    const struct process start = {
        .vendor = random_vendor(), .machine = &machine, .environment = random_environment()};
    struct process before = start;

    machine.device_count = MODEL_DEVICES;
    process_run(&before);
    for (const struct finding *finding = first_with_edits(before.numbering.findings); finding;
         finding = first_with_edits(finding->next)) {
        struct process after = start;

        after.environment = environment_edit(arena, start.environment, finding->fix.edits);
        process_run(&after);

        const struct finding *left = first_with_edits(after.numbering.findings);
        /* Once `all` is unset, another vendor's variable is a mistake of its own. */
        if (left && left->code == FINDING_WRONG_VARIABLE && finding->code != left->code)
            continue;
        cr_expect_null(left, "%s: %s; %s leaves %s", start.vendor, entries_of(start.environment),
                       fix_text(arena, &finding->fix), left ? left->message : "");
    }
}

Test(properties, no_fix_leads_to_another)
{
    try_many(apply_each_fix);
}
