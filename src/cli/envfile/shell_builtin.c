/* Assignments, and the commands by which a shell changes its own variables. */
#include "cli/envfile/shell.h"
#include "registry/vendor.h"

#define UNCERTAIN "it depends on a condition, a loop or a function"

bool shell_is_assignment(const char *typed)
{
    const char *sign = typed + name_length(typed);

    if (sign > typed && *sign == '[')
        sign = strpbrk(sign, "] \n") ? strpbrk(sign, "] \n") + 1 : sign;
    return sign > typed && (*sign == '=' || text_after(sign, "+="));
}

static const char *read_only_mark(struct reader *reader, const char *name)
{
    return text_join(reader->arena, NAME_READ_ONLY, name, "");
}

/* If @p name is read-only, marks the line as unread: the shell fails, and skips the rest of it. */
static bool changes_read_only(struct reader *reader, const char *name, int line)
{
    if (!name_matters(name) ||
        !reader_find(reader, reader->now.state, read_only_mark(reader, name)))
        return false;
    reader_unread(reader, line, "it changes a variable that an earlier line made read-only");
    return true;
}

static struct assignment *set_variable(struct reader *reader, const char *name, const char *text,
                                       int line, enum syntax syntax, bool exports)
{
    enum export export = reader_get(reader, name).export;
    enum export all = reader_get(reader, NAME_ALLEXPORT).export;

    /* In a job, the scheduler has exported the mask already, so no `export` is needed. */
    if (exports || all == EXPORT_YES ||
        (reader->now.scope.request.is_job && vendor_reading(name) &&
         !reader_find(reader, reader->now.state, name)))
        export = EXPORT_YES;
    else if (export == EXPORT_NO)
        export = all;
    if (changes_read_only(reader, name, line))
        text = MARK_UNKNOWN;
    return reader_assign(reader, name, text, line, syntax, export);
}

void shell_set_unknown(struct reader *reader, const char *name, int line)
{
    /* The new value may be made from the old one, as by `+=`. */
    reader_use(reader, name);
    set_variable(reader, name, MARK_UNKNOWN, line, SYNTAX_SHELL, false)->is_used = true;
}

struct assignment *shell_assign(struct reader *reader, const struct word *word, enum syntax syntax,
                                bool exports)
{
    if (!shell_is_assignment(word->text))
        return NULL;

    const char *sign = word->text + name_length(word->text);
    const char *name = name_at(reader, word->text);

    if (*sign != '=')
        shell_set_unknown(reader, name, word->line);
    return set_variable(reader, name, *sign == '=' ? sign + 1 : MARK_UNKNOWN, word->line, syntax,
                        exports);
}

/* Adds a fault for a line that seems to set @p name to @p value, but sets nothing. */
static void report_no_assignment(struct reader *reader, const char *name, const char *value,
                                 int line, const char *message)
{
    const struct binding *state = reader->now.state;
    struct assignment *made = reader_assign(reader, name, NULL, line, SYNTAX_SHELL, EXPORT_NO);

    fault_syntax(reader, made, message, text_unmarked(reader, value));
    if (reader_find(reader, state, name))
        reader_unread(reader, line, message);
}

/* Reports `NAME = 1` and `NAME =1`. Returns whether @p name begins one of them. */
static bool report_blanks(struct reader *reader, const struct word *name)
{
    const struct word *sign = name->next;

    if (!sign || *sign->text != '=' || name->text[name_length(name->text)] ||
        !name_matters(name->text))
        return false;
    report_no_assignment(reader, name->text,
                         sign->text[1] || !sign->next ? sign->text + 1 : sign->next->text,
                         name->line, "a shell allows no blank around the =, so this sets nothing");
    return true;
}

/* Applies `export NAME` or `export -n NAME`, which keep the value. */
static void set_export(struct reader *reader, const struct word *word, enum export export)
{
    if (!reader_get(reader, word->text).assignment)
        shell_set_unknown(reader, word->text, word->line);
    reader_bind(reader, word->text, reader_get(reader, word->text).assignment, export);
}

