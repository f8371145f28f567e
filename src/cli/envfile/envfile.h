/*
 * The environments that a file gives its programs. Pure: no other file is read, and nothing runs.
 */
#pragma once

#include "cli/envfile/model.h"

/**
 * Reads @p bytes, which are UTF-8 or UTF-16 with any line ending. @p path, which may be NULL, is
 * only a hint at the format. Returns 0, -EFBIG, -EINVAL or -ENOMEM.
 */
int envfile_parse(struct arena *arena, const char *path, const char *bytes, size_t size,
                  struct envfile *file);

/** The line of @p environment that sets or unsets @p name, or NULL. */
const struct assignment *envfile_assignment(const struct file_environment *environment,
                                            const char *name);

/** The line that @p finding is about, or NULL if it is about none. */
const struct assignment *envfile_locate(struct arena *arena,
                                        const struct file_environment *environment,
                                        const struct finding *finding);

/** The fix of @p finding in the file's own syntax. One that sets no variable stays as it is. */
const char *envfile_fix(struct arena *arena, const struct file_environment *environment,
                        const struct finding *finding);
