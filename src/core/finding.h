/* Diagnoses. A code never changes its meaning; docs/findings.md explains each. */
#pragma once

#include <stdbool.h>

#include "util/arena.h"

#define FINDING_CODES(X)                            \
    X(MASK_SPELLING, "mask-spelling")               \
    X(MASK_DUPLICATE, "mask-duplicate")             \
    X(MASK_INVALID, "mask-invalid")                 \
    X(MASK_OUT_OF_RANGE, "mask-out-of-range")       \
    X(MASK_ORDER, "mask-order")                     \
    X(MASK_IGNORED, "mask-ignored")                 \
    X(MASK_WIDENED, "mask-widened")                 \
    X(ALIAS_CONFLICT, "alias-conflict")             \
    X(DOUBLE_MASK, "double-mask")                   \
    X(WRONG_VARIABLE, "wrong-variable")             \
    X(UNKNOWN_VENDOR, "unknown-vendor")             \
    X(LATE_MASK, "late-mask")                       \
    X(BAD_ORDINAL, "bad-ordinal")                   \
    X(UNBOUND_THREAD, "unbound-thread")             \
    X(SHARED_DEVICE, "shared-device")               \
    X(OUTSIDE_ALLOCATION, "outside-allocation")     \
    X(ALLOCATION_UNCHECKED, "allocation-unchecked") \
    X(FORKED, "forked")                             \
    X(NO_DEVICE, "no-device")                       \
    X(RUNTIME_ERROR, "runtime-error")               \
    X(NOT_HOOKED, "not-hooked")                     \
    X(BAD_SETTING, "bad-setting")                   \
    X(NO_RUNTIME, "no-runtime")                     \
    X(RUNTIME_HUNG, "runtime-hung")                 \
    X(RUNTIME_CRASHED, "runtime-crashed")           \
    X(ORDER_IGNORED, "order-ignored")               \
    X(DEVICE_ORDER, "device-order")                 \
    X(NODE_DENIED, "node-denied")                   \
    X(THREAD_MOVED, "thread-moved")

enum finding_code {
#define X(symbol, name) FINDING_##symbol,
    FINDING_CODES(X)
#undef X
    FINDING_CODE_COUNT
};

/** Findings form a list, which starts as NULL. Their text is printable ASCII on one line. */
struct finding {
    enum finding_code code;
    const char *message; /**< The fact and its effect. */
    const char *fix;     /**< A line for a shell, wherever one can cure the fault. */
    bool refuses;        /**< It is a reason why no device may be used. */
    struct finding *next;
};

const char *finding_name(enum finding_code code);

/** Appends a finding and returns it; NULL without memory, or if @p findings is NULL. */
struct finding *findings_add(struct arena *arena, struct finding **findings, enum finding_code code,
                             const char *message, const char *fix);

/** Appends a copy of each finding of @p from. The copies share its text. */
void findings_copy(struct arena *arena, struct finding **findings, const struct finding *from);

/** The first finding with @p code, or NULL. */
const struct finding *findings_find(const struct finding *findings, enum finding_code code);

bool findings_refuse(const struct finding *findings);
