/* The variables as a file changes them, and the limits on what it may cost to read. */
#include "cli/envfile/reader.h"

#include "registry/vendor.h"

enum {
    WORK_LIMIT = 64 * 1024 * 1024,
    STEPS_PER_BYTE = 2, /* Two steps along the chain of bindings cost as much as one byte. */
};

void reader_refuse(struct reader *reader, int line, const char *reason)
{
    reader->file->refusal = (struct remark){line, reason};
    longjmp(reader->refused, 1);
}

static void *allocate(struct reader *reader, size_t size)
{
    void *memory = arena_alloc(reader->arena, size);

    if (!memory || reader->arena->failed)
        reader_refuse(reader, 0, "there is no memory");
    return memory;
}

void *reader_alloc(struct reader *reader, size_t size)
{
    reader_spend(reader, size);
    return allocate(reader, size);
}

void reader_spend(struct reader *reader, size_t work)
{
    if ((reader->work += work) > WORK_LIMIT)
        reader_refuse(reader, reader->statement_line,
                      "its words, variables and aliases take more than the limit of 64 MiB");
}

void reader_descend(struct reader *reader, int line)
{
    if (++reader->depth > DEPTH_LIMIT)
        reader_refuse(reader, line, "it is nested past the limit of 64 levels");
}

void buffer_add(struct buffer *buffer, const char *text, size_t length)
{
    if (buffer->length + length >= buffer->room) {
        buffer->room = 2 * buffer->length + length + 16;
        buffer->text =
            memcpy(allocate(buffer->reader, buffer->room), buffer_text(buffer), buffer->length);
    }
    memcpy(buffer->text + buffer->length, text, length);
    buffer->text[buffer->length += length] = '\0';
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->text ? buffer->text : "";
}

const char *copy_between(struct reader *reader, const char *start, const char *end)
{
    return text_copy(reader->arena, start, (size_t)(end - start));
}

const char *copy_until(struct reader *reader, const char *text, const char *stops)
{
    return text_copy(reader->arena, text, strcspn(text, stops));
}

bool has_unknown(const char *text)
{
    return strstr(text, MARK_UNKNOWN) || strstr(text, MARK_DEFAULT);
}

bool begins_unknown(const char *text)
{
    return text_after(text, MARK_UNKNOWN) || text_after(text, MARK_DEFAULT);
}

const char *text_unmarked(struct reader *reader, const char *text)
{
    struct buffer plain = {.reader = reader};

    if (!strchr(text, *MARK_UNKNOWN))
        return text;
    while (*text) {
        bool is_unknown = text_after(text, MARK_UNKNOWN);
        bool is_mark = is_unknown || text_after(text, MARK_DEFAULT) || text_after(text, MARK_RANK);

        buffer_add(&plain, is_unknown ? "?" : text, is_unknown || !is_mark);
        text += is_mark ? strlen(MARK_UNKNOWN) : 1;
    }
    return buffer_text(&plain);
}

const struct binding *reader_find(struct reader *reader, const struct binding *state,
                                  const char *name)
{
    size_t steps = 0;

    for (; state && strcmp(state->name, name) != 0; state = state->earlier)
        steps++;
    reader_spend(reader, steps / STEPS_PER_BYTE);
    return state;
}

struct binding reader_get_in(struct reader *reader, const struct binding *state, const char *name)
{
    const struct binding *found = reader_find(reader, state, name);
    bool is_inherited = false;

    for (; state != found; state = state->earlier) {
        if (strcmp(state->name, NAME_DOUBT) == 0)
            return (struct binding){.name = name, .export = EXPORT_MAYBE};
        is_inherited |= strcmp(state->name, NAME_CHILD) == 0;
    }
    if (found && (found->export == EXPORT_YES || !is_inherited))
        return *found;
    return (struct binding){.name = name, .export = found ? found->export : EXPORT_NO};
}

struct binding reader_get(struct reader *reader, const char *name)
{
    return reader_get_in(reader, reader->now.state, name);
}

struct binding reader_use(struct reader *reader, const char *name)
{
    struct binding found = reader_get(reader, name);

    if (found.assignment)
        found.assignment->is_used = true;
    return found;
}

void reader_bind(struct reader *reader, const char *name, struct assignment *assignment,
                 enum export export)
{
    const struct binding *earlier = reader->now.state;
    struct binding *binding = reader_alloc(reader, sizeof(*binding));

    *binding =
        (struct binding){name, assignment, export, earlier ? earlier->depth + 1 : 1, earlier};
    reader->now.state = binding;
}

