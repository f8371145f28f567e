/* What the readers of all formats share: words, variables as they change, and limits. */
#pragma once

#include <setjmp.h>
#include <string.h>

#include "cli/envfile/envfile.h"
#include "util/text.h"

enum {
    DEPTH_LIMIT = 64,
};

/* Marks within a value. They are Unicode noncharacters, so no real text has them. */
#define MARK_UNKNOWN "\xef\xb7\x90" /* Text that the file does not tell. */
#define MARK_DEFAULT "\xef\xb7\x91" /* What follows holds unless a value comes from outside. */
#define MARK_RANK "\xef\xb7\x92"    /* $SLURM_LOCALID or the like, expanded outside any rank. */
#define MARK_SPLIT "\xef\xb7\x93"   /* A blank at which a shell starts another word. */

/* Names of bindings that are no variables. No variable has a `=` in its name. */
#define NAME_DOUBT "=doubt" /* Any variable may have changed here. */
#define NAME_CHILD "=child" /* A new shell starts here, and sees only what is exported. */

#define READS_ANOTHER_FILE "it reads another file, which doctor does not open"
#define SLURM_EXPORT_VARIABLE "SLURM_EXPORT_ENV" /* sbatch passes its --export to srun in this. */

enum export {
    EXPORT_NO,
    EXPORT_YES,
    EXPORT_MAYBE,
};

/**
 * Bindings form a chain, the latest first, and never change. So one pointer is the whole state of
 * the variables: a subshell or a service saves it, and puts it back at its end.
 */
struct binding {
    const char *name;
    struct assignment *assignment; /**< NULL if the value is not from this file. */
    enum export export;
    size_t depth;
    const struct binding *earlier;
};

/** The masks that a wrapper such as sudo keeps from the command behind it. */
struct loss {
    struct assignment *masks[4];
    struct file_finding *finding; /**< For a command that gets no other mask; or NULL. */
};

/** All that a part of a file can change for the commands in it. */
struct context {
    const struct binding *state;
    struct scope scope;
    struct loss loss;
    const struct file_finding *argument_fault; /**< As in `app NAME=1`. */
    const struct word *launcher;               /**< `srun`, for the commands that it starts. */
    const struct word *rank_command;           /**< The first word after that launcher's options. */
    bool is_captured;                          /**< The output is used, as within `$(...)`. */
};

struct reader {
    struct arena *arena;
    struct envfile *file;
    jmp_buf refused;
    struct context now;
    struct assignment *masks; /**< Every one that is set, the latest first. */
    struct file_command *last_command;
    int statement_line;
    int rehearsals; /**< While above 0, commands get no verdict. See rehearse() in shell.c. */
    int depth;
    size_t serial;
    size_t work;
    bool is_sourced;        /**< Like .bashrc, it leaves its variables to a shell. */
    bool is_format_certain; /**< The name or --format tells it, and not only the first line. */
};

/* reader.c */

/** Ends the reading, by a long jump to envfile_parse(). So do limits and a lack of memory. */
_Noreturn void reader_refuse(struct reader *reader, int line, const char *reason);
/** Its size is spent, since a few bytes of a file can make a word, a binding or a node. */
void *reader_alloc(struct reader *reader, size_t size);
/** Counts bytes or steps towards the limit on what a file may cost. */
void reader_spend(struct reader *reader, size_t work);
/** Goes one level deeper. The caller lowers `depth` afterwards. */
void reader_descend(struct reader *reader, int line);

/** Text that grows. Start from `{reader}`. */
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
/** What a shell knows of @p name. After a doubt, that is no assignment and EXPORT_MAYBE. */
struct binding reader_get(struct reader *reader, const char *name);
struct binding reader_get_in(struct reader *reader, const struct binding *state, const char *name);
/** As reader_get(), for a line that makes use of the value. */
struct binding reader_use(struct reader *reader, const char *name);
void reader_bind(struct reader *reader, const char *name, struct assignment *assignment,
                 enum export export);
/** A NULL @p text unsets @p name. */
struct assignment *reader_assign(struct reader *reader, const char *name, const char *text,
                                 int line, enum syntax syntax, enum export export);
