/* The model that every format is read into: variables as they change, and the environments made. */
#pragma once

#include <string.h>

#include "cli/envfile/model.h"
#include "cli/envfile/words.h"

/*
 * Marks within a value while it is being worked out. They are Unicode noncharacters, so they pass
 * through every reader, also when a script writes a file of another format.
 */
#define MARK_UNKNOWN "\xef\xb7\x90" /* Text that the file does not tell. */
#define MARK_DEFAULT                                                                          \
    "\xef\xb7\x91"               /* What follows holds unless a variable from outside is set. \
                                  */
#define MARK_JOIN "\xef\xb7\x92" /* A continued line, kept so that lines can be counted. */

#define NESTING_REFUSAL "it is nested past the limit of 64 levels"

struct symbol {
    const char *name;
    bool is_decisive;
    struct binding *current;
    int writes; /**< How many places in the file may assign to it. */
    /** What a shell function of this name leaves changed. */
    const struct change *changes;
    struct node *anchored; /**< What a YAML anchor of this name stands for. */
};

/** Bindings form a chain, the latest first. Any of them stands for the state after it was made. */
struct binding {
    struct assignment assignment;
    const char *text; /**< The value with its marks; NULL if it is unset. */
    struct symbol *symbol;
    size_t serial;
    struct binding *earlier;
    struct binding *shadowed; /**< The symbol's binding before this one. */
    struct binding *decisive; /**< The latest that bears on the devices, which may be this one. */
    bool is_exported;
    bool is_local;
    bool is_used;    /**< It is part of some environment. */
    bool is_emitted; /**< An environment was made while it was the latest decisive one. */
};

struct reader {
    struct arena *arena;
    struct envfile *file;
    const char *whole_text;
    struct scope scope;
    struct binding *latest;
    struct file_environment **end;
    void *symbols;
    size_t serial;
    size_t growth;
    size_t nodes;
    int depth;
    int embedded; /**< How many texts within texts are open. */
    bool has_counted_writes;
    bool is_batch_job;
};

/** A text, and a place in it whose line is known. */
struct source {
    const char *at;
    int line;
};

/** The line of @p at. It costs the distance from the last question. */
int source_line(struct source *source, const char *at);

/* Limits. Once one is passed, reader_ok() is false, and every reader stops. */

bool reader_ok(const struct reader *reader);
void reader_refuse(struct reader *reader, int line, const char *reason);
bool reader_grow(struct reader *reader, int line, size_t bytes);
/** Goes one level deeper. If it returns true, the caller lowers `depth` afterwards. */
bool reader_descend(struct reader *reader, int line);

/* Variables. Those that return a pointer return NULL without memory. */

struct symbol *reader_symbol(struct reader *reader, const char *name, size_t length);
/** Sets and exports @p name. A NULL @p text unsets it. */
struct binding *reader_set(struct reader *reader, const char *name, const char *text, int line,
                           enum syntax syntax);
struct binding *reader_set_unknown(struct reader *reader, const char *name, const char *reason,
                                   int line, enum syntax syntax);
/** Sets and exports @p name with the value and the line of @p old. */
struct binding *reader_copy(struct reader *reader, const char *name, const struct binding *old);
/** Takes `NAME=value`; a lone `NAME` takes its value from outside the file. */
struct binding *reader_set_entry(struct reader *reader, const char *entry, int line,
                                 enum syntax syntax);
/** Takes back the bindings made since @p state, which is in the current chain. */
void reader_undo(struct reader *reader, struct binding *state);
/** Makes @p state current, whichever chain it is in. NULL is the state with no variable. */
void reader_switch(struct reader *reader, struct binding *state);

/** Gives a decisive @p binding a fault, whose fix sets it to @p meant, or just exports it. */
void reader_fault(struct reader *reader, struct binding *binding, enum finding_code code,
                  const char *message, const char *meant);
/** The fault of a mask that ends at a @p separator, so that @p rest is lost. */
void reader_fault_split(struct reader *reader, struct binding *binding, const char *separator,
                        const char *rest);

/* Environments. */

/** Opens a part of the file within the current one, and returns the scope to restore after it. */
struct scope reader_enter(struct reader *reader, const char *name, int line, enum syntax syntax);
/** Adds a note to the environments that the current scope makes from here on. */
void reader_note(struct reader *reader, const char *text);
/** Says that the scope takes variables from @p what, which is not read. */
void reader_note_other_file(struct reader *reader, int line, const char *what);
/** Makes an environment of the current scope and variables. */
void reader_emit(struct reader *reader);
/** The same, if a decisive binding since @p state is in no environment yet. */
void reader_emit_unused(struct reader *reader, const struct binding *state);

void reader_remark(struct reader *reader, enum remark_kind kind, int line, const char *text,
                   const char *reason);
/** For text that a reader has no use for: remarks on it if it seems to set a mask. */
void reader_pass_over(struct reader *reader, int line, const char *text, const char *reason);

/** @p text without its marks; `?` stands for what is unknown. */
const char *reader_plain(struct reader *reader, const char *text);

/** Frees what is not in the arena. */
void reader_release(struct reader *reader);
