/*
 * The fixes for a mask. Each is worked out from all the layers, the order that the runtime needs,
 * the allocation and the number of devices, so that it does not lead to the next finding.
 */
#pragma once

#include "core/findings/check.h"

struct advice {
    const char *fix;
    /** The fix is a line for a shell. Otherwise nobody knows which devices were meant. */
    bool names_devices;
};

/** For one who meant @p name to hold @p mask, which limits the devices. */
struct advice advice_for_variable(const struct check *check, const char *name,
                                  const struct mask *mask);

/** For the masks as they are. */
struct advice advice_for_masks(const struct check *check);

/** The same on a machine that has between @p least and @p most devices. */
struct advice advice_for_count(const struct check *check, int least, int most);

/** How many devices the runtime has under no mask, or -1 if that is not known. */
int advice_device_count(const struct plan_inputs *inputs);

/**
 * What was meant by @p wanted, which leaves @p given. Returns NULL if that is plain, and else a fix
 * that names no device.
 */
const char *advice_within(struct arena *arena, const struct mask *wanted, const struct mask *given,
                          struct mask *meant);

/** Without an allocation: the mask at the start if @p wanted leaves it, and else the job's. */
struct bounds bounds_inherited(const struct check *check, const struct mask *wanted);

/** Whether the machine has no sign of the vendor's driver, as in a container without devices. */
bool advice_lacks_nodes(const struct vendor *vendor, const struct machine *machine);

/** The fix for that. */
const char *advice_for_container(struct arena *arena, const struct vendor *vendor);
