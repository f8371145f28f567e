/* The VISSHIM_* variables. Each enum is in the order of its keywords, with the default first. */
#pragma once

#include "core/findings/finding.h"
#include "registry/vendor.h"
#include "util/log.h"

/** The exit status for a refused mask, from the command and from the shim. */
enum {
    STATUS_REFUSED = 123
};

#define MODE_KEYWORDS "enforce|strict|warn|off"
enum mode {
    MODE_ENFORCE,
    MODE_STRICT,
    MODE_WARN,
    MODE_OFF,
};

#define DEVICE_KEYWORDS "auto|rank|follow|off"
enum device_policy {
    DEVICE_AUTO,
    DEVICE_RANK,
    DEVICE_FOLLOW,
    DEVICE_OFF,
    DEVICE_INDEX,
};

/** What the numbers in a mask mean inside an allocation (relative.c). */
#define MASKS_KEYWORDS "auto|physical|relative"
enum masks_policy {
    MASKS_AUTO,
    MASKS_PHYSICAL,
    MASKS_RELATIVE,
};

#define LOG_KEYWORDS "warn|quiet|info|debug"
enum log_level {
    LOG_WARN,
    LOG_QUIET,
    LOG_INFO,
    LOG_DEBUG,
};

struct settings {
    enum mode mode;
    enum device_policy device;
    int device_number;         /**< The logical index for DEVICE_INDEX; the rank for DEVICE_RANK. */
    const char *rank_variable; /**< The variable that gave the rank, such as LOCAL_RANK. */
    int ranks_per_device;      /**< At least 1. */
    /** VISSHIM_DEVICE=rank found no rank, so `auto` applies. That is normal in mpirun itself. */
    bool lacks_rank;
    bool always_renumber;
    enum masks_policy masks;
    bool exits_on_refusal; /**< A refused process exits with STATUS_REFUSED. */
    enum log_level log;
    struct logger logger; /**< The caller must set its `vendor`. */
    bool is_recorded;
    /** From VISSHIM_VENDOR: NULL if unset, &unknown_vendor for a name not in the registry. */
    const struct vendor *vendor;
    const char *vendor_name; /**< VISSHIM_VENDOR as it was typed. */
};

/** Reads every setting. A bad value keeps the default and adds to @p findings, if not NULL. */
struct settings settings_read(struct arena *arena, char *const *environment,
                              struct finding **findings);

/** Reads only VISSHIM_MODE, which is all that start-up needs. */
enum mode settings_mode(char *const *environment);

/** Reads only VISSHIM_VENDOR. The result is as for `vendor` in struct settings. */
const struct vendor *settings_vendor(char *const *environment);

/** Whether the mode lets visshim change what a runtime does. */
static inline bool settings_may_act(const struct settings *settings)
{
    return settings->mode == MODE_ENFORCE || settings->mode == MODE_STRICT;
}
