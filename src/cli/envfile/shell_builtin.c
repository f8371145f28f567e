/* Assignments, and the builtins that change variables. */
#include "cli/envfile/shell.h"

static const char declarations[] = "export declare typeset local readonly ENV";

struct binding *shell_assign(struct shell *shell, const char *name, const char *text, int line)
{
    struct reader *reader = shell->reader;
    struct binding *binding = reader_set(reader, name, text, line, SYNTAX_SHELL);

    if (!binding)
        return NULL;

    const struct binding *old = binding->shadowed;
    if (binding->assignment.unknown)
        binding->assignment.unknown = "only a shell can work out its value";
    binding->is_local = old && old->is_local;
    binding->is_exported = shell->exports_all || (old && old->is_exported && old->text);
    if (binding->is_exported || !binding->symbol->is_decisive ||
        (!name_is_mask(name) && !text_after(name, "VISSHIM_")))
        return binding;
    if (reader->is_batch_job && !old && name_is_mask(name)) {
        binding->is_exported = true;
        binding->assignment.lacks_export = true;
        return binding;
    }
    reader_fault(reader, binding, FINDING_NOT_EXPORTED,
                 text_format(reader->arena,
                             "%s is set but never exported, so the programs that the script starts "
                             "do not get it",
                             text_escape(reader->arena, name)),
                 binding->assignment.value);
    return binding;
}

void shell_export(struct binding *binding)
{
    if (!binding)
        return;
    if (binding->assignment.fault && binding->assignment.fault->code == FINDING_NOT_EXPORTED)
        binding->assignment.fault = NULL;
    binding->assignment.lacks_export = false;
    binding->is_exported = true;
}

bool shell_is_assignment(const char *at)
{
    size_t length = name_length(at);

    if (length > 0 && at[length] == '[')
        length += strcspn(at + length, "] \t\n;&|()<>`") + 1;
    return length > 0 && at[length - 1] && !strchr(" \t\n;&|()<>`", at[length - 1]) &&
           (at[length] == '=' || text_after(at + length, "+="));
}

struct binding *shell_assign_word(struct shell *shell, const struct word *word)
{
    struct reader *reader = shell->reader;
    const char *sign = word->text + name_length(word->text);
    const char *name = text_copy(reader->arena, word->text, (size_t)(sign - word->text));

    if (*sign != '=')
        return shell_assign(shell, name, MARK_UNKNOWN, word->line);
    /* COMMAND="CUDA_VISIBLE_DEVICES=0 python train.py", for later. */
    if (!shell->is_list && !word->has_command && !name_is_decisive(name) &&
        find_mask_setting(word->start, word->end))
        embedded_command_read(reader, text_join(reader->arena, "$", name, ""), sign + 1,
                              word->line);
    return shell_assign(shell, name, sign + 1, word->line);
}

const struct word *shell_check_split(struct shell *shell, struct binding *binding,
                                     const struct word *word)
{
    struct buffer rest = {.arena = shell->reader->arena};

    if (!binding || !binding->symbol->is_decisive)
        return word;
    for (; word->next && continues_mask(word->next->text); word = word->next) {
        buffer_add(&rest, " ", rest.length > 0);
        buffer_add_text(&rest, word->next->text);
    }
    if (rest.length > 0)
        reader_fault_split(shell->reader, binding, "blank", rest.text);
    return word;
}

/* `NAME = value` and `NAME =value`. Returns whether @p word begins one about a mask. */
static bool check_spaced(struct shell *shell, const struct word *word)
{
    struct reader *reader = shell->reader;

    if (!word->next || *word->next->text != '=' || !name_is_decisive(word->text))
        return false;

    const char *value = word->next->text + 1;
    if (!*value && word->next->next)
        value = word->next->next->text;

    struct binding *binding = reader_set(reader, word->text, value, word->line, SYNTAX_SHELL);
    if (!binding)
        return true;
    reader_fault(reader, binding, FINDING_FILE_SYNTAX,
                 text_format(reader->arena,
                             "a shell allows no blank before the =, so this does not set %s",
                             text_escape(reader->arena, word->text)),
                 binding->assignment.value);
    binding->is_exported = false;
    return true;
}

