/* Wrappers: commands such as sudo, ssh or srun that start another, and may change its variables. */
#include "cli/envfile/reader.h"

/* In place of a list of options: the rule holds with any options, or none. */
#define ALWAYS "*"

struct option {
    const char *name;  /* `-u` or `--unset` */
    const char *value; /* "" if it has none */
    int line;
    struct option *next;
};

/* One use of a wrapper in a command line. */
struct wrapper_call {
    struct reader *reader;
    const struct wrapper *wrapper;
    const struct word *first;   /* The wrapper's name. */
    const struct word *options; /* The first word after the name and any subcommand. */
    struct option *parsed;
    const struct binding *outer; /* The variables that the wrapper itself gets. */
    struct command_line *line;
};

/* How a wrapper treats its command. Each list is of blank-separated words, and may be NULL. */
struct wrapper {
    const char *names;
    const char *subcommands;
    const char *with_value; /* Options with a value; or `!`, then those without one. */
    const char *drops;      /* Options that clear the environment, such as env's -i. */
    const char *keeps;      /* Options that undo `drops`, if they have no value. */
    const char *doubts;     /* Options with which we cannot tell what its command gets. */
    const char *sets;       /* Options that take `NAME=1`, or a NAME to pass on. */
    /* The text before and after `NAME=1` in a fix that passes a mask on: {"-e "} for Docker. */
    const char *fix[2];
    void (*follow)(struct wrapper_call *call); /* Handles what the other fields cannot describe. */
    bool has_operand;                          /* A word such as a host comes before the command. */
    bool takes_assignments;                    /* `NAME=1` may come before the command. */
    bool starts_ranks;
    bool is_mpi; /* It has long options with one dash, and some with two values. */
};

/* The first option from @p option on that has one of the @p names, or NULL. */
static const struct option *find_option(const struct option *option, const char *names)
{
    while (option && !is_one_of(option->name, names))
        option = option->next;
    return option;
}

#define FOR_EACH_OPTION(each, call, names)                                         \
    for (const struct option *(each) = find_option((call)->parsed, names); (each); \
         (each) = find_option((each)->next, names))

static bool has_option(const struct wrapper_call *call, const char *names)
{
    return text_equal(names, ALWAYS) || find_option(call->parsed, names);
}

static void doubt(const struct wrapper_call *call, const char *reason)
{
    reader_doubt(call->reader, call->first->line, reason);
    call->line->stand_in = call->first;
}

/* Some wrappers take an option from a variable, as srun does from SLURM_EXPORT_ENV=NONE. */
static void doubt_if_set(const struct wrapper_call *call, const char *name)
{
    const struct assignment *set = reader_get(call->reader, name).assignment;

    if (call->reader->masks && set && set->text && !text_equal(set->text, "ALL"))
        doubt(call, text_join(call->reader->arena, name, " decides what it passes on", ""));
}

static void report_loss(const struct wrapper_call *call)
{
    struct reader *reader = call->reader;
    struct arena *arena = reader->arena;
    struct loss *loss = &reader->now.loss;
    const char *before = call->wrapper->fix[0] ? call->wrapper->fix[0] : "";
    const char *after = call->wrapper->fix[1] ? call->wrapper->fix[1] : "";
    const char *added = "";

    FOR_EACH (mask, loss->masks) {
        const char *name = (*mask)->name;
        const char *setting = (*mask)->unknown
                                  ? text_format(arena, "%s=\"$%s\"", name, name)
                                  : fix_setting(arena, name, (*mask)->value, SYNTAX_WORD);

        added = text_format(arena, "%s%s%s%s%s", added, *added ? " " : "", before, setting, after);
    }
    loss->finding = fault_make(
        reader, FINDING_MASK_LOST, call->first->line, loss->masks[0]->name,
        text_format(arena,
                    "%s does not pass on %s, which line %d sets, so its command gets no mask",
                    word_program(reader, call->first), loss->masks[0]->name, loss->masks[0]->line),
        fix_command(reader, call->first, *before == '-' ? call->options : call->line->rest, added,
                    NULL));
}

static void drop_variables(const struct wrapper_call *call)
{
    struct reader *reader = call->reader;
    struct loss loss = {0};
    size_t count = 0;

    for (struct assignment *mask = reader->masks; mask && count < LENGTH(loss.masks);
         mask = mask->earlier_mask) {
        struct binding seen = reader_get(reader, mask->name);

        reader_spend(reader, 1);
        if (seen.assignment == mask && seen.export == EXPORT_YES && mask->text)
            loss.masks[count++] = mask;
        else if (seen.assignment == mask && seen.export == EXPORT_MAYBE)
            mask->is_used = true;
    }
    /* In `sudo docker run`, the masks that sudo has dropped belong in the container. */
    if (count > 0)
        reader->now.loss = loss;
    if (reader->now.loss.masks[0])
        report_loss(call);
    reader->now.state = NULL;
    if (reader->now.scope.request.is_job && !call->wrapper->starts_ranks)
        doubt(call, "it does not pass on the mask that the scheduler sets");
}

