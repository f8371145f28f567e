/*
 * The record that a running process publishes about itself, for `visshim ps`. The writer and the
 * reader may be of different releases. visshim-ps(1) describes the format.
 */
#pragma once

#include "core/plan/plan.h"

#define RECORD_NAME "visshim-record"

enum {
    RECORD_VERSION = 1,
    /* The writer fills two slots in turn, so that one of them is always complete. */
    RECORD_SLOT_SIZE = 64 * 1024,
    RECORD_SIZE = 2 * RECORD_SLOT_SIZE,
    /* The name, the version, the length and the checksum. */
    RECORD_HEADER_SIZE = sizeof RECORD_NAME " 1 00000000 00000000\n" - 1,
    /*
     * The record's file gets this descriptor or the next free one. That avoids the low numbers that
     * programs rely on, yet is below 64: with threads, a larger table takes milliseconds to make.
     */
    RECORD_DESCRIPTOR = 60,
    RECORD_THREAD_LIMIT = 16,
};

/** A function of the runtime, and the file whose code called it. Either may be NULL. */
struct record_call {
    const char *function;
    const char *library;
};

struct record_device {
    int physical;            /**< Negative if it is not known. */
    const char *pci_address; /**< Or NULL. */
    const char *partition;   /**< The name of a part of the device at that address, or NULL. */
    bool is_used;
    struct record_call first_use;
};

struct record_thread {
    int id;
    int logical;
};

struct record_runtime {
    const char *vendor;
    enum numbering_state state;
    bool sees_uses;   /**< False where programs work with handles, and have no current device. */
    const char *mask; /**< The devices that the plan gave the runtime; NULL for all. */
    struct record_call initialiser;
    char **variables; /**< The masks and settings in force, as an environment. */
    int device_count;
    struct record_device *devices; /**< In logical order. */
    int thread_count;
    struct record_thread threads[RECORD_THREAD_LIMIT]; /**< The first that the shim has bound. */
    struct record_runtime *next;
};

/** The code is a string and not an enum, because a later release may write new codes. */
struct record_finding {
    const char *code;
    const char *message;
    const char *fix;
    bool refuses;
    struct record_finding *next;
};

struct record {
    int serial; /**< It grows with each change. */
    int pid;    /**< In the process's own namespace. */
    const char *job;
    struct record_runtime *runtimes;
    struct record_finding *findings;
    bool is_partial; /**< Lines were left out for lack of room. */
};

/** What a slot's header says of the bytes that follow it. */
struct record_header {
    size_t length;
    uint32_t checksum;
};

/** Writes @p record to @p slot, which has RECORD_SLOT_SIZE bytes. Returns the slot's header. */
struct record_header record_write(const struct record *record, char *slot);

/**
 * Appends a thread of the last runtime to @p slot, and updates @p header. This costs a twentieth of
 * record_write(). A reader that sees the slot half written falls back to the other slot.
 */
void record_append_thread(char *slot, struct record_header *header, struct record_thread thread);

/**
 * Reads the newer whole slot of the @p size untrusted @p bytes. Every text but a variable's value
 * comes out as printable ASCII. Returns 0; -EPROTONOSUPPORT for another version; -EBADMSG; -ENOMEM.
 */
int record_parse(struct arena *arena, const char *bytes, size_t size, struct record *record);

/** Writes the header of a slot in which @p length bytes follow it. */
struct record_header record_seal(char *slot, size_t length);

uint32_t record_checksum(const char *bytes, size_t length);

const char *record_state_name(enum numbering_state state);
