/* The one function that the shim exports for libvisshim-api, which looks it up by name. */
#pragma once

/**
 * The finding number @p index of this process, whether or not it was printed. The strings last
 * as long as the process. Returns 0, or -ENOENT past the last.
 */
int visshim_preload_finding(int index, const char **code, const char **message, const char **fix);
