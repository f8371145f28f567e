#include "cli/envfile/reader.h"

#include <search.h>
#include <stdlib.h>

enum {
    REMARK_TEXT_LIMIT = 48,
    NAME_TEXT_LIMIT = 200,
};

int source_line(struct source *source, const char *at)
{
    while (source->at < at)
        source->line += *source->at++ == '\n';
    while (source->at > at)
        source->line -= *--source->at == '\n';
    return source->line;
}

bool reader_ok(const struct reader *reader)
{
    return !reader->file->refusal && !reader->arena->failed;
}

void reader_refuse(struct reader *reader, int line, const char *reason)
{
    if (reader->file->refusal)
        return;
    reader->file->refusal = reason;
    reader->file->refusal_line = line;
}

bool reader_grow(struct reader *reader, int line, size_t bytes)
{
    if ((reader->growth += bytes) > ENVFILE_GROWTH_LIMIT)
        reader_refuse(reader, line, "its variables and aliases expand past the limit of 64 MiB");
    return reader_ok(reader);
}

bool reader_descend(struct reader *reader, int line)
{
    if (reader->depth >= ENVFILE_DEPTH_LIMIT)
        reader_refuse(reader, line, NESTING_REFUSAL);
    reader->depth += reader_ok(reader);
    return reader_ok(reader);
}

static int compare_symbols(const void *one, const void *other)
{
    return strcmp(((const struct symbol *)one)->name, ((const struct symbol *)other)->name);
}

struct symbol *reader_symbol(struct reader *reader, const char *name, size_t length)
{
    const struct symbol key = {.name =
                                   name[length] ? text_copy(reader->arena, name, length) : name};
    struct symbol **found = tfind(&key, &reader->symbols, compare_symbols);

    if (found)
        return *found;

    struct symbol *symbol = arena_alloc(reader->arena, sizeof(*symbol));
    if (!symbol)
        return NULL;
    *symbol = (struct symbol){.name = key.name,
                              .is_decisive = name_is_decisive(key.name) && !strchr(key.name, '=')};
    if (tsearch(symbol, &reader->symbols, compare_symbols))
        return symbol;
    reader->arena->failed = true;
    return NULL;
}

static void keep(void *symbol)
{
    (void)symbol;
}

void reader_release(struct reader *reader)
{
    tdestroy(reader->symbols, keep);
}

const char *reader_plain(struct reader *reader, const char *text)
{
    struct buffer plain = {.arena = reader->arena};

    if (!strchr(text, *MARK_UNKNOWN))
        return text;
    while (*text) {
        bool is_unknown = text_after(text, MARK_UNKNOWN);
        bool is_mark = is_unknown || text_after(text, MARK_DEFAULT) || text_after(text, MARK_JOIN);

        buffer_add(&plain, is_unknown ? "?" : text, is_unknown || !is_mark);
        text += is_mark ? strlen(MARK_UNKNOWN) : 1;
    }
    return buffer_text(&plain);
}

static void work_out_value(struct reader *reader, struct binding *binding)
{
    struct assignment *assignment = &binding->assignment;

    /* Jinja, Helm, xargs and parallel fill in braces. */
    bool is_template = binding->symbol->is_decisive && !reader->file->is_snapshot &&
                       (strstr(binding->text, "{{") || strstr(binding->text, "{}"));

    if (is_template || strstr(binding->text, MARK_UNKNOWN)) {
        assignment->unknown = "its value is filled in when the file is used";
        /* Whether it names the shim can be told from the rest. */
        if (text_equal(assignment->name, "LD_PRELOAD"))
            assignment->value = reader_plain(reader, binding->text);
        return;
    }
    assignment->value = reader_plain(reader, binding->text);
    if (binding->symbol->is_decisive && strstr(binding->text, MARK_DEFAULT))
        assignment->note = text_format(
            reader->arena,
            "Line %d has a default, and %s is checked. A value from outside would replace it, and "
            "is unknown.",
            assignment->line, text_assignment(reader->arena, assignment->name, assignment->value));
}

struct binding *reader_set(struct reader *reader, const char *name, const char *text, int line,
                           enum syntax syntax)
{
    struct symbol *symbol = reader_symbol(reader, name, strlen(name));
    struct binding *binding = symbol ? arena_alloc(reader->arena, sizeof(*binding)) : NULL;

    if (!binding)
        return NULL;
    *binding = (struct binding){
        .assignment = {.name = symbol->name, .line = line, .syntax = syntax},
        .text = text,
        .symbol = symbol,
        .serial = ++reader->serial,
        .earlier = reader->latest,
        .shadowed = symbol->current,
        .decisive = reader->latest ? reader->latest->decisive : NULL,
        .is_exported = true,
    };
    if (symbol->is_decisive)
        binding->decisive = binding;
    if (text)
        work_out_value(reader, binding);
    return reader->latest = symbol->current = binding;
}

