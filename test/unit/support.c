#include "support.h"

#include <stdio.h>
#include <string.h>

static struct arena test_arena;
struct arena *const arena = &test_arena;

static const char *name_node(struct arena *memory)
{
    (void)memory;
    return "node1";
}

static bool has_no_node(const char *path)
{
    (void)path;
    return false;
}

static bool has_amd_node(const char *path)
{
    return strcmp(path, "/dev/kfd") == 0;
}

static bool has_nvidia_node(const char *path)
{
    return strcmp(path, "/dev/nvidiactl") == 0;
}

static bool has_both_nodes(const char *path)
{
    return has_amd_node(path) || has_nvidia_node(path);
}

const struct machine bare_machine = {.host_name = name_node, .has_node = has_no_node};
const struct machine amd_machine = {.host_name = name_node, .has_node = has_amd_node};
const struct machine nvidia_machine = {.host_name = name_node, .has_node = has_nvidia_node};
const struct machine mixed_machine = {.host_name = name_node, .has_node = has_both_nodes};

static const char *shown(const char *text)
{
    return text ? text : "(null)";
}

void expect_text(const char *actual, const char *expected, const char *subject, const char *file,
                 int line)
{
    cr_expect(actual && expected ? strcmp(actual, expected) == 0 : actual == expected,
              "%s:%d: <%.200s> gives <%s>, not <%s>", file, line, shown(subject), shown(actual),
              shown(expected));
}

void expect_mention(const struct finding *findings, enum finding_code code, const char *words)
{
    const struct finding *finding = findings_find(findings, code);
    const char *text =
        finding ? text_format(arena, "%s; %s", finding->message, fix_text(arena, &finding->fix))
                : "absent";

    cr_expect(strstr(text, words), "no <%s> in %s: %s", words, finding_name(code), text);
}

struct mask parse(const char *typed)
{
    return mask_parse(arena, typed, NULL);
}

static const char *append(const char *list, const char *separator, const char *item)
{
    return text_format(arena, "%s%s%s", list, *list ? separator : "", item);
}

const char *devices_of(const struct mask *mask)
{
    const char *list = "";

    if (!mask->limits)
        return "all";
    for (int logical = 0; logical < mask->count; logical++) {
        const struct mask_entry *entry = &mask->entries[logical];

        list =
            append(list, ",", entry->name ? entry->name : text_format(arena, "%d", entry->index));
    }
    return *list ? list : "none";
}

const char *codes_of(const struct finding *findings)
{
    const char *list = "";

    for (; findings; findings = findings->next)
        list = append(list, " ", finding_name(findings->code));
    return list;
}

const char *entries_of(char *const *environment)
{
    const char *list = "";

    for (; environment && *environment; environment++)
        list = append(list, " ", *environment);
    return list;
}

char *const *with(char *const *environment, const char *name, const char *value)
{
    return environment_edit(arena, environment, &(struct edit){.name = name, .value = value});
}

bool is_one_line(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}
