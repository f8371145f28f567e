/* A program that a script starts, and the options by which a launcher sets variables for it. */
#include "cli/envfile/shell.h"

/* They use no device, so the variables that they get need no verdict. */
static const char bystanders[] =
    "cd pushd popd pwd mkdir rm cp mv ln ls cat tee touch chmod chown date hostname sleep wait "
    "exit return shift true false trap ulimit umask set shopt source . module ml conda mamba spack "
    "which type hash sed awk cut tr head tail sort wc seq dirname basename realpath readlink find "
    "git tar kill break continue alias let nproc whoami mktemp scontrol nvidia-smi rocm-smi "
    "npu-smi";
static const char wrappers[] = "env exec nohup time sudo nice setsid command builtin";

static bool is_named(const struct word *word, const char *names)
{
    const char *name = basename(word->text);

    return is_one_of(name, strlen(name), names);
}

/* The text of `--option=text` or of the word after `--option`; else NULL. */
static const char *option_value(const struct word *word, const char *option)
{
    const char *rest = text_after(word->text, option);

    if (rest && *rest == '=')
        return rest + 1;
    return rest && !*rest && word->next ? word->next->text : NULL;
}

/* In `--export=ALL,NAME=0,1`, of Slurm and its kin, every comma starts another variable. */
static void read_export_list(struct reader *reader, const char *list, int line)
{
    struct binding *binding = NULL;

    for (size_t length; *list && reader_ok(reader); list += length + (list[length] == ',')) {
        const char *value = list + name_length(list);
        bool is_quoted = value[0] == '=' && value[1] && strchr("\"'", value[1]);

        length = is_quoted ? (size_t)(strchrnul(value + 2, value[1]) - list) : strcspn(list, ",");

        const char *entry = text_copy(reader->arena, list, length);
        if (is_quoted) {
            binding = reader_set(reader, text_copy(reader->arena, list, name_length(list)),
                                 entry + name_length(list) + 2, line, SYNTAX_WORD);
            length += list[length] != '\0';
        } else if (*value == '=') {
            binding = reader_set_entry(reader, entry, line, SYNTAX_WORD);
        } else if (binding && is_digit(*entry)) {
            length = strspn(list, "0123456789,");
            length -= list[length - 1] == ',';
            /* Quotes here would have to get past the shell as well. */
            binding->assignment.syntax = SYNTAX_SHELL;
            reader_fault_split(reader, binding, "comma", text_copy(reader->arena, list, length));
            binding = NULL;
        }
    }
}

/* `gpu:2`, `gpu:a100:2` or `2`. */
static int count_after_colon(const char *text)
{
    const char *colon = strrchr(text, ':');
    int count = text_to_index(colon ? colon + 1 : text);

    return count > 0 ? count : 0;
}

void shell_read_directive(struct shell *shell)
{
    struct reader *reader = shell->reader;
    const char *at = shell->at;

    if (!is_one_of(at, strcspn(at, " \t\n"), "#SBATCH #PBS #BSUB #$"))
        return;
    reader->is_batch_job = true;

    int line = shell_line(shell);
    for (size_t length; !strchr("\n#", *(at = skip_blanks(at + strcspn(at, " \t\n"))));) {
        length = strcspn(at, " \t\n");

        const char *word = text_copy(reader->arena, at, length);
        const char *request = text_after(word, "--gres=gpu:");
        const char *list = text_after(word, "--export=");

        if (request || (request = text_after(word, "--gpus-per-node=")))
            reader->scope.request = (struct device_request){line, count_after_colon(request), NULL};
        else if (find_mask_setting(word, word + length))
            read_export_list(reader, list ? list : word, line);
    }
}

/* Docker's --gpus takes `all`, a count, or `"device=2,3"`. */
static struct device_request read_gpus(const char *text, int line)
{
    const char *devices = strstr(text, "device=");
    int count = devices ? 1 : count_after_colon(text);

    for (const char *at = devices; at && (at = strchr(at + 1, ','));)
        count += continues_mask(at + 1) || is_digit(at[1]);
    return (struct device_request){line, strstr(text, MARK_UNKNOWN) ? 0 : count, NULL};
}

/* Apptainer takes the prefix off as it starts a container. */
static void pass_into_apptainer(struct reader *reader)
{
    size_t steps = 0;

    for (struct binding *binding = reader->latest; binding; binding = binding->earlier, steps++) {
        const char *name = text_after(binding->symbol->name, "SINGULARITYENV_");

        if ((name || (name = text_after(binding->symbol->name, "APPTAINERENV_"))) &&
            binding->is_exported && binding->symbol->current == binding) {
            binding->is_used = true;
            reader_copy(reader, name, binding);
        }
    }
    reader_grow(reader, reader->scope.line, steps * sizeof(void *));
}

/* Whether a container is started, which gets none of the script's variables unless told to. */
static bool starts_container(const struct word *word)
{
    bool is_docker = false;

    for (; word; word = word->next) {
        is_docker |= is_named(word, "docker podman nerdctl nvidia-docker") && word->next &&
                     is_named(word->next, "run create");
        if (is_docker && find_mask_name(word->text, word->text + strlen(word->text)))
            return true;
    }
    return false;
}

/* `-e NAME` passes on the script's own value, which is looked up before the container starts. */
static void fill_in_passed_names(struct reader *reader, struct word *word)
{
    for (; word->next; word = word->next) {
        struct word *name = word->next;

        if (!is_named(word, "-e --env") || name->text[name_length(name->text)])
            continue;

        const struct symbol *symbol = reader_symbol(reader, name->text, strlen(name->text));
        struct binding *binding = symbol ? symbol->current : NULL;
        bool is_known = binding && binding->is_exported && binding->text;

        if (is_known && !reader_grow(reader, name->line, strlen(binding->text)))
            return;
        name->text =
            text_join(reader->arena, name->text, "=", is_known ? binding->text : MARK_UNKNOWN);
        if (is_known) {
            name->line = binding->assignment.line;
            binding->is_used = true;
        }
    }
}

