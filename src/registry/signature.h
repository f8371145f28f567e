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

/** Start from `{.api = ...}`, and add the library's names and symbols with the functions below. */
struct signature_evidence {
    const struct interface *api;
    bool has_runtime_name;
    bool opens_libraries;
    bool looks_up_symbols;
    bool reads_environment;
    size_t functions;
    size_t claimed; /**< How many of those functions have a prefix of the interface. */
};

/** @p name is the library's path, its soname, or a symbol version that it defines. */
void signature_add_name(struct signature_evidence *evidence, const char *name);

/** Adds one dynamic symbol, given its `st_info` and `st_shndx`. A version is an SHN_ABS symbol. */
void signature_add_entry(struct signature_evidence *evidence, const char *name, int info,
                         int section);

/**
 * Whether the library is a runtime: it has a runtime's name, or else at least half of its functions
 * are the interface's and it does not look like a library of stubs.
 */
bool signature_is_runtime(const struct signature_evidence *evidence);
