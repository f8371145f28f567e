/* Reading a process's record. Unknown lines and fields are skipped, and so are malformed lines. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/record/record.h"
#include "core/record/word.h"
#include "util/text.h"

enum {
    FIELD_LIMIT = 5,
    VARIABLE_LIMIT = 256,
    NAME_LIMIT = 64,
};

struct record_parser {
    struct arena *arena;
    struct record *record;
    struct record_runtime **next_runtime;
    struct record_finding **next_finding;
    struct record_runtime *runtime;
    int runtime_count;
    size_t variable_count;
    char *fields[FIELD_LIMIT];
};

/* The field as printable ASCII; NULL if it is empty. */
static const char *text_at(const struct record_parser *parser, int index)
{
    char *text = parser->fields[index];

    if (!text || !*text)
        return NULL;
    text_put_printable(text, SIZE_MAX, text);
    return text;
}

static const char *name_at(const struct record_parser *parser, int index)
{
    const char *name = text_at(parser, index);

    return name && strlen(name) <= NAME_LIMIT && !strchr(name, ' ') ? name : NULL;
}

static int number_at(const struct record_parser *parser, int index)
{
    int number = parser->fields[index] ? text_to_index(parser->fields[index]) : -1;

    return number < 0 ? -1 : number;
}

static void read_runtime(struct record_parser *parser)
{
    struct arena *arena = parser->arena;

    parser->runtime = NULL;
    if (!name_at(parser, 1) || parser->runtime_count++ > VENDOR_LIMIT)
        return;

    struct record_runtime *runtime = arena_alloc(arena, sizeof *runtime);
    if (!runtime)
        return;
    *runtime = (struct record_runtime){
        .vendor = name_at(parser, 1),
        .mask = text_at(parser, 3),
        .sees_uses = number_at(parser, 4) > 0,
        .variables = arena_alloc(arena, (VARIABLE_LIMIT + 1) * sizeof *runtime->variables),
        .devices = arena_alloc(arena, MASK_ENTRY_LIMIT * sizeof *runtime->devices),
    };
    for (enum numbering_state state = NUMBERING_NATIVE; state <= NUMBERING_BROKEN; state++)
        if (text_equal(parser->fields[2], record_state_name(state)))
            runtime->state = state;
    parser->variable_count = 0;
    parser->runtime = *parser->next_runtime = runtime;
    parser->next_runtime = &runtime->next;
}

static void read_variable(struct record_parser *parser, struct record_runtime *runtime)
{
    char *entry = parser->fields[1];
    const char *end = entry;

    while (end && (is_letter(*end) || is_digit(*end) || *end == '_'))
        end++;
    if (end != entry && *end == '=' && parser->variable_count < VARIABLE_LIMIT)
        runtime->variables[parser->variable_count++] = entry;
}

static bool is_visible(const struct record_runtime *runtime, int logical)
{
    return logical >= 0 && logical < runtime->device_count;
}

/* Reads a line that belongs to the latest `runtime` line. */
static void read_detail(struct record_parser *parser, const char *key,
                        struct record_runtime *runtime)
{
    int first = number_at(parser, 1);

    if (text_equal(key, "initialiser")) {
        runtime->initialiser = (struct record_call){text_at(parser, 1), text_at(parser, 2)};
    } else if (text_equal(key, "device") && first == runtime->device_count &&
               first < MASK_ENTRY_LIMIT) {
        runtime->devices[runtime->device_count++] = (struct record_device){
            .physical = number_at(parser, 2),
            .pci_address = name_at(parser, 3),
            .partition = name_at(parser, 4),
        };
    } else if (text_equal(key, "use") && is_visible(runtime, first)) {
        runtime->devices[first].is_used = true;
        runtime->devices[first].first_use =
            (struct record_call){text_at(parser, 2), text_at(parser, 3)};
    } else if (text_equal(key, "thread") && first > 0 &&
               is_visible(runtime, number_at(parser, 2)) &&
               runtime->thread_count < RECORD_THREAD_LIMIT) {
        runtime->threads[runtime->thread_count++] =
            (struct record_thread){first, number_at(parser, 2)};
    } else if (text_equal(key, "variable")) {
        read_variable(parser, runtime);
    }
}

static void read_finding(struct record_parser *parser)
{
    struct record_finding *finding = arena_alloc(parser->arena, sizeof *finding);

    if (!finding)
        return;
    finding->code = name_at(parser, 1);
    finding->refuses = number_at(parser, 2) > 0;
    finding->message = text_at(parser, 3);
    finding->fix = text_at(parser, 4) ? text_at(parser, 4) : "";
    *parser->next_finding = finding;
    parser->next_finding = &finding->next;
}

static void read_line(struct record_parser *parser, char *line)
{
    struct record *record = parser->record;

    for (int i = 0; i < FIELD_LIMIT; i++)
        parser->fields[i] = line ? percent_decode(strsep(&line, "\t")) : NULL;

    const char *key = parser->fields[0];
    if (text_equal(key, "process")) {
        record->serial = number_at(parser, 1);
        record->pid = number_at(parser, 2);
        record->job = text_at(parser, 3);
    } else if (text_equal(key, "runtime")) {
        read_runtime(parser);
    } else if (text_equal(key, "finding") && name_at(parser, 1) && text_at(parser, 3)) {
        read_finding(parser);
    } else if (text_equal(key, "partial")) {
        record->is_partial = true;
    } else if (parser->runtime) {
        read_detail(parser, key, parser->runtime);
    }
}

static int read_slot(struct arena *arena, const char *slot, size_t size, struct record *record)
{
    char header[RECORD_HEADER_SIZE + 1] = "";
    char *rest;

    if (size < RECORD_HEADER_SIZE)
        return -EBADMSG;
    memcpy(header, slot, RECORD_HEADER_SIZE);

    const char *version = text_after(header, RECORD_NAME " ");
    if (!version)
        return -EBADMSG;
    if (strtol(version, &rest, 10) != RECORD_VERSION)
        return -EPROTONOSUPPORT;

    size_t length = strtoul(rest, &rest, 16);
    const char *body = slot + RECORD_HEADER_SIZE;
    if (length > size - RECORD_HEADER_SIZE ||
        strtoul(rest, NULL, 16) != record_checksum(body, length))
        return -EBADMSG;

    struct record_parser parser = {arena, record, &record->runtimes,
                                   .next_finding = &record->findings};
    char *text = (char *)text_copy(arena, body, length);
    while (text && !arena->failed)
        read_line(&parser, strsep(&text, "\n"));
    if (arena->failed)
        return -ENOMEM;
    return record->pid > 0 && record->serial >= 0 ? 0 : -EBADMSG;
}

int record_parse(struct arena *arena, const char *bytes, size_t size, struct record *record)
{
    int status = -EBADMSG;

    *record = (struct record){0};
    for (size_t at = 0; at < size && at < RECORD_SIZE; at += RECORD_SLOT_SIZE) {
        struct record slot = {0};
        size_t room = size - at < RECORD_SLOT_SIZE ? size - at : RECORD_SLOT_SIZE;
        int result = read_slot(arena, bytes + at, room, &slot);

        if (result == 0 && (status != 0 || slot.serial > record->serial))
            *record = slot;
        if (result == 0 || status == -EBADMSG)
            status = result;
    }
    return status;
}
