/* The environment that each command gets, and the masks that reach no command. */
#include <assert.h>
#include <stdlib.h>

#include "cli/envfile/reader.h"
#include "registry/vendor.h"

enum {
    ENVIRONMENT_LIMIT = 4096,
    SETTING_LIMIT = 256,
};

/* Sorts by name. Among the bindings of one name, the latest comes first. */
static int compare_bindings(const void *one, const void *other)
{
    const struct binding *first = *(const struct binding *const *)one;
    const struct binding *second = *(const struct binding *const *)other;
    int order = strcmp(first->name, second->name);

    return order ? order : (first->depth < second->depth) - (first->depth > second->depth);
}

static void add_variable(struct reader *reader, struct file_environment *environment,
                         const struct binding *binding, size_t *variables, size_t *assignments)
{
    struct assignment *assignment = binding->assignment;

    if (text_equal(binding->name, NAME_DOUBT))
        environment->doubt = assignment;
    if (!assignment || !*binding->name || strchr(binding->name, '='))
        return;
    if (binding->export == EXPORT_NO && assignment->text && !assignment->fault) {
        assignment->lacks_export = true;
        return;
    }
    if (binding->export != EXPORT_NO && assignment->value) {
        environment->variables[(*variables)++] =
            (char *)text_join(reader->arena, binding->name, "=", assignment->value);
        if (reader->file->environments)
            reader_spend(reader, strlen(assignment->value) + strlen(binding->name));
    }
    if (!name_matters(binding->name))
        return;
    if (*assignments == SETTING_LIMIT)
        reader_refuse(reader, assignment->line,
                      "it is over the limit of 256 masks and settings in one environment");
    assignment->is_used = true;
    if (binding->export == EXPORT_MAYBE && !assignment->unknown)
        assignment->unknown = "the file does not settle whether it is exported";
    environment->assignments[(*assignments)++] = assignment;
}

static struct file_environment *make_environment(struct reader *reader)
{
    size_t count = reader->now.state ? reader->now.state->depth : 0;
    size_t size = (count + 1) * sizeof(void *);
    const struct binding **bindings = reader_alloc(reader, size);
    struct file_environment *environment = reader_alloc(reader, sizeof(*environment));
    size_t variables = 0;
    size_t assignments = 0;

    environment->scope = reader->now.scope;
    environment->is_snapshot = reader->file->is_snapshot;
    environment->variables = reader_alloc(reader, size);
    environment->assignments = reader_alloc(reader, size);
    for (const struct binding *one = reader->now.state; one; one = one->earlier)
        bindings[one->depth - 1] = one;
    qsort(bindings, count, sizeof(void *), compare_bindings);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(bindings[i]->name, bindings[i - 1]->name) != 0)
            add_variable(reader, environment, bindings[i], &variables, &assignments);
    return environment;
}

static const struct file_finding *early_expansion(struct reader *reader,
                                                  const struct assignment *mask)
{
    struct arena *arena = reader->arena;
    const struct word *launcher = reader->now.launcher;
    const struct word *command = reader->now.rank_command;

    return fault_make(
        reader, FINDING_EARLY_EXPANSION, mask->line, mask->name,
        text_format(arena,
                    "%s takes the rank's number in this shell, before %s on line %d starts the "
                    "ranks. It is expanded once, so every rank gets the same value",
                    mask->name, text_escape(arena, launcher->text), launcher->line),
        text_format(arena, "%s; in front of %s on line %d: visshim run --visible rank --",
                    fix_removal(arena, mask), text_escape(arena, command->typed), command->line));
}

static void add_faults(struct reader *reader, struct file_environment *environment)
{
    bool has_mask = environment->doubt != NULL;

    for (struct assignment **one = environment->assignments; *one; one++) {
        bool is_mask = vendor_reading((*one)->name) && (*one)->text;

        has_mask |= is_mask;
        if ((*one)->fault)
            fault_add(reader->arena, environment, (*one)->fault);
        else if (is_mask && reader->now.launcher && strstr((*one)->text, MARK_RANK))
            fault_add(reader->arena, environment, early_expansion(reader, *one));
    }
    if (reader->now.argument_fault)
        fault_add(reader->arena, environment, reader->now.argument_fault);
    FOR_EACH (lost, reader->now.loss.masks)
        (*lost)->is_used = true;
    if (reader->now.loss.finding && !has_mask)
        fault_add(reader->arena, environment, reader->now.loss.finding);
}

/* Whether both environments come from the same lines, so that commands can share @p old. */
static bool is_alike(const struct file_environment *old, const struct file_environment *new)
{
    size_t i = 0;

    while (old->assignments[i] && old->assignments[i] == new->assignments[i])
        i++;
    return old->assignments[i] == new->assignments[i] && old->doubt == new->doubt &&
           !old->findings && !new->findings && old->scope.line == new->scope.line &&
           old->scope.name == new->scope.name &&
           old->scope.is_container == new->scope.is_container &&
           old->scope.request.line == new->scope.request.line &&
           old->scope.request.count == new->scope.request.count;
}

