/*
 * The grammar of sh and bash. A script is followed as it is parsed, with no syntax tree. Commands
 * inside a branch, a loop or a function get their verdicts as usual. After that block, every
 * variable that it changed is unknown.
 */
#include "cli/envfile/shell.h"

static void run_list(struct shell *shell);
static void run_command(struct shell *shell);
static void run_text(struct reader *reader, const char *text, int line);

/* Follows the commands up to a `)`, and then undoes their changes to the variables. */
static void run_subshell(struct shell *shell)
{
    struct reader *reader = shell->source.reader;
    const struct binding *state = reader->now.state;
    struct source outer = shell->source;

    run_list(shell);
    scan_expect(shell, scan_take(shell, ")"));
    shell->source.only_prints = outer.only_prints;
    shell->source.keeps_words_whole = outer.keeps_words_whole;
    reader->now.state = state;
}

/* Follows `$(...)`, `$((...))` or backquotes, and moves past them. */
static void substitute(struct source *source)
{
    struct shell *shell = (struct shell *)source;
    struct reader *reader = source->reader;
    struct context outer = reader->now;
    const char *start = ++source->at;

    if (start[-1] != '`' && text_after(start, "((")) {
        scan_skip_arithmetic(shell);
        return;
    }
    /* In `NAME=1 OTHER=$(a) b`, a gets NAME. Without b it does not, and b is not parsed yet. */
    if (shell->follows_assignment)
        reader_doubt(reader, source_line(source), "it runs within a list of assignments");
    reader->now.is_captured = true;
    if (start[-1] == '`') {
        while (*source->at && *source->at != '`')
            source->at += 1 + (*source->at == '\\' && source->at[1]);
        scan_expect(shell, *source->at);
        run_text(reader, copy_between(reader, start, source->at), source->line);
        source->at += *source->at != '\0';
    } else {
        source->at++;
        run_subshell(shell);
    }
    reader->now = outer;
}

/* Follows a function call or `eval`, else returns false. What they change becomes unknown. */
static bool run_in_place(struct reader *reader, const struct word *words)
{
    const struct binding *start = reader->now.state;
    const struct binding *function =
        reader_find(reader, start, text_join(reader->arena, NAME_FUNCTION, words->text, ""));
    bool is_function = function && function->assignment && function->assignment->text;

    if (!is_function && !text_equal(words->text, "eval"))
        return false;
    /* eval "$(conda shell.bash hook)" leaves the masks alone. */
    if (!is_function && words->next && !words->next->next && strstr(words->next->typed, " hook"))
        return true;
    for (const struct word *word = words->next; is_function && word; word = word->next)
        command_check_argument(reader, word, true);

    const char *text =
        is_function ? function->assignment->text : words_join(reader, words->next, NULL);
    if (has_unknown(text)) {
        reader_doubt(reader, words->line, "it runs commands that the file does not tell");
        verdict_add(reader, word_program(reader, words), words->line);
    } else {
        run_text(reader, text, is_function ? function->assignment->line : words->line);
    }
    shell_forget(reader, start, words->line);
    return true;
}

/* Follows `NAME=1 app`. @p start and @p prefix are the states before and after `NAME=1`. */
static void run_prefixed(struct reader *reader, const struct word *words, const struct word *input,
                         const struct binding *start, const struct binding *prefix)
{
    const struct binding *outside = reader->now.state;

    for (const struct binding *one = prefix; one != start; one = one->earlier) {
        if (!one->assignment || reader_find(reader, prefix, one->name) != one)
            continue;
        one->assignment->command = words->text;
        one->assignment->syntax = SYNTAX_WORD;
        reader_bind(reader, one->name, one->assignment, EXPORT_YES);
    }

    const struct binding *inside = reader->now.state;
    while (is_one_of(words->text, "builtin command") && words->next && *words->next->text != '-')
        words = words->next;
    if (!run_in_place(reader, words) && !shell_run_builtin(reader, words))
        command_run(reader, words, input);
    if (reader->now.state == inside)
        reader->now.state = outside;
    else if (inside != outside)
        shell_forget(reader, outside, words->line);
}

