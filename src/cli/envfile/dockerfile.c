/* Dockerfiles. ENV lasts into the container and into later stages; ARG and RUN do not. */
#include "cli/envfile/reader.h"

struct instruction {
    const char *keyword;
    const char *text;
    int line;
};

struct stage {
    const char *name;
    int line;
    const struct binding *state; /* The variables at the end of the stage. */
    bool sets_mask;
    struct instruction entrypoint;
    struct instruction command;
    struct stage *next;
};

struct dockerfile {
    struct reader *reader;
    struct source lines;
    struct stage first; /* What comes before any FROM. */
    struct stage *stage;
    int stage_count;
};

static bool is_keyword(const struct instruction *instruction, const char *keyword)
{
    return strcasecmp(instruction->keyword, keyword) == 0;
}

/* Expands all words of an instruction before any is set, as Docker does in `ENV A=1 B=$A`. */
static struct word *read_arguments_of(struct reader *reader, const struct instruction *instruction)
{
    struct source source =
        source_make(reader, instruction->text, instruction->line, DIALECT_DOCKERFILE);

    source_skip_blanks(&source);
    /* The old form, ENV NAME value, takes the rest of the line. */
    if (is_keyword(instruction, "ENV") && source.at[strcspn(source.at, "= \t")] != '=') {
        struct word *name = word_read(&source, " \t");

        source_skip_blanks(&source);
        name->text = text_join(reader->arena, name->text, "=", word_read(&source, "\n")->text);
        return name;
    }

    struct word *words = words_read(&source);
    if (source.error)
        reader_skip(reader, instruction->line, instruction->text, source.error);
    return source.error ? NULL : words;
}

static void read_env(struct reader *reader, const struct instruction *instruction)
{
    struct assignment *last = NULL;

    for (const struct word *word = read_arguments_of(reader, instruction); word;
         word = word->next) {
        if (*word->typed == '#') {
            fault_syntax(reader, last,
                         "a # starts a comment only at the start of a line, so Docker refuses this "
                         "one; put the comment on a line of its own",
                         last ? last->value : NULL);
            return;
        }
        if (strchr(word->text, '=')) {
            last = reader_set_entry(reader, word->text, word->line, SYNTAX_DOCKERFILE);
            word = fault_check_split(reader, last, word);
            fault_check_swallowed(reader, last);
        } else if (find_mask_name(instruction->text)) {
            reader_unread(reader, word->line, "it is not NAME=value");
            return;
        }
    }
}

static void report_build_only(struct reader *reader, struct assignment *mask, const char *keyword)
{
    /* `RUN NAME=0 pip install ...` is meant for the build alone. */
    if (mask->command) {
        mask->is_used = true;
        return;
    }
    mask->unknown = NULL;
    mask->fault = fault_make(
        reader, FINDING_NOT_EXPORTED, mask->line, mask->name,
        text_format(reader->arena,
                    "%s sets %s only while the image is built, so the container does not get it",
                    keyword, mask->name),
        fix_setting(reader->arena, mask->name, mask->value, SYNTAX_DOCKERFILE));
}

static void read_arg(struct dockerfile *file, const struct instruction *instruction)
{
    struct reader *reader = file->reader;

    for (const struct word *word = read_arguments_of(reader, instruction);
         word && *word->typed != '#'; word = word->next) {
        const char *equals = strchrnul(word->text, '=');
        const char *name = copy_between(reader, word->text, equals);
        /* A stage sees an ARG from before the first FROM only if it names it again. */
        const struct binding *global = reader_find(reader, file->first.state, name);
        const char *text = global ? global->assignment->text : MARK_UNKNOWN;

        if (reader_get(reader, name).export == EXPORT_YES)
            continue;
        if (global)
            global->assignment->is_used = true;
        reader_assign(reader, name,
                      *equals ? text_join(reader->arena, MARK_DEFAULT, equals + 1, "") : text,
                      word->line, SYNTAX_DOCKERFILE, EXPORT_NO);
    }
}

/* Marks the ENV values as used by the build, so that a later ENV is not `mask-overridden`. */
static void use_variables(struct reader *reader)
{
    for (const struct binding *one = reader->now.state; one; one = one->earlier) {
        reader_spend(reader, 1);
        one->assignment->is_used |= one->export == EXPORT_YES && !one->assignment->replacement;
    }
}

static void read_from(struct dockerfile *file, const struct instruction *instruction)
{
    struct reader *reader = file->reader;
    struct stage *stage = reader_alloc(reader, sizeof(*stage));

    reader->now.state = file->first.state;

    const struct word *image = read_arguments_of(reader, instruction);
    while (image && text_after(image->text, "--"))
        image = image->next;
    for (const struct stage *base = file->first.next; base && image; base = base->next)
        if (strcasecmp(base->name, text_unmarked(reader, image->text)) == 0)
            *stage = *base;
    reader_spend(reader, (size_t)file->stage_count * sizeof(*stage));
    stage->name = image && image->next && image->next->next
                      ? image->next->next->text
                      : text_format(reader->arena, "%d", file->stage_count);
    stage->line = instruction->line;
    stage->sets_mask = false;
    stage->next = NULL;
    reader->now.state = stage->state;
    use_variables(reader); /* The base may be built on its own. */
    file->stage = file->stage->next = stage;
    file->stage_count++;
}

static bool is_array(const struct instruction *instruction)
{
    return instruction->text[strspn(instruction->text, " \t\\\n")] == '[' &&
           strchr(instruction->text, '"');
}

