/* The visible devices, for people and for scripts. */
#pragma once

#include <jansson.h>

#include "cli/doctor/result.h"

/** Where the table would be wider than @p width, each UUID gets a line of its own. */
void devices_print(struct arena *arena, const struct device_list *visible, int indent, int width);

json_t *devices_json(const struct device_list *visible);
