#include "core/signature.h"

#include <string.h>

#include "core/vendor.h"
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
    } else if (text_equal(name, "dlsym") || text_equal(name, "dlvsym")) {
        evidence->looks_up_symbols = true;
    }
}

bool signature_is_runtime(const struct signature_evidence *evidence)
{
    return evidence->has_runtime_name ||
           (!evidence->looks_up_symbols &&
            (evidence->is_companion || 2 * evidence->claimed >= evidence->functions));
}
