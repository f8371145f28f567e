/* Which format a text is in. People pipe files in and rename them, so what it holds comes first. */
#include <fnmatch.h>

#include "cli/envfile/formats.h"

static const char shells[] = "sh bash dash ash ksh zsh csh tcsh fish sbatch";
static const char declarations[] = "export declare typeset unset ENV";
static const char instructions[] = "FROM ARG ENV RUN CMD ENTRYPOINT WORKDIR COPY LABEL EXPOSE USER";
static const char commands[] =
    "if for while case function echo source . cd set setenv module ml conda exec eval env sudo cat "
    "srun sbatch mpirun mpiexec torchrun deepspeed accelerate python python3 bash sh nohup docker "
    "podman singularity apptainer visshim readonly local";

static const struct {
    const char *pattern;
    enum format format;
} names[] = {
    {"*.*sh", FORMAT_SHELL},
    {"*.sbatch", FORMAT_SHELL},
    {"*.slurm", FORMAT_SHELL},
    {"*.pbs", FORMAT_SHELL},
    {"*shrc", FORMAT_SHELL},
    {"*profile", FORMAT_SHELL},
    {"*.service", FORMAT_SYSTEMD},
    {"*.y*ml", FORMAT_YAML},
    {"*Dockerfile*", FORMAT_DOCKERFILE},
    {"*Containerfile*", FORMAT_DOCKERFILE},
};

static size_t word_length(const char *at)
{
    return strcspn(at, " \t\n");
}

static const char *first_content(const char *at)
{
    while (*(at = skip_blanks(at)) && strchr("\n#;", *at))
        at = next_line(at);
    return at;
}

static bool has_line(const char *text, const char *start)
{
    for (; *text; text = next_line(text))
        if (text_after(skip_blanks(text), start))
            return true;
    return false;
}

bool format_is_snapshot(const char *text)
{
    return (has_line(text, "SHLVL=") || has_line(text, "declare -x SHLVL=") ||
            has_line(text, "export PWD=") || has_line(text, "_=/")) &&
           !text_after(text, "#");
}

/* It outweighs a first line of another look, such as `srun: job 7 queued`. */
static bool has_bare_mask(const char *text)
{
    for (; *text; text = next_line(text)) {
        const char *name = after_word(text, "export") ? after_word(text, "export") : text;

        if (name[name_length(name)] == '=' && find_mask_name(name, name + 1))
            return true;
    }
    return false;
}

static bool names_shell(const char *shebang)
{
    for (const char *at = shebang; *at && *at != '\n'; at++)
        if (strchr("/ !", *at) && is_one_of(at + 1, strcspn(at + 1, "/! \t\n"), shells))
            return true;
    return false;
}

static bool is_json(const char *at)
{
    if (*at == '[')
        at += 1 + strspn(at + 1, " \t\n");
    else if (*at == '"')
        return at[1 + strcspn(at + 1, "\"\n")] == '"' && at[2 + strcspn(at + 1, "\"\n")] == ':';
    if (*at == '{')
        return strchr("\"/}", at[1 + strspn(at + 1, " \t\n")]);
    return text_after(at, "//") || text_after(at, "/*");
}

static bool is_yaml(const char *at)
{
    size_t length = strcspn(at, ":= \t\n");

    if (text_after(at, "- ") || text_after(at, "---") || text_after(at, "%YAML") ||
        text_after(at, "{{"))
        return true;
    return length > 0 && at[length] == ':' && strchr(" \t\n", at[length + 1]);
}

/* `env` can print any words after a `=`, so only the line of a mask is taken for a command. */
static bool runs_command(struct arena *arena, const char *at)
{
    const char *end = line_end(at);
    size_t length = name_length(at);

    if (at[length] != '=') {
        if (*skip_blanks(at + length) == '=')
            return false;
        if (is_one_of(at, word_length(at), declarations))
            return false;
        if (is_one_of(at, word_length(at), commands) || text_after(at, "./") ||
            text_after(at + length, "()"))
            return true;

        const char *name = find_mask_name(at, end);
        return name && name > at && name[name_length(name)] == '=' && strchr(" (", name[-1]);
    }
    if (text_after(at, "VISSHIM_ALLOCATION=") || text_after(at, "VISSHIM_REPAIRED_") ||
        !find_mask_name(at, end))
        return false;

    if (end[-1] == '\\')
        return true;

    struct shell_word word = shell_word_read(text_copy(arena, at, (size_t)(end - at)), NULL);
    const char *next = skip_blanks(word.end);
    if (text_after(next, "&&"))
        return true;
    if (*next == ';')
        next = skip_blanks(next + 1);
    if (next == word.end || word.end[-1] == ',' || continues_mask(next) ||
        after_word(next, "export") || is_one_of(next, word_length(next), "all none"))
        return false;
    return is_letter(*next) || (*next && strchr("./~$_", *next)) || text_after(next, "\"$");
}

/* To the end of a shell's line, with those that continue it. */
static const char *skip_words(const char *at)
{
    while (!strchr("\n#", *(at = skip_blanks(at)))) {
        const char *end = shell_word_read(at, NULL).end;

        at = end > at ? end : at + 1;
    }
    return at;
}

static bool is_script(struct arena *arena, const char *text)
{
    for (const char *at = text; *(at = skip_blanks(at)); at = next_line(at)) {
        size_t length = name_length(at);

        if (text_after(at, "#SBATCH") || text_after(at, "#PBS") || text_after(at, "#BSUB"))
            return true;
        if (*at != '#' && runs_command(arena, at))
            return true;
        /* What a quoted value of several lines holds is no evidence. */
        if (is_one_of(at, length, declarations)) {
            at = skip_words(at);
        } else if (at[length] == '=' && at[length + 1] && strchr("\"'", at[length + 1])) {
            const char *close = strchr(at + length + 2, at[length + 1]);
            at = close && strchr("\n#", *skip_blanks(close + 1)) ? close : at;
        }
    }
    return false;
}

enum format format_detect(struct arena *arena, const char *path, const char *text)
{
    const char *first = first_content(text);
    const char *name = path ? basename(path) : "";
    const char *start = text + strspn(text, " \t\n");

    bool is_list = has_bare_mask(text);

    if (text_after(start, "#!") && names_shell(start))
        return FORMAT_SHELL;
    if (format_is_snapshot(text))
        return FORMAT_LIST;
    if (is_json(first) && !is_list)
        return FORMAT_JSON;
    if ((text_after(first, "Environment=") && !is_list) ||
        (*first == '[' && (has_line(first, "[Service]") || has_line(first, "[Unit]") ||
                           has_line(first, "[Container]"))))
        return FORMAT_SYSTEMD;
    if (is_one_of(first, word_length(first), instructions) &&
        *skip_blanks(first + word_length(first)) != '=' && (!is_list || has_line(text, "FROM ")))
        return FORMAT_DOCKERFILE;
    if (is_yaml(first) && !is_list)
        return FORMAT_YAML;
    for (size_t i = 0; i < LENGTH(names); i++)
        if (fnmatch(names[i].pattern, name, FNM_CASEFOLD) == 0 &&
            (names[i].format == FORMAT_SHELL || !is_list))
            return names[i].format;
    return !text_after(start, "#!") && is_script(arena, text) ? FORMAT_SHELL : FORMAT_LIST;
}
