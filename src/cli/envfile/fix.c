/* Findings with their lines, and fixes in the syntax of the file. */
#include "cli/envfile/reader.h"

/* What goes before the name, between it and the value, and after the value. */
static const char *const forms[][3] = {
    [SYNTAX_SHELL] = {"export ", "=", ""},
    [SYNTAX_SETENV] = {"setenv ", " ", ""},
    [SYNTAX_WORD] = {"", "=", ""},
    [SYNTAX_DOTENV] = {"", "=", ""},
    [SYNTAX_SYSTEMD] = {"Environment=\"", "=", "\""},
    [SYNTAX_DOCKERFILE] = {"ENV ", "=\"", "\""},
    [SYNTAX_YAML_LIST] = {"- \"", "=", "\""},
    [SYNTAX_YAML_MAP] = {"", ": \"", "\""},
    [SYNTAX_YAML_PAIR] = {"- {name: ", ", value: \"", "\"}"},
    [SYNTAX_JSON_LIST] = {"\"", "=", "\""},
    [SYNTAX_JSON_MAP] = {"\"", "\": \"", "\""},
    [SYNTAX_JSON_PAIR] = {"{\"name\": \"", "\", \"value\": \"", "\"}"},
};

/* @p text with a backslash before each of @p special, and `?` for what is not printable. */
static const char *escaped(struct arena *arena, const char *text, const char *special)
{
    char *result = arena_alloc(arena, 2 * strlen(text) + 1);

    for (char *end = result; result && *text; text++) {
        if (strchr(special, *text))
            *end++ = '\\';
        *end++ = (char)(is_printable(*text) ? *text : '?');
    }
    return result ? result : "";
}

const char *fix_setting(struct arena *arena, const char *name, const char *value,
                        enum syntax syntax)
{
    const char *const *form = forms[syntax];

    if (!value)
        value = "VALUE";
    else if (syntax <= SYNTAX_WORD)
        value = text_shell_word(arena, value);
    else
        value = escaped(arena, value, syntax == SYNTAX_DOTENV ? "" : "\"\\");
    return text_format(arena, "%s%s%s%s%s", form[0], text_escape(arena, name), form[1], value,
                       form[2]);
}

const char *fix_removal(struct arena *arena, const struct assignment *assignment)
{
    return text_format(arena, "remove %s from line %d", text_escape(arena, assignment->name),
                       assignment->line);
}

const char *fix_command(struct reader *reader, const struct word *words, const struct word *place,
                        const char *added, const struct word *removed)
{
    struct buffer text = {.reader = reader};

    for (; words; words = words->next) {
        if (words == place)
            buffer_add_text(&text, text_join(reader->arena, " ", added, ""));
        if (words != removed && *words->typed)
            buffer_add_text(&text, strchr(words->typed, '\n')
                                       ? " ..."
                                       : text_join(reader->arena, " ", words->typed, ""));
    }
    return escaped(reader->arena, buffer_text(&text) + (text.length > 0), "");
}

struct file_finding *fault_make(struct reader *reader, enum finding_code code, int line,
                                const char *variable, const char *message, const char *advice)
{
    struct file_finding *fault = reader_alloc(reader, sizeof(*fault));

    fault->line = line;
    fault->finding = (struct finding){
        .code = code, .variable = variable, .message = message, .fix.advice = advice};
    return fault;
}

void fault_add(struct arena *arena, struct file_environment *environment,
               const struct file_finding *fault)
{
    struct file_finding *copy = arena_alloc(arena, sizeof(*copy));

    if (!copy)
        return;
    *copy = (struct file_finding){fault->finding, fault->line, .next = environment->findings};
    environment->findings = copy;
}

void fault_syntax(struct reader *reader, struct assignment *assignment, const char *message,
                  const char *meant)
{
    if (assignment && name_matters(assignment->name))
        assignment->fault =
            fault_make(reader, FINDING_FILE_SYNTAX, assignment->line, assignment->name, message,
                       fix_setting(reader->arena, assignment->name, meant, assignment->syntax));
}

void fault_move(struct reader *reader, const struct assignment *assignment, const char *place)
{
    struct fix *fix = assignment->fault ? &assignment->fault->finding.fix : NULL;

    if (fix)
        fix->advice = text_format(reader->arena, "%s; %s: %s",
                                  fix_removal(reader->arena, assignment), place, fix->advice);
}

