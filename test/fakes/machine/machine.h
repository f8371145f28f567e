/*
 * The machine behind every fake runtime: N devices and a mask. __init__.py lists the switches.
 *
 * Nothing here comes from src/: a fake that shared the product's tables would agree with its
 * mistakes. It needs libc alone, and each library that links it has a machine of its own. Functions
 * return 0 or the vendor's error code.
 */
#pragma once

#include <stdbool.h>

#pragma GCC visibility push(hidden)

enum {
    DEVICE_LIMIT = 64,
    FIRST_BUS = 0x10, /**< That of physical device 0, as on the simulated GPUs. */
    UUID_SIZE = 16,
    UUID_TEXT_SIZE = 41,
};

/** What a mask means after an entry that has more than digits, such as `1x`. */
enum stray_text {
    ENDS_BEFORE_THE_ENTRY,
    ENDS_AFTER_THE_DIGITS,
    READS_LIKE_STRTOUL, /**< The list goes on, and a blank or a sign may come first. */
};

/** What a mask means when it names a device twice. */
enum repeat {
    LEAVES_NO_DEVICE,
    IS_AN_INVALID_DEVICE,
    IS_SKIPPED,
};

/** What differs between vendors. The lowest library of each fake defines it. */
struct traits {
    const char *model;
    const char *variables[2];                 /**< The first that is set is the mask. */
    char *(*read_variable)(const char *name); /**< NULL for getenv. */
    const char *order_variable;               /**< Is `FASTEST_FIRST` or `PCI_BUS_ID`. */
    int invalid_device;
    int no_device;
    int broken;
    enum stray_text stray_text;
    enum repeat repeat;
    bool trims_blanks;
    bool knows_sockets; /**< `S1` is devices 2 and 3. */
    bool knows_uuids;
    bool must_ascend;
};

extern const struct traits traits;

/** What machine_read() found. A fake may read it directly, where a call would cost too much. */
extern struct machine {
    int error;
    int count;
    int visible[DEVICE_LIMIT];
    int installed;
    int unreadable;
    bool counts_negative;
    _Atomic bool next_count_fails;
} machine;

/** Whether the switch @p name is @p value. */
bool machine_switch_is(const char *name, const char *value);

/** How many devices there are, whatever the mask. It starts nothing. */
int machine_installed(void);

/** Starts the machine: reads the switches and the mask. The caller keeps other threads out. */
int machine_read(void);

/* The rest need a machine that has started. */

/** Leaves @p count alone if it fails. */
int machine_count(int *count);

int machine_physical(int logical, int *physical);

/** The logical index of @p physical, or -1 if the mask hides it. */
int machine_logical(int physical);

/** `<model> <physical>` */
int machine_name(int logical, char *name, int size);

/** Sixteen bytes of FIRST_BUS + physical. */
int machine_uuid(int logical, void *uuid);

/** On bus FIRST_BUS + physical. */
int machine_address(int logical, char *address, int size);

int machine_find(const char *address, int *logical);

/** The UUID as a mask names it. This needs no start. */
void machine_uuid_text(int physical, char text[UUID_TEXT_SIZE]);

#pragma GCC visibility pop
