/*
 * Hooks for libc's functions that change the environment, in a process that has a runtime. They
 * take the shim's lock, keep the runtimes' views current, and count the changes of a mask.
 */
#include <errno.h>
#include <stdlib.h>

#include "registry/vendor.h"
#include "shim/runtime/environ.h"
#include "shim/runtime/thread.h"
#include "shim/runtime/view.h"
#include "shim/startup/startup.h"

enum {
    SETENV,
    PUTENV,
    UNSETENV,
    CLEARENV,
};

static _Atomic uintptr_t real[SETENV_HOOK_COUNT];

#define REAL(function, index) ((__typeof__(function) *)real[index])

static int finish(int result, bool is_mask)
{
    int saved_errno = errno;

    FOR_EACH_LIBRARY (library)
        view_refresh(library);
    if (is_mask) {
        environ_mask_changes++;
        hook_epoch_advance();
    }
    environ_unlock();
    errno = saved_errno;
    return result;
}

static int hook_setenv(const char *name, const char *value, int overwrite)
{
    environ_lock();

    int result = REAL(setenv, SETENV)(name, value, overwrite);
    return finish(result, result == 0 && variable_is_mask(name));
}

static int hook_putenv(char *entry)
{
    environ_lock();

    int result = REAL(putenv, PUTENV)(entry);
    return finish(result, result == 0 && (entry_is_mask(entry) || variable_is_mask(entry)));
}

static int hook_unsetenv(const char *name)
{
    environ_lock();

    int result = REAL(unsetenv, UNSETENV)(name);
    return finish(result, result == 0 && variable_is_mask(name));
}

static int hook_clearenv(void)
{
    environ_lock();
    return finish(REAL(clearenv, CLEARENV)(), true);
}

struct redirect setenv_hook(int index)
{
    switch (index) {
    case SETENV:
        return (struct redirect){"setenv", (uintptr_t)hook_setenv, &real[index]};
    case PUTENV:
        return (struct redirect){"putenv", (uintptr_t)hook_putenv, &real[index]};
    case UNSETENV:
        return (struct redirect){"unsetenv", (uintptr_t)hook_unsetenv, &real[index]};
    default:
        return (struct redirect){"clearenv", (uintptr_t)hook_clearenv, &real[index]};
    }
}
