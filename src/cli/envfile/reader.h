/*
 * What the readers of all formats share. A file flows through this folder in four steps:
 *  1. envfile.c decodes the bytes, and picks a reader such as shell_read() or yaml_read().
 *  2. The reader follows the file, running nothing, and keeps track of the variables (reader.c).
 *  3. At each command, wrappers.c applies `sudo`, `ssh` or `srun`, to reach the real program.
 *  4. verdict.c saves the variables that the program gets. Doctor then checks their masks.
 *
 *  binding  A variable's state after one line: its assignment, and whether it is exported.
 *  doubt    A line that may have changed any variable, such as `source FILE`.
 *  verdict  The saved variables of one program: a `struct file_environment`.
 *  fault    A finding about how the file sets a mask, such as `NAME = 1`, not about its value.
 */
#pragma once

#include <setjmp.h>
#include <string.h>

#include "cli/envfile/envfile.h"
#include "util/text.h"

enum {
    DEPTH_LIMIT = 64,
};

/* Marks inside a value's text. They are Unicode noncharacters, so no real text has them. */
#define MARK_UNKNOWN                                                                              \
    "\xef\xb7\x90"                  /* Stands for text that the file does not give, such as `$1`. \
                                     */
#define MARK_DEFAULT "\xef\xb7\x91" /* A default follows, such as the 0 of `${GPU:-0}`. */
#define MARK_RANK "\xef\xb7\x92"    /* $SLURM_LOCALID or the like, expanded outside any rank. */
#define MARK_SPLIT "\xef\xb7\x93"   /* A blank at which a shell starts another word. */

/* Names of bindings that are not variables. A real variable cannot have `=` in its name. */
#define NAME_DOUBT "=doubt" /* Any variable may have changed here. */
#define NAME_CHILD "=child" /* A new shell starts here, and sees only what is exported. */

#define READS_ANOTHER_FILE "it reads another file, which doctor does not open"
#define SLURM_EXPORT_VARIABLE "SLURM_EXPORT_ENV" /* sbatch passes its --export to srun in this. */

enum export {
    EXPORT_NO,
    EXPORT_YES,
    EXPORT_MAYBE, /**< It depends on a branch, or on a line that is a doubt. */
};

/**
 * Bindings form a chain, the latest first, and never change. So one pointer is the whole state of
 * the variables: a subshell or a service saves it, and puts it back at its end.
 */
struct binding {
    const char *name;
    struct assignment *assignment; /**< NULL if the value is not from this file. */
    enum export export;
    size_t depth; /**< The length of the chain, with this binding. */
    const struct binding *earlier;
};

/** The masks that a wrapper such as sudo does not pass on to its command. */
struct loss {
    struct assignment *masks[4];
    struct file_finding *finding; /**< `mask-lost`, reported if the command gets no other mask. */
};

/** The reader's current state. Save it before a subshell or a service, and restore it after. */
struct context {
    const struct binding *state;
    struct scope scope;
    struct loss loss;
    const struct file_finding *argument_fault; /**< For a misplaced mask, as in `app NAME=1`. */
    const struct word *launcher;               /**< The `srun` or `mpirun` before the command. */
    const struct word *rank_command;           /**< The first word after that launcher's options. */
    bool is_captured;                          /**< The output is captured, as within `$(...)`. */
};

struct reader {
    struct arena *arena;
    struct envfile *file;
    jmp_buf refused; /**< Where reader_refuse() jumps to. */
    struct context now;
    struct assignment *masks; /**< Every assignment to a mask so far, the latest first. */
    struct file_command *last_command;
    int statement_line;
    int dry_runs; /**< While above 0, commands get no verdict. See dry_run() in shell.c. */
    int depth;
    size_t serial;
    size_t work;            /**< The total of reader_spend(). */
    bool is_sourced;        /**< The file is like .bashrc: a shell keeps its variables. */
    bool is_format_certain; /**< The file's name or --format gave the format; it is no guess. */
};

/* reader.c */

