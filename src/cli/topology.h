/* What the kernel says about CPUs: those of this process, and those near a device. */
#pragma once

#include "core/plan/closest.h"

struct cpus topology_own_cpus(void);

/** @p pci_address is as `0000:C1:00.0`, in either letter case, or "". */
struct device_place topology_place(struct arena *arena, const char *pci_address);