struct binding *reader_set_unknown(struct reader *reader, const char *name, const char *reason,
                                   int line, enum syntax syntax)
{
    struct binding *binding = reader_set(reader, name, MARK_UNKNOWN, line, syntax);

    if (binding)
        binding->assignment.unknown = reason;
    return binding;
}

struct binding *reader_copy(struct reader *reader, const char *name, const struct binding *old)
{
    const struct assignment *typed = &old->assignment;

    if (!reader_grow(reader, typed->line, strlen(name) + (old->text ? strlen(old->text) : 0)))
        return NULL;

    struct binding *copy = reader_set(reader, name, old->text, typed->line, typed->syntax);
    if (copy)
        copy->assignment.unknown = typed->unknown;
    return copy;
}

struct binding *reader_set_entry(struct reader *reader, const char *entry, int line,
                                 enum syntax syntax)
{
    const char *equals = strchr(entry, '=');

    if (!equals)
        return reader_set_unknown(reader, entry, "it is passed on from the host", line, syntax);

    const char *name = text_copy(reader->arena, entry, (size_t)(equals - entry));
    return reader_set(reader, reader_plain(reader, name), equals + 1, line, syntax);
}

void reader_undo(struct reader *reader, struct binding *state)
{
    for (; reader->latest && reader->latest != state; reader->latest = reader->latest->earlier)
        reader->latest->symbol->current = reader->latest->shadowed;
}

void reader_switch(struct reader *reader, struct binding *state)
{
    size_t steps = 0;

    reader_undo(reader, NULL);
    for (struct binding *binding = state; binding; binding = binding->earlier, steps++)
        if (!binding->symbol->current)
            binding->symbol->current = binding;
    reader->latest = state;
    reader_grow(reader, reader->scope.line, steps * sizeof(void *));
}

void reader_fault(struct reader *reader, struct binding *binding, enum finding_code code,
                  const char *message, const char *meant)
{
    struct arena *arena = reader->arena;
    struct finding *fault = NULL;

    if (!binding || !binding->symbol->is_decisive)
        return;

    const char *fix = text_join(arena, "export ", text_escape(arena, binding->symbol->name), "");
    if (meant)
        fix = text_join(arena, fix, "=", quote_for_shell(arena, reader_plain(reader, meant)));
    binding->assignment.fault = findings_add(arena, &fault, code, message, fix);
}

void reader_fault_split(struct reader *reader, struct binding *binding, const char *separator,
                        const char *rest)
{
    struct arena *arena = reader->arena;

    if (!binding || !binding->assignment.value)
        return;

    const char *value = binding->assignment.value;
    const char *typed = text_join(arena, value, " ", rest);
    struct buffer meant = {.arena = arena};

    for (const char *at = typed; *(at += strspn(at, ", \t")); at += strcspn(at, ", \t")) {
        buffer_add(&meant, ",", meant.length > 0);
        buffer_add(&meant, at, strcspn(at, ", \t"));
    }
    reader_fault(reader, binding, FINDING_FILE_SYNTAX,
                 text_format(arena, "the %s ends the value, so this sets %s, and \"%s\" is lost",
                             separator, text_assignment(arena, binding->symbol->name, value),
                             text_escape(arena, reader_plain(reader, rest))),
                 buffer_text(&meant));
    binding->assignment.is_cut_short = true;
}

struct scope reader_enter(struct reader *reader, const char *name, int line, enum syntax syntax)
{
    struct scope outer = reader->scope;

    if (name && (!outer.name || strlen(outer.name) < NAME_TEXT_LIMIT))
        reader->scope.name =
            text_join(reader->arena, outer.name ? outer.name : "", outer.name ? ", " : "",
                      text_escape(reader->arena, reader_plain(reader, name)));
    reader->scope.line = line;
    reader->scope.syntax = syntax;
    return outer;
}

void reader_note(struct reader *reader, const char *text)
{
    int count = 0;

    for (const struct file_note *note = reader->scope.notes; note; note = note->earlier)
        if (++count == ENVFILE_REMARK_LIMIT)
            return;

    struct file_note *note = arena_alloc(reader->arena, sizeof(*note));
    if (!note)
        return;
    *note = (struct file_note){text, reader->scope.notes};
    reader->scope.notes = note;
}

void reader_note_other_file(struct reader *reader, int line, const char *what)
{
    reader_note(reader, text_format(reader->arena,
                                    "Line %d takes variables from %s, which doctor does not read. "
                                    "A mask that is set there is unknown.",
                                    line, what));
}

