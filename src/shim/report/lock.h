/*
 * The shim's one lock. It guards `environ`, the runtimes' plans and the process's record. A thread
 * may take it again. Its holder calls neither a runtime nor the loader.
 */
#pragma once

void environ_lock(void);
void environ_unlock(void);

/** In a forked child, whose parent's other threads may have held the lock. */
void lock_note_fork(void);
