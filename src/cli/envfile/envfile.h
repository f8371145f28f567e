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

/** How a variable is set at some place in a file. fix.c shows each form. */
enum syntax {
    SYNTAX_SHELL,
    SYNTAX_SETENV,
    SYNTAX_WORD, /**< Before a command, or among its arguments. */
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
    bool is_from_core; /**< It is about a value, and not about how the file sets it. */
};

/** One place that sets or unsets a variable. */
struct assignment {
    const char *name;
    const char *value;   /**< NULL if it is unset or unknown. A default is unknown, yet is here. */
    const char *unknown; /**< Why the file does not settle the value, or NULL. */
    const char *note;
    int line;
    enum syntax syntax;
    size_t serial;              /**< An assignment that is made later has a higher one. */
    struct file_finding *fault; /**< The line does not do what it seems to. */

    /* For the readers. */
    const char *text;    /**< The value with the marks of reader.h. */
    const char *command; /**< The one command that it is for, as in `NAME=1 command`. */
    bool lacks_export;   /**< A program has started while it was set and not exported. */
    bool is_used;        /**< A program gets it, or the file does something else with it. */
    const struct assignment *replacement;
    struct assignment *earlier_mask;
};

/** The devices that the file asks a container runtime or a scheduler for. */
struct device_request {
    int line;                    /**< 0 if it asks for none. */
    int count;                   /**< On one machine; 0 if the file does not tell. */
    const char *devices;         /**< The host's numbers, as in `2,3`, or NULL. */
    const struct vendor *vendor; /**< NULL if the file does not tell. */
    bool is_job;                 /**< A scheduler chooses the devices, and sets the mask. */
    bool is_whole_node;
    bool is_all; /**< Or some of the host's devices, which cannot be counted. */
};

/** What a part of a file says of the programs in it, variables aside. */
struct scope {
    const char *name; /**< `service web`; NULL for the file as a whole. */
    int line;
    enum syntax syntax; /**< For a variable that is not set yet. */
    bool is_container;
    struct device_request request;
};

struct file_command {
    const char *name;
    int line;
    int statement_line; /**< Of `a` in `a && name`, so a new line can go above it. */
    size_t serial;      /**< Of the last assignment before it. */
    struct file_environment *environment;
    struct file_command *next;       /**< In the file. */
    struct file_command *next_alike; /**< In its environment. */
};

/** Commands share an environment if they get their masks and settings from the same lines. */
struct file_environment {
    const char *name; /**< That of its scope, or `command python`; or NULL. */
    int line;
    struct scope scope;
    struct file_command *commands;
    struct file_command *last_command;
    char **variables;                /**< Sorted by name. Those with unknown values are left out. */
    struct assignment **assignments; /**< Of masks and settings, sorted, then NULL. */
    /** The last line that may have changed any variable, such as `source FILE`; or NULL. */
    const struct assignment *doubt;
    bool is_snapshot; /**< As its file is. Its fixes stay lines for a shell. */
    /** After envfile_check_request(): the masks count within devices that a scheduler chooses. */
    bool is_scheduled;
    bool cannot_start; /**< After the same: the host lacks a device that it asks for. */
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
    const char *format; /**< `shell script` */
    bool is_snapshot;   /**< It was saved from a process, as by `env`, and nobody edits it. */
    struct file_environment *environments; /**< At least one. */
    int environment_count;
    struct file_command *commands;
    struct remarks unread;  /**< These may set a mask. */
    struct remarks skipped; /**< These do not. */
    struct remark refusal;  /**< With -EINVAL. Its line is 0 if it is about the whole file. */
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

/** Appends a finding of the core, with its line, and with its edits in the file's syntax. */
void envfile_add_finding(struct arena *arena, struct file_environment *environment,
                         const struct finding *finding);

/**
 * Checks the masks of @p environment against the devices that it asks for, on a host that has
 * @p host_count of @p vendor's, or an unknown number if that is -1. Returns how many devices the
 * masks choose from, or 0 if those are the host's.
 */
int envfile_check_request(struct arena *arena, struct file_environment *environment,
                          const struct vendor *vendor, int host_count);
