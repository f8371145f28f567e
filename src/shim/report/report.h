/* Printing findings and log lines. Nothing here changes errno, raises a signal or can be cancelled. */
#pragma once

#include "core/plan/settings.h"
#include "core/record/preload.h"
#include "util/text.h"

/** As a runtime is loaded: if there is no stderr now, whatever takes its place is left alone. */
void report_check_stderr(void);

/** Writes each finding, unless this process has written the same one before. */
void report_findings(const struct settings *settings, const struct finding *findings);

void report_not_hooked(const char *path, const char *cause);

/** This copy's own visshim_preload_finding(). */
__typeof__(visshim_preload_finding) report_finding_at;

/** Writes one line if VISSHIM_LOG is at @p level or above. */
void report_log(const struct settings *settings, enum log_level level, const char *format, ...)
    PRINTF_LIKE(3);
