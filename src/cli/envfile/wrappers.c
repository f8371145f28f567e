/* Commands that start another command, and what each does to the environment on the way. */
#include "cli/envfile/reader.h"
#include "registry/vendor.h"

/* These use no device, so what they get needs no verdict. */
static const char bystanders[] =
    ": [ test echo printf true false cd pushd popd pwd exit return break continue shift wait jobs "
    "kill "
    "sleep ulimit umask shopt type hash which command mkdir rmdir rm cp mv ln ls cat tee touch "
    "chmod chown tar gzip gunzip unzip rsync scp curl wget git date hostname whoami id uname nproc "
    "df du free lscpu grep sed awk cut tr head tail sort uniq wc seq expr bc dirname basename "
    "realpath readlink mktemp printenv ldd module ml spack conda mamba micromamba pip pip3 apt "
    "apt-get dnf yum systemctl modprobe scontrol squeue sacct sinfo nvidia-smi rocm-smi amd-smi "
    "npu-smi xpu-smi nvcc hipcc deactivate";

struct option {
    const char *name;  /* `-u` or `--unset` */
    const char *value; /* "" if it has none */
    int line;
    struct option *next;
};

/* One wrapper in a command. */
struct call {
    struct reader *reader;
    const struct word *first;   /* Its name. */
    const struct word *options; /* Where they begin. */
    struct option *parsed;
    const struct word *rest; /* What follows its options. A handler moves this to the command. */
    const struct word *script;
    const struct word *input;
};

/* The first option from @p option on that has one of the blank-separated @p names, or NULL. */
static const struct option *find_option(const struct option *option, const char *names)
{
    while (option && !is_one_of(option->name, names))
        option = option->next;
    return option;
}

#define FOR_EACH_OPTION(each, call, names)                                         \
    for (const struct option *(each) = find_option((call)->parsed, names); (each); \
         (each) = find_option((each)->next, names))

static bool is_uncertain(const char *text)
{
    return text_after(text, MARK_UNKNOWN) || text_after(text, MARK_DEFAULT);
}

static void doubt(const struct call *call, const char *reason)
{
    reader_doubt(call->reader, call->first->line, reason);
}

/*
 * Empties the environment, and returns the old one. If that had masks, the fix for losing them
 * puts each in front of @p place, within @p before and @p after.
 */
static const struct binding *drop_variables(const struct call *call, const struct word *place,
                                            const char *before, const char *after)
{
    struct reader *reader = call->reader;
    struct arena *arena = reader->arena;
    const struct binding *outer = reader->now.state;
    struct loss *loss = &reader->now.loss;
    const char *added = "";
    size_t count = 0;

    /* In `sudo docker run`, the masks that sudo has dropped belong in the container. */
    struct loss earlier = *loss;
    *loss = (struct loss){0};
    for (struct assignment *mask = reader->masks; mask && count < LENGTH(loss->masks);
         mask = mask->earlier_mask) {
        struct binding seen = reader_get(reader, outer, mask->name);

        reader_spend(reader, mask->line, 1);
        if (seen.assignment == mask && seen.export == EXPORT_YES && mask->text)
            loss->masks[count++] = mask;
        else if (seen.assignment == mask && seen.export == EXPORT_MAYBE)
            mask->is_used = true;
    }
    *loss = count ? *loss : earlier;
    FOR_EACH (mask, loss->masks) {
        const char *name = (*mask)->name;
        const char *setting = (*mask)->unknown
                                  ? text_format(arena, "%s=\"$%s\"", name, name)
                                  : fix_setting(arena, name, (*mask)->value, SYNTAX_WORD);

        added = text_format(arena, "%s%s%s%s%s", added, *added ? " " : "", before, setting, after);
    }
    if (*added && place)
        loss->finding = fault_make(
            reader, FINDING_MASK_LOST, call->first->line, loss->masks[0]->name,
            text_format(arena,
                        "%s does not pass on %s, which line %d sets, so its command gets no mask",
                        text_escape(arena, text_unmarked(reader, basename(call->first->text))),
                        loss->masks[0]->name, loss->masks[0]->line),
            fix_command(reader, call->first, place, added, NULL));
    reader->now.state = NULL;
    if (reader->now.scope.request.is_job && !text_equal(basename(call->first->text), "srun"))
        doubt(call, "it does not pass on the mask that the scheduler sets");
    return outer;
}