/** Exports `NAME=value`. A lone `NAME` takes its value from outside the file. */
struct assignment *reader_set_entry(struct reader *reader, const char *entry, int line,
                                    enum syntax syntax);
/** Exports @p name with the value that @p outer exports, as `docker run -e NAME` does. */
void reader_pass_on(struct reader *reader, const char *name, const struct binding *outer, int line);
/** Notes that the values in force may not be blamed as unused. */
void reader_use_masks(struct reader *reader);
/** From here on, no earlier value is certain. */
void reader_doubt(struct reader *reader, int line, const char *reason);
/** Gives the latest doubt to the environments that have their verdict already. */
void reader_doubt_all(struct reader *reader);
void remarks_add(struct remarks *remarks, struct remark remark);
/** For a line that may set a mask and is not understood. It is a doubt too. */
void reader_unread(struct reader *reader, int line, const char *reason);
/** The same, only if @p text seems to set a mask. Returns whether it does. */
bool reader_pass_over(struct reader *reader, int line, const char *text, const char *reason);
/** Opens a named part of the file, and returns the context to put back after it. */
struct context reader_enter(struct reader *reader, const char *kind, const char *name, int line,
                            enum syntax syntax);

/* verdict.c */

/** Records the current variables, as those that the program @p command gets. It may be NULL. */
void verdict_add(struct reader *reader, const char *command, int line);
/** Reports each mask that no program gets. */
void verdict_finish(struct reader *reader);

/* fix.c */

/** `ENV NAME="value"`, or the same in another syntax. */
const char *fix_setting(struct arena *arena, const char *name, const char *value,
                        enum syntax syntax);
/** `remove NAME from line 3` */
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
/** Says where the fix of that fault must go, such as `under [Service]`, if there is a fault. */
void fault_move(struct reader *reader, const struct assignment *assignment, const char *place);
/** The fault of a mask that ends at a @p separator, so that @p rest is lost. */
void fault_split(struct reader *reader, struct assignment *assignment, const char *separator,
                 const char *rest);
/** Faults @p assignment if words such as `1` go on with it after @p word. Returns the last one. */
const struct word *fault_check_split(struct reader *reader, struct assignment *assignment,
                                     const struct word *word);
/** Exports @p word, which is `NAME=value`, and makes the same check. */
const struct word *word_assign(struct reader *reader, const struct word *word, enum syntax syntax);

/* names.c */

/** Whether @p word is one of the blank-separated words of @p list, which may be NULL. */
bool is_one_of(const char *word, const char *list);
/** The length of the variable's name at @p at. */
size_t name_length(const char *at);
const char *name_at(struct reader *reader, const char *at);
bool is_assignment(const char *word);
bool is_mask_assignment(const char *word);
/** Whether it is a mask, looks like one, or is a setting that changes what a mask gives. */
bool name_matters(const char *name);
/** Whether @p word could be the rest of a list of devices: `1`, `,2`, `GPU-1a`. */
bool continues_mask(const char *word);
/** The first name in @p text that matters and is not just read, as `$NAME` is; or NULL. */
const char *find_mask_name(const char *text);
/** The same, for one that seems to be assigned to, in whatever language. */
const char *find_mask_setting(const char *text);
/** The vendor that a driver or a resource such as `nvidia.com/gpu` is named after, or NULL. */
const struct vendor *vendor_named_in(const char *text);

/* word.c */

enum dialect {
    DIALECT_QUOTES,  /**< Quotes and backslashes, and no `$`. */
    DIALECT_SYSTEMD, /**< The same, with the escapes of C and with %i. */
    /* From here on, a word may have variables in it. */
    DIALECT_DOCKERFILE, /**< Of dotenv files too. */
    DIALECT_SHELL,
    DIALECT_COMPOSE,
    DIALECT_KUBERNETES,
    DIALECT_OTHER, /**< A tool that we do not know, so any `$` may be filled in. */
};

