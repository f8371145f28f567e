#include "registry/signature.h"

#include <elf.h>
#include <string.h>

#include "registry/vendor.h"
#include "util/text.h"

/* Any version of @p file will do, and so will a wheel's copy: libcudart-d0da41ae.so.11.0. */
static bool is_file(const char *name, const char *file)
{
    size_t stem = file ? strcspn(file, ".") : 0;

    if (!stem || strncmp(name, file, stem) != 0)
        return false;
    name += stem;
    while (*name == '-' && strspn(name + 1, "0123456789abcdef") >= 8)
        name += 1 + strspn(name + 1, "0123456789abcdef");
    return *name == '.';
}

/* Such as hip_4.2. */
static bool is_version(const char *name, const char *prefix)
{
    const char *rest = text_after(name, prefix);

    return rest && rest[0] == '_' && is_digit(rest[1]);
}

void signature_add_name(struct signature_evidence *evidence, const char *name)
{
    const struct interface *api = evidence->api;
    const char *slash = strrchr(name, '/');

    name = slash ? slash + 1 : name;
    if (evidence->is_companion) {
        evidence->has_runtime_name |= is_file(name, api->companion_library);
        FOR_EACH (file, api->plugin_libraries)
            evidence->has_runtime_name |= is_file(name, *file);
        return;
    }
    FOR_EACH (file, api->libraries)
        evidence->has_runtime_name |= is_file(name, *file);
    evidence->has_runtime_name |= is_version(name, api->prefixes[0]);
}

void signature_add_symbol(struct signature_evidence *evidence, const char *name, bool is_defined)
{
    if (is_defined) {
        evidence->functions++;
        evidence->claimed += interface_claims(evidence->api, name);
        return;
    }
    name += strspn(name, "_");
    evidence->opens_libraries |= text_equal(name, "dlopen") || text_equal(name, "dlmopen");
    evidence->looks_up_symbols |= text_equal(name, "dlsym") || text_equal(name, "dlvsym");
    evidence->reads_environment |= text_equal(name, "getenv") ||
                                   text_equal(name, "secure_getenv") || text_equal(name, "environ");
}

void signature_add_entry(struct signature_evidence *evidence, const char *name, int info,
                         int section)
{
    if (section == SHN_ABS)
        signature_add_name(evidence, name);
    else if (section == SHN_UNDEF || ELF64_ST_TYPE(info) == STT_FUNC)
        signature_add_symbol(evidence, name, section != SHN_UNDEF);
}

bool signature_is_runtime(const struct signature_evidence *evidence)
{
    /* A wrapper finds the next definition, and has no mask to read. */
    bool forwards =
        evidence->opens_libraries || (evidence->looks_up_symbols && !evidence->reads_environment);

    return evidence->has_runtime_name ||
           (!forwards && (evidence->is_companion || 2 * evidence->claimed >= evidence->functions));
}