static void take_assignments(struct call *call)
{
    for (; call->rest && is_assignment(call->rest->text); call->rest = call->rest->next)
        call->rest = fault_check_split(
            call->reader,
            reader_set_entry(call->reader, call->rest->text, call->rest->line, SYNTAX_WORD),
            call->rest);
}

static void follow_env(struct call *call)
{
    if (find_option(call->parsed, "- -i --ignore-environment"))
        drop_variables(call, call->rest, "", "");
    FOR_EACH_OPTION(option, call, "-u --unset")
    {
        struct assignment *old =
            reader_get(call->reader, call->reader->now.state, option->value).assignment;

        if (old)
            old->is_used = true;
        if (is_uncertain(option->value))
            doubt(call, "the file does not tell which variable it unsets");
        reader_assign(call->reader, option->value, NULL, option->line, SYNTAX_WORD, EXPORT_NO);
    }
    take_assignments(call);
    if (find_option(call->parsed, "-S --split-string"))
        doubt(call, "doctor does not follow env -S");
}

static void follow_sudo(struct call *call)
{
    bool keeps_all = find_option(call->parsed, "-E");

    FOR_EACH_OPTION(option, call, "--preserve-env")
    keeps_all |= !*option->value;
    if (!keeps_all) {
        const struct binding *outer = drop_variables(call, call->rest, "", "");

        FOR_EACH_OPTION(option, call, "--preserve-env")
        scheduler_export(call->reader, option->value, option->line, outer);
    }
    take_assignments(call);
}

/* The words after the host are joined, and read by a shell there. */
static void follow_ssh(struct call *call)
{
    struct reader *reader = call->reader;
    const struct word *command = call->rest ? call->rest->next : NULL;
    const struct loss *loss = &reader->now.loss;
    struct word *script = reader_alloc(reader, sizeof(*script));
    struct buffer text = {.reader = reader};

    drop_variables(call, command ? command : call->rest, "export ", "\\;");
    if (!command && call->input && loss->finding)
        loss->finding->finding.remedy.advice = text_format(
            reader->arena, "above line %d: %s", call->input->line,
            fix_setting(reader->arena, loss->masks[0]->name, loss->masks[0]->value, SYNTAX_SHELL));
    FOR_EACH_OPTION(option, call, "-o")
    if (strcasestr(option->value, "Env"))
        doubt(call, "the server decides which variables ssh may send");
    for (const struct word *word = command; word; word = word->next)
        buffer_add_text(&text, text_join(reader->arena, " ", word->text, ""));
    *script = (struct word){buffer_text(&text), "", command ? command->line : 0, NULL};
    call->script = command ? script : call->input;
    call->rest = NULL;
}

static void follow_shell(struct call *call)
{
    if (find_option(call->parsed, "-c"))
        call->script = call->rest;
    else if (call->input && (!call->rest || find_option(call->parsed, "-s")))
        call->script = call->input;
    if (call->script &&
        (strstr(call->script->text, MARK_DEFAULT) || is_uncertain(call->script->text)))
        doubt(call, "it runs commands that the file does not tell");
    if (!call->script && !call->rest && !call->reader->now.scope.is_container)
        doubt(call, "it runs the commands that it reads");
    if (find_option(call->parsed, "-a"))
        doubt(call, "the shell exports every variable");
}

static void follow_docker(struct call *call)
{
    struct reader *reader = call->reader;
    const struct binding *outer = drop_variables(call, call->options, "-e ", "");
    struct scope *scope = &reader->now.scope;

    *scope = (struct scope){scope->name, scope->line, SYNTAX_WORD, .is_container = true};
    if (find_option(call->parsed, "--env-file --env-host"))
        doubt(call, "it takes variables from elsewhere");
    FOR_EACH_OPTION(option, call, "-e --env")
    if (strchr(option->value, '='))
        reader_set_entry(reader, option->value, option->line, SYNTAX_WORD);
    else if (is_uncertain(option->value))
        doubt(call, "the file does not tell which variable it sets");
    else
        reader_pass_on(reader, option->value, outer, option->line);
    FOR_EACH_OPTION(option, call, "--gpus")
    request_add_gpus(reader, option->value, option->line);
    FOR_EACH_OPTION(option, call, "--device")
    request_add_device(reader, option->value, option->line);
    if (find_option(call->parsed, "--privileged"))
        scope->request = (struct device_request){.line = call->first->line};
    /* A container with no device may need no mask. One whose devices are chosen needs none. */
    if (reader->now.loss.finding && !scope->request.line && !find_option(call->parsed, "--runtime"))
        doubt(call, "it passes neither the mask nor any device to the container");
    if (scope->request.count)
        reader->now.loss.finding = NULL;
    if (call->rest && is_uncertain(call->rest->text))
        doubt(call, "the file does not tell all of its options");
    /* With no command, the image stands for the program. */
    if (call->rest && call->rest->next && *call->rest->next->text != '-' &&
        !find_option(call->parsed, "--entrypoint"))
        call->rest = call->rest->next;
}

