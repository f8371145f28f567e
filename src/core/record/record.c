/* Writing a process's record. record_parse.c reads it. */
#include "core/record/record.h"

#include <string.h>

#include "util/text.h"

#define PARTIAL "partial\n"

/* Writes a line of these fields. Each is a text, a NUMBER(), or NULL if it is not known. */
#define PUT_LINE(writer, ...) \
    put_line(writer, (const char *[]){__VA_ARGS__}, LENGTH(((const char *[]){__VA_ARGS__})))
#define NUMBER(number) number_field((char[sizeof "2147483647"]){0}, number)

struct writer {
    char *slot;
    size_t length; /* The bytes of the lines written so far. */
    bool is_partial;
};

static const char *number_field(char *room, int number)
{
    if (number >= 0)
        text_put_number(room, number);
    return room;
}

/* Writes the whole line, or, if it does not fit, writes nothing and returns false. */
static bool put_line(struct writer *writer, const char *const *fields, size_t count)
{
    const char *limit = writer->slot + RECORD_SLOT_SIZE - sizeof PARTIAL;
    char *body = writer->slot + RECORD_HEADER_SIZE;
    char *out = body + writer->length;

    for (size_t i = 0; i < count && out < limit; i++) {
        for (const char *c = fields[i]; c && *c && out < limit; c++) {
            if (is_printable(*c) && *c != '%')
                *out++ = *c;
            else
                out = text_put_hex(stpcpy(out, "%"), (unsigned char)*c, 2);
        }
        *out++ = i + 1 < count ? '\t' : '\n';
    }
    if (out < limit)
        writer->length = (size_t)(out - body);
    else
        writer->is_partial = true;
    return out < limit;
}

static void put_thread(struct writer *writer, struct record_thread thread)
{
    PUT_LINE(writer, "thread", NUMBER(thread.id), NUMBER(thread.logical));
}

static void put_runtime(struct writer *writer, const struct record_runtime *runtime)
{
    if (!PUT_LINE(writer, "runtime", runtime->vendor, record_state_name(runtime->state),
                  runtime->mask, NUMBER(runtime->sees_uses)))
        return;
    PUT_LINE(writer, "initialiser", runtime->initialiser.function, runtime->initialiser.library);
    for (int logical = 0; logical < runtime->device_count; logical++) {
        const struct record_device *device = &runtime->devices[logical];

        PUT_LINE(writer, "device", NUMBER(logical), NUMBER(device->physical), device->pci_address,
                 device->partition);
        if (device->is_used)
            PUT_LINE(writer, "use", NUMBER(logical), device->first_use.function,
                     device->first_use.library);
    }
    for (int i = 0; i < runtime->thread_count; i++)
        put_thread(writer, runtime->threads[i]);
    for (char **entry = runtime->variables; entry && *entry; entry++)
        PUT_LINE(writer, "variable", *entry);
}

struct record_header record_write(const struct record *record, char *slot)
{
    struct writer writer = {.slot = slot, .is_partial = record->is_partial};
    char *body = slot + RECORD_HEADER_SIZE;

    PUT_LINE(&writer, "process", NUMBER(record->serial), NUMBER(record->pid), record->job);
    for (const struct record_runtime *runtime = record->runtimes; runtime; runtime = runtime->next)
        put_runtime(&writer, runtime);
    for (const struct record_finding *each = record->findings; each; each = each->next)
        PUT_LINE(&writer, "finding", each->code, NUMBER(each->refuses), each->message, each->fix);

    char *end = stpcpy(body + writer.length, writer.is_partial ? PARTIAL : "");
    return record_seal(slot, (size_t)(end - body));
}

/* FNV-1a. Passing an earlier checksum as @p sum extends it with more bytes. */
static uint32_t add_to_checksum(uint32_t sum, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        sum = (sum ^ (unsigned char)bytes[i]) * 16777619U;
    return sum;
}

uint32_t record_checksum(const char *bytes, size_t length)
{
    return add_to_checksum(2166136261U, bytes, length);
}

static void put_header(char *slot, struct record_header header)
{
    char *out = text_put_hex(stpcpy(slot, RECORD_NAME " 1 "), (uint32_t)header.length, 8);

    *text_put_hex(stpcpy(out, " "), header.checksum, 8) = '\n';
}

struct record_header record_seal(char *slot, size_t length)
{
    struct record_header header = {length, record_checksum(slot + RECORD_HEADER_SIZE, length)};

    put_header(slot, header);
    return header;
}

void record_append_thread(char *slot, struct record_header *header, struct record_thread thread)
{
    const char *line = slot + RECORD_HEADER_SIZE + header->length;
    struct writer writer = {.slot = slot, .length = header->length};

    put_thread(&writer, thread);
    header->checksum = add_to_checksum(header->checksum, line, writer.length - header->length);
    header->length = writer.length;
    put_header(slot, *header);
}

const char *record_state_name(enum numbering_state state)
{
    static const char names[][12] = {
        [NUMBERING_NATIVE] = "native",
        [NUMBERING_TRANSLATED] = "translated",
        [NUMBERING_REFUSED] = "refused",
        [NUMBERING_BROKEN] = "broken",
    };

    return names[state];
}
