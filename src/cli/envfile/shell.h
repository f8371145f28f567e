/* What the parts of the shell reader share. */
#pragma once

#include "cli/envfile/formats.h"

struct word {
    const char *text; /**< Unquoted and expanded, with marks. */
    const char *start;
    const char *end;
    int line;
    bool has_command; /**< A command within it has been read already. */
    struct word *next;
};

/** A variable that a branch, a loop or a function may leave changed. */
struct change {
    const struct binding *binding;
    const struct change *next;
};

struct here_document {
    const char *delimiter;
    bool expands;
    bool is_printed; /**< It goes to the terminal. */
    struct here_document *next;
};

struct shell {
    struct reader *reader;
    const char *at;
    struct source source;
    /** As in struct expansion. */
    size_t inherited;
    size_t repeated;
    int substitutions; /**< How many `$(` are open. */
    bool in_backquotes;
    bool prints;      /**< The command being read only shows its arguments. */
    bool exports_all; /**< By `set -a`. */
    bool is_list;     /**< The text is a line of a list of variables. */
    /** Those whose text begins on the next line. */
    struct here_document *documents;
    struct here_document *last_document;
};

static inline int shell_line(struct shell *shell)
{
    return source_line(&shell->source, shell->at);
}

/** Whether @p word, which may be NULL, is one of the blank-separated @p names. */
static inline bool word_is(const struct word *word, const char *names)
{
    return word && is_one_of(word->text, strlen(word->text), names);
}

/** Moves past blanks and continued lines. */
void shell_skip_blanks(struct shell *shell);

/** Reads the word at the cursor. NULL if there is none. */
struct word *shell_read_word(struct shell *shell);

/** Reads the text of each pending here-document. The cursor is at the start of a line. */
void shell_read_documents(struct shell *shell);

/** Moves past the parenthesis at the cursor, its partner and all between. */
void shell_skip_parentheses(struct shell *shell);

/** Reads a simple command. Returns whether it is a test, whose failure is an ordinary outcome. */
bool shell_read_command(struct shell *shell);

/** Follows the arguments of a program, which may set variables for it or hold a script. */
void shell_run_program(struct shell *shell, struct word *words);

/** Reads what a line such as `#SBATCH --gres=gpu:2` asks for. The cursor is at its `#`. */
void shell_read_directive(struct shell *shell);

/** Reads commands in a subshell, up to and including @p closer. */
void shell_read_subshell(struct shell *shell, char closer);

/** Makes each variable of @p changes unknown. */
void shell_forget(struct shell *shell, const struct change *changes, const char *reason);

/** Assigns as `NAME=value` does: the variable is exported only if it was, or under `set -a`. */
struct binding *shell_assign(struct shell *shell, const char *name, const char *text, int line);

/** Whether the text at @p at begins NAME=value, NAME+=value or NAME[index]=value. */
bool shell_is_assignment(const char *at);
struct binding *shell_assign_word(struct shell *shell, const struct word *word);

/** @p binding may be NULL. */
void shell_export(struct binding *binding);

/** Returns whether @p word is a builtin that starts no program, and has been followed. */
bool shell_run_builtin(struct shell *shell, const struct word *word);

/** Reads the items of a `for` loop, which may be settings or commands for later. */
void shell_read_items(struct shell *shell);

/** Finds the fault in `NAME=0, 1`, where @p word made @p binding. Returns the mask's last word. */
const struct word *shell_check_split(struct shell *shell, struct binding *binding,
                                     const struct word *word);
