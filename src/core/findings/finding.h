/* Findings: what is wrong, and its fix. A code never changes its meaning. See docs/findings.md. */
#pragma once

#include "util/environment.h"

/* Columns: enum name, code, what VISSHIM_MODE=strict does, and a finding that this one causes. */
#define FINDING_CODES(X)                                                 \
    X(MASK_SPELLING, "mask-spelling", REFUSES, NONE)                     \
    X(MASK_DUPLICATE, "mask-duplicate", REFUSES, NONE)                   \
    X(MASK_INVALID, "mask-invalid", REFUSES, NONE)                       \
    X(MASK_OUT_OF_RANGE, "mask-out-of-range", REFUSES, NO_DEVICE)        \
    X(MASK_ORDER, "mask-order", REFUSES, NO_DEVICE)                      \
    X(TILE_DROPPED, "tile-dropped", REFUSES, NO_DEVICE)                  \
    X(MASK_IGNORED, "mask-ignored", REFUSES, NONE)                       \
    X(MASK_WIDENED, "mask-widened", REFUSES, ALIAS_CONFLICT)             \
    X(ALIAS_CONFLICT, "alias-conflict", REFUSES, NONE)                   \
    X(ALIAS_OBEYED, "alias-obeyed", REPORTS, NONE)                       \
    X(DOUBLE_MASK, "double-mask", REFUSES, NONE)                         \
    X(WRONG_VARIABLE, "wrong-variable", REFUSES, NONE)                   \
    X(UNKNOWN_VENDOR, "unknown-vendor", REPORTS, NONE)                   \
    X(LATE_MASK, "late-mask", REPORTS, NONE)                             \
    X(BAD_ORDINAL, "bad-ordinal", REPORTS, NONE)                         \
    X(UNBOUND_THREAD, "unbound-thread", REPORTS, NONE)                   \
    X(SHARED_DEVICE, "shared-device", REPORTS, NONE)                     \
    X(FAR_DEVICE, "far-device", REPORTS, NONE)                           \
    X(OUTSIDE_ALLOCATION, "outside-allocation", REPORTS, ALIAS_CONFLICT) \
    X(ALLOCATION_UNCHECKED, "allocation-unchecked", REFUSES, NONE)       \
    X(MASK_RELATIVE, "mask-relative", REPORTS, NONE)                     \
    X(GRANT_EXCEEDED, "grant-exceeded", REFUSES, NONE)                   \
    X(DEVICES_HIDDEN, "devices-hidden", REPORTS, NONE)                   \
    X(FORKED, "forked", REPORTS, NONE)                                   \
    X(NO_DEVICE, "no-device", REPORTS, NONE)                             \
    X(RUNTIME_ERROR, "runtime-error", REPORTS, NONE)                     \
    X(NOT_HOOKED, "not-hooked", REPORTS, NONE)                           \
    X(BAD_SETTING, "bad-setting", REPORTS, NONE)                         \
    X(NO_RUNTIME, "no-runtime", REPORTS, NONE)                           \
    X(RUNTIME_HUNG, "runtime-hung", REPORTS, NONE)                       \
    X(RUNTIME_CRASHED, "runtime-crashed", REPORTS, NONE)                 \
    X(ORDER_IGNORED, "order-ignored", REPORTS, NONE)                     \
    X(DEVICE_ORDER, "device-order", REPORTS, NONE)                       \
    X(ORDER_INVALID, "order-invalid", REFUSES, NONE)                     \
    X(SELECTOR_INVALID, "selector-invalid", REPORTS, NONE)               \
    X(SELECTOR_EMPTY, "selector-empty", REPORTS, NONE)                   \
    X(NODE_DENIED, "node-denied", REPORTS, NO_DEVICE)                    \
    X(MASK_BYPASSED, "mask-bypassed", REPORTS, NONE)                     \
    X(STRAY_CONTEXT, "stray-context", REPORTS, NONE)                     \
    X(DEVICE_OVERLAP, "device-overlap", REPORTS, NONE)                   \
    X(PROCESS_UNKNOWN, "process-unknown", REPORTS, NONE)                 \
    X(THREAD_MOVED, "thread-moved", REPORTS, NONE)                       \
    X(MASK_UNUSED, "mask-unused", REPORTS, NONE)                         \
    X(MASK_LOST, "mask-lost", REPORTS, NONE)                             \
    X(MASK_OVERRIDDEN, "mask-overridden", REPORTS, NONE)                 \
    X(EARLY_EXPANSION, "early-expansion", REPORTS, NONE)                 \
    X(JOB_MASK_REPLACED, "job-mask-replaced", REPORTS, NONE)             \
    X(NOT_EXPORTED, "not-exported", REPORTS, NONE)                       \
    X(FILE_SYNTAX, "file-syntax", REPORTS, NONE)

