/*
 * Whether a library that defines an interface's functions is a runtime. TensorFlow, JAX and others
 * export stubs of the same names, which forward to the real one; they are to be left alone.
 */
#pragma once

#include "registry/registry.h"

/**
 * Whether @p path, or a soname, is some version of @p file. A wheel's copy counts too:
 * libcudart-d0da41ae.so.11.0 is libcudart.so.
 */
bool library_is_named(const char *path, const char *file);

bool companion_is_named(const struct companion *companion, const char *path);

/** Whether the library's licence forbids writing to it, even in memory. */
bool library_is_unmodifiable(const char *soname);

/** Start from the interface, and pass it the library's names and symbols. */
struct signature_evidence {
    const struct interface *api;
    bool has_runtime_name;
    bool opens_libraries;
    bool looks_up_symbols;
    bool reads_environment;
    size_t functions;
    size_t claimed; /**< Of those, the interface's. */
};

/** @p name is the library's path, its soname, or a symbol version that it defines. */
void signature_add_name(struct signature_evidence *evidence, const char *name);

/** One dynamic symbol, by its `st_info` and `st_shndx`. A version is an absolute symbol. */
void signature_add_entry(struct signature_evidence *evidence, const char *name, int info,
                         int section);

/** A runtime has its vendor's name; or else it is little but the interface, and is no forwarder. */
bool signature_is_runtime(const struct signature_evidence *evidence);
