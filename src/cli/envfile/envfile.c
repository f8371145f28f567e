/* envfile_parse(): decodes a file, and picks its reader from the file's name or first line. */
#include <errno.h>
#include <fnmatch.h>
#include <iconv.h>

#include "cli/envfile/reader.h"
#include "core/record/allocation.h"
#include "core/record/written.h"

#define RUN_DOCTOR_INSTEAD "Run `visshim doctor PID` on the running program"

static const struct format {
    const char *option;
    const char *name;
    void (*read)(struct reader *reader, const char *text); /* If NULL, `name` says why not. */
    enum syntax syntax;
    /* fnmatch() patterns for the file's name, and for its first line. */
    const char *files[10];
    const char *first_lines[10];
} formats[] = {
    {NULL,
     "it is Python, which doctor does not read. " RUN_DOCTOR_INSTEAD
     ", or start it as `visshim run -- python FILE`",
     .files = {"*.py", "*.ipynb"}, .first_lines = {"#!*python*", "import *", "from * import *"}},
    {NULL,
     "it is a Makefile, which doctor does not read. Put `visshim doctor` in the recipe, in "
     "place of the program",
     .files = {"Makefile*", "makefile", "GNUmakefile", "*.mk"},
     .first_lines = {"#!*make*", ".PHONY*"}},
    {"sh",
     "shell script",
     shell_read,
     SYNTAX_SHELL,
     {"*.sh", "*.bash", "*.[zkc]sh", "*.sbatch", "*.slurm", "*.pbs", "*shrc", "*profile", ".envrc"},
     {"#!*[/ ]sh*", "#!*[adzkc]sh*", "#SBATCH*", "#PBS*", "#BSUB*"}},
    {NULL, "it is a program in a language that doctor does not read. " RUN_DOCTOR_INSTEAD,
     .files = {"*.[cR]", "*.cpp", "*.cu", "*.jl", "*.js", "*.fish", "*.bat", "*.ps1"},
     .first_lines = {"#!*"}},
    {"systemd",
     "systemd unit",
     systemd_read,
     SYNTAX_SYSTEMD,
     {"*.service", "*.container"},
     {"\\[[A-Za-z]*]*", "Environment=*_*=*"}},
    {"dockerfile",
     "Dockerfile",
     dockerfile_read,
     SYNTAX_DOCKERFILE,
     {"*[Dd]ockerfile*", "*Containerfile*"},
     {"FROM *", "ARG *", "ENV *"}},
    {"json",
     "JSON",
     json_read,
     SYNTAX_JSON_MAP,
     {"*.json", "*.code-workspace"},
     {"{", "{[\" }]*", "\\[", "\\[[{\" ]*", "//*", "/\\**"}},
    {"yaml", "YAML", yaml_read, SYNTAX_YAML_MAP, {"*.yml", "*.yaml"}, {"---*", "- *", "%YAML*"}},
    {"env",
     "list of variables",
     list_read,
     SYNTAX_DOTENV,
     {"*.env", ".env", ".env.*", "environ"},
     {NULL}},
};

static const struct format *format_called(const char *option)
{
    for (const struct format *one = formats; one < formats + LENGTH(formats); one++)
        if (text_equal(one->option, option))
            return one;
    return NULL;
}

static const struct format *format_matching(const char *text, bool is_file_name)
{
    for (const struct format *one = formats; one < formats + LENGTH(formats); one++) {
        const char *const(*patterns)[10] = is_file_name ? &one->files : &one->first_lines;

        FOR_EACH (pattern, *patterns)
            if (fnmatch(*pattern, text, 0) == 0)
                return one;
    }
    return NULL;
}

/* The first line that is not empty, a plain comment, or what srun prints while it waits. */
static const char *first_line(struct reader *reader, const char *text)
{
    for (; *(text += strspn(text, " \t\n")); text = next_line(text)) {
        const char *line = copy_until(reader, text, "\n");

        if (strchr("#;", *line) ? format_matching(line, false) != NULL
                                : !text_after(line, "srun: "))
            return line;
    }
    return "";
}

/* Guesses from the first line: `NAME=value` is env, `MASK=0 app` is sh, and `name:` is yaml. */
static const char *format_of_plain_line(struct reader *reader, const char *line)
{
    struct source source = source_make(reader, line, 1, DIALECT_QUOTES);
    const char *sign = line + strcspn(line, ":= \t");

    if (*sign == ':' && sign > line && strchr(" \t", sign[1]))
        return "yaml";
    if (*line && *sign != '=' && (*sign || !name_matters(line)) &&
        !(name_length(line) && sign[strspn(sign, " \t")] == '='))
        return "sh";
    if (!find_mask_setting(line) || *sign != '=' ||
        is_one_of(copy_until(reader, line, "="), ALLOCATION_VARIABLE " " WRITTEN_VARIABLE))
        return text_equal(strrchr(line, '\\'), "\\") ? "sh" : "env";
    word_read(&source, " \t");
    return strchr("#", source_skip_blanks(&source)) || continues_mask(source.at) ? "env" : "sh";
}