/* Takes the here-document as the script: a shell with no command runs its standard input. */
static void run_input(const struct wrapper_call *call)
{
    struct reader *reader = call->reader;
    const struct loss *loss = &reader->now.loss;
    const struct word *input = call->line->script = call->line->input;

    call->line->stand_in = call->first;
    if (!input && !reader->now.scope.is_container)
        doubt(call, "it runs the commands that it reads");
    if (input && loss->finding && call->wrapper->drops)
        loss->finding->finding.fix.advice = text_format(
            reader->arena, "above line %d: %s", input->line,
            fix_setting(reader->arena, loss->masks[0]->name, loss->masks[0]->value, SYNTAX_SHELL));
}

static void follow_env(struct wrapper_call *call)
{
    FOR_EACH_OPTION (option, call, "-u --unset") {
        reader_use(call->reader, option->value);
        if (begins_unknown(option->value))
            doubt(call, "the file does not tell which variable it unsets");
        reader_assign(call->reader, option->value, NULL, option->line, SYNTAX_WORD, EXPORT_NO);
    }
}

static void follow_sudo(struct wrapper_call *call)
{
    FOR_EACH_OPTION (option, call, "--preserve-env")
        scheduler_export(call->reader, option->value, option->line, call->outer);
    if (!call->line->rest && has_option(call, "-i -s --login --shell"))
        run_input(call);
}

/* The words after the host are joined, and read by a shell there. */
static void follow_ssh(struct wrapper_call *call)
{
    const struct word *command = call->line->rest;

    FOR_EACH_OPTION (option, call, "-o")
        if (strcasestr(option->value, "Env"))
            doubt(call, "the server decides which variables ssh may send");
    if (command)
        call->line->script =
            word_make(call->reader, words_join(call->reader, command, NULL), "", command->line);
    else if (!has_option(call, "-N"))
        run_input(call);
}

static void follow_shell(struct wrapper_call *call)
{
    struct command_line *line = call->line;

    if (has_option(call, "-c"))
        line->script = line->rest;
    else if (!line->rest || (line->input && has_option(call, "-s")))
        run_input(call);
    if (line->script &&
        (strstr(line->script->text, MARK_DEFAULT) || begins_unknown(line->script->text)))
        doubt(call, "it runs commands that the file does not tell");
}

static void follow_docker(struct wrapper_call *call)
{
    struct reader *reader = call->reader;
    struct scope *scope = &reader->now.scope;
    const struct word *image = call->line->rest;

    *scope = (struct scope){scope->name, scope->line, SYNTAX_WORD, .is_container = true};
    FOR_EACH_OPTION (option, call, "--gpus") {
        const char *comma = strchr(option->value, ',');

        request_add_gpus(reader, option->value, option->line);
        if (comma && is_digit(comma[1]) && !strchr(option->value, '"'))
            reader_doubt(reader, option->line,
                         "Docker splits --gpus at a comma, unless a list has two pairs of quotes, "
                         "as in '\"device=2,3\"'");
    }
    FOR_EACH_OPTION (option, call, "--device")
        request_add_device(reader, option->value, option->line);
    if (has_option(call, "--privileged"))
        scope->request = (struct device_request){.line = call->first->line};
    /* A container with no GPU may not need the lost mask. One with chosen GPUs does not. */
    if (reader->now.loss.finding && !scope->request.line && !has_option(call, "--runtime"))
        doubt(call, "it passes neither the mask nor any device to the container");
    if (scope->request.count)
        reader->now.loss.finding = NULL;
    if (image && begins_unknown(image->text))
        doubt(call, "the file does not tell all of its options");
    /* With no command, the image stands for the program. */
    if (image && image->next && *image->next->text != '-' && !has_option(call, "--entrypoint"))
        call->line->rest = image->next;
}

/* APPTAINERENV_NAME=1 sets NAME in the container, and --env overrules that. */
static void follow_apptainer(struct wrapper_call *call)
{
    struct reader *reader = call->reader;
    const struct word *image = call->line->rest;

    doubt_if_set(call, "APPTAINER_CLEANENV");
    doubt_if_set(call, "SINGULARITY_CLEANENV");
    for (const struct binding *one = call->outer; one; one = one->earlier) {
        const char *name = text_after(one->name, "APPTAINERENV_");

        reader_spend(reader, 1);
        if (!name && !(name = text_after(one->name, "SINGULARITYENV_")))
            continue;

        struct binding seen = reader_get_in(reader, call->outer, one->name);
        if (seen.export != EXPORT_NO) {
            reader_use_masks(reader);
            reader_assign(reader, name, seen.assignment ? seen.assignment->text : MARK_UNKNOWN,
                          one->assignment ? one->assignment->line : call->first->line, SYNTAX_SHELL,
                          seen.export);
        }
    }
    if (has_option(call, "--env-file"))
        doubt(call, READS_ANOTHER_FILE);
    FOR_EACH_OPTION (option, call, "--env")
        if (strchr(option->value, '=') == strrchr(option->value, '='))
            reader_set_entry(reader, option->value, option->line, SYNTAX_WORD);
        else
            reader_skip(reader, option->line, option->value,
                        "a comma may start another variable; give each its own --env");
    if (image && image->next && text_equal(call->first->next->text, "exec"))
        call->line->rest = image->next;
}

