/* Rewriting the ordinals in a call, as its registry row describes them. */
#pragma once

#include "core/plan/plan.h"

typedef int (*query_function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/** One call in progress. Set `arguments` and `target`, and leave the rest to translate_in(). */
struct translation {
    uintptr_t arguments[FUNCTION_ARGUMENT_LIMIT];
    /**
     * The runtime's own function. A few attributes are a device or a NUMA node, and only a second
     * query tells which. If this is NULL, they count as devices.
     */
    query_function target;

    uintptr_t originals[FUNCTION_ORDINAL_LIMIT]; /**< The program's own pointer arguments. */
    struct arena arena;                          /**< The memory of the copies that replace them. */
};

/** The row for this version of the library. @p function is the first row of its name (OLD_CALL). */
const struct function *translate_revision(const struct function *function,
                                          bool (*defines)(const void *library, const char *symbol),
                                          const void *library);

/**
 * Turns logical indices into the runtime's ordinals. The caller's memory is never written: a
 * structure is copied. An index out of range stays out of range, so that the runtime fails with
 * its own code. Returns 0, after which translate_out() must follow, or -ENOMEM.
 */
int translate_in(struct translation *call, const struct function *function,
                 const struct numbering *numbering);

/**
 * After the call: turns the ordinals that it gave, and @p result if that is one, into logical
 * indices. @p result is what the function returned; after an error the outputs are left alone.
 * Returns 0, -ENODEV if the call found a hidden device and must fail, or -ENOMEM.
 */
int translate_out(struct translation *call, const struct function *function,
                  const struct numbering *numbering, intptr_t *result);

/** Whether the untranslated @p arguments hold an index of @p count or more. @p logical gets it. */
bool translate_find_stray(const uintptr_t *arguments, const struct function *function, int count,
                          int *logical);

/** Whether a call can pass ordinals to the runtime, as opposed to only receiving them. */
bool translate_takes_ordinals(const struct function *function);

/** Whether the function returns an ordinal in place of an error code. */
bool translate_returns_ordinal(const struct function *function);

/* translate_layout.c: the ordinals inside structures, as their layouts describe them. */

/** An array of structures that have one layout. */
struct structures {
    const struct layout *layout;
    char *first;
    size_t count;
};

enum direction {
    TO_RUNTIME,
    TO_PROGRAM,
};

/** The highest device index in the structures; negative if they name no device. */
int structures_highest(struct structures structures);

/**
 * Renumbers the devices in the structures, in place. A list that they point to is not written, but
 * replaced by a copy that lasts as long as the process. Returns 0 or -ENOMEM.
 */
int structures_rewrite(struct structures structures, const struct numbering *numbering,
                       enum direction direction);

/** Copies each FIELD_NEW_ADDRESS that the runtime wrote into @p copies back to @p originals. */
void structures_write_back(struct structures copies, char *originals);