/** Gives up on the file, by longjmp() to envfile_parse(). Any function here may, at a limit. */
_Noreturn void reader_refuse(struct reader *reader, int line, const char *reason);
/** Zeroed memory. It counts as work, since a few bytes of a file can cause large allocations. */
void *reader_alloc(struct reader *reader, size_t size);
/** Adds @p work, in bytes or steps, to the total. Refuses the file if that passes 64 MiB. */
void reader_spend(struct reader *reader, size_t work);
/** Raises `depth`, and refuses the file past DEPTH_LIMIT. The caller lowers it afterwards. */
void reader_descend(struct reader *reader, int line);

/** A growing string. Initialise it as `{.reader = reader}`. */
struct buffer {
    struct reader *reader;
    char *text;
    size_t length;
    size_t room;
};

void buffer_add(struct buffer *buffer, const char *text, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
const char *buffer_text(const struct buffer *buffer);

const char *copy_between(struct reader *reader, const char *start, const char *end);
/** A copy of @p text up to the first of @p stops. */
const char *copy_until(struct reader *reader, const char *text, const char *stops);

/** Whether some of @p text is unknown, or is a default that may be replaced. */
bool has_unknown(const char *text);
bool begins_unknown(const char *text);
/** @p text without its marks; `?` stands for what is unknown. */
const char *text_unmarked(struct reader *reader, const char *text);

/** The latest binding of @p name, or NULL. */
const struct binding *reader_find(struct reader *reader, const struct binding *state,
                                  const char *name);
/** The binding of @p name that a shell sees now. After a doubt: no assignment, and EXPORT_MAYBE. */
struct binding reader_get(struct reader *reader, const char *name);
struct binding reader_get_in(struct reader *reader, const struct binding *state, const char *name);
/** As reader_get(), and marks the assignment as used. */
struct binding reader_use(struct reader *reader, const char *name);
void reader_bind(struct reader *reader, const char *name, struct assignment *assignment,
                 enum export export);
/** Sets @p name to @p text from here on, or unsets it if @p text is NULL. */
struct assignment *reader_assign(struct reader *reader, const char *name, const char *text,
                                 int line, enum syntax syntax, enum export export);
/** Exports `NAME=value`. A lone `NAME` takes its value from outside the file. */
struct assignment *reader_set_entry(struct reader *reader, const char *entry, int line,
                                    enum syntax syntax);
/** Exports @p name with the value that @p outer exports, as `docker run -e NAME` does. */
void reader_pass_on(struct reader *reader, const char *name, const struct binding *outer, int line);
/** Marks the current assignments as used, so that none is reported as `mask-unused`. */
void reader_use_masks(struct reader *reader);
/** Adds a doubt: after @p line, no earlier value is certain. @p reason is shown to the user. */
void reader_doubt(struct reader *reader, int line, const char *reason);
/** Call it right after reader_doubt(), to put that doubt on all earlier verdicts too. */
void reader_doubt_all(struct reader *reader);
void remarks_add(struct remarks *remarks, struct remark remark);
/** Adds to `unread` a line that may set a mask but was not understood, and adds a doubt. */
void reader_unread(struct reader *reader, int line, const char *reason);
/** Calls reader_unread() if @p text seems to set a mask. Returns whether it does. */
bool reader_skip(struct reader *reader, int line, const char *text, const char *reason);
/** Enters a scope such as `service web`. Returns the old context, for the caller to restore. */
struct context reader_enter(struct reader *reader, const char *kind, const char *name, int line,
                            enum syntax syntax);

/* verdict.c */

/** Saves the current variables as those of the program @p command, which may be NULL. */
void verdict_add(struct reader *reader, const char *command, int line);
/** Reports each mask that no program gets. */
void verdict_finish(struct reader *reader);

/* fix.c */

/** The text that sets @p name in @p syntax, such as `ENV NAME="value"`. */
const char *fix_setting(struct arena *arena, const char *name, const char *value,
                        enum syntax syntax);
/** The advice `remove NAME from line 3`. */
const char *fix_removal(struct arena *arena, const struct assignment *assignment);
/** The command @p words with @p added in front of @p place, and without @p removed. */
const char *fix_command(struct reader *reader, const struct word *words, const struct word *place,
                        const char *added, const struct word *removed);
struct file_finding *fault_make(struct reader *reader, enum finding_code code, int line,
                                const char *variable, const char *message, const char *advice);
/** Puts a copy of @p fault at the head of the findings of @p environment. */
void fault_add(struct arena *arena, struct file_environment *environment,
               const struct file_finding *fault);
/** Gives a mask or a setting a file-syntax fault, whose fix sets it to @p meant. */
void fault_syntax(struct reader *reader, struct assignment *assignment, const char *message,
                  const char *meant);
/** If @p assignment has a fault, makes its fix move the line to @p place: `under [Service]`. */
void fault_move(struct reader *reader, const struct assignment *assignment, const char *place);
/** Adds the fault of `NAME=0 1`, where the @p separator ("blank") cuts off the @p rest ("1"). */
void fault_split(struct reader *reader, struct assignment *assignment, const char *separator,
                 const char *rest);
/** Calls fault_split() if words such as `1` follow @p word. Returns the mask's last word. */
const struct word *fault_check_split(struct reader *reader, struct assignment *assignment,
                                     const struct word *word);
/** Exports @p word, which is `NAME=value`, and returns the result of fault_check_split(). */
const struct word *word_assign(struct reader *reader, const struct word *word, enum syntax syntax);
/** Leaves the devices open if a mask is set within the value, as in `A="1 NAME=2"`. */
void fault_check_swallowed(struct reader *reader, const struct assignment *assignment);

/* names.c */

/** Whether @p word is one of the blank-separated words of @p list, which may be NULL. */
bool is_one_of(const char *word, const char *list);
/** The length of the variable name that begins at @p at; 0 if none begins there. */
size_t name_length(const char *at);
const char *name_at(struct reader *reader, const char *at);
bool is_assignment(const char *word);
bool is_mask_assignment(const char *word);
/** Whether @p name is a mask, looks like one, or is a setting such as CUDA_DEVICE_ORDER. */
bool name_matters(const char *name);
/** Whether @p word could be the rest of a list of devices: `1`, `,2`, `GPU-1a`. */
bool continues_mask(const char *word);
/** Finds the first name in @p text for which name_matters(), skipping `$NAME`; or NULL. */
const char *find_mask_name(const char *text);
/** As find_mask_name(), but only where the name seems to be set or unset, in any language. */
const char *find_mask_setting(const char *text);
/** The vendor that a driver or a resource such as `nvidia.com/gpu` is named after, or NULL. */
const struct vendor *vendor_named_in(const char *text);

/* word.c */

enum dialect {
    DIALECT_QUOTES,  /**< Quotes and backslashes, and no `$`. */
    DIALECT_SYSTEMD, /**< As DIALECT_QUOTES, plus C's escapes and specifiers such as %i. */
    /* In the dialects below, word_read() expands `$`. */
    DIALECT_DOCKERFILE, /**< Also used for .env files. */
    DIALECT_SHELL,
    DIALECT_COMPOSE,
    DIALECT_KUBERNETES,
    DIALECT_OTHER, /**< A tool that we do not know, so any `$` may be filled in. */
};

/** A cursor in a text. `at` is the next byte to read. */
struct source {
    struct reader *reader;
    const char *at;
    int line; /**< The line number at `counted`. source_line() brings both up to `at`. */
    enum dialect dialect;
    const char *counted;
    const char *error;      /**< Why a word could not be read, or NULL. */
    bool only_prints;       /**< In `echo $NAME`, which does not count as a use of the mask. */
    bool keeps_words_whole; /**< Do not split `$NAME` at blanks, as in a shell's assignment. */
    /** For a shell: follows the `$(...)` or backquotes at `at`, and moves past them. */
    void (*substitute)(struct source *source);
};

struct word {
    const char *text;  /**< Without quotes, and with its variables filled in. */
    const char *typed; /**< As it stands in the file. */
    int line;
    struct word *next;
};

struct source source_make(struct reader *reader, const char *text, int line, enum dialect dialect);
int source_line(struct source *source);
/** Moves past blanks and backslash-newlines, and returns the next byte. */
char source_skip_blanks(struct source *source);
const char *next_line(const char *at);
/**
 * Reads one line, with the lines that continue it after @p escape. Among those it drops any that
 * begins with one of @p comments. Each break becomes a backslash-newline, to keep line numbers.
 */
const char *source_take_line(struct source *source, char escape, const char *comments);
/** Reads the body of a here-document, and moves past the @p delimiter line that ends it. */
const char *source_take_document(struct source *source, const char *delimiter, bool skips_tabs);
/** Reads one word, up to the first byte of @p stops that is outside quotes. */
struct word *word_read(struct source *source, const char *stops);
/** All words up to the end of the text, or up to the one that sets `error`. */
struct word *words_read(struct source *source);
struct word *word_make(struct reader *reader, const char *text, const char *typed, int line);
/** Joins the words from @p word to just before @p end (NULL for all), each after a blank. */
const char *words_join(struct reader *reader, const struct word *word, const struct word *end);
/** The address of the list's final NULL, where the next word can be appended. */
struct word **words_end(struct word **words);
/** The printable name of the program that @p word starts. */
const char *word_program(struct reader *reader, const struct word *word);
/** @p text with its variables filled in. Quotes stay, as they do in a here-document. */
const char *text_expand(struct reader *reader, const char *text, int line, enum dialect dialect);

/* request.c */

/** Records that the container asks for `all`, `2` or `device=2,3`, as with Docker's --gpus. */
void request_add_gpus(struct reader *reader, const char *text, int line);
/** Records a request for a CDI name such as `nvidia.com/gpu=2`, or a path such as /dev/kfd. */
void request_add_device(struct reader *reader, const char *text, int line);

/* Commands: command.c, wrappers.c, scheduler.c and shell.c. */

/** A command such as `sudo env NAME=1 app`, while its wrappers are taken off one by one. */
struct command_line {
    const struct word *rest;
    const struct word *input;    /**< A here-document, or NULL. */
    const struct word *script;   /**< What a shell runs in place of the rest, as after `sh -c`. */
    const struct word *stand_in; /**< The wrapper that gets the verdict if no program follows it. */
    const struct word *start;    /**< The word after the last wrapper that may drop variables. */
    bool takes_assignments;      /**< `NAME=1` may go in front of `start` without `env`. */
};

/** Returns the program behind the wrappers; NULL if it uses no GPU, or if `line->script` is set. */
const struct word *command_find_program(struct reader *reader, struct command_line *line);
/** Follows the command @p words, and gives its program a verdict. Restores `reader->now` after. */
void command_run(struct reader *reader, const struct word *words, const struct word *input);
/** As command_run(), but a container or service always gets a verdict, even for `sleep`. */
void command_run_service(struct reader *reader, const struct word *words);
/** Adds a doubt if the argument @p word may set a mask, or may start a wrapper such as sudo. */
void command_check_argument(struct reader *reader, const struct word *word, bool may_be_command);
/** Applies the wrapper at `line->rest` and moves past it. Returns false if there is none. */
bool wrapper_follow(struct reader *reader, struct command_line *line);
bool wrapper_may_change_variables(const struct word *word);
/** Reads the #SBATCH, #PBS and similar lines at the start of @p text. */
void scheduler_read_directives(struct reader *reader, const char *text, int line);
/** Records a request for GPUs, if @p option and @p value are one, such as `--gres gpu:2`. */
void scheduler_read_option(struct reader *reader, const char *option, const char *value, int line);
/** Applies a list such as `ALL,NAME=1,OTHER`. A lone name takes its value from @p outer. */
void scheduler_export(struct reader *reader, const char *list, int line,
                      const struct binding *outer);
/** Follows one line of shell with those that continue it, and returns where they end. */
const char *shell_run_line(struct reader *reader, const char *text, int line);
/** Follows a script as a new shell would run it, with only the exported variables. */
void shell_run_script(struct reader *reader, const char *text, int line);

/* One reader for each format. The lines of @p text must end in "\n", not in CR LF. */

void list_read(struct reader *reader, const char *text);
/** Reads entries that end in NUL, as from `env -0` or /proc/PID/environ. */
void list_read_records(struct reader *reader, const char *text, size_t size);
void shell_read(struct reader *reader, const char *text);
void systemd_read(struct reader *reader, const char *text);
void dockerfile_read(struct reader *reader, const char *text);
void yaml_read(struct reader *reader, const char *text);
void json_read(struct reader *reader, const char *text);