static void work_out_value(struct reader *reader, struct assignment *assignment)
{
    const char *text = assignment->text;
    /* A `{` is a placeholder that a template, xargs or the shell will replace. */
    bool is_template =
        strchr(text, '{') && !reader->file->is_snapshot && name_matters(assignment->name);

    if (is_template || strstr(text, MARK_UNKNOWN))
        assignment->unknown = "its value is filled in when the file is used";
    /* Keep a partly unknown LD_PRELOAD: the known part may still name the shim. */
    if (!assignment->unknown || text_equal(assignment->name, "LD_PRELOAD"))
        assignment->value = text_unmarked(reader, text);
    if (!assignment->unknown && strstr(text, MARK_DEFAULT))
        assignment->unknown =
            text_format(reader->arena, "its default \"%s\", which is checked, may be replaced",
                        text_escape(reader->arena, assignment->value));
}

struct assignment *reader_assign(struct reader *reader, const char *name, const char *text,
                                 int line, enum syntax syntax, enum export export)
{
    struct assignment *assignment = reader_alloc(reader, sizeof(*assignment));

    *assignment = (struct assignment){
        .name = name, .text = text, .line = line, .syntax = syntax, .serial = ++reader->serial};
    if (text)
        work_out_value(reader, assignment);
    if (!reader->dry_runs && !reader->file->is_snapshot && strchr(name, '_') &&
        vendor_reading(name)) {
        struct assignment *old = reader_get(reader, name).assignment;

        if (old && !old->replacement)
            old->replacement = assignment;
        assignment->earlier_mask = reader->masks;
        reader->masks = assignment;
    }
    reader_bind(reader, name, assignment, export);
    return assignment;
}

struct assignment *reader_set_entry(struct reader *reader, const char *entry, int line,
                                    enum syntax syntax)
{
    const char *equals = strchr(entry, '=');
    struct assignment *assignment =
        reader_assign(reader, copy_until(reader, entry, "="), equals ? equals + 1 : MARK_UNKNOWN,
                      line, syntax, EXPORT_YES);

    if (!equals)
        assignment->unknown = "it is passed on from the host";
    return assignment;
}

void reader_use_masks(struct reader *reader)
{
    for (const struct binding *one = reader->now.state; one; one = one->earlier) {
        reader_spend(reader, 1);
        if (one->assignment && !one->assignment->replacement)
            one->assignment->is_used = true;
    }
}

void reader_doubt(struct reader *reader, int line, const char *reason)
{
    reader_use_masks(reader);
    reader_assign(reader, NAME_DOUBT, NULL, line, SYNTAX_SHELL, EXPORT_YES)->unknown = reason;
}

void reader_doubt_all(struct reader *reader)
{
    reader_spend(reader, (size_t)reader->file->environment_count);
    for (struct file_environment *one = reader->file->environments; one; one = one->next)
        one->doubt = reader->now.state->assignment;
}

void remarks_add(struct remarks *remarks, struct remark remark)
{
    if (remarks->count < ENVFILE_REMARK_LIMIT)
        remarks->first[remarks->count] = remark;
    remarks->count++;
}

void reader_unread(struct reader *reader, int line, const char *reason)
{
    if (!reader->dry_runs)
        remarks_add(&reader->file->unread, (struct remark){line, reason});
    reader_doubt(reader, line, reason);
}

bool reader_skip(struct reader *reader, int line, const char *text, const char *reason)
{
    const char *name = find_mask_setting(text);

    for (; name && text < name; text++)
        line += *text == '\n';
    if (name)
        reader_unread(reader, line, reason);
    return name != NULL;
}

struct context reader_enter(struct reader *reader, const char *kind, const char *name, int line,
                            enum syntax syntax)
{
    struct context outer = reader->now;
    const char *outside = outer.scope.name;

    reader->now.scope.name =
        text_format(reader->arena, "%.200s%s%s%s%s", outside ? outside : "", outside ? ", " : "",
                    text_escape(reader->arena, kind), name ? " " : "",
                    name ? text_escape(reader->arena, name) : "");
    reader->now.scope.line = reader->statement_line = line;
    reader->now.scope.syntax = syntax;
    return outer;
}

void reader_pass_on(struct reader *reader, const char *name, const struct binding *outer, int line)
{
    struct binding old = reader_get_in(reader, outer, name);

    if (old.assignment)
        old.assignment->is_passed_on = true;
    if (old.assignment && old.export != EXPORT_NO)
        reader_bind(reader, name, old.assignment, old.export);
    else if (!old.assignment)
        reader_set_entry(reader, name, line, SYNTAX_WORD)->is_used = true;
}
