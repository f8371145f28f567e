/*
 * The grammar of a shell script. Nothing is decided that takes a running shell: each branch is read
 * from the state before it, and afterwards what any of them assigned is unknown.
 */
#include "cli/envfile/shell.h"

enum block_kind {
    BLOCK_IF,
    BLOCK_CASE,
    BLOCK_LOOP,
    BLOCK_FUNCTION,
    BLOCK_GROUP, /* Braces, which always run. */
    BLOCK_CHAIN, /* The rest of a line, after `||` or after a test and `&&`. */
};

struct block {
    enum block_kind kind;
    struct binding *state;
    const struct change *changes;
    size_t repeated;
    struct symbol *function;
    struct block *outer;
};

/* The commands of one shell or subshell. */
struct commands {
    struct shell *shell;
    struct block *block;
    struct symbol *function; /* Its name has been read, and its body is next. */
    bool expects_pattern;
    bool follows_test;
};

/* A mask that no program was seen to miss may be exported by whoever reads the file. */
static void emit_unused(struct shell *shell, const struct binding *state, bool is_end)
{
    struct reader *reader = shell->reader;
    struct binding *start = reader->latest;
    size_t steps = 0;

    for (const struct binding *old = start; old && old != state; old = old->earlier, steps++) {
        if (old->is_exported || old->is_used || !old->assignment.fault ||
            old->assignment.fault->code != FINDING_NOT_EXPORTED || old->symbol->current != old)
            continue;

        struct binding *copy = reader_copy(reader, old->symbol->name, old);
        if (!copy)
            break;
        copy->assignment.lacks_export = is_end && !reader->embedded;
    }
    if (reader_grow(reader, shell_line(shell), steps))
        reader_emit_unused(reader, state);
    reader_undo(reader, start);
}

void shell_forget(struct shell *shell, const struct change *changes, const char *reason)
{
    struct reader *reader = shell->reader;
    size_t before = reader->serial;

    for (; changes && reader_grow(reader, shell_line(shell),
                                  sizeof(struct binding) + strlen(changes->binding->symbol->name));
         changes = changes->next) {
        const struct binding *changed = changes->binding;
        struct binding *binding = changed->symbol->current;

        if (!binding || binding->serial <= before)
            binding = reader_set_unknown(reader, changed->symbol->name, reason,
                                         changed->assignment.line, SYNTAX_SHELL);
        else if (binding->is_exported)
            continue;
        if (!binding)
            return;
        binding->is_used = true;
        binding->is_local = changed->is_local;
        binding->is_exported =
            changed->is_exported || (binding->shadowed && binding->shadowed->is_exported);
        if (!binding->is_exported && changed->assignment.fault)
            reader_fault(reader, binding, FINDING_NOT_EXPORTED, changed->assignment.fault->message,
                         NULL);
        else
            binding->assignment.fault = NULL;
    }
}

static void end_branch(struct commands *commands)
{
    struct reader *reader = commands->shell->reader;
    struct block *block = commands->block;

    if (!block || block->kind == BLOCK_GROUP)
        return;
    emit_unused(commands->shell, block->state, false);
    for (const struct binding *binding = reader->latest; binding && binding != block->state;
         binding = binding->earlier) {
        if (binding->symbol->current != binding || (block->function && binding->is_local))
            continue;

        struct change *change = arena_alloc(reader->arena, sizeof(*change));
        if (!change)
            break;
        *change = (struct change){binding, block->changes};
        block->changes = change;
    }
    reader_undo(reader, block->state);
}

static void open_block(struct commands *commands, enum block_kind kind)
{
    struct shell *shell = commands->shell;
    struct reader *reader = shell->reader;
    struct block *block = arena_alloc(reader->arena, sizeof(*block));

    if (!block || !reader_descend(reader, shell_line(shell)))
        return;
    *block =
        (struct block){kind, reader->latest, .repeated = shell->repeated, .outer = commands->block};
    if (kind == BLOCK_FUNCTION)
        block->function = commands->function;
    if (kind == BLOCK_FUNCTION || kind == BLOCK_LOOP)
        shell->repeated = reader->serial;
    commands->function = NULL;
    commands->block = block;
}

