/* We do not use getopt_long: it accepts abbreviations, which each new option could break. */
#include "cli/command.h"

#include <stdlib.h>
#include <string.h>

#include "cli/json.h"
#include "cli/output.h"
#include "registry/vendor.h"

enum {
    FLAG_HELP_COLUMN = 22,
    SECONDS_LIMIT = 24 * 60 * 60,
    PROCEED = -1,
};

static const struct invocation *running;

void guess_consider(struct guess *guess, const char *name)
{
    size_t length = strlen(guess->typed);
    bool is_prefix = length >= 3 && strncasecmp(name, guess->typed, length) == 0;
    int distance = is_prefix ? 1 : text_distance(guess->typed, name);

    if (distance > (length > 4 ? 2 : 1) || (guess->nearest && distance >= guess->distance))
        return;
    guess->nearest = name;
    guess->distance = distance;
}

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
        exit(command_fail(running, "out of memory"));
    return memory;
}

void *must_copy(struct arena *arena, const void *item, size_t size)
{
    return memcpy(must_alloc(arena, 1, size), item, size);
}

const struct vendor *command_vendor(const struct invocation *invocation, const char *name)
{
    struct arena *arena = invocation->arena;
    const struct vendor *found = vendor_find(name);

    if (found)
        return found;

    const struct vendor *nearest = vendor_nearest(name);
    if (nearest) {
        command_fail(invocation, "unknown vendor \"%s\"; did you mean %s?",
                     text_escape(arena, name), nearest->name);
        return NULL;
    }

    const char *names = "";
    FOR_EACH_VENDOR (vendor)
        names = text_format(arena, "%s%s%s", names, *names ? ", " : "", vendor->name);
    command_fail(invocation, "unknown vendor \"%s\"; use one of %s", text_escape(arena, name),
                 names);
    return NULL;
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
        !(text_means(end, "") || text_means(end, "s")))
        return command_fail(invocation, "%s takes seconds, above 0 and up to %d, not \"%s\"",
                            source, SECONDS_LIMIT, text_escape(invocation->arena, typed));
    *milliseconds = (int)(seconds * 1000);
    return 0;
}

static void print_flag(struct arena *arena, const struct flag *flag)
{
    const char *label = text_format(arena, "  --%s%s%s", flag->name, flag->argument ? " " : "",
                                    flag->argument ? flag->argument : "");

    output_item(label, FLAG_HELP_COLUMN, flag->help);
}

static int print_help(const struct invocation *invocation)
{
    const struct command *command = invocation->command;

    printf("Usage: visshim %s [OPTION...]", command->name);
    if (command->operands == OPERANDS_ONE)
        printf(" %s", command->operand_name);
    if (command->operands == OPERANDS_ANY)
        printf(" [%s...]", command->operand_name);
    if (command->operands == OPERANDS_COMMAND)
        printf(" -- %s [ARGUMENT...]", command->operand_name);
    printf("\n\n");
    output_item("", 0, command->description);

    printf("\nOptions:\n");
    FOR_EACH_FLAG (flag, command)
        print_flag(invocation->arena, flag);
    print_flag(invocation->arena, &(struct flag){.name = "help", .help = "Print this text."});
    print_flag(invocation->arena, &(struct flag){.name = "version", .help = "Print the version."});

    printf("\nExamples:\n");
    for (const char *line = command->examples, *end; (end = strchr(line, '\n')); line = end + 1)
        printf("  %.*s\n", (int)(end - line), line);
    return 0;
}

static int fail_unknown_flag(const struct invocation *invocation, const char *typed)
{
    const struct command *command = invocation->command;
    struct guess guess = {.typed = typed + strspn(typed, "-")};
    const char *shown = text_escape(invocation->arena, typed);

    FOR_EACH_FLAG (flag, command)
        guess_consider(&guess, flag->name);
    guess_consider(&guess, "help");
    guess_consider(&guess, "version");
    if (guess.nearest)
        return command_fail(invocation, "unknown option %s; did you mean --%s?", shown,
                            guess.nearest);
    return command_fail(invocation, "unknown option %s; see visshim %s --help", shown,
                        command->name);
}

const struct flag *command_flag(const struct command *command, const char *name)
{
    FOR_EACH_FLAG (flag, command)
        if (text_equal(name, flag->name))
            return flag;
    return NULL;
}

/* Leaves @p cursor at the last argument that it used. */
static int read_flag(struct invocation *invocation, char ***cursor)
{
    const char *argument = **cursor;
    const char *equals = strchr(argument, '=');
    const char *typed =
        equals ? text_copy(invocation->arena, argument, (size_t)(equals - argument)) : argument;
    const char *name = text_after(typed, "--");

    if (text_equal(name, "help") || text_equal(typed, "-h"))
        return print_help(invocation);
    if (text_equal(name, "version"))
        return output_version();

    const struct flag *flag = command_flag(invocation->command, name);
    if (!flag)
        return fail_unknown_flag(invocation, typed);

    const char **value = &invocation->values[flag - invocation->command->flags];
    const char *next = (*cursor)[1];

    if (!flag->argument && equals)
        return command_fail(invocation, "--%s takes no value", flag->name);
    if (!flag->argument)
        *value = "";
    else if (equals)
        *value = equals + 1;
    else if (next && !text_after(next, "--"))
        *value = *++*cursor;
    else
        return command_fail(invocation, "--%s needs a value: --%s %s", flag->name, flag->name,
                            flag->argument);
    return PROCEED;
}

static int check_operands(const struct invocation *invocation)
{
    const struct command *command = invocation->command;
    char **operands = invocation->operands;

    if (command->operands == OPERANDS_ANY)
        return PROCEED;
    if (command->operands != OPERANDS_NONE && !operands[0])
        return command_fail(invocation, "%s is missing; see visshim %s --help",
                            command->operand_name, command->name);
    if (command->operands == OPERANDS_COMMAND)
        return PROCEED;

    const char *extra = operands[command->operands == OPERANDS_ONE];
    if (extra)
        return command_fail(invocation, "unexpected argument \"%s\"; see visshim %s --help",
                            text_escape(invocation->arena, extra), command->name);
    return PROCEED;
}

/* Gathers the operands at the front of @p arguments. */
static int read_arguments(struct invocation *invocation, char **arguments)
{
    char **operand = arguments;
    bool reads_flags = true;

    invocation->operands = arguments;
    for (char **cursor = arguments; *cursor; cursor++) {
        if (reads_flags && text_equal(*cursor, "--")) {
            reads_flags = false;
        } else if (reads_flags && (*cursor)[0] == '-' && (*cursor)[1]) {
            int status = read_flag(invocation, &cursor);
            if (status != PROCEED)
                return status;
        } else {
            *operand++ = *cursor;
            reads_flags &= invocation->command->operands != OPERANDS_COMMAND;
        }
    }
    *operand = NULL;
    return check_operands(invocation);
}

int command_run(const struct command *command, char **arguments)
{
    struct arena arena = {0};
    struct invocation invocation = {.command = command, .arena = &arena};
    int status = read_arguments(&invocation, arguments);

    running = &invocation;
    json_use_arena(&arena);
    if (status == PROCEED)
        status = command->main(&invocation);
    if (arena_status(&arena) < 0)
        status = command_fail(&invocation, "out of memory");
    if (!output_finish())
        status = command->trouble_status;
    arena_release(&arena);
    return status;
}
