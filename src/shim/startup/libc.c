/*
 * The functions of libc that the shim hooks in a process that has a runtime: those that change the
 * environment, and dladdr(). Programs pass dladdr() a runtime's function to find the runtime's
 * folder, but the address that they have is that of a stub.
 */
#include <dlfcn.h>

#include "shim/startup/startup.h"

enum {
    SETENV,
    PUTENV,
    UNSETENV,
    CLEARENV,
    DLADDR,
    DLADDR1,
    REDIRECT_COUNT,
};

#define REAL(function, index) ((__typeof__(hook_##function) *)reals[index])
#define REDIRECT(function, index)                            \
    redirects[index] = (struct redirect)                     \
    {                                                        \
#function, (uintptr_t)hook_##function, &reals[index] \
    }

static struct redirect redirects[REDIRECT_COUNT];
static _Atomic uintptr_t reals[REDIRECT_COUNT];
static struct object libc;
static struct object libdl; /* Before glibc 2.34, dladdr() is there. */

/* Ends each of the hooks below: refreshes the views, counts a change of a mask, and unlocks. */
static int finish_change(int result, bool is_mask)
{
    FOR_EACH_LIBRARY (library)
        view_refresh(library);
    if (is_mask) {
        environ_mask_changes++;
        hook_epoch_advance();
    }
    environ_unlock();
    return result;
}

static int hook_setenv(const char *name, const char *value, int overwrite)
{
    environ_lock();

    int result = REAL(setenv, SETENV)(name, value, overwrite);
    return finish_change(result, result == 0 && variable_decides_devices(name));
}

static int hook_putenv(char *entry)
{
    SCRATCH_ARENA(arena);

    environ_lock();

    int result = REAL(putenv, PUTENV)(entry);
    return finish_change(result,
                         result == 0 && variable_decides_devices(entry_name(&arena, entry)));
}

static int hook_unsetenv(const char *name)
{
    environ_lock();

    int result = REAL(unsetenv, UNSETENV)(name);
    return finish_change(result, result == 0 && variable_decides_devices(name));
}

static int hook_clearenv(void)
{
    environ_lock();
    return finish_change(REAL(clearenv, CLEARENV)(), true);
}

/* The real function if @p address is a stub or one of the hooks here; otherwise @p address. */
static uintptr_t real_of(uintptr_t address)
{
    const struct hook *hook = hook_of_stub(address);

    for (int i = 0; i < REDIRECT_COUNT; i++)
        if (address == redirects[i].target)
            return reals[i];
    return hook ? hook->real : address;
}

/* The object that @p info describes, if the shim has rewritten symbols in it. */
static const struct object *rewritten_object(const Dl_info *info, uintptr_t real)
{
    const struct library *library = library_at(real);

    if (library && library->object.path == info->dli_fname)
        return &library->object;
    return info->dli_fname == libc.path ? &libc : info->dli_fname == libdl.path ? &libdl : NULL;
}

/* dladdr() cannot name a function whose symbol was rewritten. This fills in @p info for it. */
static const ElfW(Sym) * name_function(uintptr_t address, Dl_info *info)
{
    uintptr_t real = real_of(address);
    const struct object *object = rewritten_object(info, real);
    size_t count = object ? object_symbol_count(object) : 0;

    for (size_t i = 0; i < count; i++) {
        const ElfW(Sym) *symbol = &object->symbols[i];
        uintptr_t start = real_of(symbol_address(object, symbol));

        if (symbol_is_function(symbol) && (real == start || real - start < symbol->st_size)) {
            info->dli_sname = symbol_name(object, symbol);
            /* For a stub, give the stub: that is the function's address as the program knows it. */
            info->dli_saddr = (void *)(address - (real - start));
            return symbol;
        }
    }
    return NULL;
}

static int hook_dladdr(const void *address, Dl_info *info)
{
    int found = REAL(dladdr, DLADDR)((void *)real_of((uintptr_t)address), info);

    if (found)
        name_function((uintptr_t)address, info);
    return found;
}

static int hook_dladdr1(const void *address, Dl_info *info, void **extra, int flags)
{
    void *real = (void *)real_of((uintptr_t)address);
    int found = REAL(dladdr1, DLADDR1)(real, info, extra, flags);
    const ElfW(Sym) *symbol = found ? name_function((uintptr_t)address, info) : NULL;
    const int wants_symbol = 1; /* RTLD_DL_SYMENT, which musl's header lacks. */

    if (symbol && flags == wants_symbol)
        *extra = (void *)symbol;
    return found;
}

/* Errors are ignored: at worst a late mask goes unreported, and dladdr() names the shim. */
void libc_redirect(const struct objects *objects)
{
    const struct object *found = objects_find(objects, "__libc_start_main");

    REDIRECT(setenv, SETENV);
    REDIRECT(putenv, PUTENV);
    REDIRECT(unsetenv, UNSETENV);
    REDIRECT(clearenv, CLEARENV);
    REDIRECT(dladdr, DLADDR);
    REDIRECT(dladdr1, DLADDR1);
    if (found) {
        libc = *found;
        patch_redirect(&libc, redirects, REDIRECT_COUNT, objects);
    }
    if (!reals[DLADDR] && (found = objects_find(objects, "dladdr1"))) {
        libdl = *found;
        patch_redirect(&libdl, redirects + DLADDR, REDIRECT_COUNT - DLADDR, objects);
    }
}
