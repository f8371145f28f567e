/* A simple command: its assignments, its words and its redirections. */
#include "cli/envfile/shell.h"

struct command {
    struct word *words;
    struct word **end;
    struct binding *state; /* Before its assignments. */
    struct here_document *document;
    bool is_redirected; /* Its output goes to a file or a pipe. */
};

static const char tests[] = "[ test grep command which type hash";
static const char printers[] = "echo printf printenv grep egrep [ test : die say msg ok fail usage";
static const char *const printer_parts[] = {"log", "print", "echo", "info", "warn", "error"};

/* Scripts wrap echo in functions of their own, such as log_info. */
static bool is_printer(const struct word *word)
{
    FOR_EACH (part, printer_parts)
        if (!word->text[name_length(word->text)] && strcasestr(word->text, *part))
            return true;
    return word_is(word, printers);
}

/* What printf, or echo -e, makes of its format. */
static const char *printed_text(struct reader *reader, const char *format)
{
    struct buffer text = {.arena = reader->arena};

    for (const char *at = format; *at; at++) {
        bool is_field = at[0] == '%' && is_letter(at[1]);
        bool is_break = text_after(at, "\\n");

        if (is_field || is_break)
            buffer_add_text(&text, is_field ? MARK_UNKNOWN : "\n");
        else
            buffer_add(&text, at, 1);
        at += is_field || is_break;
    }
    return buffer_text(&text);
}

/* Whether what follows a variable is a program, and not the rest of a message. */
static bool starts_program(const char *text)
{
    text = skip_blanks(text);
    return text_after(text, "python") || text_after(text, "./") || *text == '/' ||
           is_one_of(text, strcspn(text, " "), "bash sh nohup srun mpirun torchrun");
}

/* `echo "export NAME=0" >>~/.bashrc` writes a setting, where other text is only a message. */
static void run_printer(struct shell *shell, const struct command *command)
{
    for (const struct word *word = command->words->next; word && command->is_redirected;
         word = word->next) {
        const char *text = word->text;
        bool is_entry =
            shell_is_assignment(text) && !strpbrk(text, " %") && !strstr(text, MARK_UNKNOWN);

        if (!word_is(command->words, "echo printf") || !find_mask_setting(word->start, word->end))
            continue;
        /* A command line, for `at` or a queue of jobs. */
        bool is_job = shell_is_assignment(text) && starts_program(text + strcspn(text, " "));

        if (is_job)
            embedded_command_read(shell->reader, "written text", text, word->line);
        else if (is_entry || after_word(text, "export") || strstr(text, "Environment=") ||
                 text_after(text, "#!"))
            embedded_file_read(shell->reader, "written text", printed_text(shell->reader, text),
                               word->line);
    }
}

static void add_document(struct shell *shell, struct command *command, const struct word *word)
{
    struct here_document *document = arena_alloc(shell->reader->arena, sizeof(*document));

    if (!document || !*word->text || strchr(word->text, '\n'))
        return;
    document->delimiter = word->text;
    document->expands = strlen(word->text) == (size_t)(word->end - word->start);
    *(shell->documents ? &shell->last_document->next : &shell->documents) = document;
    shell->last_document = command->document = document;
}

static bool read_redirection(struct shell *shell, struct command *command)
{
    const char *sign = shell->at + strspn(shell->at, "0123456789");

    sign += text_after(sign, "&>") != NULL;
    if (*sign != '<' && *sign != '>')
        return false;
    if (sign[1] == '(') {
        shell->at = sign + 2;
        shell_read_subshell(shell, ')');
        return true;
    }

    size_t length = 1 + (sign[1] == *sign);
    length += sign[length] && strchr(length == 2 ? "<-" : "&|", sign[length]);
    shell->at = sign + length;
    shell_skip_blanks(shell);

    const struct word *word = shell_read_word(shell);
    if (word && text_after(sign, "<<<"))
        embedded_command_read(shell->reader, NULL, word->has_command ? "" : word->text, word->line);
    else if (word && text_after(sign, "<<"))
        add_document(shell, command, word);
    else if (word && *sign == '>' && sign[1] != '&' && !text_after(word->text, "/dev/"))
        command->is_redirected = true;
    return true;
}

