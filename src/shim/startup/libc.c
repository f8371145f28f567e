/*
 * The functions of libc that the shim takes over in a process that has a runtime: setenv() and its
 * kin, and dladdr(). Programs give that a runtime's function to find the runtime's folder, and what
 * they hold is the address of a stub.
 */
#include <dlfcn.h>

#include "shim/startup/startup.h"

enum {
    DLADDR = SETENV_HOOK_COUNT,
    DLADDR1,
    REDIRECT_COUNT,
};

static struct redirect redirects[REDIRECT_COUNT];
static _Atomic uintptr_t real_dladdr;
static _Atomic uintptr_t real_dladdr1;
static struct object libc;
static struct object libdl; /* Before glibc 2.34, dladdr() is there. */

/* The function that @p address stands for. Most addresses stand for themselves. */
static uintptr_t real_of(uintptr_t address)
{
    const struct hook *hook = hook_of_stub(address);

    for (int i = 0; i < REDIRECT_COUNT; i++)
        if (address == redirects[i].target)
            return *redirects[i].real;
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

/* The loader misses a function whose symbol points at a stub. Returns the one at @p address. */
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
            /* For a stub this is the stub, which is the function's address to the program. */
            info->dli_saddr = (void *)(address - (real - start));
            return symbol;
        }
    }
    return NULL;
}

static int hook_dladdr(const void *address, Dl_info *info)
{
    int found = ((__typeof__(dladdr) *)real_dladdr)((void *)real_of((uintptr_t)address), info);

    if (found)
        name_function((uintptr_t)address, info);
    return found;
}

static int hook_dladdr1(const void *address, Dl_info *info, void **extra, int flags)
{
    void *real = (void *)real_of((uintptr_t)address);
    int found = ((__typeof__(hook_dladdr1) *)real_dladdr1)(real, info, extra, flags);
    const ElfW(Sym) *symbol = found ? name_function((uintptr_t)address, info) : NULL;
    const int wants_symbol = 1; /* RTLD_DL_SYMENT, which musl's header lacks. */

    if (symbol && flags == wants_symbol)
        *extra = (void *)symbol;
    return found;
}

/* If the system refuses, all that is lost is the news of a late mask, and dladdr()'s answer. */
void libc_redirect(const struct objects *objects)
{
    const struct object *found = objects_find(objects, "__libc_start_main");

    for (int i = 0; i < SETENV_HOOK_COUNT; i++)
        redirects[i] = setenv_hook(i);
    redirects[DLADDR] = (struct redirect){"dladdr", (uintptr_t)hook_dladdr, &real_dladdr};
    redirects[DLADDR1] = (struct redirect){"dladdr1", (uintptr_t)hook_dladdr1, &real_dladdr1};
    if (found) {
        libc = *found;
        patch_redirect(&libc, redirects, REDIRECT_COUNT, objects);
    }
    if (!real_dladdr && (found = objects_find(objects, "dladdr1"))) {
        libdl = *found;
        patch_redirect(&libdl, redirects + DLADDR, REDIRECT_COUNT - DLADDR, objects);
    }
}
