/* What a script asks of Slurm, PBS, LSF, Grid Engine or Flux. */
#include "cli/envfile/reader.h"

/* The count in a request: 2 for `2`, `a100:2` or `2,nvme:1`; 0 if there is none. */
static int read_count(struct reader *reader, const char *text)
{
    const char *item = copy_until(reader, text, ",");
    const char *colon = strrchr(item, ':');
    int count = text_to_index(colon ? colon + 1 : item);

    return count > 0 ? count : 0;
}

void scheduler_read_option(struct reader *reader, const char *option, const char *value, int line)
{
    struct device_request *request = &reader->now.scope.request;
    const char *gpu = strstr(value, "gpu");
    const char *amount;

    request->is_whole_node |=
        text_equal(option, "--exclusive") && !strpbrk(value, "abcdefghijklmnopqrstuvwxyz");
    if (is_one_of(option, "--gres --tres-per-task -l -R") && gpu) {
        amount = gpu + strcspn(gpu, ":=,");
        amount += *amount == ':' || *amount == '=';
    } else if (text_equal(option, "--gres") && text_equal(value, "none")) {
        amount = "0";
    } else if (text_after(option, "--gpus") || is_one_of(option, "-G -gpu --ntasks-per-gpu")) {
        amount = value;
    } else {
        return;
    }
    request->is_job = !text_equal(amount, "0");
    request->line = request->is_job ? line : 0;
    /* Only these two count for each node. The others count for each task, or for the whole job. */
    request->count = is_one_of(option, "--gres --gpus-per-node") ? read_count(reader, amount) : 0;
}

void scheduler_export(struct reader *reader, const char *list, int line,
                      const struct binding *outer)
{
    struct source source = source_make(reader, list, line, DIALECT_QUOTES);
    struct assignment *last = NULL;

    for (; *source.at; source.at += *source.at == ',') {
        /* Every comma starts another variable, so NAME=0,1 sets NAME=0. */
        if (is_digit(*source.at) && last) {
            size_t length = strspn(source.at, "0123456789,");

            length -= source.at[length - 1] == ',';
            fault_split(reader, last, "comma", text_copy(reader->arena, source.at, length));
            fault_move(reader, last, "above the command");
            source.at += length;
            continue;
        }

        const char *entry = word_read(&source, ",")->text;
        if (strchr(entry, '=')) {
            last = reader_set_entry(reader, entry, line,
                                    is_digit(source.at[*source.at == ',']) ? SYNTAX_SHELL
                                                                           : SYNTAX_WORD);
        } else if (!is_one_of(entry, "ALL NONE NIL")) {
            reader_pass_on(reader, entry, outer, line);
        }
    }
}

static void read_directive(struct reader *reader, const char *text, int line)
{
    struct source source = source_make(reader, text, line, DIALECT_QUOTES);

    for (const struct word *word = words_read(&source); word && *word->typed != '#';
         word = word->next) {
        bool is_long = text_after(word->text, "--");
        size_t length = is_long || text_equal(word->text, "-gpu") ? strcspn(word->text, "=")
                                                                  : strnlen(word->text, 2);
        const char *option = text_copy(reader->arena, word->text, length);
        const char *value = word->text + length;

        if (!*value && word->next && !strchr("-#", *word->next->text))
            value = (word = word->next)->text;
        value += *value == '=';
        if (text_equal(option, "--export") && !text_after(value, "ALL"))
            reader_assign(reader, SLURM_EXPORT_VARIABLE, value, line, SYNTAX_SHELL, EXPORT_YES);
        if (is_one_of(option, "--export -v"))
            scheduler_export(reader, value, line, NULL);
        else if (!reader_skip(reader, line, value, "doctor does not know that option"))
            scheduler_read_option(reader, option, value, line);
    }
}

/* A scheduler stops reading directives at the first command. */
void scheduler_read_directives(struct reader *reader, const char *text, int line)
{
    for (; *text && strchr("#\n", text[strspn(text, " \t")]); text = next_line(text), line++)
        if (is_one_of(copy_until(reader, text, " \t\n"), "#SBATCH #PBS #BSUB #$ #flux:"))
            read_directive(reader, copy_until(reader, text + strcspn(text, " \t\n"), "\n"), line);
}
