#include <string.h>

#include "cli/command.h"
#include "cli/output.h"

/* `visshim --help` keeps this order. */
static const struct command *const commands[] = {
    &run_command, &env_command,     &doctor_command,   &list_command,
    &ps_command,  &inspect_command, &platform_command, NULL,
};

enum {
    SUMMARY_COLUMN = 12,
};

static int print_help(struct arena *arena)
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
    struct guess guess = {.typed = typed + strspn(typed, "-")};

    FOR_EACH (command, commands)
        guess_consider(&guess, (*command)->name);
    guess_consider(&guess, "help");
    guess_consider(&guess, "version");

    fprintf(stderr, "visshim: unknown %s \"%s\"; ", *typed == '-' ? "option" : "command",
            text_escape(arena, typed));
    if (guess.nearest)
        fprintf(stderr, "did you mean %s%s?\n", find_command(guess.nearest) ? "" : "--",
                guess.nearest);
    else
        fprintf(stderr, "see visshim --help\n");
    return STATUS_TROUBLE;
}

static int run_without_command(struct arena *arena, char **arguments)
{
    const char *word = arguments[0];

    if (!word) {
        fprintf(stderr, "visshim: a command is missing; try visshim doctor, or visshim --help\n");
        return STATUS_TROUBLE;
    }
    if (text_equal(word, "__complete"))
        return complete(commands, arguments + 1);
    if (text_equal(word, "--version"))
        return output_version();
    if (!text_equal(word, "--help") && !text_equal(word, "-h") && !text_equal(word, "help"))
        return fail_unknown(arena, word);
    if (!arguments[1])
        return print_help(arena);

    const struct command *command = find_command(arguments[1]);
    if (!command)
        return fail_unknown(arena, arguments[1]);
    return command_run(command, (char *[]){"--help", NULL});
}

int main(int argc, char **argv)
{
    char **arguments = argv + (argc > 0);
    const struct command *command = find_command(arguments[0]);

    if (command)
        return command_run(command, arguments + 1);

    struct arena arena = {0};
    int status = run_without_command(&arena, arguments);

    arena_release(&arena);
    return output_finish() ? status : STATUS_TROUBLE;
}
