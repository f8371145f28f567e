/* Repairing the real environment, before main() and before any constructor. */
#pragma once

/** @p masks is the environment_masks() of `environ`, and lasts as long as the process. */
void startup_repair(char *const *masks);

/** The masks and settings that the process started with, once repaired; NULL if none. */
char *const *startup_masks(void);
