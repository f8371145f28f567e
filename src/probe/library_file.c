/* What a library's file says of itself. The loader is not asked: its locks outlast a fork. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "elf/object_file.h"
#include "probe/locate.h"
#include "registry/signature.h"

static bool defines(const struct object_file *file, const char *name)
{
    /* Most libraries do not hold the name at all, and some have 100,000 symbols. */
    if (!file->strings_size || !memmem(file->strings, file->strings_size, name, strlen(name) + 1))
        return false;
    for (size_t i = 0; i < file->symbol_count; i++)
        if (file->symbols[i].st_shndx != SHN_UNDEF &&
            strcmp(object_file_string(file, file->symbols[i].st_name), name) == 0)
            return true;
    return false;
}

static bool is_runtime(const struct object_file *file, const char *path,
                       const struct interface *api)
{
    struct signature_evidence evidence = {.api = api};

    if (!defines(file, api->count_function) || !defines(file, interface_second_symbol(api)))
        return false;
    signature_add_name(&evidence, path);
    for (size_t i = 0; i < file->symbol_count; i++)
        signature_add_entry(&evidence, object_file_string(file, file->symbols[i].st_name),
                            file->symbols[i].st_info, file->symbols[i].st_shndx);
    return signature_is_runtime(&evidence);
}

struct library_file library_file_read(const char *path)
{
    struct object_file file = object_file_open(path);
    struct library_file library = {.is_foreign = file.is_foreign, .marks = vendors_marked_in(path)};
    char real_path[PATH_MAX];
    size_t count = 0;

    if (realpath(path, real_path))
        library.marks |= vendors_marked_in(real_path);
    for (size_t i = 0; i < file.dynamic_count; i++)
        if (file.dynamic[i].d_tag == DT_SONAME || file.dynamic[i].d_tag == DT_NEEDED)
            library.marks |=
                vendors_marked_in(object_file_string(&file, file.dynamic[i].d_un.d_val));
    FOR_EACH_VENDOR (vendor)
        FOR_EACH (api, vendor->apis)
            if (count < LENGTH(library.offers) && !library_file_offers(&library, *api) &&
                is_runtime(&file, path, *api))
                library.offers[count++] = *api;
    object_file_close(&file);
    return library;
}

bool library_file_offers(const struct library_file *file, const struct interface *api)
{
    FOR_EACH (offered, file->offers)
        if (*offered == api)
            return true;
    return false;
}
