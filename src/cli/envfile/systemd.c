/* Reads systemd units and drop-ins, by the rules of systemd.syntax(7) and systemd.exec(5). */
#include "cli/envfile/reader.h"

/* One `Key=value` line, with the lines that continue it. */
struct directive {
    const char *key;
    const char *whole;
    struct word *words;
    const char *error; /* What is wrong with the last word, or NULL. */
    const char *rest;  /* The text after that word. */
    int line;
    bool is_in_service;
    bool is_reset; /* Cancelled by an empty `Key=`, on this line or a later one. */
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
        struct directive *new = *end = reader_alloc(reader, sizeof(*new));

        *new = (struct directive){copy_until(reader, whole, "= \t"), whole, words_read(&value),
                                  .line = line, .is_in_service = is_in_service};
        new->error = value.error;
        new->rest = value.at;
        end = &new->next;
        for (struct directive *old = first; !new->words &&is_in_service &&old; old = old->next) {
            reader_spend(reader, 1);
            old->is_reset |= old->is_in_service && text_equal(old->key, new->key);
        }
    }
    return first;
}

/* Adds a fault for a mask that systemd ignores, for the reason @p why. The old value stays. */
static void add_ignored(struct reader *reader, const char *entry, int line, const char *why,
                        bool must_move)
{
    struct arena *arena = reader->arena;
    const struct binding *state = reader->now.state;

    if (!is_mask_assignment(entry))
        return;
    reader->now.state = NULL;

    struct assignment *ignored = reader_set_entry(reader, entry, line, SYNTAX_SYSTEMD);
    fault_syntax(reader, ignored,
                 text_format(arena, "systemd does not set %s, because %s", ignored->name, why),
                 ignored->value);
    if (must_move)
        fault_move(reader, ignored, "under [Service]");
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

static void read_environment_line(struct reader *reader, const struct directive *directive)
{
    for (const struct word *word = directive->words; word; word = word->next) {
        if (!directive->is_in_service) {
            add_ignored(reader, word->text, word->line, "the line is not in the [Service] section",
                        true);
        } else if (directive->error && !word->next) {
            read_broken_words(reader, word, directive->rest, directive->error);
        } else if (is_assignment(word->text)) {
            struct assignment *made =
                reader_set_entry(reader, word->text, word->line, SYNTAX_SYSTEMD);

            word = fault_check_split(reader, made, word);
            fault_check_swallowed(reader, made);
        } else if (find_mask_name(word->text)) {
            reader_unread(reader, word->line, "it is not NAME=value");
        }
    }
}

/* Applies EnvironmentFile= and the like, which act after Environment= wherever they stand. */
static void read_late_directive(struct reader *reader, const struct directive *directive)
{
    bool unsets = text_equal(directive->key, "UnsetEnvironment");

    if (text_equal(directive->key, "EnvironmentFile"))
        reader_doubt(reader, directive->line, "its EnvironmentFile= overrules Environment=");
    if (is_one_of(directive->key, "Image Rootfs DeviceAllow") ||
        (text_equal(directive->key, "PrivateDevices") &&
         is_one_of(directive->words->text, "yes true on 1")))
        reader_doubt(reader, directive->line, "doctor cannot tell which devices that leaves");
    if (!unsets && !text_equal(directive->key, "PassEnvironment"))
        return;
    for (const struct word *word = directive->words; word; word = word->next)
        if (strchr(word->text, '='))
            reader_skip(reader, word->line, word->text, "it depends on the value");
        else if (unsets)
            reader_assign(reader, word->text, NULL, word->line, SYNTAX_SYSTEMD, EXPORT_NO);
        else if (!reader_find(reader, reader->now.state, word->text))
            reader_set_entry(reader, word->text, word->line, SYNTAX_SYSTEMD);
}

static void read_command(struct reader *reader, const struct directive *directive)
{
    struct context outer =
        reader_enter(reader, directive->key, NULL, directive->line, SYNTAX_SYSTEMD);

    directive->words->text += strspn(directive->words->text, "@-:+!");
    /* systemd fills in ${NAME}, and a word that is all $NAME, before any shell sees the line. */
    for (struct word *word = directive->words; word; word = word->next)
        word->text =
            *word->text == '$' && word->text[1] && !word->text[1 + name_length(word->text + 1)]
                ? MARK_UNKNOWN
                : text_expand(reader, word->text, word->line, DIALECT_SYSTEMD);
    if (text_equal(directive->key, "ExecStart"))
        command_run_service(reader, directive->words);
    else
        command_run(reader, directive->words, NULL);
    reader->now = outer;
}

void systemd_read(struct reader *reader, const char *text)
{
    const struct directive *first = read_directives(reader, text);
    const struct directive *one;
    bool has_command = false;

    for (one = first; one; one = one->next) {
        if (one->is_reset)
            continue;
        if (text_equal(one->key, "Environment")) {
            read_environment_line(reader, one);
        } else if (name_matters(one->key) && one->words) {
            add_ignored(reader, text_join(reader->arena, one->key, "=", one->words->text),
                        one->line,
                        "the line does not begin with Environment=", !one->is_in_service);
        } else if (!text_after(one->key, "Exec") &&
                   !is_one_of(one->key, "Description UnsetEnvironment")) {
            reader_skip(reader, one->line, one->whole, "systemd sets no variable there");
        }
    }
    for (one = first; one; one = one->next)
        if (one->is_in_service && !one->is_reset)
            read_late_directive(reader, one);
    for (one = first; one; one = one->next) {
        bool is_main = text_equal(one->key, "ExecStart");

        if (one->is_reset || !one->is_in_service || !text_after(one->key, "Exec"))
            continue;
        has_command |= is_main;
        if (is_main || find_mask_setting(one->whole))
            read_command(reader, one);
    }
    if (!has_command)
        verdict_add(reader, NULL, 1);
}
