/* A runtime that is not there: it has a given number of devices, and obeys its variables. */
#pragma once

#include "probe/probe.h"

/** As probe_runtime(). Its devices have no description. */
int assumed_probe(struct arena *arena, const struct probe_request *request, struct probe *probe);