static void follow_srun(struct wrapper_call *call)
{
    bool job_has_gpus = call->reader->now.scope.request.is_job;

    for (const struct option *option = call->parsed; option; option = option->next)
        if (!is_one_of(option->name, "--exclusive -l"))
            scheduler_read_option(call->reader, option->name, option->value, option->line);
    if (job_has_gpus && !call->reader->now.scope.request.is_job)
        doubt(call, "the step asks for no GPU, so its cgroup decides which devices are left");
    if (!has_option(call, "--export"))
        doubt_if_set(call, SLURM_EXPORT_VARIABLE);
    FOR_EACH_OPTION (option, call, "--export") {
        if (!text_after(option->value, "ALL"))
            drop_variables(call);
        if (begins_unknown(option->value))
            doubt(call, "the file does not tell which variables it passes on");
        scheduler_export(call->reader, option->value, option->line, call->outer);
    }
}

static void follow_mpirun(struct wrapper_call *call)
{
    FOR_EACH_OPTION (option, call, call->wrapper->sets)
        if (find_mask_name(option->value))
            return;
    if (call->reader->masks &&
        has_option(call, "-H -host --host -hostfile --hostfile -machinefile -genvnone -envnone "
                         "-genvlist -envlist"))
        doubt(call, "the MPI library decides which variables other hosts get");
}

static void follow_visshim(struct wrapper_call *call)
{
    if (call->parsed)
        doubt(call, "visshim run sets the mask from its options");
}

static void follow_no_command(struct wrapper_call *call)
{
    call->line->rest = NULL;
}

static void follow_unknown(struct wrapper_call *call)
{
    doubt(call, "doctor does not know which variables it gives to its command");
    for (const struct word *word = call->first; word; word = word->next)
        reader_skip(call->reader, word->line, word->text, "doctor does not follow that command");
    call->line->rest = call->line->input = NULL;
}

static const struct wrapper wrappers[] = {
    {"env", NULL, "-u --unset -C --chdir -S --split-string", .drops = "- -i --ignore-environment",
     .doubts = "-S --split-string", .follow = follow_env, .takes_assignments = true},
    {"sudo", NULL, "-u -g -h -p -C -D -R -T -U --user --group --chdir", .drops = ALWAYS,
     .keeps = "-E --preserve-env", .follow = follow_sudo, .takes_assignments = true},
    {"ssh", NULL, "-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -R -S -W -w", .drops = ALWAYS,
     .fix = {"export ", "\\;"}, .follow = follow_ssh, .has_operand = true},
    {"sh bash dash zsh ksh", NULL, "-o -O", .doubts = "-a", .follow = follow_shell},
    {"docker podman nerdctl nvidia-docker", "run create",
     "! -d -i -t -P -q --rm --detach --interactive --tty --privileged --init --read-only "
     "--publish-all --env-host --replace --no-healthcheck --oom-kill-disable --quiet",
     .drops = ALWAYS, .doubts = "--env-file --env-host", .sets = "-e --env", .fix = {"-e "},
     .follow = follow_docker},
    {"apptainer singularity", "exec run shell",
     "-B --bind -H --home -o --overlay -W --workdir -S --scratch --pwd --cwd --env --env-file "
     "--mount --app --no-mount",
     .drops = "-e --cleanenv -C --containall --compat", .fix = {"--env "},
     .follow = follow_apptainer},
    {"srun", NULL,
     "! -l -u -v -K -O -Q -s -E -X --label --unbuffered --verbose --exact --exclusive --overlap "
     "--pty --kill-on-bad-exit --overcommit --oversubscribe --quiet --preserve-env --multi-prog",
     .fix = {"env "}, .follow = follow_srun, .starts_ranks = true},
    {"mpirun mpiexec mpiexec.hydra orterun aprun jsrun ibrun", NULL,
     "-x -env -genv --env -H -host --host -hostfile --hostfile -machinefile -f --map-by --bind-to "
     "-map-by -bind-to --rank-by --cpu-bind -wdir -mca --mca",
     .sets = "-x -env -genv --env", .follow = follow_mpirun, .starts_ranks = true, .is_mpi = true},
    {"visshim", "run", "--visible --vendor --device --mode --gpus", .follow = follow_visshim},
    {"exec", NULL, "-a", .drops = "-c", .fix = {"env "}},
    {"timeout", NULL, "-s --signal -k --kill-after", .has_operand = true},
    {"taskset flock chrt", NULL, "-w -E", .has_operand = true},
    {"setsid strace", .with_value = "-o -e -p -s -P"},
    {"nohup nice ionice stdbuf time xargs numactl", .with_value = "-n -c -o -e -f -I -P -N -m -C"},
    {"nsys", "profile launch", "-o --output -t --trace -e -n",
     .doubts = "-e --env-var -n --inherit-environment"},
    {"conda mamba micromamba", "run", .with_value = "-n --name -p --prefix"},
    {"docker podman apptainer singularity", "build pull push tag login images ps stop rm rmi logs",
     .with_value = "", .follow = follow_no_command},
    {"systemctl", "start restart", "", .follow = follow_unknown},
    {"docker podman apptainer singularity kubectl su runuser doas pkexec setpriv bwrap systemd-run "
     "sbatch salloc qsub bsub flux tmux screen at parallel pdsh enroot shifter ch-run",
     .with_value = "", .follow = follow_unknown},
};

