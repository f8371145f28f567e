/* The tokens and built-in commands of a shell, for the grammar in shell.c. */
#pragma once

#include "cli/envfile/reader.h"

/* More names of bindings that are not variables, like NAME_DOUBT. */
#define NAME_ALLEXPORT "=allexport" /* For `set -a`. Its `export` applies to every assignment. */
#define NAME_FUNCTION "=function "  /* Prefix of a function's name. The value is the body. */
#define NAME_READ_ONLY "=readonly " /* Prefix of the name of a read-only variable. */

#define DECLARATIONS "export declare typeset local readonly"

#define WORD_ENDS " \t\n;&|<>()"

struct shell {
    struct source source; /**< Must be first: substitute() casts a source back to its shell. */
    /* The start and end of the current line's here-documents, which have been read already. */
    const char *documents;
    const char *documents_end;
    bool is_nested;          /**< This script is inside a command, as after `sh -c`. */
    bool cannot_fail;        /**< The last command always succeeds, as `export` does. */
    bool follows_assignment; /**< The current word follows an assignment: B in `A=1 B=2`. */
};

/* shell_scan.c */

bool scan_take(struct shell *shell, const char *sign);
/** Whether one of the blank-separated @p keywords comes next. */
bool scan_is_at(struct shell *shell, const char *keywords);
bool scan_take_keyword(struct shell *shell, const char *keyword);
/** Sets a syntax error unless @p is_there. After an error, the rest of the text is not read. */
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
/** Sets @p name to a value that cannot be known from the file, as `read NAME` does. */
void shell_set_unknown(struct reader *reader, const char *name, int line);
/** Whether @p typed begins with `NAME=`, `NAME+=` or `NAME[index]=`. */
bool shell_is_assignment(const char *typed);
/** If @p words are a built-in such as `export` or `unset`, applies it and returns true. */
bool shell_run_builtin(struct reader *reader, const struct word *words);
/** Makes every variable that changed since the state @p start unknown, as after an `if`. */
void shell_forget(struct reader *reader, const struct binding *start, int line);