void fault_split(struct reader *reader, struct assignment *assignment, const char *separator,
                 const char *rest)
{
    struct arena *arena = reader->arena;
    struct buffer meant = {.reader = reader};

    if (!assignment || !assignment->value)
        return;
    rest = text_unmarked(reader, rest + strspn(rest, " ,"));
    for (const char *at = text_join(arena, assignment->value, " ", rest);
         *(at += strspn(at, ", \t")); at += strcspn(at, ", \t")) {
        buffer_add(&meant, ",", meant.length > 0);
        buffer_add(&meant, at, strcspn(at, ", \t"));
    }
    fault_syntax(reader, assignment,
                 text_format(arena, "the %s ends the value, so this sets %s, and \"%s\" is lost",
                             separator, text_assignment(arena, assignment->name, assignment->value),
                             text_escape(arena, rest)),
                 buffer_text(&meant));
}

const struct word *fault_check_split(struct reader *reader, struct assignment *assignment,
                                     const struct word *word)
{
    const struct word *last = word;

    while (last->next && continues_mask(last->next->text) && name_matters(assignment->name))
        last = last->next;
    if (last != word)
        fault_split(reader, assignment, "blank", words_join(reader, word->next, last->next));
    return last;
}

void fault_check_swallowed(struct reader *reader, const struct assignment *assignment)
{
    if (!text_after(assignment->name, "VISSHIM_"))
        reader_skip(reader, assignment->line, assignment->text,
                    "it is within the value of another variable");
}

const struct word *word_assign(struct reader *reader, const struct word *word, enum syntax syntax)
{
    return fault_check_split(reader, reader_set_entry(reader, word->text, word->line, syntax),
                             word);
}

struct assignment *envfile_assignment(const struct file_environment *environment, const char *name)
{
    for (struct assignment **one = environment->assignments; *one; one++)
        if (text_equal((*one)->name, name))
            return *one;
    return NULL;
}

/* The assignment to blame: that of the finding's variable, else of one that the fix edits. */
static const struct assignment *find_blamed(const struct file_environment *environment,
                                            const struct finding *finding)
{
    const struct assignment *place = envfile_assignment(environment, finding->variable);

    for (const struct edit *edit = finding->fix.edits; edit && !place; edit = edit->next)
        place = envfile_assignment(environment, edit->name);
    return place;
}

/* Writes @p edits in the file's syntax, joined by "; ". It names any line but that of @p place. */
static const char *write_edits(struct arena *arena, const struct file_environment *environment,
                               const struct assignment *place, const struct edit *edits)
{
    const char *text = NULL;

    for (const struct edit *edit = edits; edit; edit = edit->next) {
        const struct assignment *old = envfile_assignment(environment, edit->name);
        const struct assignment *model = old ? old : place;
        enum syntax syntax = model ? model->syntax : environment->scope.syntax;
        const char *part = fix_setting(arena, edit->name, edit->value, syntax);

        if (old ? text_equal(old->value, edit->value) && old != place : !edit->value)
            continue;
        if (old && !edit->value)
            part = fix_removal(arena, old);
        else if (!old && syntax != SYNTAX_SHELL)
            part = text_join(arena, "add: ", part, "");
        else if (old && old->line != place->line)
            part = text_format(arena, "on line %d: %s", old->line, part);
        text = text ? text_join(arena, text, "; ", part) : part;
    }
    return text;
}

void envfile_add_finding(struct arena *arena, struct file_environment *environment,
                         const struct finding *finding)
{
    struct file_finding **findings = &environment->findings;
    const struct assignment *place = find_blamed(environment, finding);
    const char *edits = write_edits(arena, environment, place, finding->fix.edits);

    /* If the line already has a fault, that is the cause, so drop this finding about its value. */
    for (; *findings; findings = &(*findings)->next)
        if (place && !(*findings)->is_from_core &&
            text_equal((*findings)->finding.variable, place->name) &&
            (*findings)->line == place->line)
            return;
    if (!(*findings = arena_alloc(arena, sizeof(**findings))))
        return;

    struct finding *copy = &(*findings)->finding;
    **findings = (struct file_finding){*finding, place ? place->line : environment->line,
                                       .is_from_core = true};
    copy->next = NULL;
    if (!edits || environment->is_snapshot)
        return;
    /* Put the caveat in the message. Most formats would take a # comment as part of the value. */
    if (finding->fix.caveat)
        copy->message = text_join(arena, copy->message, ". About the fix: ", finding->fix.caveat);
    copy->fix = (struct fix){.advice = edits};
}
