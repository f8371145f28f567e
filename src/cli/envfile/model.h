/* What is read from a file, whatever its format: environments, and the lines that make them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/findings/finding.h"
#include "registry/registry.h"

enum {
    ENVFILE_SIZE_LIMIT = 16 * 1024 * 1024,
    ENVFILE_DEPTH_LIMIT = 64,
    ENVFILE_ENVIRONMENT_LIMIT = 4096,
    ENVFILE_SETTING_LIMIT = 256, /**< Masks and settings in one environment. */
    /** Of YAML and JSON, with each alias counted as what it stands for. */
    ENVFILE_NODE_LIMIT = 1000 * 1000,
    /** Bytes that substitutions, aliases and the copies for each environment may add. */
    ENVFILE_GROWTH_LIMIT = 64 * 1024 * 1024,
    ENVFILE_REMARK_LIMIT = 8,
};

/** How a variable is set at some place in a file. */
enum syntax {
    SYNTAX_SHELL,      /**< export NAME=value */
    SYNTAX_SETENV,     /**< setenv NAME value */
    SYNTAX_WORD,       /**< NAME=value, before a command or among its arguments */
    SYNTAX_DOTENV,     /**< NAME=value, as a line */
    SYNTAX_SYSTEMD,    /**< Environment="NAME=value" */
    SYNTAX_DOCKERFILE, /**< ENV NAME="value" */
    SYNTAX_YAML_LIST,  /**< - "NAME=value" */
    SYNTAX_YAML_MAP,   /**< NAME: "value" */
    SYNTAX_YAML_PAIR,  /**< - {name: NAME, value: "value"} */
    SYNTAX_JSON_LIST,  /**< "NAME=value" */
    SYNTAX_JSON_MAP,   /**< "NAME": "value" */
    SYNTAX_JSON_PAIR,  /**< {"name": "NAME", "value": "value"} */
};

/** Lines count from 1. Notes, reasons and names of environments are printable ASCII. */
struct assignment {
    const char *name;
    const char *value; /**< NULL if the line unsets it, or if the value is unknown. */
    int line;
    enum syntax syntax;
    const char *unknown; /**< Why the file does not tell the value, or NULL. */
    const char *note;
    bool lacks_export; /**< It is checked as if it had one, since it may get one from outside. */
    /** The line does not do what it seems to. The fix is a shell's, as those of the core are. */
    const struct finding *fault;
    bool is_cut_short; /**< By that fault, the value is not the one that was meant. */
};

/** The devices that the file asks a container runtime or a scheduler for. */
struct device_request {
    int line;                    /**< 0 if it asks for none. */
    int count;                   /**< 0 if the file does not tell. */
    const struct vendor *vendor; /**< NULL if the file does not tell. */
};

struct file_note {
    const char *text;
    const struct file_note *earlier;
};

/** What a part of a file says of the programs in it, variables aside. */
struct scope {
    const char *name; /**< `service web`; NULL for the file as a whole. */
    int line;
    enum syntax syntax; /**< For a variable that is not set yet. */
    bool is_container;
    struct device_request request;
    const struct file_note *notes;
};

struct file_environment {
    struct scope scope;
    /** Sorted by name. A name occurs once. Those with unknown values are left out. */
    char **variables;
    /** The lines that bear on the devices, in the file's order, then NULL. */
    const struct assignment **assignments;
    struct file_environment *next;
};

enum remark_kind {
    REMARK_SKIPPED, /**< The line was not understood. */
    REMARK_UNREAD,  /**< The same, and it may set a mask or a setting. */
    REMARK_KIND_COUNT,
};

struct remark {
    enum remark_kind kind;
    int line;
    const char *text;   /**< The start of the line, not escaped. */
    const char *reason; /**< `it is not NAME=value` */
};

struct envfile {
    const char *format; /**< `shell script` */
    bool is_snapshot;   /**< It was saved from a process, as by `env`, and nobody edits it. */
    /** At least one. */
    struct file_environment *environments;
    int environment_count;
    /** The first ENVFILE_REMARK_LIMIT of each kind. */
    struct remark remarks[REMARK_KIND_COUNT * ENVFILE_REMARK_LIMIT];
    int remark_count;
    int totals[REMARK_KIND_COUNT];
    /** With -EINVAL: the limit that the file is over, or what is wrong with its syntax. */
    const char *refusal;
    int refusal_line;
};