static int compare_entries(const void *one, const void *other)
{
    const unsigned char *first = *(const unsigned char *const *)one;
    const unsigned char *second = *(const unsigned char *const *)other;

    while (*first == *second && *first != '=')
        first++, second++;
    return (*first == '=' ? 0 : *first) - (*second == '=' ? 0 : *second);
}

static bool is_current(const struct binding *binding)
{
    return binding->symbol->current == binding;
}

/* One that is not exported counts only if there is something to say about that. */
static bool bears_on_devices(const struct binding *binding)
{
    return is_current(binding) && binding->symbol->is_decisive &&
           (binding->is_exported || binding->assignment.fault);
}

static bool is_in_environment(const struct binding *binding)
{
    const char *name = binding->symbol->name;

    return is_current(binding) && binding->is_exported && binding->assignment.value && *name &&
           !strchr(name, '=');
}

static void fill(struct reader *reader, struct file_environment *environment, size_t decisive)
{
    size_t count = 0;

    for (struct binding *binding = reader->latest; binding; binding = binding->earlier) {
        const struct assignment *assignment = &binding->assignment;

        if (bears_on_devices(binding)) {
            binding->is_used = true;
            environment->assignments[--decisive] = assignment;
        }
        if (is_in_environment(binding))
            environment->variables[count++] =
                (char *)text_join(reader->arena, assignment->name, "=", assignment->value);
    }
    if (reader_ok(reader))
        qsort(environment->variables, count, sizeof(char *), compare_entries);
}

void reader_emit(struct reader *reader)
{
    struct arena *arena = reader->arena;
    size_t count = 0;
    size_t decisive = 0;
    size_t bytes = 0;

    for (const struct binding *binding = reader->latest; binding; binding = binding->earlier) {
        decisive += bears_on_devices(binding);
        bytes += sizeof(void *) + strlen(binding->symbol->name);
        if (!is_in_environment(binding))
            continue;
        count++;
        bytes += strlen(binding->assignment.value);
    }
    if (reader->file->environment_count == ENVFILE_ENVIRONMENT_LIMIT)
        reader_refuse(reader, reader->scope.line, "it is over the limit of 4,096 environments");
    if (decisive > ENVFILE_SETTING_LIMIT)
        reader_refuse(reader, reader->scope.line,
                      "it is over the limit of 256 masks and settings in one environment");
    bytes += decisive * ENVFILE_SETTING_LIMIT;
    /* The first is no copy. */
    if (!reader_grow(reader, reader->scope.line, reader->file->environments ? bytes : 0))
        return;

    struct file_environment *environment = arena_alloc(arena, sizeof(*environment));
    if (!environment)
        return;
    *environment = (struct file_environment){
        .scope = reader->scope,
        .variables = arena_alloc(arena, (count + 1) * sizeof(char *)),
        .assignments = arena_alloc(arena, (decisive + 1) * sizeof(void *)),
    };
    if (!environment->variables || !environment->assignments)
        return;
    fill(reader, environment, decisive);
    if (reader->latest && reader->latest->decisive)
        reader->latest->decisive->is_emitted = true;
    *reader->end = environment;
    reader->end = &environment->next;
    reader->file->environment_count++;
}

void reader_emit_unused(struct reader *reader, const struct binding *state)
{
    const struct binding *binding = reader->latest;

    for (; binding && binding != state; binding = binding->earlier)
        if (bears_on_devices(binding) && !binding->is_used)
            break;
    if (!binding || binding == state)
        return;

    int line = reader->scope.line;
    reader->scope.line = binding->assignment.line;
    reader_emit(reader);
    reader->scope.line = line;
}

void reader_remark(struct reader *reader, enum remark_kind kind, int line, const char *text,
                   const char *reason)
{
    struct envfile *file = reader->file;

    if (file->totals[kind]++ >= ENVFILE_REMARK_LIMIT)
        return;
    text = reader_plain(reader, text);

    size_t length = strcspn(text, "\n");
    bool is_cut = length > REMARK_TEXT_LIMIT;
    text = text_format(reader->arena, "%.*s%s", is_cut ? REMARK_TEXT_LIMIT : (int)length, text,
                       is_cut ? "..." : "");
    file->remarks[file->remark_count++] = (struct remark){kind, line, text, reason};
}

void reader_pass_over(struct reader *reader, int line, const char *text, const char *reason)
{
    const char *name = find_mask_setting(text, text + strlen(text));
    struct source source = {text, line};

    if (name)
        reader_remark(reader, REMARK_UNREAD, source_line(&source, name), name, reason);
}
