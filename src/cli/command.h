/* Describes a subcommand of `visshim`. To add one, write its file and list it in main.c. */
#pragma once

#include "registry/registry.h"
#include "util/keywords.h"

enum {
    STATUS_FINDINGS = 1,
    STATUS_TROUBLE = 2,
    /* For run and env. Programs seldom use these codes themselves. 125 to 127 are as in env(1). */
    STATUS_BROKEN_RUNTIME = 121,
    STATUS_WRONG_COUNT = 122,
    /* 123 is STATUS_REFUSED, in core/plan/settings.h. */
    STATUS_LAUNCH_TROUBLE = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,

    FLAG_LIMIT = 16,
};

/** An option. Parsing, --help and shell completion all come from this one entry. */
struct flag {
    const char *name; /**< Without its dashes. */
    /**
     * What the help calls its value; NULL if it takes none. Completion offers the lower-case words
     * of a list such as "auto|rank|INDEX", and knows FILE, PID, VENDOR and CODE.
     */
    const char *argument;
    const char *help; /**< Wrapped when it is printed. */
};

struct invocation {
    const struct command *command;
    struct arena *arena;
    /** By the flag's index: NULL if absent, "" for one that takes no value. The last one wins. */
    const char *values[FLAG_LIMIT];
    /** The arguments that are not flags. Ends with NULL. */
    char **operands;
};

enum operands {
    OPERANDS_NONE,
    OPERANDS_ONE,
    OPERANDS_ANY,
    OPERANDS_COMMAND, /**< One or more. All that follows the first belongs to that command. */
};

struct command {
    const char *name;
    const char *summary;     /**< One short line, for `visshim --help`. */
    const char *description; /**< Paragraphs, separated by "\n\n" and wrapped when printed. */
    const char *examples;    /**< Lines for a shell, each ending in "\n". */
    struct flag flags[FLAG_LIMIT];
    enum operands operands;
    const char *operand_name; /**< What the help calls an operand, such as FILE. */
    /** The exit status for bad usage, a failed write to stdout and a lack of memory. */
    int trouble_status;
    int (*main)(const struct invocation *invocation);
};

/* Each is defined in the file of its name, except that env is in run/run.c. */
extern const struct command run_command;
extern const struct command env_command;
extern const struct command doctor_command;
extern const struct command list_command;
extern const struct command ps_command;
extern const struct command inspect_command;
extern const struct command platform_command;

/** The command that is running. main.c fills it in. */
extern struct invocation this_invocation;

/** Prints `visshim COMMAND: text` on stderr and returns the command's trouble_status. */
int command_fail(const struct invocation *invocation, const char *format, ...) PRINTF_LIKE(2);

/** Zeroed memory for @p count items. Without memory, the command ends with its trouble_status. */
void *must_alloc(struct arena *arena, size_t count, size_t size);

/** Copies the @p size bytes at @p item into @p arena. Without memory, it exits as must_alloc(). */
void *must_copy(struct arena *arena, const void *item, size_t size);

/** The position of @p typed in @p keywords ("a|b"); else prints "unknown KIND" and returns -1. */
int command_keyword(const struct invocation *invocation, const char *kind, const char *keywords,
                    const char *typed);

/** The vendor called @p name. If there is none, prints an error and returns NULL. */
const struct vendor *command_vendor(const struct invocation *invocation, const char *name);

/** Reads @p flag, if given, as seconds. Returns 0, or prints an error and returns a status. */
int command_seconds(const struct invocation *invocation, int flag, int *milliseconds);

/** As command_seconds(), for the text @p typed. @p source names the flag or variable for errors. */
int command_read_seconds(const struct invocation *invocation, const char *source, const char *typed,
                         int *milliseconds);
