#include "core/record/record.h"

#include <string.h>

#define PARTIAL "partial\n"

static const char hex[] = "0123456789abcdef";

struct writer {
    char *end;
    char *line; /* Where the line that is being written begins. */
    char *limit;
    bool is_partial;
};

static void put(struct writer *writer, char c)
{
    if (writer->end < writer->limit)
        *writer->end++ = c;
}

static void put_field(struct writer *writer, const char *text)
{
    if (writer->end != writer->line)
        put(writer, '\t');
    for (; text && *text && writer->end < writer->limit; text++) {
        unsigned char byte = (unsigned char)*text;

        if (byte >= ' ' && byte <= '~' && byte != '%') {
            put(writer, *text);
            continue;
        }
        put(writer, '%');
        put(writer, hex[byte >> 4]);
        put(writer, hex[byte & 15]);
    }
}

static void put_number(struct writer *writer, int number)
{
    char text[sizeof "2147483647"] = "";
    char *first = text + sizeof text - 1;

    for (; number >= 0; number = number >= 10 ? number / 10 : -1)
        *--first = (char)('0' + number % 10);
    put(writer, '\t');
    while (*first)
        put(writer, *first++);
}

/* A line that does not fit is left out whole. */
static void end_line(struct writer *writer)
{
    put(writer, '\n');
    if (writer->end == writer->limit) {
        writer->end = writer->line;
        writer->is_partial = true;
    }
    writer->line = writer->end;
}

static void put_thread(struct writer *writer, struct record_thread thread)
{
    put_field(writer, "thread");
    put_number(writer, thread.id);
    put_number(writer, thread.logical);
    end_line(writer);
}

static void put_call(struct writer *writer, const struct record_call *call)
{
    put_field(writer, call->function);
    put_field(writer, call->library);
    end_line(writer);
}

static void put_device(struct writer *writer, int logical, const struct record_device *device)
{
    put_field(writer, "device");
    put_number(writer, logical);
    put_number(writer, device->physical);
    put_field(writer, device->pci_address);
    put_field(writer, device->partition);
    end_line(writer);
    if (!device->is_used)
        return;
    put_field(writer, "use");
    put_number(writer, logical);
    put_call(writer, &device->first_use);
}

static void put_runtime(struct writer *writer, const struct record_runtime *runtime)
{
    const char *start = writer->line;

    put_field(writer, "runtime");
    put_field(writer, runtime->vendor);
    put_field(writer, record_state_name(runtime->state));
    put_field(writer, runtime->mask);
    put_number(writer, runtime->sees_uses);
    end_line(writer);
    if (writer->line == start)
        return;
    put_field(writer, "initialiser");
    put_call(writer, &runtime->initialiser);
    for (int logical = 0; logical < runtime->device_count; logical++)
        put_device(writer, logical, &runtime->devices[logical]);
    for (int i = 0; i < runtime->thread_count; i++)
        put_thread(writer, runtime->threads[i]);
    for (char **entry = runtime->variables; entry && *entry; entry++) {
        put_field(writer, "variable");
        put_field(writer, *entry);
        end_line(writer);
    }
}

struct record_header record_write(const struct record *record, char *slot)
{
    char *body = slot + RECORD_HEADER_SIZE;
    struct writer writer = {body, body, slot + RECORD_SLOT_SIZE - sizeof PARTIAL,
                            record->is_partial};

    put_field(&writer, "process");
    put_number(&writer, record->serial);
    put_number(&writer, record->pid);
    put_field(&writer, record->job);
    end_line(&writer);
    for (const struct record_runtime *runtime = record->runtimes; runtime; runtime = runtime->next)
        put_runtime(&writer, runtime);
    for (const struct record_finding *each = record->findings; each; each = each->next) {
        put_field(&writer, "finding");
        put_field(&writer, each->code);
        put_number(&writer, each->refuses);
        put_field(&writer, each->message);
        put_field(&writer, each->fix);
        end_line(&writer);
    }
    return record_seal(slot, (size_t)(stpcpy(writer.end, writer.is_partial ? PARTIAL : "") - body));
}

static char *put_hex(char *out, uint32_t number, char after)
{
    for (int shift = 28; shift >= 0; shift -= 4)
        *out++ = hex[number >> shift & 15];
    *out = after;
    return out + 1;
}

/* FNV-1a, which can go on from where it has stopped. */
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
    char *out = put_hex(stpcpy(slot, RECORD_NAME " 1 "), (uint32_t)header.length, ' ');

    put_hex(out, header.checksum, '\n');
}

struct record_header record_seal(char *slot, size_t length)
{
    struct record_header header = {length, record_checksum(slot + RECORD_HEADER_SIZE, length)};

    put_header(slot, header);
    return header;
}

void record_append_thread(char *slot, struct record_header *header, struct record_thread thread)
{
    char *start = slot + RECORD_HEADER_SIZE + header->length;
    struct writer writer = {start, start, slot + RECORD_SLOT_SIZE, false};

    put_thread(&writer, thread);
    header->length += (size_t)(writer.end - start);
    header->checksum = add_to_checksum(header->checksum, start, (size_t)(writer.end - start));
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
