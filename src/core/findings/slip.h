/* What was meant by a mask that cannot be read. It goes into a fix, and never to a runtime. */
#pragma once

#include "core/mask/mask.h"

/** Whether @p typed still holds a variable or a template, such as `${GPU_ID}`. */
bool slip_is_unexpanded(const char *typed);

/** Whether @p typed has one plain meaning, as `cuda:1` has. If so, gives that in @p meant. */
bool slip_correct(struct arena *arena, const char *typed, const struct vendor *vendor,
                  struct mask *meant);