/* The items of an array or a loop, which may be a command or its options, kept for later. */
static void read_items(struct shell *shell, const char *name, bool is_array)
{
    struct word first = {.text = name, .start = shell->at, .end = shell->at};
    struct word *last = &first;
    bool sets_mask = false;

    first.line = shell_line(shell);
    while (shell_skip_blanks(shell), reader_ok(shell->reader)) {
        if (is_array && *shell->at == '#')
            shell->at = line_end(shell->at);
        if (is_array && *shell->at == '\n')
            shell->at++;
        else if (*shell->at == '#' || !(last = last->next = shell_read_word(shell)))
            break;
        else
            sets_mask |= find_mask_setting(last->start, last->end) != NULL;
    }
    shell->at += is_array && *shell->at == ')';
    if (sets_mask && reader_ok(shell->reader))
        shell_run_program(shell, &first);
}

void shell_read_items(struct shell *shell)
{
    read_items(shell, "for", false);
}

/* In `NAME=0, 1 app`, a shell takes @p word, the 1, for the program. */
static void read_split_mask(struct shell *shell, struct binding *binding, const struct word *word)
{
    struct buffer rest = {.arena = shell->reader->arena};

    while (word) {
        buffer_add(&rest, " ", rest.length > 0);
        buffer_add_text(&rest, word->text);
        shell_skip_blanks(shell);
        word =
            continues_mask(shell->at) && reader_ok(shell->reader) ? shell_read_word(shell) : NULL;
    }
    shell_export(binding);
    reader_fault_split(shell->reader, binding, "blank", buffer_text(&rest));
}

static void read_words(struct shell *shell, struct command *command)
{
    struct reader *reader = shell->reader;
    struct binding *assigned = NULL;

    while (shell_skip_blanks(shell), reader_ok(reader) && *shell->at != '#') {
        if (read_redirection(shell, command))
            continue;

        bool assigns = !command->words && shell_is_assignment(shell->at);
        struct word *word = shell_read_word(shell);
        if (!word)
            break;
        if (*shell->at == '(' && word->end[-1] == '=') {
            shell->at++;
            read_items(shell, "array", true);
            word->text = text_join(reader->arena, word->text, MARK_UNKNOWN, "");
            word->has_command = true;
        }
        if (assigns) {
            assigned = shell_assign_word(shell, word);
        } else if (!command->words && assigned && assigned->symbol->is_decisive &&
                   continues_mask(word->text)) {
            read_split_mask(shell, assigned, word);
            assigned = NULL;
        } else {
            shell->prints |= !command->words && is_printer(word);
            *command->end = word;
            command->end = &word->next;
        }
    }
    command->is_redirected |= *shell->at == '|' && shell->at[1] != '|';
}

/* `log_run env NAME=0 app` */
static bool wraps_program(const struct word *word)
{
    return !word_is(word, printers) &&
           (word_is(word->next, "env") ||
            (word->next && word->next->next && shell_is_assignment(word->next->start)));
}

bool shell_read_command(struct shell *shell)
{
    struct reader *reader = shell->reader;
    struct command command = {.end = &command.words, .state = reader->latest};
    const char *start = shell->at;

    read_words(shell, &command);
    shell->at += shell->at == start;

    struct word *word = command.words;
    if (!word || !reader_ok(reader))
        return false;
    if (command.document)
        command.document->is_printed =
            word_is(word, ":") ||
            (word_is(word, "cat") && !command.is_redirected && !shell->substitutions);
    if (shell_run_builtin(shell, word))
        return false;

    /* Assignments before a program are for that program alone. `: ${NAME:=0}` has none. */
    bool has_prefix = shell_is_assignment(start);
    for (struct binding *binding = reader->latest;
         has_prefix && binding && binding != command.state; binding = binding->earlier) {
        shell_export(binding);
        binding->assignment.syntax = SYNTAX_WORD;
    }
    if (is_printer(word) && !wraps_program(word))
        run_printer(shell, &command);
    else
        shell_run_program(shell, word);
    if (has_prefix) {
        reader_emit_unused(reader, command.state);
        reader_undo(reader, command.state);
    }

    const struct symbol *function = reader_symbol(reader, word->text, strlen(word->text));
    if (function)
        shell_forget(shell, function->changes, "only a shell can tell how the function leaves it");
    return word_is(word, tests);
}
