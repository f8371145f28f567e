/* The record of a running process. Input: a slot's bytes, tried as they are and behind a header. */
#include <errno.h>
#include <string.h>

#include "core/record/record.h"
#include "fuzz.h"

static void check_text(const char *text)
{
    for (; text && *text; text++)
        REQUIRE(*text >= ' ' && *text <= '~');
}

static void check_runtime(const struct record_runtime *runtime)
{
    REQUIRE(runtime->vendor && record_state_name(runtime->state));
    check_text(runtime->vendor);
    check_text(runtime->mask);
    check_text(runtime->initialiser.function);
    check_text(runtime->initialiser.library);
    for (int logical = 0; logical < runtime->device_count; logical++) {
        const struct record_device *device = &runtime->devices[logical];

        check_text(device->pci_address);
        check_text(device->partition);
        check_text(device->first_use.function);
        check_text(device->first_use.library);
    }
    for (int i = 0; i < runtime->thread_count; i++)
        REQUIRE(runtime->threads[i].logical >= 0 &&
                runtime->threads[i].logical < runtime->device_count);
    for (char **entry = runtime->variables; *entry; entry++) {
        REQUIRE(strchr(*entry, '='));
        check_text(entry_name(arena, *entry));
    }
}

/* What was read is written and read again without a change. */
static void check_writing(const struct record *record)
{
    static char first[RECORD_SLOT_SIZE];
    static char second[RECORD_SLOT_SIZE];
    struct record again;

    record_write(record, first);
    REQUIRE(record_parse(arena, first, sizeof first, &again) == 0);
    record_write(&again, second);
    REQUIRE(strcmp(first, second) == 0);
}

static void check(const char *bytes, size_t size)
{
    struct record record;
    int status = record_parse(arena, bytes, size, &record);

    if (status != 0) {
        REQUIRE(status == -EBADMSG || status == -EPROTONOSUPPORT);
        return;
    }
    check_text(record.job);
    for (const struct record_runtime *each = record.runtimes; each; each = each->next)
        check_runtime(each);
    for (const struct record_finding *each = record.findings; each; each = each->next) {
        REQUIRE(each->code && each->message && each->fix);
        check_text(each->code);
        check_text(each->message);
        check_text(each->fix);
    }
    check_writing(&record);
}

void fuzz(char *bytes, size_t size)
{
    char *slot = allocate(RECORD_HEADER_SIZE + size, 1);

    check(bytes, size);
    memcpy(slot + RECORD_HEADER_SIZE, bytes, size);
    record_seal(slot, size);
    check(slot, RECORD_HEADER_SIZE + size);
}