static void follow_apptainer(struct call *call)
{
    struct reader *reader = call->reader;
    const struct binding *outer = reader->now.state;

    if (find_option(call->parsed, "-e --cleanenv -C --containall --compat"))
        drop_variables(call, call->options, "--env ", "");
    for (const struct binding *one = outer; one; one = one->earlier) {
        const char *name = text_after(one->name, "APPTAINERENV_");

        reader_spend(reader, call->first->line, 1);
        if (!name && !(name = text_after(one->name, "SINGULARITYENV_")))
            continue;

        struct binding seen = reader_get(reader, outer, one->name);
        if (seen.export != EXPORT_NO) {
            reader_use_masks(reader);
            reader_assign(reader, name, seen.assignment ? seen.assignment->text : MARK_UNKNOWN,
                          one->assignment ? one->assignment->line : call->first->line, SYNTAX_SHELL,
                          seen.export);
        }
    }
    if (find_option(call->parsed, "--env-file"))
        doubt(call, "it takes variables from elsewhere");
    FOR_EACH_OPTION(option, call, "--env")
    if (strchr(option->value, '=') == strrchr(option->value, '='))
        reader_set_entry(reader, option->value, option->line, SYNTAX_WORD);
    else
        reader_pass_over(reader, option->line, option->value,
                         "a comma may start another variable; give each its own --env");
    if (call->rest && call->rest->next && text_equal(call->first->next->text, "exec"))
        call->rest = call->rest->next;
}

static void start_ranks(const struct call *call)
{
    call->reader->now.launcher = call->first;
    call->reader->now.rank_command = call->rest;
}

static void follow_srun(struct call *call)
{
    struct reader *reader = call->reader;

    for (const struct option *option = call->parsed; option; option = option->next)
        if (!text_equal(option->name, "--exclusive") && !text_equal(option->name, "-l"))
            scheduler_read_option(reader, option->name, option->value, option->line);
    FOR_EACH_OPTION(option, call, "--export")
    {
        const struct binding *outer = reader->now.state;

        if (!text_after(option->value, "ALL"))
            drop_variables(call, call->rest, "env ", "");
        if (is_uncertain(option->value))
            doubt(call, "the file does not tell which variables it passes on");
        scheduler_export(reader, option->value, option->line, outer);
    }
    start_ranks(call);
}

static void follow_mpirun(struct call *call)
{
    struct reader *reader = call->reader;
    const struct binding *outer = reader->now.state;
    bool names_mask = false;

    FOR_EACH_OPTION(option, call, "-x -env -genv --env")
    names_mask |= find_mask_name(option->value) != NULL;
    if (!names_mask &&
        find_option(call->parsed,
                    "-H -host --host -hostfile --hostfile -machinefile -genvnone -envnone "
                    "-genvlist -envlist") &&
        reader->masks)
        doubt(call, "the MPI library decides which variables other hosts get");
    FOR_EACH_OPTION(option, call, "-x -env -genv --env")
    if (strchr(option->value, '='))
        reader_set_entry(reader, option->value, option->line, SYNTAX_WORD);
    else
        reader_pass_on(reader, option->value, outer, option->line);
    start_ranks(call);
}

static void follow_visshim(struct call *call)
{
    if (call->parsed)
        doubt(call, "visshim run sets the mask from its options");
}

static void follow_exec(struct call *call)
{
    if (find_option(call->parsed, "-c"))
        drop_variables(call, call->rest, "env ", "");
}

static void skip_operand(struct call *call)
{
    call->rest = call->rest ? call->rest->next : NULL;
}

static void skip_all(struct call *call)
{
    call->rest = NULL;
}

static void follow_opaque(struct call *call)
{
    doubt(call, "doctor does not know which variables it gives to its command");
    for (const struct word *word = call->first; word; word = word->next)
        reader_pass_over(call->reader, word->line, word->text,
                         "doctor does not follow that command");
}

