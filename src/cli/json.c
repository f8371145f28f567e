/* Builds --json output with jansson, in an arena. */
#include "cli/json.h"

#include <string.h>

static const char replacement[] = "\xef\xbf\xbd";

static struct arena *json_arena;

static void *json_allocate(size_t size)
{
    return arena_alloc(json_arena, size);
}

static void free_nothing(void *memory)
{
    (void)memory;
}

void json_use_arena(struct arena *arena)
{
    json_arena = arena;
    json_set_alloc_funcs(json_allocate, free_nothing);
}

/* The length of the UTF-8 character at @p text, or 0 if jansson rejects it. */
static size_t character_length(const char *text)
{
    unsigned char lead = (unsigned char)*text;
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

    if (lead < 0x80)
        return 1;
    return json_stringn(text, strnlen(text, length)) ? length : 0;
}

json_t *json_text(const char *text)
{
    json_t *whole = text ? json_string(text) : json_null();

    if (whole || !text)
        return whole;

    char *mended = json_allocate(strlen(text) * strlen(replacement) + 1);
    for (char *end = mended; end && *text;) {
        size_t length = character_length(text);

        end = length ? mempcpy(end, text, length) : stpcpy(end, replacement);
        text += length ? length : 1;
    }
    return json_string(mended);
}

json_t *json_count(long number)
{
    return number < 0 ? json_null() : json_integer(number);
}

void json_add_text(json_t *array, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    json_array_append_new(array, json_text(text_vformat(json_arena, format, arguments)));
    va_end(arguments);
}

json_t *json_findings(const struct finding *findings)
{
    json_t *array = json_array();

    for (const struct finding *finding = findings; finding; finding = finding->next)
        json_array_append_new(array, json_pack("{ss so so sb}", "code", finding_name(finding->code),
                                               "message", json_text(finding->message), "fix",
                                               json_text(fix_text(json_arena, &finding->fix)),
                                               "refuses", finding->refuses));
    return array;
}

void json_print(const json_t *value)
{
    if (json_dumpf(value, stdout, JSON_INDENT(2)) == 0)
        putchar('\n');
}
