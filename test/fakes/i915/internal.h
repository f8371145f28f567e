/*
 * Imitates the kernel's i915 interface inside the process, far enough for Intel's runtime to list
 * GPUs and allocate on them. Nothing executes. GPU n is on PCI bus 0x10 + n.
 *
 *   SIM_GPUS        how many, 4 if unset
 *   SIM_PCI_ID      their device id, which decides the model; an Iris Xe if unset
 *   SIM_REAL_NODES  if set, the GPUs are instead the entries of the real /dev/dri/by-path that can
 *                   be opened. Any file will do for a node, since it is closed again at once.
 */
#pragma once

#include <dlfcn.h>
#include <stdlib.h>

#define EXPORT __attribute__((visibility("default")))

/** The definition of @p function that this library hides. */
#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static inline int setting(const char *name, int if_unset)
{
    const char *text = getenv(name);

    return text ? (int)strtol(text, NULL, 0) : if_unset;
}

/** A descriptor that answers ioctl() as a render node does, or -1 with errno set. */
int driver_open(void);
