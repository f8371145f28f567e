/* Recognising a runtime among the loaded objects, by the functions that it defines. */
#pragma once

#include "registry/registry.h"
#include "shim/loader/object.h"

/** Start from `{0}`. */
struct runtime_match {
    const struct interface *api;
    const ElfW(Sym) * symbol; /**< The function that gave it away. */
    bool is_companion;
    size_t position;
};

/** Finds the next interface that the object offers and that is not hooked; companions come last. */
bool signature_match(const struct object *object, struct runtime_match *match);

static inline bool signature_is_unhooked(const struct object *object)
{
    return signature_match(object, &(struct runtime_match){0});
}
