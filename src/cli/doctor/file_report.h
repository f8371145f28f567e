/* What `doctor --env-file` prints: the usual report for one environment, a short one for each of
 * several. */
#pragma once

#include "cli/doctor/report.h"

void file_report_print_text(struct arena *arena, const struct report *reports, int count);
void file_report_print_json(struct arena *arena, const struct report *reports, int count);
