#include "shim/dispatch/translate.h"

#include <errno.h>
#include <string.h>

#define FOR_EACH_ORDINAL(item, function)                      \
    for (const struct ordinal *(item) = (function)->ordinals; \
         (item) < (function)->ordinals + FUNCTION_ORDINAL_LIMIT && (item)->carrier; (item)++)

/** The count in argument @p index, read as an `int`: the register's upper half may be garbage. */
static size_t count_in(const uintptr_t *arguments, uint8_t index)
{
    int count = index == NO_ARGUMENT ? 1 : (int)arguments[index];

    return count > 0 ? (size_t)count : 0;
}

static struct structures structures_in(const uintptr_t *arguments, const struct ordinal *ordinal)
{
    const uintptr_t *argument = &arguments[ordinal->argument];

    if (ordinal->carrier == CARRIES_VALUE)
        return (struct structures){&registry_layouts[LAYOUT_ORDINAL], (char *)argument, 1};
    if (ordinal->carrier == CARRIES_LOCATION)
        return (struct structures){&registry_layouts[LAYOUT_LOCATION], (char *)argument, 1};
    return (struct structures){
        &registry_layouts[ordinal->shape], (void *)*argument,
        ordinal->carrier == CARRIES_INPUT ? count_in(arguments, ordinal->count) : 1};
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ &&
                   sizeof(uintptr_t) == sizeof(struct location),
               "a value begins at the first byte of its register, and a location fills one");

static bool is_input(const struct ordinal *ordinal)
{
    return ordinal->carrier == CARRIES_VALUE || ordinal->carrier == CARRIES_LOCATION ||
           ordinal->carrier == CARRIES_INPUT;
}

const struct function *translate_revision(const struct function *function,
                                          bool (*defines)(const void *library, const char *symbol),
                                          const void *library)
{
    while (function->revised_by[0] && defines(library, function->revised_by))
        function++;
    return function;
}

static int copy_input(struct translation *call, const struct ordinal *ordinal,
                      const struct numbering *numbering)
{
    struct structures input = structures_in(call->arguments, ordinal);

    /* Copy only if it names a device. Other union members have outputs, which a copy would lose. */
    if (structures_highest(input) < 0)
        return 0;

    size_t size = input.count * input.layout->size;
    char *copy = arena_alloc(&call->arena, size);

    if (!copy)
        return -ENOMEM;
    input.first = memcpy(copy, input.first, size);
    call->arguments[ordinal->argument] = (uintptr_t)copy;
    return structures_rewrite(input, numbering, TO_RUNTIME);
}

/** Gives the runtime a list with room for all its devices. The program's may be too short. */
static int substitute_list(struct translation *call, const struct ordinal *ordinal,
                           const struct numbering *numbering)
{
    bool sized = ordinal->size != NO_ARGUMENT;

    if (!call->arguments[ordinal->argument] ||
        (sized && count_in(call->arguments, ordinal->size) < (size_t)numbering->count))
        return 0;

    char *list = arena_alloc(&call->arena, (size_t)numbering->runtime_count * sizeof(int));

    if (!list)
        return -ENOMEM;
    call->arguments[ordinal->argument] = (uintptr_t)list;
    if (sized)
        call->arguments[ordinal->size] = (uintptr_t)numbering->runtime_count;
    return 0;
}

int translate_in(struct translation *call, const struct function *function,
                 const struct numbering *numbering)
{
    call->arena = (struct arena){0};
    FOR_EACH_ORDINAL (ordinal, function) {
        uintptr_t *argument = &call->arguments[ordinal->argument];
        int status = 0;

        call->originals[ordinal - function->ordinals] = *argument;
        if (ordinal->carrier == CARRIES_VALUE)
            *argument = (uintptr_t)numbering_to_ordinal(numbering, (int)*argument);
        else if (ordinal->carrier == CARRIES_LOCATION)
            status =
                structures_rewrite(structures_in(call->arguments, ordinal), numbering, TO_RUNTIME);
        else if (ordinal->carrier == CARRIES_INPUT)
            status = copy_input(call, ordinal, numbering);
        else if (ordinal->carrier == CARRIES_ALL)
            status = substitute_list(call, ordinal, numbering);
        if (status < 0) {
            arena_release(&call->arena);
            return status;
        }
    }
    return 0;
}

/** Moves the visible devices to the front, as logical indices, and counts them. */
static size_t show_list(const struct numbering *numbering, int *list, size_t length)
{
    size_t shown = 0;

    for (size_t i = 0; i < length; i++) {
        int index = numbering_to_result(numbering, list[i], NO_DEVICE_ORDINAL);

        list[i] = NO_DEVICE_ORDINAL;
        if (index != NO_DEVICE_ORDINAL)
            list[shown++] = index;
    }
    return shown;
}

static void show_found_list(const struct translation *call, const struct ordinal *ordinal,
                            const struct numbering *numbering)
{
    int *list = (void *)call->arguments[ordinal->argument];
    unsigned *found = (void *)call->arguments[ordinal->count];
    size_t room = count_in(call->arguments, ordinal->size);

    if (!list || !found)
        return;

    size_t written = *found < room ? *found : room;

    *found -= (unsigned)(written - show_list(numbering, list, written));
}

static void show_all(const struct translation *call, const struct ordinal *ordinal,
                     const struct numbering *numbering, int *list)
{
    size_t room =
        ordinal->size == NO_ARGUMENT ? SIZE_MAX : count_in(call->arguments, ordinal->size);

    for (int logical = 0; list && logical < numbering->count && (size_t)logical < room; logical++)
        list[logical] = logical;
}