/** A place in a text. */
struct source {
    struct reader *reader;
    const char *at;
    int line; /**< Of `counted`. */
    enum dialect dialect;
    const char *counted;
    const char *error;      /**< Why a word could not be read, or NULL. */
    bool only_prints;       /**< As `echo $NAME` does, which is no use of a mask. */
    bool keeps_words_whole; /**< As a shell does in an assignment. */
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
 * Takes a line with those that continue it by @p escape, less the @p comments among them. Each
 * break becomes a backslash-newline, so that lines can still be counted.
 */
const char *source_take_line(struct source *source, char escape, const char *comments);
/** Takes the lines of a here-document, and the @p delimiter after them. */
const char *source_take_document(struct source *source, const char *delimiter, bool skips_tabs);
/** Reads up to the first of @p stops that is not quoted. */
struct word *word_read(struct source *source, const char *stops);
/** All words up to the end of the text, or up to the one that sets `error`. */
struct word *words_read(struct source *source);
struct word *word_make(struct reader *reader, const char *text, const char *typed, int line);
/** The texts from @p word up to @p end, which may be NULL, each after a blank. */
const char *words_join(struct reader *reader, const struct word *word, const struct word *end);
/** The NULL at the end of a list, where the next word goes. */
struct word **words_end(struct word **words);
/** The printable name of the program that @p word starts. */
const char *word_program(struct reader *reader, const struct word *word);
/** @p text with its variables filled in. Quotes stay, as they do in a here-document. */
const char *text_expand(struct reader *reader, const char *text, int line, enum dialect dialect);

/* request.c */

/** Gives the container `all`, a count or `device=2,3`, as Docker's --gpus does. */
void request_add_gpus(struct reader *reader, const char *text, int line);
/** The same for a CDI name such as `nvidia.com/gpu=2`, or a path such as /dev/kfd. */
void request_add_device(struct reader *reader, const char *text, int line);

/* Commands: command.c, wrappers.c, scheduler.c and shell.c. */

/** A command, as its wrappers are taken off one by one. */
struct command_line {
    const struct word *rest;
    const struct word *input;    /**< A here-document, or NULL. */
    const struct word *script;   /**< What a shell runs in place of the rest, as after `sh -c`. */
    const struct word *stand_in; /**< A wrapper that gets the verdict if no word is left. */
    const struct word *start;    /**< No wrapper from here on could drop a variable. */
    bool takes_assignments;      /**< `NAME=1` may go in front of `start` without `env`. */
};

/** The program that needs a verdict, or NULL. It may put a script into @p line instead. */
const struct word *command_find_program(struct reader *reader, struct command_line *line);
/** Gives a verdict to the program that @p words start. The context stays as it is. */
void command_run(struct reader *reader, const struct word *words, const struct word *input);
/** The same for a container or a service, which gets a verdict whatever @p words start. */
void command_run_service(struct reader *reader, const struct word *words);
/** Doubts the environment if an argument may set a mask, or start a wrapper such as sudo. */
void command_check_argument(struct reader *reader, const struct word *word, bool may_be_command);
/** Applies the wrapper at `line->rest` and moves past it. Returns false if there is none. */
bool wrapper_follow(struct reader *reader, struct command_line *line);
bool wrapper_may_change_variables(const struct word *word);
/** Reads the #SBATCH lines and their kin at the head of @p text. */
void scheduler_read_directives(struct reader *reader, const char *text, int line);
/** Notes a request for GPUs, if @p option with @p value is one. */
void scheduler_read_option(struct reader *reader, const char *option, const char *value, int line);
/** Applies a list such as `ALL,NAME=1,OTHER`. A lone name takes its value from @p outer. */
void scheduler_export(struct reader *reader, const char *list, int line,
                      const struct binding *outer);
/** Follows one line of shell with those that continue it, and returns where they end. */
const char *shell_run_line(struct reader *reader, const char *text, int line);
/** Follows a script, in a new shell. */
void shell_run_script(struct reader *reader, const char *text, int line);

/* The formats. Each takes a text whose lines end in "\n". */

void list_read(struct reader *reader, const char *text);
/** `env -0` and /proc/PID/environ. */
void list_read_records(struct reader *reader, const char *text, size_t size);
void shell_read(struct reader *reader, const char *text);
void systemd_read(struct reader *reader, const char *text);
void dockerfile_read(struct reader *reader, const char *text);
void yaml_read(struct reader *reader, const char *text);
void json_read(struct reader *reader, const char *text);