enum finding_code {
    FINDING_NONE,
#define X(symbol, ...) FINDING_##symbol,
    FINDING_CODES(X)
#undef X
    FINDING_CODE_COUNT,
};

/** All the codes, for the functions of util/keywords.h. */
#define FINDING_NAMES FINDING_CODES(FINDING_KEYWORD)
#define FINDING_KEYWORD(symbol, name, ...) name "|"

/** What the user should do: either edits to the environment, or advice in words. */
struct fix {
    struct edit *edits;
    const char *caveat; /**< What to know before making the edits; may be NULL. */
    const char *advice; /**< Used only if there are no edits. */
};

/** The fix that sets @p name to @p value, or unsets it if that is NULL. */
struct fix fix_set(struct arena *arena, const char *name, const char *value);

static inline struct fix fix_advice(const char *advice)
{
    return (struct fix){.advice = advice};
}

/** Edits as a line for a shell, `unset A; export B=0,1  # caveat`; else the advice, or "". */
const char *fix_text(struct arena *arena, const struct fix *fix);

/** Findings form a list, which starts as NULL. Their text is printable ASCII on one line. */
struct finding {
    enum finding_code code;
    const char *variable; /**< The variable that holds the mistake, or NULL. */
    const char *message;  /**< The fact and its effect. */
    const char *action;   /**< The message's last sentence, if it says what visshim does. */
    struct fix fix;
    bool refuses;    /**< It is a reason why no device may be used. */
    int above_count; /**< For the `deferred` list of a plan: see plan/plan.h. */
    struct finding *next;
};

const char *finding_name(enum finding_code code);

bool finding_is_strict(enum finding_code code);

/** Appends a copy of @p finding and returns it; NULL without memory, or if @p findings is NULL. */
struct finding *findings_append(struct arena *arena, struct finding **findings,
                                const struct finding *finding);

/** As findings_append(), for a new finding whose fix is @p advice in words. */
struct finding *findings_add(struct arena *arena, struct finding **findings, enum finding_code code,
                             const char *message, const char *advice);

/** Ends the message with the sentence @p action, which replaces any earlier action. */
void finding_set_action(struct arena *arena, struct finding *finding, const char *action);

/** Appends a copy of each finding of @p from. The copies share its text. */
void findings_copy(struct arena *arena, struct finding **findings, const struct finding *from);

/** The first finding with @p code, or NULL. */
const struct finding *findings_find(const struct finding *findings, enum finding_code code);

/** The first of @p findings whose code is a cause of @p code (see FINDING_CODES), or NULL. */
const struct finding *findings_find_cause(const struct finding *findings, enum finding_code code);

/** Removes each finding whose cause is listed too, unless it refuses and the cause does not. */
void findings_drop_effects(struct finding **findings);

bool findings_refuse(const struct finding *findings);

/**
 * The one function that the shim exports for libvisshim-api, which looks it up by name.
 * It gives finding number @p index of this process, printed or not. The strings last as
 * long as the process. Returns 0, or -ENOENT past the last.
 */
int visshim_preload_finding(int index, const char **code, const char **message, const char **fix);