static const struct wrapper *find_wrapper(const struct word *word)
{
    for (const struct wrapper *one = wrappers; one < wrappers + LENGTH(wrappers); one++)
        if (is_one_of(basename(word->text), one->names) &&
            (!one->subcommands || (word->next && is_one_of(word->next->text, one->subcommands))))
            return one;
    return NULL;
}

bool wrapper_may_change_variables(const struct word *word)
{
    const struct wrapper *wrapper = find_wrapper(word);

    return wrapper && (wrapper->follow || wrapper->drops);
}

/* Fills in `call->parsed`, by getopt's rules. Returns the first word after the options. */
static const struct word *parse_options(struct wrapper_call *call)
{
    struct arena *arena = call->reader->arena;
    const char *with_value = call->wrapper->with_value;
    bool is_mpi = call->wrapper->is_mpi;
    struct option **end = &call->parsed;
    const struct word *word = call->options;

    for (; word && *word->text == '-' && !text_equal(word->text, "--"); word = word->next) {
        bool is_long = is_mpi || strchr("-", word->text[1]);
        const char *at = word->text + !is_long;

        for (bool has_more = true; has_more; end = &(*end)->next) {
            size_t length = is_long ? strcspn(at, "=") : 1;
            const char *name = text_format(arena, "%s%.*s", is_long ? "" : "-", (int)length, at);
            bool has_value = is_one_of(name, with_value) != (*with_value == '!') ||
                             (is_mpi && word->next &&
                              (is_digit(*word->next->text) || begins_unknown(word->next->text)));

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
    return word && text_equal(word->text, "--") ? word->next : word;
}

static void follow_options(struct wrapper_call *call)
{
    const struct wrapper *wrapper = call->wrapper;
    bool drops = has_option(call, wrapper->drops);

    FOR_EACH_OPTION (option, call, wrapper->keeps)
        drops &= *option->value != '\0';
    if (drops)
        drop_variables(call);
    FOR_EACH_OPTION (option, call, wrapper->doubts)
        doubt(call, text_join(call->reader->arena, "doctor does not follow ", option->name, ""));
    FOR_EACH_OPTION (option, call, wrapper->sets)
        if (strchr(option->value, '='))
            reader_set_entry(call->reader, option->value, option->line, SYNTAX_WORD);
        else if (begins_unknown(option->value))
            doubt(call, "the file does not tell which variable it sets");
        else
            reader_pass_on(call->reader, option->value, call->outer, option->line);
}

bool wrapper_follow(struct reader *reader, struct command_line *line)
{
    const struct word *first = line->rest;
    const struct wrapper *wrapper = find_wrapper(first);

    if (!wrapper)
        return false;

    const struct word *options = wrapper->subcommands ? first->next->next : first->next;
    struct wrapper_call call = {reader, wrapper, first, options, NULL, reader->now.state, line};

    reader_spend(reader, 4096);
    line->rest = parse_options(&call);
    if (line->rest && wrapper->has_operand)
        line->rest = line->rest->next;
    follow_options(&call);
    if (wrapper->follow)
        wrapper->follow(&call);
    while (wrapper->takes_assignments && line->rest && is_assignment(line->rest->text))
        line->rest = word_assign(reader, line->rest, SYNTAX_WORD)->next;
    if (wrapper->drops) {
        line->start = line->rest;
        line->takes_assignments = wrapper->takes_assignments;
    }
    if (wrapper->starts_ranks) {
        reader->now.launcher = first;
        reader->now.rank_command = line->rest;
    }
    return true;
}
