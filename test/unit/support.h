/* What the tests of the core share. Criterion gives each test a process of its own. */
#pragma once

#include <criterion/criterion.h>

#include "core/findings/finding.h"
#include "core/mask/mask.h"
#include "registry/vendor.h"
#include "util/environment.h"
#include "util/text.h"

#define HIP "HIP_VISIBLE_DEVICES"
#define CUDA "CUDA_VISIBLE_DEVICES"
#define ROCR "ROCR_VISIBLE_DEVICES"
#define ASCEND "ASCEND_RT_VISIBLE_DEVICES"
#define NPU "NPU_VISIBLE_DEVICES"

#define ENVIRONMENT(...) ((char *const[]){__VA_ARGS__, NULL})

/** Walks an array of table rows. */
#define FOR_EACH_ROW(row, rows) \
    for (__typeof__(&(rows)[0]) row = (rows); (row) < (rows) + LENGTH(rows); (row)++)

/** Either text may be NULL. @p subject names the table row in a failure. */
#define EXPECT_TEXT(actual, expected, subject) \
    expect_text((actual), (expected), (subject), __FILE__, __LINE__)
void expect_text(const char *actual, const char *expected, const char *subject, const char *file,
                 int line);

/** The finding's message or its fix holds @p words. */
void expect_mention(const struct finding *findings, enum finding_code code, const char *words);

enum {
    ROW_VARIABLES = 6, /**< Room for a table row's environment and its final NULL. */
};

extern struct arena *const arena;

/** Each is called node1. */
extern const struct machine bare_machine;
extern const struct machine amd_machine;
extern const struct machine nvidia_machine;
extern const struct machine mixed_machine;

struct mask parse(const char *typed);

/** "4,6", "none" or "all", written without mask_text(). */
const char *devices_of(const struct mask *mask);

/** The codes in order, with blanks between. */
const char *codes_of(const struct finding *findings);

/** The entries with blanks between. */
const char *entries_of(char *const *environment);

/** @p environment with one variable set, or removed if @p value is NULL. */
char *const *with(char *const *environment, const char *name, const char *value);

bool is_one_line(const char *text);
