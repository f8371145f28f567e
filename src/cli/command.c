/* Helpers for all subcommands: error messages, allocation, and the values of common flags. */
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "registry/vendor.h"

enum {
    SECONDS_LIMIT = 24 * 60 * 60,
};

struct invocation this_invocation;

int command_fail(const struct invocation *invocation, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *text = text_vformat(invocation->arena, format, arguments);
    va_end(arguments);
    fprintf(stderr, "visshim %s: %s\n", invocation->command->name, *text ? text : "out of memory");
    return invocation->command->trouble_status;
}

void *must_alloc(struct arena *arena, size_t count, size_t size)
{
    void *memory = arena_alloc(arena, count * size);

    if (!memory)
        exit(command_fail(&this_invocation, "out of memory"));
    return memory;
}

void *must_copy(struct arena *arena, const void *item, size_t size)
{
    return memcpy(must_alloc(arena, 1, size), item, size);
}

int command_keyword(const struct invocation *invocation, const char *kind, const char *keywords,
                    const char *typed)
{
    struct arena *arena = invocation->arena;
    int position = keywords_find(keywords, typed);
    const char *nearest = keywords_nearest(arena, keywords, typed);

    if (position < 0)
        command_fail(invocation, "unknown %s \"%s\"; %s", kind, text_escape(arena, typed),
                     nearest
                         ? text_join(arena, "did you mean ", nearest, "?")
                         : text_join(arena, "use one of ", keywords_describe(arena, keywords), ""));
    return position;
}

const struct vendor *command_vendor(const struct invocation *invocation, const char *name)
{
    return command_keyword(invocation, "vendor", registry_names, name) < 0 ? NULL
                                                                           : vendor_find(name);
}

int command_seconds(const struct invocation *invocation, int flag, int *milliseconds)
{
    return command_read_seconds(
        invocation, text_join(invocation->arena, "--", invocation->command->flags[flag].name, ""),
        invocation->values[flag], milliseconds);
}

int command_read_seconds(const struct invocation *invocation, const char *source, const char *typed,
                         int *milliseconds)
{
    char *end;

    if (!typed)
        return 0;

    double seconds = strtod(typed, &end);
    if (!(seconds >= 0.001 && seconds <= SECONDS_LIMIT) ||
        !(text_equal_loosely(end, "") || text_equal_loosely(end, "s")))
        return command_fail(invocation, "%s takes seconds, above 0 and up to %d, not \"%s\"",
                            source, SECONDS_LIMIT, text_escape(invocation->arena, typed));
    *milliseconds = (int)(seconds * 1000);
    return 0;
}
