/* Units and drop-ins, by systemd.syntax(7) and systemd.exec(5). */
#include "cli/envfile/reader.h"

/* A line with those that continue it. */
struct directive {
    const char *key;
    const char *whole;
    struct word *words;
    const char *error; /* What is wrong with the last word, or NULL. */
    const char *rest;  /* The text after that word. */
    int line;
    bool is_in_service;
    struct directive *next;
};

static struct directive *read_directives(struct reader *reader, const char *text)
{
    struct source lines = source_make(reader, text, 1, DIALECT_SYSTEMD);
    struct directive *first = NULL;
    bool is_in_service = false;

    for (struct directive **end = &first; *(lines.at += strspn(lines.at, " \t\n"));) {
        if (*lines.at == '[')
            is_in_service =
                text_after(lines.at, "[Service]") || text_after(lines.at, "[Container]");
        if (strchr("[#;", *lines.at)) {
            lines.at = next_line(lines.at);
            continue;
        }

        int line = source_line(&lines);
        const char *whole = source_take_line(&lines, '\\', "#;");
        const char *equals = strchr(whole, '=');
        struct source value =
            source_make(reader, equals ? equals + 1 : whole, line, DIALECT_SYSTEMD);
        struct word *words = words_read(&value);

        *end = reader_alloc(reader, sizeof(**end));
        **end = (struct directive){text_copy(reader->arena, whole, strcspn(whole, "= \t")),
                                   whole,
                                   words,
                                   value.error,
                                   value.at,
                                   line,
                                   is_in_service,
                                   NULL};
        end = &(*end)->next;
    }
    return first;
}

/* An assignment that systemd drops, with a line in its log. It changes no variable. */
static void add_ignored(struct reader *reader, const char *entry, int line, const char *why,
                        bool must_move)
{
    struct arena *arena = reader->arena;
    const struct binding *state = reader->now.state;

    if (!is_assignment(entry) || find_mask_name(entry) != entry)
        return;
    reader->now.state = NULL;

    struct assignment *ignored = reader_set_entry(reader, entry, line, SYNTAX_SYSTEMD);
    fault_syntax(reader, ignored,
                 text_format(arena, "systemd does not set %s, because %s", ignored->name, why),
                 ignored->value);
    if (must_move)
        ignored->fault->finding.remedy.advice =
            text_join(arena, fix_removal(arena, ignored),
                      "; under [Service]: ", ignored->fault->finding.remedy.advice);
    reader->now.state = state;
    if (!reader_find(reader, state, ignored->name))
        reader_bind(reader, ignored->name, ignored, EXPORT_NO);
}

/* systemd drops the word that it cannot read, and all after it on that line. */
static void read_broken_words(struct reader *reader, const struct word *word, const char *rest,
                              const char *error)
{
    struct source source = source_make(reader, text_join(reader->arena, word->typed, rest, ""),
                                       word->line, DIALECT_QUOTES);

    for (word = words_read(&source); word; word = word->next)
        add_ignored(reader, word->text, word->line, error, false);
}

static void read_environment(struct reader *reader, const struct directive *directive)
{
    for (const struct word *word = directive->words; word; word = word->next) {
        if (!directive->is_in_service) {
            add_ignored(reader, word->text, word->line, "the line is not in the [Service] section",
                        true);
        } else if (directive->error && !word->next) {
            read_broken_words(reader, word, directive->rest, directive->error);
        } else if (is_assignment(word->text)) {
            word = fault_check_split(
                reader, reader_set_entry(reader, word->text, word->line, SYNTAX_SYSTEMD), word);
        } else if (find_mask_name(word->text)) {
            reader_unread(reader, word->line, "it is not NAME=value");
        }
    }
}

/* Wherever they stand in the unit, these take effect after Environment=. */
static void read_late_directive(struct reader *reader, const struct directive *directive)
{
    bool unsets = text_equal(directive->key, "UnsetEnvironment");

    if (text_equal(directive->key, "EnvironmentFile") && directive->words)
        reader_doubt(reader, directive->line, "its EnvironmentFile= overrules Environment=");
    if (!unsets && !text_equal(directive->key, "PassEnvironment"))
        return;
    for (const struct word *word = directive->words; word; word = word->next) {
        const char *name = text_copy(reader->arena, word->text, name_length(word->text));
        const struct binding *old = reader_find(reader, reader->now.state, name);
        const char *only = strchr(word->text, '=');

        if (unsets && (!only || (old && text_equal(only + 1, old->assignment->text))))
            reader_assign(reader, name, NULL, word->line, SYNTAX_SYSTEMD, EXPORT_NO);
        else if (!unsets && !old)
            reader_set_entry(reader, name, word->line, SYNTAX_SYSTEMD);
    }
}

/* systemd fills in ${NAME}, and a word that is all $NAME, before any shell sees the line. */
static void substitute(struct reader *reader, struct word *word)
{
    struct source source = source_make(reader, word->text, word->line, DIALECT_DOCKERFILE);
    struct buffer text = {.reader = reader};

    if (*word->text == '$' && name_length(word->text + 1) &&
        !word->text[1 + name_length(word->text + 1)])
        source.at = source.counted = MARK_UNKNOWN;
    while (*source.at) {
        if (text_after(source.at, "${")) {
            source_expand(&source, &text);
            continue;
        }
        buffer_add(&text, source.at, 1);
        source.at += text_after(source.at, "$$") ? 2 : 1;
    }
    word->text = buffer_text(&text);
}

static void read_command(struct reader *reader, const struct directive *directive)
{
    struct context outer =
        reader_enter(reader, directive->key, NULL, directive->line, SYNTAX_SYSTEMD);

    directive->words->text += strspn(directive->words->text, "@-:+!");
    for (struct word *word = directive->words; word; word = word->next)
        substitute(reader, word);
    if (text_equal(directive->key, "ExecStart"))
        shell_run_service(reader, directive->words);
    else
        shell_run_words(reader, directive->words, NULL);
    reader->now = outer;
}

void systemd_read(struct reader *reader, const char *text)
{
    const struct directive *first = read_directives(reader, text);
    const struct directive *one;
    bool has_command = false;

    for (one = first; one; one = one->next) {
        if (text_equal(one->key, "Environment") && !one->words && one->is_in_service) {
            reader_use_masks(reader);
            reader->now.state = NULL;
        } else if (text_equal(one->key, "Environment")) {
            read_environment(reader, one);
        } else if (name_matters(one->key) && one->words) {
            add_ignored(reader, text_join(reader->arena, one->key, "=", one->words->text),
                        one->line,
                        "the line does not begin with Environment=", !one->is_in_service);
        } else if (!text_after(one->key, "Exec") &&
                   !is_one_of(one->key, "Description UnsetEnvironment")) {
            reader_pass_over(reader, one->line, one->whole, "systemd sets no variable there");
        }
    }
    for (one = first; one; one = one->next)
        if (one->is_in_service)
            read_late_directive(reader, one);
    for (one = first; one; one = one->next) {
        bool is_main = text_equal(one->key, "ExecStart");

        if (!one->words || !one->is_in_service || !text_after(one->key, "Exec"))
            continue;
        has_command |= is_main;
        if (is_main || find_mask_setting(one->whole))
            read_command(reader, one);
    }
    if (!has_command)
        verdict_add(reader, NULL, 1);
}
