/* What the grammar of a shell (shell.c) is built on: its tokens, and its built-in commands. */
#pragma once

#include "cli/envfile/reader.h"

/* Bindings that are no variables. */
#define NAME_ALLEXPORT "=allexport" /* `set -a`. Its `export` is that of every assignment. */
#define NAME_FUNCTION "=function "  /* Before the name. Its text is the body. */
#define NAME_READ_ONLY "=readonly " /* Before the name. */

#define DECLARATIONS "export declare typeset local readonly"

#define WORD_ENDS " \t\n;&|<>()"

struct shell {
    struct source source; /**< It comes first, so that a source of a shell can be cast to one. */
    /* The here-documents of the current line lie between these two, and are read already. */
    const char *documents;
    const char *documents_end;
    bool is_nested;          /**< Within a command, as the script after `sh -c` is. */
    bool cannot_fail;        /**< Of the last command. */
    bool follows_assignment; /**< Of the word that is being read, as B does in `A=1 B=2`. */
};

/* shell_scan.c */

bool scan_take(struct shell *shell, const char *sign);
/** Whether one of the blank-separated @p keywords comes next. */
bool scan_is_at(struct shell *shell, const char *keywords);
bool scan_take_keyword(struct shell *shell, const char *keyword);
/** After an error, the rest of the text is not read. */
void scan_expect(struct shell *shell, bool is_there);
void scan_skip_newlines(struct shell *shell);
/** Moves past `((...))`, which may assign to any name in it. */
void scan_skip_arithmetic(struct shell *shell);
struct word *scan_word(struct shell *shell);
/** Appends the words into which a shell splits @p word, and returns the new end of the list. */
struct word **scan_fields(struct reader *reader, struct word **end, const struct word *word);
/** Reads a redirection if one comes next. A here-document or a here-string goes to @p input. */
bool scan_redirection(struct shell *shell, struct word **input);

/* shell_builtin.c */

/** Follows `NAME=value`, also with `+=` or an index. Returns NULL if @p word is none of these. */
struct assignment *shell_assign(struct reader *reader, const struct word *word, enum syntax syntax,
                                bool exports);
/** Gives @p name a value that the file does not tell. */
void shell_set_unknown(struct reader *reader, const char *name, int line);
/** Whether @p typed begins as those do. */
bool shell_is_assignment(const char *typed);
/** Follows @p words and returns true, if they are a command that the shell runs itself. */
bool shell_run_builtin(struct reader *reader, const struct word *words);
/** Goes back to @p start, and makes each variable unknown that has been changed since. */
void shell_forget(struct reader *reader, const struct binding *start, int line);
