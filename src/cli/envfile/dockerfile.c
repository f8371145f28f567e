/* Dockerfiles. ENV lasts into the container and into later stages; ARG and RUN do not. */
#include "cli/envfile/formats.h"

struct stage {
    const char *name;
    struct binding *state; /* At its end. */
    int line;
    /* The last of each, which the container runs. */
    struct instruction *commands[2];
    struct stage *earlier;
    struct stage *later;
};

struct instruction {
    const char *keyword;
    const char *text; /* A newline stands for each line break. */
    int line;
};

struct dockerfile {
    struct reader *reader;
    const char *at;
    struct source source;
    char escape;
    struct binding *arguments; /* The state before the first FROM. */
    struct stage *stage;
    int stage_count;
};

static bool is_keyword(const struct instruction *instruction, const char *keyword)
{
    return strcasecmp(instruction->keyword, keyword) == 0;
}

static const char *skip_space(const char *at)
{
    while (*(at = skip_blanks(at)) == '\n')
        at++;
    return at;
}

static void read_instruction(struct dockerfile *file, struct instruction *instruction)
{
    struct buffer text = {.arena = file->reader->arena};
    size_t length = strcspn(file->at, " \t\n");
    const char *at = file->at + length;

    instruction->keyword = text_copy(text.arena, file->at, length);
    instruction->line = source_line(&file->source, file->at);
    for (bool continues = true; continues && *at;) {
        const char *end = line_end(at);

        while (end > at && is_blank(end[-1]))
            end--;
        continues = end > at && end[-1] == file->escape;
        buffer_add(&text, at, (size_t)(end - at) - continues);
        at = next_line(at);
        buffer_add(&text, "\n", continues);
        for (; continues && *at && strchr("#\n", *skip_blanks(at)); at = next_line(at))
            buffer_add_text(&text, "\n");
    }
    instruction->text = skip_blanks(buffer_text(&text));
    file->at = at;
}

/* Unquotes and expands one word or, if @p is_rest, all that is left. */
static const char *read_word(const struct dockerfile *file, const char **cursor, int line,
                             bool is_rest)
{
    struct buffer word = {.arena = file->reader->arena};
    const struct expansion expansion = {file->reader, &word, .line = line, .uses_value = true};
    const char *at = *cursor;
    char quote = '\0';

    while (*at && (quote || is_rest || !strchr(" \t", *at)) && reader_ok(file->reader)) {
        if (*at == '$' && quote != '\'') {
            at = expand_variable(&expansion, at);
            continue;
        }
        if (*at == quote || (!quote && strchr("\"'", *at)))
            quote = (char)(quote ? '\0' : *at);
        else if (*at == file->escape && at[1] && quote != '\'')
            buffer_add(&word, ++at, 1);
        else if (*at != '\n')
            buffer_add(&word, at, 1);
        at++;
    }
    if (quote && find_mask_name(*cursor, at))
        reader_remark(file->reader, REMARK_UNREAD, line, *cursor, "its quote is never closed");
    *cursor = skip_space(at);
    return buffer_text(&word);
}

struct pair {
    const char *entry;
    int line;
    struct pair *next;
};

/* The values of one instruction are all worked out before any of them is set. */
static struct pair *read_pairs(struct dockerfile *file, const struct instruction *instruction)
{
    struct source source = {instruction->text, instruction->line};
    struct pair *first = NULL;
    struct pair **end = &first;

    for (const char *at = skip_space(instruction->text); *at && reader_ok(file->reader);) {
        if (!(*end = arena_alloc(file->reader->arena, sizeof(**end))))
            break;
        (*end)->line = source_line(&source, at);
        (*end)->entry = read_word(file, &at, (*end)->line, false);
        /* The old form, ENV NAME value, takes the rest of the line. */
        if (end == &first && is_keyword(instruction, "ENV") && !strchr(first->entry, '='))
            first->entry = text_join(file->reader->arena, first->entry, "=",
                                     read_word(file, &at, first->line, true));
        end = &(*end)->next;
    }
    return first;
}

