/* The reader of each format. Each takes a text whose lines end in "\n", and its first line. */
#pragma once

#include "cli/envfile/reader.h"

enum format {
    FORMAT_LIST, /**< `env` output, and dotenv and Docker env files. */
    FORMAT_SHELL,
    FORMAT_SYSTEMD,
    FORMAT_DOCKERFILE,
    FORMAT_YAML,
    FORMAT_JSON,
};

/** By what @p text holds and, where that does not decide, by @p path, which may be NULL. */
enum format format_detect(struct arena *arena, const char *path, const char *text);

/** Whether a list of variables has those that every shell gives its children. */
bool format_is_snapshot(const char *text);

void list_read(struct reader *reader, const char *text, int line);
/** `env -0` and /proc/PID/environ. */
void list_read_records(struct reader *reader, const char *text, size_t size);
void shell_read(struct reader *reader, const char *text, int line);
/** One line of a list, with the lines that continue it. Returns where it ends. */
const char *shell_read_line(struct reader *reader, const char *text, int line);
void systemd_read(struct reader *reader, const char *text, int line);
void dockerfile_read(struct reader *reader, const char *text, int line);
void yaml_read(struct reader *reader, const char *text, int line);
void json_read(struct reader *reader, const char *text, int line);

/* Text within a file. It is read only if it names a mask, and what it sets ends with it. */

/** A command line. @p name may be NULL. */
void embedded_command_read(struct reader *reader, const char *name, const char *text, int line);
/** A file of any format, such as a here-document. */
void embedded_file_read(struct reader *reader, const char *name, const char *text, int line);

/** Adds @p word to a command line, as the one argument that it is. */
void command_line_add(struct buffer *command, const char *word);

/** How `$NAME` and `${NAME:-default}` are worked out. */
struct expansion {
    struct reader *reader;
    struct buffer *result;
    int line;
    /** Those bound up to this serial number count only if they are exported. */
    size_t inherited;
    /** Those bound up to this one may have changed by the time that a loop or function runs. */
    size_t repeated;
    bool is_outside; /**< The values come from elsewhere, not from the file's own variables. */
    bool uses_value; /**< It is more than printed. */
};

/** Adds the value of the `$` at @p at to the result, and returns what follows it. */
const char *expand_variable(const struct expansion *expansion, const char *at);
