/* A command of `visshim`, and what it is given. A new one is a file and a row of main.c's table. */
#pragma once

#include "registry/registry.h"
#include "util/keywords.h"

enum {
    STATUS_FINDINGS = 1,
    STATUS_TROUBLE = 2,
    /* For run and env. Programs seldom use these themselves. The last three are as in env(1). */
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
    /** What is left of the arguments, then NULL. */
    char **operands;
};

enum operands {
    OPERANDS_NONE,
    OPERANDS_ONE,
    OPERANDS_ANY,
    OPERANDS_COMMAND, /**< One or more; whatever follows the first is not a flag of ours. */
};

struct command {
    const char *name;
    const char *summary;     /**< One short line, for `visshim --help`. */
    const char *description; /**< Paragraphs, separated by "\n\n" and wrapped when printed. */
    const char *examples;    /**< Lines for a shell, each ending in "\n". */
    struct flag flags[FLAG_LIMIT];
    enum operands operands;
    const char *operand_name; /**< FILE, COMMAND */
    /** The exit status for bad usage, a failed write to stdout and a lack of memory. */
    int trouble_status;
    int (*main)(const struct invocation *invocation);
};

/* The commands, each defined in the file of its name; env is in run.c. */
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

/** A copy of the @p size bytes at @p item, in the same way. */
void *must_copy(struct arena *arena, const void *item, size_t size);

/** The position of @p typed in @p keywords; or -1, once it has said that this @p kind is unknown.
 */
int command_keyword(const struct invocation *invocation, const char *kind, const char *keywords,
                    const char *typed);

/** The vendor called @p name. If there is none, says so, with the nearest name, and gives NULL. */
const struct vendor *command_vendor(const struct invocation *invocation, const char *name);

/** Reads @p flag as a duration, if it was given. Returns 0, or a status once it has said why. */
int command_seconds(const struct invocation *invocation, int flag, int *milliseconds);

/** The same for @p typed, which was given in @p source: a flag or a variable. */
int command_read_seconds(const struct invocation *invocation, const char *source, const char *typed,
                         int *milliseconds);