/* The words of a command in either form: a JSON array, or a line for `sh -c`. */
static struct word *command_words(struct reader *reader, const struct instruction *instruction)
{
    struct source source =
        source_make(reader, instruction->text, instruction->line, DIALECT_QUOTES);
    struct word *first = NULL;

    if (!instruction->text)
        return NULL;
    if (!is_array(instruction)) {
        first = word_make(reader, "sh", "", instruction->line);
        first->next = word_make(reader, "-c", "", instruction->line);
        first->next->next = word_make(reader, instruction->text, "", instruction->line);
        return first;
    }
    for (struct word **end = &first; (source.at = strchr(source.at, '"')); end = &(*end)->next)
        *end = word_read(&source, ",] \t");
    return first;
}

/* Takes the body of `<<EOF` from the lines that follow. Returns whether there is one. */
static bool skip_document(struct dockerfile *file, const char *text)
{
    const char *at = strstr(text, " <<");
    const char *delimiter = at ? name_at(file->reader, at + 3 + strspn(at + 3, "-\"'")) : "";
    int line = source_line(&file->lines);

    if (*delimiter)
        reader_skip(file->reader, line, source_take_document(&file->lines, delimiter, true),
                    "it is in a here-document");
    return *delimiter;
}

static void read_run(struct dockerfile *file, const struct instruction *instruction)
{
    struct reader *reader = file->reader;

    use_variables(reader);
    if (skip_document(file, instruction->text) || !find_mask_setting(instruction->text))
        return;

    struct context outer = reader_enter(reader, "RUN", NULL, instruction->line, SYNTAX_SHELL);
    command_run(reader, command_words(reader, instruction), NULL);
    reader->now = outer;
}

/* A stage with an entry point of its own does not inherit the CMD of its base. */
static void read_entrypoint(struct stage *stage, const struct instruction *instruction)
{
    stage->entrypoint = *instruction;
    if (stage->command.line < stage->line)
        stage->command.text = NULL;
}

static void follow_instruction(struct dockerfile *file, const struct instruction *instruction)
{
    struct reader *reader = file->reader;
    const struct assignment *known = reader->masks;
    bool is_run = is_keyword(instruction, "RUN");

    if (is_keyword(instruction, "FROM"))
        read_from(file, instruction);
    else if (is_keyword(instruction, "ENV"))
        read_env(reader, instruction);
    else if (is_keyword(instruction, "ARG"))
        read_arg(file, instruction);
    else if (is_keyword(instruction, "CMD"))
        file->stage->command = *instruction;
    else if (is_keyword(instruction, "ENTRYPOINT"))
        read_entrypoint(file->stage, instruction);
    else if (is_run)
        read_run(file, instruction);
    else if (is_keyword(instruction, "COPY"))
        skip_document(file, instruction->text);
    else if (!is_keyword(instruction, "LABEL"))
        reader_skip(reader, instruction->line,
                    text_join(reader->arena, instruction->keyword, "", instruction->text),
                    "it is not an ENV instruction");
    /* Give a fault to a mask that ARG or RUN sets. It is reported only if nothing uses it. */
    for (struct assignment *mask = reader->masks; mask != known; mask = mask->earlier_mask)
        if (is_keyword(instruction, "ARG") || (is_run && !mask->is_used && !mask->replacement))
            report_build_only(reader, mask, is_run ? "RUN" : "ARG");
    file->stage->sets_mask |= is_keyword(instruction, "ENV") && find_mask_name(instruction->text);
    file->stage->state = reader->now.state;
}

static void finish_stage(struct dockerfile *file, const struct stage *stage)
{
    struct reader *reader = file->reader;
    bool is_named = file->stage_count > 1;
    struct context outer =
        reader_enter(reader, is_named ? "stage" : "image", is_named ? stage->name : NULL,
                     stage->line, SYNTAX_DOCKERFILE);
    struct word *words = command_words(reader, &stage->entrypoint);
    struct word *command = command_words(reader, &stage->command);
    /* A shell-form ENTRYPOINT ignores CMD. An array is often a script that ends by running CMD. */
    bool runs_command = command && (!words || is_array(&stage->entrypoint));

    if (runs_command && find_mask_setting(stage->command.text) &&
        !(words && find_mask_setting(stage->entrypoint.text)))
        words = NULL;
    if (runs_command)
        *words_end(&words) = command;
    reader->now.state = stage->state;
    for (const struct binding *one = stage->state; one; one = one->earlier)
        if (one->export == EXPORT_NO && one->assignment->is_used)
            one->assignment->fault = NULL;
    command_run_service(reader, words);
    reader->now = outer;
}

void dockerfile_read(struct reader *reader, const char *text)
{
    struct dockerfile file = {reader, source_make(reader, text, 1, DIALECT_DOCKERFILE),
                              .first.line = 1};
    char escape = '\\';

    file.stage = &file.first;
    reader->now.scope.is_container = true;
    while (*(file.lines.at += strspn(file.lines.at, " \t\n"))) {
        const char *at = file.lines.at;
        struct instruction instruction = {copy_until(reader, at, " \t\n"), "",
                                          source_line(&file.lines)};

        if (*at == '#') {
            escape = (char)(text_after_any_case(at + strspn(at, "# "), "escape=`") ? '`' : escape);
            file.lines.at = next_line(at);
            continue;
        }
        file.lines.at += strlen(instruction.keyword);
        instruction.text = source_take_line(&file.lines, escape, "#\n");
        reader->statement_line = instruction.line;
        follow_instruction(&file, &instruction);
    }
    /* The last stage is the image. Any other may be built with --target. */
    for (const struct stage *stage = &file.first; stage; stage = stage->next)
        if (!stage->next || stage->sets_mask)
            finish_stage(&file, stage);
}