/* Reads @p word if it sets a variable for the program. Returns the last word used, or NULL. */
static const struct word *read_setting(struct shell *shell, const struct word *word)
{
    struct reader *reader = shell->reader;
    const struct word *next = word->next;
    const char *entry = text_after(word->text, text_after(word->text, "-e=") ? "-e=" : "--env=");

    if (next && is_named(word, "-u --unset") && name_is_decisive(next->text)) {
        reader_set(reader, next->text, NULL, word->line, SYNTAX_WORD);
        return next;
    }
    if (next && next->next && is_named(word, "-genv -env") && name_is_decisive(next->text) &&
        !strchr(next->text, '=')) {
        reader_set(reader, next->text, next->next->text, word->line, SYNTAX_WORD);
        return next->next;
    }

    const char *list = option_value(word, "--export");
    if (list) {
        read_export_list(reader, list, word->line);
        return strchr(word->text, '=') ? word : next;
    }
    entry = entry ? entry : word->text;

    size_t length = name_length(entry);
    if (length == 0 || entry[length] != '=' || *entry > 'Z')
        return NULL;

    /* A blank may be a slip in a mask, or part a command line from its variables. */
    const char *blank = strpbrk(entry, " \t\n");
    const char *name = text_copy(reader->arena, entry, length);
    if (blank &&
        (name_is_decisive(name) ? *skip_blanks(blank) && !continues_mask(skip_blanks(blank))
                                : find_mask_name(blank, blank + strlen(blank)) != NULL))
        return NULL;
    return shell_check_split(
        shell, reader_set(reader, name, entry + length + 1, word->line, SYNTAX_WORD), word);
}

/* An argument that is a script, as after `bash -c` or `ssh host`. */
static void read_script(struct reader *reader, const struct word *word, bool is_shell)
{
    const char *text = word->text;

    /* What came from a variable was read where that was assigned. */
    if (!find_mask_setting(word->start, word->end) || !find_mask_setting(text, text + strlen(text)))
        return;
    if (!is_shell || !strpbrk(text, " \t\n")) {
        reader_pass_over(reader, word->line, text,
                         "doctor cannot tell what the program does with it");
        return;
    }
    if (text_after(text, "--") && text[strcspn(text, "= ")] == '=')
        text = strchr(text, '=') + 1;
    embedded_command_read(reader, NULL, text, word->line);
}

static const struct word *find_program(const struct word *first)
{
    const struct word *word = first;

    while (word && (is_named(word, wrappers) || *word->text == '-' ||
                    name_is_decisive(word->text) || word->text[name_length(word->text)] == '='))
        word = word->next;
    return word ? word : first;
}

static void read_arguments(struct shell *shell, const struct word *word, const struct word *program)
{
    struct reader *reader = shell->reader;
    bool is_visshim = false;

    for (; word && reader_ok(reader); word = word->next) {
        const char *gpus = reader->scope.is_container ? option_value(word, "--gpus") : NULL;
        const struct word *last = read_setting(shell, word);

        is_visshim |= is_named(word, "visshim");
        if (last)
            word = last;
        else if (gpus && !reader->scope.request.line && is_named(program, "docker podman nerdctl"))
            reader->scope.request = read_gpus(gpus, word->line);
        else if (is_named(word, "singularity apptainer"))
            pass_into_apptainer(reader);
        else if (is_visshim && option_value(word, "--visible"))
            reader_set_unknown(reader, "VISSHIM_ALLOCATION",
                               "visshim sets it, and the mask, from --visible", word->line,
                               SYNTAX_WORD);
        else
            read_script(reader, word,
                        !is_named(program, "sed awk perl") && !strstr(word->text, "environ"));
    }
}

void shell_run_program(struct shell *shell, struct word *words)
{
    struct reader *reader = shell->reader;
    struct binding *state = reader->latest;
    const struct word *program = find_program(words);
    int count = reader->file->environment_count;
    bool is_container = starts_container(words);

    if (is_named(words, "eval") && words->next && words->next->has_command)
        reader_note_other_file(reader, words->line, "a command");

    struct scope outer = reader_enter(reader, NULL, words->line, SYNTAX_SHELL);
    if (is_container) {
        fill_in_passed_names(reader, words);
        reader_switch(reader, NULL);
        reader->scope = (struct scope){
            .name = outer.name, .line = words->line, .syntax = SYNTAX_WORD, .is_container = true};
    }
    read_arguments(shell, words, program);

    const struct binding *decisive = reader->latest ? reader->latest->decisive : NULL;
    bool is_own = decisive && (!state || decisive->serial > state->serial);
    /* In `NAME=0 OTHER=$(program) app`, it is not yet known that the first is for app. */
    bool matters = decisive && !is_named(program, bystanders) &&
                   (decisive->is_exported || (decisive->assignment.fault && !shell->substitutions));

    if (decisive && !decisive->is_emitted && count == reader->file->environment_count &&
        (matters || is_own)) {
        const char *name = basename(program->text);

        reader_enter(reader,
                     text_join(reader->arena, strstr(name, MARK_UNKNOWN) ? "" : "command ",
                               strstr(name, MARK_UNKNOWN) ? "command" : name, ""),
                     words->line, reader->scope.syntax);
        reader_emit(reader);
    }
    if (is_container)
        reader_switch(reader, state);
    else
        reader_undo(reader, state);
    reader->scope = outer;
}
