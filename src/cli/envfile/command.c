/* One command: the program that is left behind its wrappers, and masks among its arguments. */
#include "cli/envfile/reader.h"

/* These commands use no GPU, so they get no verdict. */
static const char uses_no_gpu[] =
    ": [ test echo printf true false cd pushd popd pwd exit return break continue shift wait jobs "
    "kill sleep ulimit umask shopt type hash which command mkdir rmdir rm cp mv ln ls cat tee "
    "touch chmod chown tar gzip gunzip unzip rsync scp curl wget git date hostname whoami id uname "
    "nproc df du free lscpu grep sed awk cut tr head tail sort uniq wc seq expr bc dirname "
    "basename realpath readlink mktemp printenv ldd module ml spack conda mamba micromamba pip "
    "pip3 apt apt-get dnf yum systemctl modprobe sysctl mount umount pkill killall shutdown "
    "poweroff reboot scontrol squeue sacct sinfo nvidia-smi nvidia-persistenced rocm-smi "
    "amd-smi npu-smi xpu-smi nvcc hipcc deactivate";

/* Reports a mask typed as an argument: `nohup NAME=1 app`, `app NAME=1`. The fix moves it. */
static void report_argument(struct reader *reader, const struct command_line *line,
                            const struct word *mask, const char *effect)
{
    const char *name = name_at(reader, mask->text);
    struct binding old = reader_get(reader, name);
    bool needs_env = !line->takes_assignments || line->start == mask;

    if (old.export != EXPORT_NO && old.assignment &&
        text_equal(old.assignment->text, mask->text + strlen(name) + 1))
        return;
    reader->now.argument_fault = fault_make(
        reader, FINDING_MASK_UNUSED, mask->line, name,
        text_join(reader->arena, name,
                  " comes after the name of the command, so it sets no variable. ", effect),
        fix_command(reader, line->start, line->start,
                    text_join(reader->arena, needs_env ? "env " : "", mask->typed, ""), mask));
}

void command_check_argument(struct reader *reader, const struct word *word, bool may_be_command)
{
    /* The whole command may be one word, as in `watch "ssh node app"`. */
    struct word first = {copy_until(reader, word->text, " "), .next = word->next};

    if (!reader_skip(reader, word->line, word->text,
                     "doctor cannot tell what the command does with it") &&
        may_be_command && wrapper_may_change_variables(&first) &&
        (word->next || strchr(word->text, ' ')))
        reader_doubt(reader, word->line, "doctor does not know the command that starts this one");
}

static void check_program(struct reader *reader, const struct command_line *line)
{
    const struct word *program = line->rest;
    bool is_python = text_after(basename(program->text), "python");

    if (strstr(program->text, "\xc2\xa0"))
        reader_unread(reader, program->line,
                      "it has a no-break space, as from a web page; type a plain one");
    else if (!reader_skip(reader, program->line, program->text,
                          "it is taken for a program's name") &&
             begins_unknown(basename(program->text)))
        reader_doubt(reader, program->line, "the file does not tell which command it runs");
    for (const struct word *word = program, *next; (next = word->next); word = next) {
        /* Any other program may be a wrapper that takes `-e NAME=1` or `NAME=1 app`. */
        bool is_last = (!next->next || *next->next->text == '-') && *word->text != '-' &&
                       !is_one_of(basename(program->text), "make gmake");

        if (is_mask_assignment(next->text) && (is_python || is_last))
            report_argument(reader, line, next, "The program gets it as an argument");
        else
            command_check_argument(reader, next, !is_python);
    }
}

const struct word *command_find_program(struct reader *reader, struct command_line *line)
{
    while (line->rest && !line->script && wrapper_follow(reader, line))
        continue;

    const struct word *program = line->rest;
    const struct word *input = line->input;
    if (line->script)
        return NULL;
    if (input && text_after(input->text, "#!") && program && is_one_of(program->text, "cat tee") &&
        find_mask_name(input->text)) {
        reader_doubt(reader, input->line, "it is a script that runs later");
        line->script = input;
        return NULL;
    }
    if (input && reader_skip(reader, input->line, input->text, "it is in a here-document"))
        return program;
    if (!program)
        return line->stand_in;
    /* A blank after the backslash that should continue a line becomes a command called " ". */
    if (text_equal(program->text, " ") || is_one_of(basename(program->text), uses_no_gpu))
        return NULL;
    if (is_mask_assignment(program->text)) {
        report_argument(reader, line, program,
                        "It is taken for the name of a program, and the command fails");
        return program->next ? program->next : program;
    }
    check_program(reader, line);
    return program;
}