/* Follows export, declare, typeset, local and readonly. */
static void run_declaration(struct reader *reader, const struct word *command)
{
    bool is_export = text_equal(command->text, "export");
    bool exports = is_export;
    bool is_read_only = text_equal(command->text, "readonly");
    bool withdraws = false;
    bool converts = false; /* An option such as -i, -a or -u changes the value. */
    const struct word *word = command->next;

    for (; word && *word->text && strchr("-+", *word->text); word = word->next) {
        if (strpbrk(word->text, "fFp"))
            return;
        if (strchr(word->text, 'n') && !is_export)
            reader_doubt(reader, word->line, "a name refers to another variable");
        withdraws |= strchr(word->text, *word->text == '+' ? 'x' : 'n') != NULL;
        converts |= strpbrk(word->text, "aAilu") != NULL;
        exports |= strchr(word->text, 'x') != NULL;
        is_read_only |= strchr(word->text, 'r') != NULL;
    }
    for (; word; word = word->next) {
        struct assignment *made = shell_assign(reader, word, SYNTAX_SHELL, exports);

        if (is_read_only)
            reader_bind(reader, read_only_mark(reader, name_at(reader, word->text)), NULL,
                        EXPORT_NO);
        if (made && converts) {
            shell_set_unknown(reader, made->name, word->line);
        } else if (made && withdraws) {
            reader_bind(reader, made->name, made, EXPORT_NO);
        } else if (made) {
            word = fault_check_split(reader, made, word);
        } else if (has_unknown(word->text)) {
            reader_doubt(reader, word->line, "the file does not tell which variables it sets");
        } else if (report_blanks(reader, word)) {
            return;
        } else if (word->text[name_length(word->text)] && reader->masks) {
            reader_unread(reader, word->line,
                          "a word there is no variable's name. Put a command on a line of its own");
            return;
        } else if (text_equal(command->text, "local")) {
            shell_set_unknown(reader, word->text, word->line);
        } else if (exports || withdraws) {
            set_export(reader, word, withdraws ? EXPORT_NO : EXPORT_YES);
        }
    }
}

static void run_unset(struct reader *reader, const struct word *command)
{
    const char *prefix = "";

    for (const struct word *word = command->next; word; word = word->next)
        if (text_equal(word->text, "-f"))
            prefix = NAME_FUNCTION;
        else if (*word->text != '-' && word->text[name_length(word->text)])
            reader_doubt(reader, word->line, "the file does not tell which variables it unsets");
        else if (*word->text != '-' && !changes_read_only(reader, word->text, word->line))
            reader_assign(reader, text_join(reader->arena, prefix, word->text, ""), NULL,
                          word->line, SYNTAX_SHELL, EXPORT_NO);
}

/* Follows csh's `setenv NAME value`. */
static void run_setenv(struct reader *reader, const struct word *command)
{
    const struct word *name = command->next;

    if (name)
        set_variable(reader, name->text, name->next ? name->next->text : "", name->line,
                     SYNTAX_SETENV, true);
}

static void run_set(struct reader *reader, const struct word *command)
{
    for (const struct word *word = command->next; word; word = word->next) {
        if (is_mask_assignment(word->text))
            report_no_assignment(reader, name_at(reader, word->text), strchr(word->text, '=') + 1,
                                 word->line, "in a shell, `set` sets no variable");
        if (!*word->text || !strchr("-+", *word->text) || text_equal(word->text, "--"))
            return;

        bool is_on = *word->text == '-';
        bool is_named = strchr(word->text, 'o') && word->next;
        if (strchr(word->text, 'a') || (is_named && text_equal(word->next->text, "allexport")))
            reader_bind(reader, NAME_ALLEXPORT, NULL, is_on ? EXPORT_YES : EXPORT_NO);
        word = is_named ? word->next : word;
    }
}