void verdict_add(struct reader *reader, const char *command, int line)
{
    struct envfile *file = reader->file;
    struct file_environment **place = &file->environments;

    if (reader->dry_runs)
        return;

    struct file_environment *environment = make_environment(reader);
    add_faults(reader, environment);
    while (*place && !(command && is_alike(*place, environment)))
        place = &(*place)->next;
    reader_spend(reader, (size_t)file->environment_count);
    if (!*place) {
        if (file->environment_count++ == ENVIRONMENT_LIMIT)
            reader_refuse(reader, line, "it is over the limit of 4,096 environments");
        *place = environment;
        environment->line = environment->scope.name ? environment->scope.line : line;
        environment->name = environment->scope.name || !command
                                ? environment->scope.name
                                : text_join(reader->arena, "command ", command, "");
    }
    if (!command)
        return;

    struct file_command *entry = reader_alloc(reader, sizeof(*entry));
    *entry = (struct file_command){command, line, reader->statement_line, reader->serial,
                                   .environment = *place};
    *(file->commands ? &reader->last_command->next : &file->commands) = entry;
    *((*place)->commands ? &(*place)->last_command->next_alike : &(*place)->commands) = entry;
    reader->last_command = (*place)->last_command = entry;
}

/* The command that @p mask was probably meant for: the next one without it, else the last. */
static const struct file_command *meant_command(struct reader *reader,
                                                const struct assignment *mask)
{
    const struct file_command *found = NULL;

    for (const struct file_command *one = reader->file->commands;
         one && !(found && found->serial >= mask->serial); one = one->next) {
        reader_spend(reader, 1);
        if (!envfile_assignment(one->environment, mask->name))
            found = one;
    }
    return found;
}

static void report_unused(struct reader *reader, const struct assignment *mask)
{
    struct arena *arena = reader->arena;
    const struct file_command *command = meant_command(reader, mask);
    const struct assignment *later = mask->replacement;
    const char *typed = mask->value ? text_assignment(arena, mask->name, mask->value) : mask->name;
    const char *export = fix_setting(arena, mask->name, mask->value, SYNTAX_SHELL);
    const char *fix = fix_removal(arena, mask);
    enum finding_code code = FINDING_MASK_UNUSED;
    const char *why = "no command runs while it is set";
    struct file_environment *environment = reader->file->environments;

    if (later && !mask->command && !mask->lacks_export) {
        code = FINDING_MASK_OVERRIDDEN;
        why =
            text_format(arena, "line %d %s it", later->line, later->text ? "overrides" : "unsets");
        for (struct file_environment *one = environment; one; one = one->next)
            if (envfile_assignment(one, mask->name) == later)
                environment = one;
        reader_spend(reader, (size_t)reader->file->environment_count);
    } else if (mask->lacks_export) {
        code = FINDING_NOT_EXPORTED;
        why = "it is not exported";
        fix = mask->value ? export : text_join(arena, "export ", mask->name, "");
    } else if (command) {
        why = text_format(arena,
                          command->serial < mask->serial
                              ? "it is set after %s has started, on line %d"
                              : "it ends with its subshell, before %s starts on line %d",
                          command->name, command->line);
        if (command->environment->scope.syntax == SYNTAX_SYSTEMD)
            export = fix_setting(arena, mask->name, mask->value, SYNTAX_SYSTEMD);
        fix = text_format(arena, "%s; above line %d: %s", fix, command->statement_line, export);
    } else if (mask->unknown && !mask->command) {
        return; /* As `export NAME=$SAVED` does, it may put back what the script started with. */
    }
    if (mask->command)
        why = text_format(arena, "it is set only for the one command \"%s\"",
                          text_escape(arena, text_unmarked(reader, mask->command)));
    if (command && code != FINDING_MASK_OVERRIDDEN)
        environment = command->environment;
    fault_add(reader->arena, environment,
              fault_make(reader, code, mask->line, mask->name,
                         text_format(arena, "no program gets %s, because %s", typed, why), fix));
}

void verdict_finish(struct reader *reader)
{
    if (!reader->file->environments) {
        reader->now.state = NULL;
        verdict_add(reader, NULL, 1);
    }
    assert(reader->file->environments);
    for (const struct assignment *mask = reader->masks; mask; mask = mask->earlier_mask) {
        bool is_repeated = mask->replacement && text_equal(mask->text, mask->replacement->text);

        if (mask->is_used || !mask->text || (mask->may_go_unused && !mask->lacks_export) ||
            (is_repeated && !mask->fault))
            continue;
        if (mask->fault)
            fault_add(reader->arena, reader->file->environments, mask->fault);
        else
            report_unused(reader, mask);
    }
}