static void close_block(struct commands *commands)
{
    struct shell *shell = commands->shell;
    struct block *block = commands->block;

    if (!block)
        return;
    end_branch(commands);
    if (block->function)
        block->function->changes = block->changes;
    else
        shell_forget(shell, block->changes,
                     block->kind == BLOCK_LOOP ? "only a shell can tell how the loop leaves it"
                                               : "only a shell can tell which branch runs");
    shell->repeated = block->repeated;
    shell->reader->depth--;
    commands->block = block->outer;
}

static bool is_in(const struct commands *commands, enum block_kind kind)
{
    return commands->block && commands->block->kind == kind;
}

static void end_chain(struct commands *commands)
{
    if (is_in(commands, BLOCK_CHAIN))
        close_block(commands);
}

static void skip_words(struct shell *shell, const char *last)
{
    for (const struct word *word; shell_skip_blanks(shell), word = shell_read_word(shell);)
        if (text_equal(word->text, last) || !reader_ok(shell->reader))
            return;
}

static void read_for(struct commands *commands)
{
    struct shell *shell = commands->shell;
    struct reader *reader = shell->reader;
    const char *name = shell->at + strspn(shell->at, "( ");
    int line = shell_line(shell);

    if (*shell->at == '(')
        shell_skip_parentheses(shell);
    else
        shell_read_items(shell);
    open_block(commands, BLOCK_LOOP);

    struct binding *binding =
        shell_assign(shell, text_copy(reader->arena, name, name_length(name)), MARK_UNKNOWN, line);
    if (binding)
        binding->assignment.unknown = "it changes with each round of the loop";
}

/* Within [[ ]], what would be an operator elsewhere is none. */
static void skip_test(struct shell *shell)
{
    shell->prints = true;
    while (shell_skip_blanks(shell), *shell->at && reader_ok(shell->reader)) {
        const struct word *word = shell_read_word(shell);

        if (word && text_equal(word->text, "]]"))
            return;
        if (!word && *shell->at == '\n' && !strchr("&|[", shell->at[-1]))
            return;
        shell->at += !word && *shell->at;
    }
}

static void read_pattern(struct commands *commands)
{
    struct shell *shell = commands->shell;

    shell->at += *shell->at == '(';
    while (!strchr(")\n", *shell->at) && reader_ok(shell->reader))
        if (*shell->at == '(')
            shell_skip_parentheses(shell);
        else if (!shell_read_word(shell) && *shell->at)
            shell->at++;
    shell->at += *shell->at == ')';
    commands->expects_pattern = false;
}

/* `name()` or, after the keyword, `name`. */
static bool read_function_name(struct commands *commands, bool has_keyword)
{
    struct shell *shell = commands->shell;
    size_t length = strcspn(shell->at, " \t\n;&|<>()=$\"'`");
    const char *open = skip_blanks(shell->at + length);
    bool has_parentheses = *open == '(' && *skip_blanks(open + 1) == ')';

    if (length == 0 || (!has_parentheses && !has_keyword))
        return false;
    commands->function = reader_symbol(shell->reader, shell->at, length);
    shell->at = has_parentheses ? skip_blanks(open + 1) + 1 : open;
    return true;
}

static bool read_keyword(struct commands *commands)
{
    struct shell *shell = commands->shell;
    const char *word = shell->at;
    size_t length = strcspn(word, " \t\n;&|<>()`");

    if (!is_one_of(word, length,
                   "if then elif else fi for select while until do done case esac "
                   "function { } ! [[ endif") ||
        (commands->expects_pattern && !is_one_of(word, length, "esac")))
        return false;
    shell->at = skip_blanks(word + length);
    commands->expects_pattern = false;
    if (is_one_of(word, length, "then elif else fi do done esac } endif"))
        end_chain(commands);

    if (is_one_of(word, length, "if")) {
        open_block(commands, BLOCK_IF);
    } else if (is_one_of(word, length, "elif else")) {
        end_branch(commands);
    } else if (is_one_of(word, length, "fi done esac } endif")) {
        close_block(commands);
    } else if (is_one_of(word, length, "for select")) {
        read_for(commands);
    } else if (is_one_of(word, length, "while until")) {
        open_block(commands, BLOCK_LOOP);
    } else if (is_one_of(word, length, "case")) {
        skip_words(shell, "in");
        open_block(commands, BLOCK_CASE);
        commands->expects_pattern = true;
    } else if (is_one_of(word, length, "function")) {
        read_function_name(commands, true);
    } else if (*word == '{') {
        open_block(commands, commands->function ? BLOCK_FUNCTION : BLOCK_GROUP);
    } else if (*word == '[') {
        skip_test(shell);
        commands->follows_test = true;
    }
    return true;
}