/** Repeats the call for attribute @p number, the location's type: a device or a NUMA node. */
static bool location_is_device(const struct translation *call, const struct ordinal *ordinal,
                               int number)
{
    int type = LOCATION_IS_DEVICE;
    void *buffer = &type;
    size_t size = sizeof(type);
    bool many = ordinal->count != NO_ARGUMENT;
    uintptr_t query[FUNCTION_ARGUMENT_LIMIT];

    memcpy(query, call->arguments, sizeof(query));
    query[ordinal->argument] = many ? (uintptr_t)&buffer : (uintptr_t)buffer;
    query[ordinal->selector] = many ? (uintptr_t)&number : (uintptr_t)number;
    if (ordinal->size != NO_ARGUMENT)
        query[ordinal->size] = many ? (uintptr_t)&size : size;
    if (many)
        query[ordinal->count] = 1;
    if (call->target)
        call->target(query[0], query[1], query[2], query[3], query[4], query[5]);
    return type == LOCATION_IS_DEVICE;
}

static void show_attribute(const struct translation *call, const struct ordinal *ordinal,
                           const struct numbering *numbering, int number, int *buffer, size_t size)
{
    const struct attribute *attribute = registry_attributes;

    while (attribute->family &&
           (attribute->family != ordinal->shape || attribute->number != number))
        attribute++;
    if (!attribute->family || !buffer || size < sizeof(int))
        return;
    if (attribute->is_list)
        show_list(numbering, buffer, size / sizeof(int));
    else if (!attribute->type_number || location_is_device(call, ordinal, attribute->type_number))
        *buffer = numbering_to_result(numbering, *buffer, NO_DEVICE_ORDINAL);
}

static void show_attributes(const struct translation *call, const struct ordinal *ordinal,
                            const struct numbering *numbering)
{
    uintptr_t buffer = call->arguments[ordinal->argument];
    uintptr_t number = call->arguments[ordinal->selector];
    bool sized = ordinal->size != NO_ARGUMENT;
    uintptr_t size = sized ? call->arguments[ordinal->size] : sizeof(int);

    if (ordinal->count == NO_ARGUMENT) {
        show_attribute(call, ordinal, numbering, (int)number, (void *)buffer, size);
        return;
    }
    if (!buffer || !number || !size)
        return;

    int *const *buffers = (void *)buffer;
    const int *numbers = (void *)number;
    const size_t *sizes = (void *)size;

    for (size_t i = 0; i < count_in(call->arguments, ordinal->count); i++)
        show_attribute(call, ordinal, numbering, numbers[i], buffers[i], sized ? sizes[i] : size);
}

static int show_result(const struct ordinal *ordinal, const struct numbering *numbering,
                       int *result)
{
    if (!result)
        return 0;

    bool hidden = *result >= 0 && numbering_to_logical(numbering, *result) < 0;

    if (hidden && ordinal->carrier == CARRIES_FOUND) {
        *result = NO_DEVICE_ORDINAL;
        return -ENODEV;
    }
    *result = numbering_to_result(numbering, *result, 0);
    return 0;
}

static int show_output(const struct translation *call, const struct ordinal *ordinal,
                       const struct numbering *numbering, uintptr_t original)
{
    if (ordinal->carrier == CARRIES_RESULT || ordinal->carrier == CARRIES_FOUND)
        return show_result(ordinal, numbering, (void *)original);
    if (ordinal->carrier == CARRIES_OUTPUT)
        return structures_rewrite(structures_in(call->arguments, ordinal), numbering, TO_PROGRAM);
    if (ordinal->carrier == CARRIES_FOUND_LIST)
        show_found_list(call, ordinal, numbering);
    else if (ordinal->carrier == CARRIES_ALL)
        show_all(call, ordinal, numbering, (void *)original);
    else if (ordinal->carrier == CARRIES_INPUT)
        structures_write_back(structures_in(call->arguments, ordinal), (void *)original);
    else if (ordinal->carrier == CARRIES_ATTRIBUTE)
        show_attributes(call, ordinal, numbering);
    return 0;
}

int translate_out(struct translation *call, const struct function *function,
                  const struct numbering *numbering, intptr_t *result)
{
    bool succeeded = (int)*result == 0;
    int status = 0;

    FOR_EACH_ORDINAL (ordinal, function) {
        if (ordinal->carrier == CARRIES_RETURN)
            *result = numbering_to_result(numbering, (int)*result, 0);
        else if (succeeded && status == 0)
            status = show_output(call, ordinal, numbering,
                                 call->originals[ordinal - function->ordinals]);
    }
    arena_release(&call->arena);
    return status;
}

bool translate_find_stray(const uintptr_t *arguments, const struct function *function, int count,
                          int *logical)
{
    FOR_EACH_ORDINAL (ordinal, function) {
        int highest =
            is_input(ordinal) ? structures_highest(structures_in(arguments, ordinal)) : -1;

        if (highest >= 0 && highest >= count) {
            *logical = highest;
            return true;
        }
    }
    return false;
}

bool translate_takes_ordinals(const struct function *function)
{
    FOR_EACH_ORDINAL (ordinal, function)
        if (is_input(ordinal))
            return true;
    return false;
}

bool translate_returns_ordinal(const struct function *function)
{
    return function->ordinals[0].carrier == CARRIES_RETURN;
}