static void run_simple_command(struct shell *shell)
{
    struct source *source = &shell->source;
    struct reader *reader = source->reader;
    const struct binding *start = reader->now.state;
    const struct binding *prefix = start;
    struct assignment *last = NULL;
    struct assignment *split = NULL;
    struct word *words = NULL;
    struct word **end = &words;
    struct word *input = NULL;
    struct buffer rest = {.reader = reader}; /* The `1 2` of `NAME=0 1 2`. */
    bool has_command = false;
    bool writes_file = false;
    bool has_substitution = false;

    while (!source->error) {
        const char *at = source->at;

        if (scan_redirection(shell, &input)) {
            at += strspn(at, " \t0123456789&");
            writes_file |= *at != '<' && !text_after(at, ">&2");
            continue;
        }
        if (strchr("\n#;&|()", *source->at))
            break;

        bool assigns = shell_is_assignment(source->at);
        bool is_rest =
            !has_command && last && name_matters(last->name) && continues_mask(source->at);
        source->only_prints = words && is_one_of(words->text, "echo printf");
        source->keeps_words_whole = assigns && (!words || is_one_of(words->text, DECLARATIONS));
        /* In `NAME=1 app $NAME`, the argument gets the old value of NAME. */
        if (!has_command && !assigns && !is_rest) {
            reader->now.state = start;
            has_command = true;
        }

        shell->follows_assignment = !has_command && last;
        struct word *word = scan_word(shell);
        shell->follows_assignment = false;
        has_substitution |= strpbrk(word->typed, "(`") != NULL;
        if (is_rest) {
            buffer_add_text(&rest, text_join(reader->arena, " ", word->text, ""));
            split = last;
        } else if (!has_command) {
            last = shell_assign(reader, word, SYNTAX_SHELL, false);
            prefix = reader->now.state;
        } else {
            end = scan_fields(reader, end, word);
        }
    }
    if (split) {
        split->syntax = words ? SYNTAX_WORD : SYNTAX_SHELL;
        fault_split(reader, split, "blank", rest.text);
    }
    /* A here-document that cat only prints, such as a usage text, sets nothing. */
    if (words && text_equal(words->text, "cat") && !writes_file && *source->at != '|' &&
        !reader->now.is_captured)
        input = NULL;
    if (words && !source->error)
        run_prefixed(reader, words, input, start, prefix);
    else if (prefix != start)
        reader->now.state = prefix;
    shell->cannot_fail = words ? is_one_of(words->text, "export unset true :") : !has_substitution;
}

/*
 * Calls @p run without giving verdicts, to learn which variables it may change. A loop needs this
 * first, since its first command also sees what the previous pass has changed.
 */
static void dry_run(struct shell *shell, void (*run)(struct shell *shell))
{
    shell->source.reader->dry_runs++;
    run(shell);
    shell->source.reader->dry_runs--;
}

static void run_loop_once(struct shell *shell)
{
    run_list(shell);
    scan_expect(shell, scan_take_keyword(shell, "do"));
    run_list(shell);
    scan_expect(shell, scan_take_keyword(shell, "done"));
}

static void run_loop(struct shell *shell)
{
    struct reader *reader = shell->source.reader;
    const struct binding *start = reader->now.state;
    struct shell again = *shell;

    dry_run(&again, run_loop_once);
    reader->dry_runs++;
    shell_forget(reader, start, again.source.line);
    reader->dry_runs--;
    if (reader->dry_runs) {
        *shell = again;
        return;
    }
    start = reader->now.state;
    run_loop_once(shell);
    shell_forget(reader, start, again.source.line);
}

static void run_for(struct shell *shell)
{
    struct source *source = &shell->source;

    if (source_skip_blanks(source) == '(') {
        scan_skip_arithmetic(shell);
    } else {
        const struct word *name = scan_word(shell);

        while (!source->error && !strchr("\n#;", source_skip_blanks(source)) &&
               !scan_is_at(shell, "do"))
            scan_word(shell);
        shell_set_unknown(source->reader, name->text, name->line);
    }
    scan_take(shell, ";");
    run_loop(shell);
}

/* Follows one branch of an `if` or `case`. It may not run, so what it changes becomes unknown. */
static void run_branch(struct shell *shell)
{
    const struct binding *start = shell->source.reader->now.state;

    run_list(shell);
    shell_forget(shell->source.reader, start, shell->source.line);
}

static void run_if(struct shell *shell)
{
    run_list(shell);
    scan_expect(shell, scan_is_at(shell, "then"));
    while (scan_take_keyword(shell, "then") || scan_take_keyword(shell, "elif") ||
           scan_take_keyword(shell, "else"))
        run_branch(shell);
    scan_expect(shell, scan_take_keyword(shell, "fi"));
}