/* After any command but a test, `&&` is taken to go on, as its author means it to. */
static void read_and_or(struct commands *commands)
{
    struct shell *shell = commands->shell;
    bool is_or = *shell->at == '|';

    if (!is_in(commands, BLOCK_CHAIN) && (is_or || commands->follows_test))
        open_block(commands, BLOCK_CHAIN);
    else if (is_or)
        end_branch(commands);
    shell->at = skip_blanks(shell->at + 2);
    if (*shell->at == '\n' && !shell->documents)
        shell->at++;
}

static bool read_operator(struct commands *commands)
{
    struct shell *shell = commands->shell;
    const char *at = shell->at;

    if (text_after(at, "&&") || text_after(at, "||")) {
        read_and_or(commands);
    } else if (text_after(at, ";;") || text_after(at, ";&")) {
        shell->at += 2;
        end_chain(commands);
        if ((commands->expects_pattern = is_in(commands, BLOCK_CASE)))
            end_branch(commands);
    } else if (strchr(";&|)\n", *at) && !text_after(at, "&>")) {
        shell->at++;
        if (*at != '|')
            end_chain(commands);
        if (*at == '\n')
            shell_read_documents(shell);
    } else {
        return false;
    }
    return true;
}

static void read_step(struct commands *commands)
{
    struct shell *shell = commands->shell;

    shell->prints = false;
    if (*shell->at == '#') {
        shell_read_directive(shell);
        shell->at = line_end(shell->at);
    } else if (read_operator(commands) || read_keyword(commands)) {
        return;
    } else if (commands->expects_pattern) {
        read_pattern(commands);
    } else if (text_after(shell->at, "((")) {
        shell_skip_parentheses(shell);
        commands->follows_test = true;
    } else if (*shell->at == '(') {
        shell->at++;
        commands->function = NULL;
        shell_read_subshell(shell, ')');
    } else if (!read_function_name(commands, false)) {
        commands->follows_test = shell_read_command(shell);
    }
}

static void read_commands(struct shell *shell, char closer)
{
    struct commands commands = {.shell = shell};

    while (shell_skip_blanks(shell), *shell->at && reader_ok(shell->reader) &&
                                         (*shell->at != closer || commands.expects_pattern))
        read_step(&commands);
    while (commands.block)
        close_block(&commands);
}

void shell_read_subshell(struct shell *shell, char closer)
{
    struct reader *reader = shell->reader;
    struct binding *state = reader->latest;
    bool in_backquotes = shell->in_backquotes;

    if (!reader_descend(reader, shell_line(shell)))
        return;
    shell->in_backquotes = closer == '`';
    read_commands(shell, closer);
    shell->in_backquotes = in_backquotes;
    shell->at += *shell->at == closer;
    emit_unused(shell, state, false);
    reader_undo(reader, state);
    reader->depth--;
}

/* A loop or a function may run after a later assignment, so those are counted first. */
static void count_writes(struct reader *reader)
{
    size_t length;

    for (const char *at = reader->whole_text; *at; at += length ? length : 1) {
        const char *sign = at + (length = name_length(at));

        if (length == 0 || (*sign != '=' && !text_after(sign, "+=") && !text_after(sign, "++") &&
                            !text_after(sign, "--") && !text_after(sign, " += ")))
            continue;
        /* NAME=$NAME, as in a message, changes nothing. */
        if (text_after(sign, "=$") && strncmp(sign + 2 + (sign[2] == '{'), at, length) == 0)
            continue;

        struct symbol *symbol = reader_symbol(reader, at, length);
        if (symbol)
            symbol->writes++;
    }
    reader->has_counted_writes = true;
}

void shell_read(struct reader *reader, const char *text, int line)
{
    struct shell shell = {reader, text, {text, line}, .inherited = reader->serial};
    const struct binding *state = reader->latest;

    if (!reader->has_counted_writes)
        count_writes(reader);
    read_commands(&shell, '\0');
    emit_unused(&shell, state, true);
}

const char *shell_read_line(struct reader *reader, const char *text, int line)
{
    struct shell shell = {reader, text, {text, line}, .exports_all = true, .is_list = true};

    read_commands(&shell, '\n');
    return shell.at;
}