static void read_env(struct dockerfile *file, const struct instruction *instruction)
{
    struct reader *reader = file->reader;
    struct binding *binding = NULL;

    for (const struct pair *pair = read_pairs(file, instruction); pair; pair = pair->next) {
        struct buffer rest = {.arena = reader->arena};

        if (*pair->entry == '#') {
            if (binding && binding->assignment.value)
                reader_fault(reader, binding, FINDING_FILE_SYNTAX,
                             "a # starts a comment only at the start of a line, so Docker refuses "
                             "this one; put the comment on a line of its own",
                             binding->text);
            return;
        }
        if (strchr(pair->entry, '=')) {
            binding = reader_set_entry(reader, pair->entry, pair->line, SYNTAX_DOCKERFILE);
        } else if (continues_mask(pair->entry)) {
            buffer_add_text(&rest, pair->entry);
            for (; pair->next && continues_mask(pair->next->entry); pair = pair->next)
                buffer_add_text(&rest, text_join(reader->arena, " ", pair->next->entry, ""));
            reader_fault_split(reader, binding, "blank", buffer_text(&rest));
        } else if (name_is_decisive(pair->entry) || (binding && binding->symbol->is_decisive)) {
            reader_remark(reader, REMARK_UNREAD, pair->line, pair->entry, "it is not NAME=value");
        }
    }
}

/* A stage sees an ARG from before the first FROM only if it names it again. */
static const char *global_argument(struct dockerfile *file, const struct symbol *symbol, int line)
{
    for (const struct binding *binding = file->arguments;
         binding && reader_grow(file->reader, line, sizeof(void *)); binding = binding->earlier)
        if (binding->symbol == symbol)
            return binding->text;
    return MARK_UNKNOWN;
}

static void read_arg(struct dockerfile *file, const struct instruction *instruction)
{
    struct reader *reader = file->reader;

    for (const struct pair *pair = read_pairs(file, instruction); pair && *pair->entry != '#';
         pair = pair->next) {
        const char *equals = strchrnul(pair->entry, '=');
        const struct symbol *symbol =
            reader_symbol(reader, pair->entry, (size_t)(equals - pair->entry));

        if (!symbol || (symbol->current && symbol->current->is_exported))
            continue;

        const char *text = *equals ? text_join(reader->arena, MARK_DEFAULT, equals + 1, "")
                                   : global_argument(file, symbol, pair->line);
        if (!reader_grow(reader, pair->line, strlen(text)))
            return;

        struct binding *binding =
            reader_set(reader, symbol->name, text, pair->line, SYNTAX_DOCKERFILE);
        if (!binding)
            return;
        binding->is_exported = false;
        binding->assignment.note = NULL;
        if (symbol->is_decisive && name_is_mask(symbol->name))
            reader_fault(reader, binding, FINDING_NOT_EXPORTED,
                         text_format(reader->arena,
                                     "ARG sets %s only while the image is built, so the container "
                                     "does not get it",
                                     symbol->name),
                         binding->assignment.value);
    }
}

static void read_from(struct dockerfile *file, const struct instruction *instruction)
{
    struct reader *reader = file->reader;
    struct stage *stage = arena_alloc(reader->arena, sizeof(*stage));

    if (!stage)
        return;
    *(file->stage ? &file->stage->state : &file->arguments) = reader->latest;
    reader_switch(reader, file->arguments);

    const struct pair *image = read_pairs(file, instruction);
    while (image && text_after(image->entry, "--"))
        image = image->next;

    const char *base_name = image ? reader_plain(reader, image->entry) : "";
    struct stage *base = file->stage;
    while (base && strcasecmp(base->name, base_name) != 0 &&
           reader_grow(reader, instruction->line, sizeof(*base)))
        base = base->earlier;
    if (base)
        *stage = *base;
    reader_switch(reader, base ? base->state : NULL);
    stage->name = image && image->next && image->next->next
                      ? image->next->next->entry
                      : text_format(reader->arena, "%d", file->stage_count);
    stage->line = instruction->line;
    stage->later = NULL;
    if ((stage->earlier = file->stage))
        stage->earlier->later = stage;
    file->stage = stage;
    file->stage_count++;
}

/* A command in either form: a shell's line, or a JSON array. */
static void read_command(struct reader *reader, const struct instruction *instruction)
{
    struct buffer command = {.arena = reader->arena};
    const char *at = instruction->text;
    bool is_array = *at == '[' && *skip_space(at + 1) == '"';

    for (; *at; at++) {
        if (*at == '\n') {
            buffer_add_text(&command, "\\\n");
        } else if (!is_array) {
            buffer_add(&command, at, 1);
        } else if (*at == '"') {
            struct buffer word = {.arena = reader->arena};

            for (at++; *at && *at != '"'; at++) {
                at += *at == '\\' && at[1];
                buffer_add(&word, *at == '\n' ? MARK_JOIN : at,
                           *at == '\n' ? strlen(MARK_JOIN) : 1);
            }
            command_line_add(&command, buffer_text(&word));
            at -= !*at;
        }
    }
    embedded_command_read(reader, instruction->keyword, buffer_text(&command), instruction->line);
}

