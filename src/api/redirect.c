/* Shows a runtime the planned mask without the shim, by patching the GOT slots of its libraries. */
#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

#include "api/api.h"
#include "elf/loaded.h"

enum {
    LIBRARY_LIMIT = 128,
};

static __thread const struct edit *shown;
static __thread bool was_asked;

/* For each vendor, the `environ` that its runtime sees. Never freed: it may be read at any time. */
static char **_Atomic views[VENDOR_LIMIT + 1];

static char *get_from_view(const char *name)
{
    const struct edit *edit = edits_find(shown, name);

    was_asked = true;
    return edit ? (char *)edit->value : getenv(name);
}

struct redirection {
    struct patch patch;
    void *view; /* What an `environ` slot is to point to; NULL leaves it alone. */
};

static void redirect_slot(const struct slot *slot, void *context)
{
    struct redirection *redirection = context;
    const char *name = symbol_name(redirection->patch.object, slot->symbol);

    if (slot->symbol->st_shndx != SHN_UNDEF)
        return;
    name += text_after(name, "__") ? 2 : 0;
    if (text_equal(name, "getenv") || (text_equal(name, "secure_getenv") && !getauxval(AT_SECURE)))
        patch_word(&redirection->patch, slot->place, (uintptr_t)get_from_view);
    else if (redirection->view && text_equal(name, "environ"))
        patch_word(&redirection->patch, slot->place, (uintptr_t)redirection->view);
}

/* Avoids dl_iterate_phdr(), whose lock may still be held in a forked child. */
static bool find_object(void *handle, struct object *object)
{
    struct link_map *map;
    Dl_info info;

    return dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && dladdr(map->l_ld, &info) &&
           object_from_header(object, info.dli_fbase);
}

/*
 * Patches getenv() in @p runtime and in all that it needs. Only the runtime's own `environ` is
 * pointed at @p view, because another library may pass its `environ` on to a child process.
 */
static void redirect(void *runtime, void *view)
{
    void *handles[LIBRARY_LIMIT] = {runtime};
    struct object object;

    FOR_EACH (handle, handles) {
        struct redirection redirection = {
            .patch = {.object = &object, .stays_writable = true},
            .view = *handle == runtime ? view : NULL,
        };

        if (!find_object(*handle, &object))
            continue;
        object_each_slot(&object, redirect_slot, &redirection);
        patch_finish(&redirection.patch);
        for (const ElfW(Dyn) *entry = object.dynamic; entry->d_tag != DT_NULL; entry++) {
            void *needed = entry->d_tag == DT_NEEDED
                               ? dlopen(object.strings + entry->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD)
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
        if ((*api)->companions[1].is_plugin)
            return *api;
    return NULL;
}

/* Loads and patches the libraries, such as libcuda, that read the mask but would load later. */
static void redirect_late_readers(const struct runtime_handle *runtime, const struct vendor *vendor)
{
    const struct interface *api = interface_with_plugin(vendor);
    const char *slash = strrchr(runtime->path, '/');
    SCRATCH_ARENA(arena);

    if (runtime->api == &cuda_runtime_api)
        redirect(dlopen(cuda_driver_api.libraries[0], RTLD_LAZY), NULL);
    if (api) {
        const char *path =
            text_format(&arena, "%.*s%s", slash ? (int)(slash - runtime->path) + 1 : 0,
                        runtime->path, api->companions[0].file);
        void *companion = *path ? dlopen(path, RTLD_LAZY) : NULL;

        redirect(companion ? companion : dlopen(api->companions[0].file, RTLD_LAZY), NULL);
    }
}

/*
 * Whether the mask is read by a library that loads only during the count: Intel's driver, or
 * Ascend's libruntime_v100.so, which calls getenv() itself if the view has no mask.
 */
static bool escapes_redirection(const struct runtime_handle *runtime, const struct vendor *vendor,
                                char *const *wanted)
{
    return runtime->api->reads_mask_at_load ||
           (interface_with_plugin(vendor) && !environment_get(wanted, vendor_variable(vendor)) &&
            environment_get(environ, vendor_variable(vendor)));
}

/*
 * Counts with the whole process's `environ` set to @p view, for a driver that reads its mask while
 * it loads. The old `environ` comes back, unless another thread has changed the environment.
 */
static struct count_result count_under(const struct runtime_handle *runtime, char **view)
{
    SCRATCH_ARENA(arena);
    char **untouched = environment_edit(&arena, view, NULL);
    size_t size = environment_length(view) * sizeof *view;
    char **real = __atomic_exchange_n(&environ, view, __ATOMIC_ACQ_REL);
    struct count_result answer = runtime_count(runtime);

    if (!untouched || memcmp(untouched, view, size) == 0)
        __atomic_compare_exchange_n(&environ, &view, real, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE);
    answer.missed_view = true;
    return answer;
}

struct count_result redirect_and_count(const struct runtime_handle *runtime,
                                       const struct mask_plan *plan)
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

    struct count_result answer = runtime_count(runtime);
    shown = NULL;
    answer.missed_view = !was_asked;
    return answer;
}