static const struct format *choose_format(struct reader *reader, const char *name, const char *text)
{
    const char *line = first_line(reader, text);
    const struct format *by_line = format_matching(line, false);
    const struct format *by_name = format_matching(name, true);

    reader->is_format_certain = by_name != NULL;
    if (by_name && !(by_line && (*line == '#' || by_name->read == list_read)))
        return by_name;
    return by_line ? by_line : format_called(format_of_plain_line(reader, line));
}

/* UTF-16, which Windows saves with a byte order mark, becomes UTF-8. Other bytes are copied. */
static char *decode(struct reader *reader, const char *bytes, size_t *size)
{
    size_t room = *size / 2 * 3 + 2;
    char *text = reader_alloc(reader, room + 1);
    char *end = text;

    reader->work = 0; /* The copy of the file does not count towards the limit on work. */
    if (*size < 2 || (memcmp(bytes, "\xff\xfe", 2) != 0 && memcmp(bytes, "\xfe\xff", 2) != 0))
        return *size ? memcpy(text, bytes, *size) : text;

    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool has_failed = (intptr_t)converter == -1;
    if (!has_failed) {
        has_failed = iconv(converter, (char **)&bytes, size, &end, &room) == (size_t)-1;
        iconv_close(converter);
    }
    if (has_failed)
        reader_refuse(reader, 0, "it cannot be converted from UTF-16. Save it as UTF-8");
    *size = (size_t)(end - text);
    return text;
}

/* Turns CR LF and CR into LF. Returns the first line with a CR outside a comment, or 0. */
static int remove_returns(char *text)
{
    char *end = text;
    bool is_comment = *text == '#' && text[1] != '!';
    int line = 1;
    int found = 0;

    for (; *text; text++) {
        found = !found && *text == '\r' && !is_comment ? line : found;
        if (*text == '\r' && (text[1] == '\r' || text[1] == '\n'))
            continue;
        *end++ = (char)(*text == '\r' ? '\n' : *text);
        if (*text == '\n') {
            line++;
            is_comment = text[1] == '#';
        }
    }
    *end = '\0';
    return found;
}

static void report_returns(struct reader *reader, int line)
{
    const struct file_finding *fault =
        fault_make(reader, FINDING_FILE_SYNTAX, line, NULL,
                   "the line ends in CR LF, as on Windows. A shell keeps the CR in a value, and a "
                   "backslash before it does not continue the line",
                   "convert the file with dos2unix");

    reader_doubt(reader, line, "a shell misreads lines that end in CR LF");
    reader_doubt_all(reader);
    for (struct file_environment *one = reader->file->environments; one; one = one->next)
        fault_add(reader->arena, one, fault);
}

static void read_file(struct reader *reader, const char *name, const char *option,
                      const char *bytes, size_t size)
{
    char *text = decode(reader, bytes, &size);
    size_t length = strlen(text);

    /* A NUL means `env -0` output, unless the NULs are only padding after the last line. */
    while (length > 0 && text[length - 1] == '\n' && size > length && !text[size - 1])
        size--;
    if (size > length) {
        list_read_records(reader, text, size);
        return;
    }
    text += text_after(text, "\xef\xbb\xbf") ? 3 : 0;

    int return_line = remove_returns(text);
    const struct format *format =
        option ? format_called(option) : choose_format(reader, name, text);
    if (!format || !format->read)
        reader_refuse(reader, 0, format ? format->name : "--format takes " ENVFILE_FORMATS);
    reader->is_format_certain |= option != NULL;
    reader->is_sourced =
        !fnmatch("*rc", name, 0) || strstr(name, "profile") || strstr(name, "activate");
    reader->file->format = format->name;
    reader->now.scope.syntax = format->syntax;
    format->read(reader, text);
    verdict_finish(reader);
    if (return_line && format->read == shell_read)
        report_returns(reader, return_line);
}

int envfile_parse(struct arena *arena, const char *path, const char *format, const char *bytes,
                  size_t size, struct envfile *file)
{
    struct reader reader = {arena, file, .statement_line = 1, .now.scope.line = 1};

    *file = (struct envfile){.format = format_called("env")->name};
    if (setjmp(reader.refused) == 0)
        read_file(&reader, path ? basename(path) : "", format, bytes, size);
    return arena->failed ? -ENOMEM : file->refusal.reason ? -EINVAL : 0;
}