static const struct wrapper {
    const char *names;
    const char *subcommands;
    /* The options that take a value. After a `!`, those that take none. */
    const char *options;
    void (*follow)(struct call *call); /* NULL if it passes the environment on. */
} wrappers[] = {
    {"env", NULL, "-u --unset -C --chdir -S --split-string", follow_env},
    {"sudo", NULL, "-u -g -h -p -C -D -R -T -U --user --group --chdir", follow_sudo},
    {"ssh", NULL, "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -R -S -W -w", follow_ssh},
    {"sh bash dash zsh ksh", NULL, "-o -O", follow_shell},
    {"docker podman nerdctl nvidia-docker", "run create",
     "! -d -i -t -P -q --rm --detach --interactive --tty --privileged --init --read-only "
     "--publish-all --env-host --replace --no-healthcheck --oom-kill-disable --quiet",
     follow_docker},
    {"apptainer singularity", "exec run shell",
     "-B --bind -H --home -o --overlay -W --workdir -S --scratch --pwd --cwd --env --env-file "
     "--mount --app --no-mount",
     follow_apptainer},
    {"srun", NULL,
     "! -l -u -v -K -O -Q -s -E -X --label --unbuffered --verbose --exact --exclusive --overlap "
     "--pty --kill-on-bad-exit --overcommit --oversubscribe --quiet --preserve-env --multi-prog",
     follow_srun},
    {"mpirun mpiexec mpiexec.hydra orterun aprun jsrun ibrun", NULL,
     "-x -env -genv --env -H -host --host -hostfile --hostfile -machinefile -f --map-by --bind-to "
     "-map-by -bind-to --rank-by --cpu-bind -wdir -mca --mca",
     follow_mpirun},
    {"visshim", "run", "--visible --vendor --device --mode --gpus", follow_visshim},
    {"exec", NULL, "-a", follow_exec},
    {"timeout", NULL, "-s --signal -k --kill-after", skip_operand},
    {"taskset flock chrt", NULL, "-w -E", skip_operand},
    {"nohup nice ionice setsid stdbuf time xargs numactl strace", NULL,
     "-n -c -o -e -f -I -P -N -m -C", NULL},
    {"conda mamba micromamba", "run", "-n --name -p --prefix", NULL},
    {"docker podman", "build pull push tag login images ps stop rm rmi logs", "", skip_all},
    {"docker podman kubectl su runuser doas pkexec systemd-run sbatch salloc qsub bsub flux tmux "
     "screen at parallel pdsh enroot shifter ch-run",
     NULL, "", follow_opaque},
};

static const struct wrapper *find_wrapper(const struct word *word)
{
    for (const struct wrapper *one = wrappers; one < wrappers + LENGTH(wrappers); one++)
        if (is_one_of(basename(word->text), one->names) &&
            (!one->subcommands || (word->next && is_one_of(word->next->text, one->subcommands))))
            return one;
    return NULL;
}

/* As getopt does. MPI launchers have long options with one dash, and some with two values. */
static void parse_options(struct call *call, const struct wrapper *wrapper)
{
    struct arena *arena = call->reader->arena;
    bool is_mpi = wrapper->follow == follow_mpirun;
    struct option **end = &call->parsed;
    const struct word *word = call->options;

    for (; word && *word->text == '-' && !text_equal(word->text, "--"); word = word->next) {
        bool is_long = is_mpi || strchr("-", word->text[1]);
        const char *at = word->text + !is_long;

        for (bool has_more = true; has_more; end = &(*end)->next) {
            size_t length = is_long ? strcspn(at, "=") : 1;
            const char *name = text_format(arena, "%s%.*s", is_long ? "" : "-", (int)length, at);
            bool has_value = is_one_of(name, wrapper->options) != (*wrapper->options == '!') ||
                             (is_mpi && word->next &&
                              (is_digit(*word->next->text) || is_uncertain(word->next->text)));

            *end = reader_alloc(call->reader, sizeof(**end));
            at += length;
            has_more = *at && !is_long && !has_value;
            **end = (struct option){name, has_more ? "" : at + (*at == '='), word->line, NULL};
            if (!has_value || *at || !word->next)
                continue;
            (*end)->value = (word = word->next)->text;
            if (is_mpi && is_one_of(name, "-env -genv -mca --mca") && !strchr(word->text, '=') &&
                word->next) {
                word = word->next;
                (*end)->value = text_join(arena, (*end)->value, "=", word->text);
            }
        }
    }
    call->rest = word && text_equal(word->text, "--") ? word->next : word;
}

static bool is_mask_assignment(const struct word *word)
{
    return is_assignment(word->text) && find_mask_name(word->text) == word->text;
}

