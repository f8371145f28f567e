#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct arena *const arena = &(struct arena){0};

static const char *nodes;

void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

void *allocate(size_t count, size_t size)
{
    void *memory = arena_alloc(arena, count * size);

    REQUIRE(memory);
    return memory;
}

char **lines_of(const char *bytes, size_t size)
{
    char **lines = allocate(size + 1, sizeof *lines);
    size_t count = 0;

    for (size_t start = 0; start < size;) {
        const char *end = memchr(bytes + start, '\n', size - start);
        size_t length = end ? (size_t)(end - bytes) - start : size - start;
        char *line = lines[count++] = allocate(length + 1, 1);

        memcpy(line, bytes + start, length);
        for (size_t i = 0; i < length; i++)
            if (!line[i])
                line[i] = '\n';
        start += length + 1;
    }
    return lines;
}

char **with(char *const *environment, const char *name, const char *value)
{
    return environment_edit(arena, environment, &(struct edit){.name = name, .value = value});
}

static const char *host_name(struct arena *memory)
{
    (void)memory;
    return "node1";
}

static bool has_node(const char *path)
{
    return nodes && strstr(nodes, path);
}

const struct machine *machine_of(char *const *environment)
{
    static const struct machine machine = {.host_name = host_name, .has_node = has_node};

    nodes = environment_get(environment, "nodes");
    return &machine;
}

static bool is_printable_line(const char *text)
{
    for (const char *c = text; *c; c++)
        if (*c < ' ' || *c > '~')
            return false;
    return *text;
}

void check_findings(const struct finding *findings)
{
    struct arena texts = {0};

    for (; findings; findings = findings->next) {
        const char *fix = fix_text(&texts, &findings->fix);
        const char *special = strpbrk(fix, "#$`\"'\\;&|<>()[]{}*?~!");

        REQUIRE(is_printable_line(findings->message));
        REQUIRE(is_printable_line(fix));
        REQUIRE(!special || (*special == '#' && special > fix && special[-1] == ' ') ||
                (findings->fix.edits && text_after(special, "; export ")));
    }
    arena_release(&texts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz(memcpy(allocate(size, 1), data, size), size);
    arena_release(arena);
    return 0;
}
