/*
 * Shell completion, answered from the tables of commands and options. completion.bash asks with
 * `visshim __complete WORD...`, where the last word is the one under the cursor.
 *
 * The answer is the words to choose from, one to a line. Or it is one line that leaves the choice
 * to the shell: ":files", ":pids", or ":command N" if another command begins at the shell's word N.
 */
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "core/findings/finding.h"

/* @p kind is what the help calls a value, such as FILE or auto|rank|INDEX. */
static void offer_values(const char *kind)
{
    if (text_equal(kind, "FILE")) {
        puts(":files");
    } else if (text_equal(kind, "PID")) {
        puts(":pids");
    } else if (text_equal(kind, "CODE")) {
        for (enum finding_code code = 0; code < FINDING_CODE_COUNT; code++)
            puts(finding_name(code));
    } else if (text_after(kind, "VENDOR")) {
        FOR_EACH_VENDOR (vendor)
            printf("%s%s\n", vendor->name, strchr(kind, ':') ? ":" : "");
    } else {
        for (size_t length; (length = strcspn(kind, "|")); kind += length + (kind[length] == '|'))
            if (*kind >= 'a' && *kind <= 'z')
                printf("%.*s\n", (int)length, kind);
    }
}

/* Bash passes --mode=warn as three words. */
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
            const struct flag *flag = command_flag(command, text_after(word, "--"));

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

int complete(const struct command *const *commands, char **words)
{
    if (!words[0])
        return STATUS_TROUBLE;
    for (; *commands; commands++) {
        if (!words[1])
            puts((*commands)->name);
        else if (text_equal(words[0], (*commands)->name))
            complete_arguments(*commands, words);
    }
    if (!words[1])
        puts("--help\n--version");
    return 0;
}