static void run_case(struct shell *shell)
{
    scan_word(shell);
    scan_skip_newlines(shell);
    scan_expect(shell, scan_take_keyword(shell, "in"));
    while (scan_skip_newlines(shell), !shell->source.error && !scan_take_keyword(shell, "esac")) {
        scan_take(shell, "(");
        do
            scan_word(shell);
        while (scan_take(shell, "|"));
        scan_expect(shell, scan_take(shell, ")"));
        run_branch(shell);
        scan_expect(shell, scan_take(shell, ";;&") || scan_take(shell, ";;") ||
                               scan_take(shell, ";&") || scan_is_at(shell, "esac"));
    }
}

/* Saves the body of a function. The body is followed at each call. */
static void define_function(struct shell *shell)
{
    struct source *source = &shell->source;
    struct reader *reader = source->reader;
    const struct binding *state = reader->now.state;
    const char *name = text_join(reader->arena, NAME_FUNCTION, scan_word(shell)->text, "");

    if (scan_take(shell, "("))
        scan_expect(shell, scan_take(shell, ")"));
    scan_skip_newlines(shell);

    const char *start = source->at;
    int line = source_line(source);
    dry_run(shell, run_command);
    reader->now.state = state;
    reader_assign(reader, name, copy_between(reader, start, source->at), line, SYNTAX_SHELL,
                  EXPORT_NO);
}

static bool is_at_function(struct shell *shell)
{
    const char *at = shell->source.at;
    size_t length = strcspn(at, WORD_ENDS "=$\"'`\\");

    return length > 0 && at[length + strspn(at + length, " \t")] == '(';
}

static void run_command(struct shell *shell)
{
    struct source *source = &shell->source;
    struct word *input = NULL;
    bool is_simple = false;

    reader_descend(source->reader, source_line(source));
    if (scan_take_keyword(shell, "if")) {
        run_if(shell);
    } else if (scan_take_keyword(shell, "while") || scan_take_keyword(shell, "until")) {
        run_loop(shell);
    } else if (scan_take_keyword(shell, "for") || scan_take_keyword(shell, "select")) {
        run_for(shell);
    } else if (scan_take_keyword(shell, "case")) {
        run_case(shell);
    } else if (scan_take_keyword(shell, "{")) {
        run_list(shell);
        scan_expect(shell, scan_take_keyword(shell, "}"));
    } else if (scan_is_at(shell, "[[")) {
        const char *end = strstr(source->at, " ]]");

        scan_expect(shell, end);
        source->at = end ? end + strlen(" ]]") : source->at;
    } else if (text_after(source->at, "((")) {
        scan_skip_arithmetic(shell);
    } else if (scan_take(shell, "(")) {
        run_subshell(shell);
    } else if (scan_take_keyword(shell, "function") || is_at_function(shell)) {
        define_function(shell);
    } else {
        const char *start = source->at;

        run_simple_command(shell);
        scan_expect(shell, source->at > start);
        is_simple = true;
    }
    while (!source->error && scan_redirection(shell, &input))
        continue;
    shell->cannot_fail &= is_simple;
    source->reader->depth--;
}

/* Each command of a pipeline runs in a subshell. */
static void run_pipeline(struct shell *shell)
{
    struct reader *reader = shell->source.reader;
    const struct binding *start = reader->now.state;
    bool is_negated = scan_take_keyword(shell, "!");

    if (scan_take_keyword(shell, "time"))
        scan_take_keyword(shell, "-p");
    run_command(shell);
    while (source_skip_blanks(&shell->source) == '|' && shell->source.at[1] != '|') {
        shell->source.at += 1 + (shell->source.at[1] == '&');
        scan_skip_newlines(shell);
        reader->now.state = start;
        run_command(shell);
        reader->now.state = start;
    }
    shell->cannot_fail &= !is_negated;
}

/* Follows `a && b || c`, with the `;` or `&` after it. */
static void run_statement(struct shell *shell)
{
    struct reader *reader = shell->source.reader;
    const struct binding *start = reader->now.state;
    const struct binding *certain = NULL; /* The state after the last command sure to run. */
    bool may_skip = false;
    char previous = '\0';

    if (!shell->is_nested)
        reader->statement_line = source_line(&shell->source);
    for (run_pipeline(shell); scan_take(shell, "&&") || scan_take(shell, "||");
         run_pipeline(shell)) {
        char sign = shell->source.at[-1];

        /* In `a && b && c`, c runs only if b has run. In `a && b || c`, b may have been skipped. */
        if (may_skip && sign != previous)
            shell_forget(reader, certain, shell->source.line);
        if (!may_skip || sign != previous)
            certain = reader->now.state;
        may_skip |= sign == '|' || !shell->cannot_fail;
        previous = sign;
        scan_skip_newlines(shell);
    }
    if (may_skip)
        shell_forget(reader, certain, shell->source.line);
    if (scan_take(shell, "&"))
        reader->now.state = start;
    else if (*shell->source.at == ';' && shell->source.at[1] != ';' && shell->source.at[1] != '&')
        shell->source.at++;
}

