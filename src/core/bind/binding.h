/* What to do with a thread before one of its calls. docs/design.md has the states as a table. */
#pragma once

#include "core/bind/choice.h"

enum binding_state {
    BINDING_FRESH,
    BINDING_DEFERRED, /**< Get-device gave it a device, to which it is not yet bound. */
    BINDING_BOUND,    /**< visshim has bound it, or left it on the default. */
    BINDING_SELECTED, /**< It has selected a device itself, last of all through this library. */
    BINDING_OWN,      /**< It manages its device itself, in some other way. */
};

/** What is to be reported when the thread first uses a device. */
enum binding_finding {
    BINDING_IS_QUIET,
    BINDING_IS_UNBOUND, /**< `unbound-thread`: it is not where `logical` says. */
    BINDING_IS_MOVED,   /**< `thread-moved`. */
};

/** One thread, as one library sees it. Start from `{0}`. */
struct binding {
    int logical;     /**< Or a CHOICE_ value. It means nothing while the thread is fresh. */
    uint8_t state;   /**< An enum binding_state. */
    uint8_t finding; /**< An enum binding_finding. */
};

enum binding_call {
    BINDING_ASKS_DEVICE,  /**< Get-device, or any call that gives the thread's ordinal. */
    BINDING_ASKS_CONTEXT, /**< A static cudart does so before each use. */
    BINDING_USES,
};

struct binding_facts {
    const struct interface *api;
    const struct chooser *chooser;
    const struct numbering *numbering;
    bool acts; /**< The mode lets visshim bind. */
    enum binding_call call;

    enum thread_kind kind;
    bool has_asked; /**< For its device, in this call or an earlier one. */
    /** The same thread in another library of the runtime: where it selected, if it did. */
    struct binding sibling;
    struct selections selections;

    /* The runtime's answers. They are read only if binding_target() gives something to do. */
    int ordinal;          /**< Of the thread's device; -1 if it has none. */
    bool target_is_alive; /**< The program has the target open, so that binding only joins it. */
};

enum binding_action {
    BINDING_KEEP,       /**< Leave the thread as it is. */
    BINDING_SET,        /**< Bind it to the target. If that fails, the binding stays as it was. */
    BINDING_BAD_PRESET, /**< The target does not exist. Where visshim acts, the call fails. */
};

struct binding_decision {
    enum binding_action action;
    struct binding binding; /**< What it is afterwards. */
};

/** Whether there is anything to decide. A bound thread moves only if it follows, or was reset. */
bool binding_is_open(struct binding binding, const struct interface *api,
                     const struct chooser *chooser);

/** The logical device to put the thread on, or a CHOICE_ value. */
int binding_target(struct binding binding, const struct binding_facts *facts);

struct binding_decision binding_decide(struct binding binding, const struct binding_facts *facts);

/** Whether a thread that selects nothing works on device 0. */
static inline bool binding_has_default(const struct interface *api)
{
    return !api->threads_start_unbound && !api->contexts;
}