/* RUN <<EOF and COPY <<EOF. */
static void read_documents(struct dockerfile *file, const struct instruction *instruction)
{
    struct reader *reader = file->reader;

    for (const char *at = instruction->text; (at = strstr(at, "<<")) && reader_ok(reader);) {
        bool is_other = at[2] == '<' || (at > instruction->text && !is_blank(at[-1]));

        at += strspn(at, "<");
        at += strspn(at, "-\"'");
        if (is_other || name_length(at) == 0)
            continue;

        const char *delimiter = text_copy(reader->arena, at, name_length(at));
        const char *start = file->at;
        const char *end = start;
        while (*end && !after_word(skip_blanks(end), delimiter))
            end = next_line(end);
        file->at = next_line(end);
        embedded_file_read(reader, "here-document",
                           text_copy(reader->arena, start, (size_t)(end - start)),
                           source_line(&file->source, start));
    }
}

static void read_run(struct reader *reader, const struct instruction *instruction)
{
    const char *name = find_mask_setting(instruction->text, strchr(instruction->text, '\0'));

    read_command(reader, instruction);
    if (name && after_word(instruction->text, "export"))
        reader_note(reader,
                    text_format(reader->arena,
                                "What line %d exports ends with that RUN, and the container "
                                "does not get it. ENV sets a variable for the container.",
                                instruction->line));
}

static void follow(struct dockerfile *file, struct instruction *instruction)
{
    struct reader *reader = file->reader;
    bool is_cmd = is_keyword(instruction, "CMD");

    if (is_keyword(instruction, "FROM"))
        read_from(file, instruction);
    else if (is_keyword(instruction, "ENV"))
        read_env(file, instruction);
    else if (is_keyword(instruction, "ARG"))
        read_arg(file, instruction);
    else if (file->stage && (is_cmd || is_keyword(instruction, "ENTRYPOINT")))
        file->stage->commands[is_cmd] = instruction;
    else if (is_cmd || is_keyword(instruction, "ENTRYPOINT") || is_keyword(instruction, "RUN") ||
             is_keyword(instruction, "HEALTHCHECK"))
        read_run(reader, instruction);
    else if (!is_keyword(instruction, "LABEL"))
        reader_pass_over(reader, instruction->line,
                         text_join(reader->arena, instruction->keyword, " ", instruction->text),
                         "it is not an ENV instruction");
    if (is_keyword(instruction, "RUN") || is_keyword(instruction, "COPY"))
        read_documents(file, instruction);
}

/* The last stage is the image. Any other may be built with --target. */
static void finish_stage(struct dockerfile *file, const struct stage *stage)
{
    struct reader *reader = file->reader;
    int count = reader->file->environment_count;
    struct scope outer = reader_enter(
        reader,
        file->stage_count > 1 ? text_join(reader->arena, "stage ", stage->name, "") : "image",
        stage->line, SYNTAX_DOCKERFILE);

    reader_switch(reader, stage->state);
    for (size_t i = 0; i < LENGTH(stage->commands); i++)
        if (stage->commands[i] &&
            reader_grow(reader, stage->line, strlen(stage->commands[i]->text)))
            read_command(reader, stage->commands[i]);
    if (!stage->later && count == reader->file->environment_count)
        reader_emit(reader);
    else
        reader_emit_unused(reader, NULL);
    reader->scope = outer;
}

void dockerfile_read(struct reader *reader, const char *text, int line)
{
    struct dockerfile file = {reader, text, {text, line}, .escape = '\\'};

    reader->scope.is_container = true;
    while (*(file.at = skip_space(file.at)) && reader_ok(reader)) {
        if (*file.at == '#') {
            if (text_after_any_case(skip_blanks(file.at + 1), "escape=`"))
                file.escape = '`';
            file.at = next_line(file.at);
            continue;
        }

        struct instruction *instruction = arena_alloc(reader->arena, sizeof(*instruction));
        if (!instruction)
            return;
        read_instruction(&file, instruction);
        follow(&file, instruction);
    }
    if (!file.stage) {
        reader_emit_unused(reader, NULL);
        return;
    }
    file.stage->state = reader->latest;

    const struct stage *stage = file.stage;
    while (stage->earlier)
        stage = stage->earlier;
    for (; stage && reader_ok(reader); stage = stage->later)
        finish_stage(&file, stage);
}
