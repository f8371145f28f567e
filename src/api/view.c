#include "api/view.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/text.h"

enum {
    LIBRARY_LIMIT = 128,
};

static __thread const struct edit *shown;
static __thread bool was_asked;

/* What each vendor's runtime takes for `environ`. It may walk one at any time: none is freed. */
static char **_Atomic views[VENDOR_LIMIT + 1];

static char *get_from_view(const char *name)
{
    const struct edit *edit = edits_find(shown, name);

    was_asked = true;
    return edit ? (char *)edit->value : getenv(name);
}

static const void *dynamic_address(const struct link_map *map, ElfW(Sxword) tag, bool is_size)
{
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) /* Only glibc relocates these. */
            return (char *)entry->d_un.d_ptr +
                   (!is_size && entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0);
    return NULL;
}

static void redirect_slots(const struct link_map *map, int table_tag, int size_tag, void *view)
{
    const ElfW(Sym) *symbols = dynamic_address(map, DT_SYMTAB, false);
    const char *strings = dynamic_address(map, DT_STRTAB, false);
    const ElfW(Rela) *slot = dynamic_address(map, table_tag, false);
    size_t left = (size_t)dynamic_address(map, size_tag, true) / sizeof *slot;

    for (; slot && left > 0; left--, slot++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(slot->r_info)];
        const char *name =
            strings + symbol->st_name + (text_after(strings + symbol->st_name, "__") ? 2 : 0);
        bool gets = text_equal(name, "getenv") ||
                    (text_equal(name, "secure_getenv") && !getauxval(AT_SECURE));
        void *target = gets ? (void *)get_from_view : text_equal(name, "environ") ? view : NULL;
        uintptr_t place = map->l_addr + slot->r_offset;

        /* The page stays writable: a thread that sealed it again could crash one that races it. */
        if (target && symbol->st_shndx == SHN_UNDEF &&
            mprotect((void *)(place & -(uintptr_t)getpagesize()), 1, PROT_READ | PROT_WRITE) == 0)
            __atomic_store_n((void **)place, target, __ATOMIC_RELEASE);
    }
}

/* Only the runtime itself gets @p view: a library that it needs may start children. */
static void redirect(void *runtime, void *view)
{
    void *handles[LIBRARY_LIMIT] = {runtime};
    struct link_map *map;

    FOR_EACH (handle, handles) {
        if (dlinfo(*handle, RTLD_DI_LINKMAP, &map) != 0)
            continue;
        redirect_slots(map, DT_RELA, DT_RELASZ, *handle == runtime ? view : NULL);
        redirect_slots(map, DT_JMPREL, DT_PLTRELSZ, NULL);

        const char *strings = dynamic_address(map, DT_STRTAB, false);
        for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
            void *needed = entry->d_tag == DT_NEEDED
                               ? dlopen(strings + entry->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD)
                               : NULL;
            size_t place = 0;

            while (place < LIBRARY_LIMIT - 1 && handles[place] && handles[place] != needed)
                place++;
            handles[place] = needed;
        }
    }
}

static const struct interface *interface_with_plugin(const struct vendor *vendor)
{
    FOR_EACH (api, vendor->apis)
        if ((*api)->plugin_symbol)
            return *api;
    return NULL;
}

/* The libraries that read the mask for the runtime, and that it would load only as it starts. */
static void redirect_late_readers(const struct runtime_handle *runtime, const struct vendor *vendor)
{
    const struct interface *api = interface_with_plugin(vendor);
    const char *slash = strrchr(runtime->path, '/');
    struct arena arena = {0};

    if (runtime->api == &cuda_runtime_api)
        redirect(dlopen(cuda_driver_api.libraries[0], RTLD_LAZY), NULL);
    if (api) {
        const char *path =
            text_format(&arena, "%.*s%s", slash ? (int)(slash - runtime->path) + 1 : 0,
                        runtime->path, api->companion_library);
        void *companion = *path ? dlopen(path, RTLD_LAZY) : NULL;

        redirect(companion ? companion : dlopen(api->companion_library, RTLD_LAZY), NULL);
    }
    arena_release(&arena);
}

/* A plugin calls getenv() itself where its companion gives nothing, and is not loaded yet. */
static bool escapes_redirection(const struct runtime_handle *runtime, const struct vendor *vendor,
                                char *const *wanted)
{
    return runtime->api->reads_mask_at_load ||
           (interface_with_plugin(vendor) && !environment_get(wanted, vendor_variable(vendor)) &&
            environment_get(environ, vendor_variable(vendor)));
}

/*
 * A driver that reads its mask while it is being loaded cannot be redirected first, so the whole
 * process is lent @p view for that time. It keeps it if another thread has changed it meanwhile.
 */
static struct answer count_under(const struct runtime_handle *runtime, char **view)
{
    struct arena arena = {0};
    char **untouched = environment_edit(&arena, view, NULL);
    size_t size = environment_length(view) * sizeof *view;
    char **real = __atomic_exchange_n(&environ, view, __ATOMIC_ACQ_REL);
    struct answer answer = runtime_count(runtime);

    if (!untouched || memcmp(untouched, view, size) == 0)
        __atomic_compare_exchange_n(&environ, &view, real, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE);
    arena_release(&arena);
    answer.missed_view = true;
    return answer;
}

struct answer view_count(const struct runtime_handle *runtime, const struct mask_plan *plan)
{
    const struct vendor *vendor = plan->inputs.vendor;
    char **_Atomic *view = &views[vendor_index(vendor)];
    struct arena arena = {0};
    char **wanted = environment_edit(&arena, environ, plan->view);
    bool differs = wanted && (*view || !vendor_views_match(vendor, wanted, environ));

    if (wanted && !vendor_views_match(vendor, wanted, environ) &&
        escapes_redirection(runtime, vendor, wanted)) {
        *view = wanted;
        return count_under(runtime, wanted);
    }
    if (differs && !(*view && vendor_views_match(vendor, wanted, *view)))
        *view = wanted;
    else
        arena_release(&arena);
    if (differs || !vendor_masks_match(vendor, plan->inputs.started_with, environ)) {
        redirect(runtime->library, differs ? view : NULL);
        redirect_late_readers(runtime, vendor);
        dlerror();
    }
    shown = plan->view;
    was_asked = false;

    struct answer answer = runtime_count(runtime);
    shown = NULL;
    answer.missed_view = !was_asked;
    return answer;
}