/* Any of the names among the arguments may get a value, as in `read -r NAME`. */
static void run_read(struct reader *reader, const struct word *command)
{
    if (text_equal(command->text, "printf") &&
        !(command->next && text_equal(command->next->text, "-v")))
        return;
    for (const struct word *word = command->next; word; word = word->next)
        if (name_length(word->text) > 0)
            shell_set_unknown(reader, name_at(reader, word->text), word->line);
}

/* The scripts that set up Python, conda, modules and Spack leave the masks alone. */
static void run_source(struct reader *reader, const struct word *command)
{
    static const char harmless[] = "activate conda.sh mamba.sh modules.sh lmod.sh setup-env.sh";

    if (command->next && !is_one_of(basename(command->next->text), harmless))
        reader_doubt(reader, command->line, READS_ANOTHER_FILE);
}

static void run_later(struct reader *reader, const struct word *command)
{
    for (const struct word *word = command->next; word; word = word->next)
        reader_skip(reader, word->line, word->text, "it is a command that runs later");
}

/* Whether an alias is expanded depends on the shell, so a command of that name is in doubt. */
static void run_alias(struct reader *reader, const struct word *command)
{
    run_later(reader, command);
    for (const struct word *word = command->next; word; word = word->next)
        reader_assign(reader,
                      text_join(reader->arena, NAME_FUNCTION, name_at(reader, word->text), ""),
                      MARK_UNKNOWN, word->line, SYNTAX_SHELL, EXPORT_NO);
}

bool shell_run_builtin(struct reader *reader, const struct word *words)
{
    static const struct {
        const char *names;
        void (*run)(struct reader *reader, const struct word *command);
    } builtins[] = {
        {DECLARATIONS, run_declaration},
        {"unset unsetenv", run_unset},
        {"setenv", run_setenv},
        {"set", run_set},
        {"read mapfile readarray getopts let printf", run_read},
        {"source .", run_source},
        {"alias", run_alias},
        {"trap", run_later},
    };

    for (size_t i = 0; i < LENGTH(builtins); i++) {
        if (is_one_of(words->text, builtins[i].names)) {
            builtins[i].run(reader, words);
            return true;
        }
    }
    return report_blanks(reader, words);
}

void shell_forget(struct reader *reader, const struct binding *start, int line)
{
    const struct binding *end = reader->now.state;
    const struct assignment *doubt = NULL;

    /* A value that only a branch sets is still checked, though no command is sure to get it. */
    for (const struct binding *change = end; change != start; change = change->earlier) {
        struct assignment *made = change->assignment;

        if (made && made->value && !made->is_used && change->export != EXPORT_NO &&
            name_matters(made->name)) {
            reader_doubt(reader, made->line, UNCERTAIN);
            verdict_add(reader, NULL, made->line);
            reader->now.state = end;
        }
    }
    reader->now.state = start;
    for (const struct binding *change = end; change != start; change = change->earlier) {
        struct binding old = reader_use(reader, change->name);
        struct assignment *made = change->assignment;
        /* After `if ...; then NAME=0; fi`, the next program may show that an export is missing. */
        bool awaits_export = made && made->text && !made->is_used && !made->lacks_export &&
                             change->export == EXPORT_NO && old.export == EXPORT_NO;

        if (made)
            made->is_used |= !made->lacks_export;
        if (text_equal(change->name, NAME_DOUBT)) {
            doubt = made;
            continue;
        }
        made =
            reader_assign(reader, change->name, MARK_UNKNOWN, made ? made->line : line,
                          SYNTAX_SHELL, old.export == change->export ? old.export : EXPORT_MAYBE);
        made->unknown = UNCERTAIN;
        made->may_go_unused = true;
        made->is_used = !awaits_export;
    }
    if (doubt)
        reader_doubt(reader, doubt->line, doubt->unknown);
}
