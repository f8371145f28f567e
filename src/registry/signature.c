#include "registry/signature.h"

#include <elf.h>
#include <string.h>

#include "registry/vendor.h"
#include "util/text.h"

bool library_is_named(const char *path, const char *file)
{
    const char *name = basename(path);
    size_t stem = strcspn(file, ".");

    if (strncmp(name, file, stem) != 0)
        return false;
    name += stem;
    while (*name == '-' && strspn(name + 1, "0123456789abcdef") >= 8)
        name += 1 + strspn(name + 1, "0123456789abcdef");
    return *name == '.';
}

/* Whether @p name is a symbol version such as "hip_4.2", for the @p prefix "hip". */
static bool is_version(const char *name, const char *prefix)
{
    const char *rest = text_after(name, prefix);

    return rest && rest[0] == '_' && is_digit(rest[1]);
}

bool companion_is_named(const struct companion *companion, const char *path)
{
    return companion->file && text_after(basename(path), companion->file);
}

bool library_is_unmodifiable(const char *soname)
{
    FOR_EACH_VENDOR (vendor)
        FOR_EACH (start, vendor->apis[0]->unmodifiable)
            if (text_after(soname, *start))
                return true;
    return false;
}

void signature_add_name(struct signature_evidence *evidence, const char *name)
{
    const struct interface *api = evidence->api;

    FOR_EACH (file, api->libraries)
        evidence->has_runtime_name |= library_is_named(name, *file);
    evidence->has_runtime_name |= is_version(name, api->prefixes[0]);
}

void signature_add_entry(struct signature_evidence *evidence, const char *name, int info,
                         int section)
{
    if (section == SHN_ABS) {
        signature_add_name(evidence, name);
    } else if (section == SHN_UNDEF) {
        name += strspn(name, "_");
        evidence->opens_libraries |= text_equal(name, "dlopen") || text_equal(name, "dlmopen");
        evidence->looks_up_symbols |= text_equal(name, "dlsym") || text_equal(name, "dlvsym");
        evidence->reads_environment |= text_equal(name, "getenv") ||
                                       text_equal(name, "secure_getenv") ||
                                       text_equal(name, "environ");
    } else if (ELF64_ST_TYPE(info) == STT_FUNC) {
        evidence->functions++;
        evidence->claimed += interface_claims(evidence->api, name);
    }
}

bool signature_is_runtime(const struct signature_evidence *evidence)
{
    /* A stub library finds the real function with dlopen() or dlsym(), and reads no mask. */
    bool forwards =
        evidence->opens_libraries || (evidence->looks_up_symbols && !evidence->reads_environment);

    return evidence->has_runtime_name ||
           (!forwards && 2 * evidence->claimed >= evidence->functions);
}