static void run_list(struct shell *shell)
{
    while (scan_skip_newlines(shell), !shell->source.error && !strchr(");", *shell->source.at) &&
                                          !scan_is_at(shell, "then elif else fi do done esac }")) {
        /* Outside any block, `exit` is sure to run, so the shell never reads what follows. */
        if (shell->source.reader->depth == 0 && scan_is_at(shell, "exit") && !is_at_function(shell))
            shell->source.at = strchr(shell->source.at, '\0');
        else
            run_statement(shell);
    }
}

static struct shell shell_make(struct reader *reader, const char *text, int line)
{
    struct shell shell = {.source = source_make(reader, text, line, DIALECT_SHELL),
                          .is_nested = reader->depth > 0};

    shell.source.substitute = substitute;
    return shell;
}

static void run_text(struct reader *reader, const char *text, int line)
{
    struct shell shell = shell_make(reader, text, line);

    if (shell.is_nested)
        reader_spend(reader, 64 * strlen(text));
    run_list(&shell);
    scan_expect(&shell, !*shell.source.at);
    /* An unclosed quote is noticed at the end of the file, so blame the line of its statement. */
    line =
        *shell.source.at || shell.is_nested ? source_line(&shell.source) : reader->statement_line;
    if (shell.source.error)
        reader_unread(reader, line, shell.source.error);
}

const char *shell_run_line(struct reader *reader, const char *text, int line)
{
    struct shell shell = shell_make(reader, text, line);

    while (!shell.source.error && !strchr("\n#", source_skip_blanks(&shell.source)))
        run_statement(&shell);
    if (shell.source.error)
        reader_unread(reader, line, shell.source.error);
    return shell.source.at;
}

void shell_run_script(struct reader *reader, const char *text, int line)
{
    struct context outer = reader->now;

    reader_descend(reader, line);
    reader_bind(reader, NAME_CHILD, NULL, EXPORT_NO);
    scheduler_read_directives(reader, text, line);
    run_text(reader, text, line);
    reader->depth--;
    reader->now = outer;
}

void command_run(struct reader *reader, const struct word *words, const struct word *input)
{
    struct context outer = reader->now;
    struct command_line line = {words, input, .start = words,
                                .takes_assignments = !outer.scope.name};
    const struct word *program = command_find_program(reader, &line);

    if (line.script)
        shell_run_script(reader, line.script->text, line.script->line);
    else if (program)
        verdict_add(reader, word_program(reader, program), words->line);
    reader->now = outer;
}

void command_run_service(struct reader *reader, const struct word *words)
{
    int count = reader->file->environment_count;

    /* Whatever the command does with them, `docker exec` gets these variables. */
    reader_use_masks(reader);
    command_run(reader, words, NULL);
    if (count == reader->file->environment_count)
        verdict_add(reader, NULL, reader->now.scope.line);
}

void shell_read(struct reader *reader, const char *text)
{
    /* Recognise the output of `export -p`. */
    reader->file->is_snapshot =
        text_after(text, "declare -x ") && strstr(text, "\ndeclare -x SHLVL=");
    scheduler_read_directives(reader, text, 1);
    run_text(reader, text, 1);

    /* A last line such as `source run.sh` may be what runs the program. */
    const struct binding *doubt = reader_find(reader, reader->now.state, NAME_DOUBT);
    const struct file_command *last = reader->last_command;
    if (last && doubt && doubt->assignment->serial > last->serial)
        verdict_add(reader, NULL, doubt->assignment->line);
    if (last && !reader->is_sourced)
        return;
    /* A file with no command, or like .bashrc, is sourced. That may be under `set -a`. */
    for (struct assignment *mask = reader->masks; mask; mask = mask->earlier_mask) {
        struct binding end = reader_get(reader, mask->name);

        if (end.assignment == mask && mask->text && end.export == EXPORT_NO)
            reader_bind(reader, mask->name, mask, EXPORT_MAYBE);
    }
    verdict_add(reader, NULL, reader->masks ? reader->masks->line : 1);
}