static struct binding *export_name(struct shell *shell, const struct word *word)
{
    struct reader *reader = shell->reader;
    struct symbol *symbol = reader_symbol(reader, word->text, strlen(word->text));
    struct binding *old = symbol ? symbol->current : NULL;

    if (!old)
        return symbol && symbol->is_decisive
                   ? reader_set_unknown(reader, word->text, "it comes from outside the file",
                                        word->line, SYNTAX_SHELL)
                   : NULL;

    struct binding *binding = reader_copy(reader, word->text, old);
    if (!old->is_exported && !old->is_used)
        old->assignment.fault = NULL;
    return binding;
}

static void declare(struct shell *shell, const struct word *word)
{
    struct reader *reader = shell->reader;
    bool exports = word_is(word, "export ENV");
    bool is_local = word_is(word, "local declare typeset");
    bool unexports = false;

    for (word = word->next; word && strchr("-+", *word->text) && *word->text; word = word->next) {
        unexports |= exports ? strchr(word->text, 'n') != NULL : text_equal(word->text, "+x");
        exports |= strchr(word->text, 'x') != NULL;
    }
    for (; word && !check_spaced(shell, word); word = word->next) {
        bool is_name = *word->text && !word->text[name_length(word->text)];
        struct binding *binding = NULL;

        if (unexports && is_name) {
            reader_set(reader, word->text, NULL, word->line, SYNTAX_SHELL);
        } else if (is_name) {
            binding = exports ? export_name(shell, word) : NULL;
        } else if (shell_is_assignment(word->text)) {
            binding = shell_assign_word(shell, word);
            word = shell_check_split(shell, binding, word);
        } else if (*word->start == '$' &&
                   name_is_decisive(
                       text_copy(reader->arena, word->start + 1, name_length(word->start + 1))) &&
                   strchr(word->text, '=')) {
            reader_remark(reader, REMARK_UNREAD, word->line, word->start,
                          "a name has no $ where it is assigned");
        } else if (strstr(word->text, MARK_UNKNOWN) && !strchr(word->text, '=')) {
            reader_note_other_file(reader, word->line, "a command or another variable");
        } else {
            reader_pass_over(reader, word->line, word->text, "it is not NAME=value");
        }
        if (binding)
            binding->is_local |= is_local;
        if (exports)
            shell_export(binding);
    }
}

/* Gives each name among the arguments the value @p text. */
static void assign_names(struct shell *shell, const struct word *word, const char *text)
{
    while ((word = word->next)) {
        if (!*word->text || word->text[name_length(word->text)])
            continue;
        if (text)
            shell_assign(shell, word->text, text, word->line);
        else
            reader_set(shell->reader, word->text, NULL, word->line, SYNTAX_SHELL);
    }
}

static void set_options(struct shell *shell, const struct word *word)
{
    for (word = word->next; word && *word->text && strchr("-+", *word->text); word = word->next) {
        bool is_on = *word->text == '-';

        if (strchr(word->text, 'a') || word_is(word->next, "allexport"))
            shell->exports_all = is_on || shell->is_list;
        /* In fish, this exports. */
        if (word->next && strchr(word->text, 'x') && name_is_decisive(word->next->text))
            reader_remark(shell->reader, REMARK_UNREAD, word->line, word->next->start,
                          "doctor does not read fish");
    }
}

bool shell_run_builtin(struct shell *shell, const struct word *word)
{
    struct reader *reader = shell->reader;
    const struct word *operand = word->next;

    if (word_is(word, declarations))
        declare(shell, word);
    else if (word_is(word, "unset unsetenv"))
        assign_names(shell, word, NULL);
    else if (word_is(word, "read mapfile readarray getopts") ||
             (word_is(word, "printf") && word_is(operand, "-v")))
        assign_names(shell, word, MARK_UNKNOWN);
    else if (word_is(word, "setenv") && operand)
        reader_set(reader, operand->text, operand->next ? operand->next->text : "", word->line,
                   SYNTAX_SETENV);
    else if (word_is(word, "set") && operand && strchr("-+", *operand->text))
        set_options(shell, word);
    else if (word_is(word, "source .") && operand && !strstr(operand->text, "activate") &&
             !strstr(operand->text, "conda"))
        reader_note_other_file(reader, word->line, "another file");
    else
        return check_spaced(shell, word);
    return true;
}
