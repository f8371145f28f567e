/*
 * The command line: options, --help and shell completion, all from each command's table. We do not
 * use getopt_long: it accepts abbreviations, which each new option could break.
 */
#include <errno.h>
#include <string.h>

#include "cli/command.h"
#include "cli/json.h"
#include "cli/output.h"

/* The table may have gaps, so that two commands can share one enum of flags. */
#define FOR_EACH_FLAG(flag, command)                                                           \
    for (const struct flag *(flag) = (command)->flags; (flag) < (command)->flags + FLAG_LIMIT; \
         (flag)++)                                                                             \
        if ((flag)->name)

/* `visshim --help` keeps this order. */
static const struct command *const commands[] = {
    &run_command, &env_command,     &doctor_command,   &list_command,
    &ps_command,  &inspect_command, &platform_command, NULL,
};

enum {
    SUMMARY_COLUMN = 12,
    FLAG_HELP_COLUMN = 22,
    /* Returned in place of an exit status when there is no error and parsing should go on. */
    PROCEED = -1,
};

static int print_version(void)
{
    puts("visshim " VISSHIM_VERSION);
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

/* The flags of @p command, or all commands if it is NULL, as "a|b|c" for util/keywords.h. */
static const char *names_in(struct arena *arena, const struct command *command)
{
    const char *names = "";

    if (command) {
        FOR_EACH_FLAG (flag, command)
            names = text_join(arena, names, flag->name, "|");
    } else {
        FOR_EACH (each, commands)
            names = text_join(arena, names, (*each)->name, "|");
    }
    return text_join(arena, names, "help|version", "");
}

static int fail_unknown_flag(const struct invocation *invocation, const char *typed)
{
    struct arena *arena = invocation->arena;
    const char *nearest =
        keywords_nearest(arena, names_in(arena, invocation->command), typed + strspn(typed, "-"));

    return command_fail(
        invocation, "unknown option %s; %s", text_escape(arena, typed),
        nearest ? text_join(arena, "did you mean --", nearest, "?")
                : text_join(arena, "see visshim ", invocation->command->name, " --help"));
}

static const struct flag *find_flag(const struct command *command, const char *name)
{
    FOR_EACH_FLAG (flag, command)
        if (text_equal(name, flag->name))
            return flag;
    return NULL;
}

/* Reads the flag at @p cursor, and moves on to its value if any. Returns PROCEED or a status. */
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
        return print_version();

    const struct flag *flag = find_flag(invocation->command, name);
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

/* Reads the flags, and moves the operands to the front of @p arguments. Returns as read_flag(). */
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

/* Reads @p arguments, which follow the command's name, and runs it. Returns the exit status. */
static int run(struct arena *arena, const struct command *command, char **arguments)
{
    this_invocation = (struct invocation){.command = command, .arena = arena};

    int status = read_arguments(&this_invocation, arguments);
    if (status == PROCEED)
        status = command->main(&this_invocation);
    return arena_status(arena) < 0 ? command_fail(&this_invocation, "out of memory") : status;
}

/* Prints the completions of a value. @p kind is its name in the help: FILE, auto|rank|INDEX. */
static void offer_values(const char *kind)
{
    const char *ending = strchr(kind, ':') ? ":" : "";

    if (text_equal(kind, "FILE") || text_equal(kind, "PID"))
        puts(*kind == 'F' ? ":files" : ":pids");
    else if (text_equal(kind, "CODE"))
        kind = FINDING_NAMES;
    else if (text_after(kind, "VENDOR"))
        kind = registry_names;
    for (size_t length; (length = strcspn(kind, "|")); kind += length + (kind[length] == '|'))
        if (*kind >= 'a' && *kind <= 'z')
            printf("%.*s%s\n", (int)length, kind, ending);
}

/* Prints the completions of the last of @p words. Bash passes --mode=warn as three words. */
static void complete_arguments(const struct command *command, char **words)
{
    const struct flag *awaits_value = NULL;

    for (int at = 1; words[at]; at++) {
        const char *word = words[at];
        bool is_last = !words[at + 1];

        if (awaits_value) {
            if (is_last)
                offer_values(awaits_value->argument);
            if (!text_equal(word, "="))
                awaits_value = NULL;
        } else if (command->operands == OPERANDS_COMMAND && *word != '-') {
            printf(":command %d\n", at + 1);
            return;
        } else if (!is_last) {
            const struct flag *flag = find_flag(command, text_after(word, "--"));

            awaits_value = flag && flag->argument ? flag : NULL;
        } else if (command->operand_name && *word != '-') {
            offer_values(command->operand_name);
        } else {
            FOR_EACH_FLAG (flag, command)
                printf("--%s\n", flag->name);
            puts("--help\n--version");
        }
    }
}

/*
 * completion.bash asks with `visshim __complete WORD...`. The last word is under the cursor.
 *
 * The answer is the words to choose from, one to a line. Or it is one line that leaves the choice
 * to the shell: ":files", ":pids", or ":command N" if another command begins at the shell's word N.
 */
static int complete(char **words)
{
    if (!words[0])
        return STATUS_TROUBLE;
    FOR_EACH (command, commands) {
        if (!words[1])
            puts((*command)->name);
        else if (text_equal(words[0], (*command)->name))
            complete_arguments(*command, words);
    }
    if (!words[1])
        puts("--help\n--version");
    return 0;
}

static int print_commands(struct arena *arena)
{
    printf("Usage: visshim COMMAND [OPTION...]\n\n"
           "Makes CUDA_VISIBLE_DEVICES and its relatives work as you meant, and explains\n"
           "why a job sees the wrong GPUs.\n\n"
           "Commands:\n");
    FOR_EACH (command, commands)
        output_item(text_format(arena, "  %s", (*command)->name), SUMMARY_COLUMN,
                    (*command)->summary);
    printf("\nOptions:\n"
           "  --help     Print this text. Each command has its own: visshim run --help\n"
           "  --version  Print the version.\n\n"
           "Examples:\n"
           "  visshim doctor\n"
           "  visshim run --visible 4,6 -- python train.py\n");
    return 0;
}

static const struct command *find_command(const char *name)
{
    FOR_EACH (command, commands)
        if (text_equal(name, (*command)->name))
            return *command;
    return NULL;
}

static int fail_unknown(struct arena *arena, const char *typed)
{
    const char *nearest =
        keywords_nearest(arena, names_in(arena, NULL), typed + strspn(typed, "-"));

    fprintf(stderr, "visshim: unknown %s \"%s\"; ", *typed == '-' ? "option" : "command",
            text_escape(arena, typed));
    if (nearest)
        fprintf(stderr, "did you mean %s%s?\n", find_command(nearest) ? "" : "--", nearest);
    else
        fprintf(stderr, "see visshim --help\n");
    return STATUS_TROUBLE;
}

static int dispatch(struct arena *arena, char **arguments)
{
    const char *word = arguments[0];
    const struct command *command = find_command(word);

    if (!word) {
        fprintf(stderr, "visshim: a command is missing; try visshim doctor, or visshim --help\n");
        return STATUS_TROUBLE;
    }
    if (command)
        return run(arena, command, arguments + 1);
    if (text_equal(word, "__complete"))
        return complete(arguments + 1);
    if (text_equal(word, "--version"))
        return print_version();
    if (!text_equal(word, "--help") && !text_equal(word, "-h") && !text_equal(word, "help"))
        return fail_unknown(arena, word);
    if (!arguments[1])
        return print_commands(arena);
    if (!(command = find_command(arguments[1])))
        return fail_unknown(arena, arguments[1]);
    return run(arena, command, (char *[]){"--help", NULL});
}

int main(int argc, char **argv)
{
    static struct arena arena;

    json_use_arena(&arena);

    int status = dispatch(&arena, argv + (argc > 0));
    int error = fflush(stdout) == 0 ? 0 : errno;

    if (!error && !ferror(stdout))
        return status;
    fprintf(stderr, "visshim: cannot write to standard output%s%s\n", error ? ": " : "",
            error ? strerror(error) : "");
    return this_invocation.command ? this_invocation.command->trouble_status : STATUS_TROUBLE;
}