/* `nohup NAME=1 app` or `app NAME=1`, where @p mask is only a word of the @p command. */
static void report_argument(struct reader *reader, const struct word *command,
                            const struct word *mask, const char *effect)
{
    struct arena *arena = reader->arena;
    const char *name = text_copy(arena, mask->text, name_length(mask->text));
    const char *added = text_join(arena, reader->now.scope.name ? "env " : "", mask->typed, "");
    struct binding old = reader_get(reader, reader->now.state, name);

    if (old.export != EXPORT_NO && old.assignment &&
        text_equal(old.assignment->text, mask->text + strlen(name) + 1))
        return;
    reader->now.argument_fault = fault_make(
        reader, FINDING_MASK_UNUSED, mask->line, name,
        text_format(arena, "%s comes after the name of the command, so it sets no variable. %s",
                    name, effect),
        fix_command(reader, command, command,
                    command == mask ? text_join(arena, "env ", mask->typed, "") : added, mask));
}

static void check_argument(struct reader *reader, const struct word *word, bool may_start_commands)
{
    const struct wrapper *wrapper = may_start_commands ? find_wrapper(word) : NULL;

    if (!reader_pass_over(reader, word->line, word->text,
                          "doctor cannot tell what the command does with it") &&
        wrapper && wrapper->follow && wrapper->follow != skip_operand && word->next)
        reader_doubt(reader, word->line, "doctor does not know the command that starts this one");
}

void wrappers_check_arguments(struct reader *reader, const struct word *command)
{
    for (const struct word *word = command->next; word; word = word->next)
        check_argument(reader, word, true);
}

/* @p command is the last wrapper that changes the environment, or the start of the line. */
static void check_program(struct reader *reader, const struct word *command,
                          const struct word *program)
{
    bool is_python = text_after(basename(program->text), "python");

    for (const struct word *word = program, *next; (next = word->next); word = next) {
        /* Any other program may be a wrapper that takes `-e NAME=1` or `NAME=1 app`. */
        bool is_last = (!next->next || *next->next->text == '-') && *word->text != '-' &&
                       !is_one_of(basename(program->text), "make gmake");

        if (is_mask_assignment(next) && (is_python || is_last))
            report_argument(reader, command, next, "The program gets it as an argument");
        else
            check_argument(reader, next, !is_python);
    }
}

struct target_command wrappers_follow(struct reader *reader, const struct word *words,
                                      const struct word *input)
{
    const struct word *command = words;

    for (const struct wrapper *wrapper; words && (wrapper = find_wrapper(words));) {
        struct call call = {reader, words, wrapper->subcommands ? words->next->next : words->next,
                            .input = input};

        reader_spend(reader, words->line, 4096);
        parse_options(&call, wrapper);
        if (wrapper->follow)
            wrapper->follow(&call);
        if (call.script || wrapper->follow == follow_opaque ||
            (wrapper->follow == follow_shell && !call.rest))
            return (struct target_command){words, call.script};
        words = call.rest;
        if (wrapper->follow && wrapper->follow != skip_operand && wrapper->follow != follow_exec &&
            wrapper->follow != follow_srun && wrapper->follow != follow_mpirun)
            command = words;
    }
    if (input && text_after(input->text, "#!") && words && is_one_of(words->text, "cat tee") &&
        find_mask_name(input->text)) {
        reader_doubt(reader, input->line, "it is a script that runs later");
        return (struct target_command){NULL, input};
    }
    if (input && reader_pass_over(reader, input->line, input->text, "it is in a here-document"))
        return (struct target_command){words, NULL};
    /* A blank after a backslash, where the line was meant to go on, is a command of its own. */
    if (!words || text_equal(words->text, " ") || is_one_of(basename(words->text), bystanders))
        return (struct target_command){0};
    if (is_mask_assignment(words)) {
        report_argument(reader, command, words,
                        "It is taken for the name of a program, and the command fails");
        return (struct target_command){words->next ? words->next : words, NULL};
    }
    if (strstr(words->text, "\xc2\xa0"))
        reader_unread(reader, words->line,
                      "it has a no-break space, as from a web page; type a plain one");
    else if (!reader_pass_over(reader, words->line, words->text,
                               "it is taken for a program's name") &&
             is_uncertain(basename(words->text)))
        reader_doubt(reader, words->line, "the file does not tell which command it runs");
    check_program(reader, command, words);
    return (struct target_command){words, NULL};
}
