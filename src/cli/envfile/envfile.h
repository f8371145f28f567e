/*
 * The environment that each command of a file gets. Pure: no other file is read, and nothing runs.
 * Lines count from 1. Messages, notes, reasons and the names of environments are printable ASCII.
 */
#pragma once

#include "core/findings/finding.h"
#include "registry/registry.h"

enum {
    ENVFILE_SIZE_LIMIT = 16 * 1024 * 1024,
    ENVFILE_REMARK_LIMIT = 8,
};

/** How a line sets a variable, so that a fix can look the same. `forms` in fix.c shows each. */
enum syntax {
    SYNTAX_SHELL,
    SYNTAX_SETENV,
    SYNTAX_WORD, /**< `NAME=1` before a command, or among its arguments. */
    SYNTAX_DOTENV,
    SYNTAX_SYSTEMD,
    SYNTAX_DOCKERFILE,
    SYNTAX_YAML_LIST,
    SYNTAX_YAML_MAP,
    SYNTAX_YAML_PAIR,
    SYNTAX_JSON_LIST,
    SYNTAX_JSON_MAP,
    SYNTAX_JSON_PAIR,
};

struct file_finding {
    struct finding finding;
    int line;
    struct file_finding *next;
    bool is_from_core; /**< It is about the mask's value, and not about the file's syntax. */
};

/** One place that sets or unsets a variable. */
struct assignment {
    const char *name;
    const char *value;   /**< NULL if unset or unknown, but `${X:-0}` gives its default, "0". */
    const char *unknown; /**< Why the value cannot be known from the file, or NULL. */
    const char *note;    /**< A remark for the report, or NULL. */
    int line;
    enum syntax syntax;
    size_t serial;              /**< An assignment that is made later has a higher one. */
    struct file_finding *fault; /**< Set if the line has a mistake, as `NAME = 1` does. */

    /* Only the readers in this folder use the rest. */
    const char *text;    /**< The value, with the MARK_* bytes of reader.h; NULL for an unset. */
    const char *command; /**< The one command that it is for, as in `NAME=1 command`. */
    bool lacks_export;   /**< A program has started while it was set and not exported. */
    bool is_used;        /**< A program or another line uses it, so it is not `mask-unused`. */
    /**
     * Report it only if `lacks_export`, and never as `mask-unused`. This is for a value that an
     * `if` or a loop may have set, and for one that is only read, as in `N=$(echo $NAME | wc -c)`.
     */
    bool may_go_unused;
    bool is_passed_on; /**< A wrapper passes it on by name, as in `docker run -e NAME`. */
    const struct assignment *replacement; /**< For a mask: the next line that sets or unsets it. */
    struct assignment *earlier_mask;      /**< The link of the reader's list `masks`. */
};

/** The devices that the file asks a container runtime or a scheduler for. */
struct device_request {
    int line;                    /**< The line of the request; 0 if there is no request. */
    int count;                   /**< Devices on one machine; 0 if the file does not say. */
    const char *devices;         /**< The host's numbers, as in `2,3`, or NULL. */
    const struct vendor *vendor; /**< NULL if the file does not say. */
    bool is_job;                 /**< A scheduler chooses the devices, and sets the mask. */
    bool is_whole_node;          /**< The job has --exclusive. */
    bool is_all; /**< It asks for all of the host's devices, or for an unknown number. */
};

/** The part of a file that a command is in, such as one service of a Compose file. */
struct scope {
    const char *name; /**< Such as `service web`; NULL for the whole file. */
    int line;
    enum syntax syntax; /**< The syntax of a fix that adds a new variable. */
    bool is_container;
    struct device_request request;
};

struct file_command {
    const char *name;
    int line;
    int statement_line; /**< Where the whole `a && name` begins. A fix can add a line above. */
    size_t serial;      /**< The `serial` of the last assignment before the command. */
    struct file_environment *environment;
    struct file_command *next;       /**< The next command in the file. */
    struct file_command *next_alike; /**< The next command with the same environment. */
};

/** Commands share an environment if they get their masks and settings from the same lines. */
struct file_environment {
    const char *name; /**< The scope's name, or one such as `command python`, or NULL. */
    int line;
    struct scope scope;
    struct file_command *commands;
    struct file_command *last_command;
    char **variables;                /**< `NAME=value`, sorted, without unknown values. */
    struct assignment **assignments; /**< Of masks and settings only. Sorted; ends with NULL. */
    /** The last line that may have changed any variable, such as `source FILE`; or NULL. */
    const struct assignment *doubt;
    bool is_snapshot; /**< A copy of the file's `is_snapshot`. Fixes then stay in shell syntax. */
    /** Set by envfile_check_request(): a scheduler chooses the devices that the masks count in. */
    bool is_scheduled;
    bool cannot_start; /**< Set by envfile_check_request(): the host lacks a requested device. */
    struct file_finding *findings;
    struct file_environment *next;
};

/** A line that was not understood. */
struct remark {
    int line;
    const char *reason;
};

struct remarks {
    int count;
    struct remark first[ENVFILE_REMARK_LIMIT];
};

struct envfile {
    const char *format; /**< Its name for people, such as `shell script`. */
    bool is_snapshot;   /**< The file was saved from a process, as by `env`, not written by hand. */
    struct file_environment *environments; /**< At least one. */
    int environment_count;
    struct file_command *commands;
    struct remarks unread;  /**< Lines that were not understood, and may set a mask. */
    struct remarks skipped; /**< Lines that were not understood, but set no mask. */
    struct remark refusal;  /**< Why -EINVAL was returned. Line 0 means the whole file. */
};

#define ENVFILE_FORMATS "sh|env|systemd|dockerfile|yaml|json"

/**
 * Reads @p bytes as @p format, which is one of ENVFILE_FORMATS. If that is NULL, @p path or the
 * first line tells the format. Returns 0, -EINVAL or -ENOMEM.
 */
int envfile_parse(struct arena *arena, const char *path, const char *format, const char *bytes,
                  size_t size, struct envfile *file);

/** The line of @p environment that sets or unsets @p name, or NULL. */
struct assignment *envfile_assignment(const struct file_environment *environment, const char *name);

/** Appends a finding of the core's checks, with a line number and a fix in the file's syntax. */
void envfile_add_finding(struct arena *arena, struct file_environment *environment,
                         const struct finding *finding);

/**
 * Checks the masks of @p environment against the devices that it asks for, on a host that has
 * @p host_count of @p vendor's, or an unknown number if that is -1. Returns how many devices the
 * masks choose from, or 0 if those are the host's.
 */
int envfile_check_request(struct arena *arena, struct file_environment *environment,
                          const struct vendor *vendor, int host_count);
