#include "core/record/placeholder.h"

#include <string.h>

#include "registry/vendor.h"
#include "util/environment.h"
#include "util/text.h"

enum {
    PREFIX_LENGTH = sizeof PLACEHOLDER_PREFIX - 1,
};

bool placeholder_make(char *entry)
{
    size_t length = strcspn(entry, "=");

    if (length <= PREFIX_LENGTH)
        return false;
    while (length-- > PREFIX_LENGTH)
        entry[length] = entry[length - PREFIX_LENGTH];
    memcpy(entry, PLACEHOLDER_PREFIX, PREFIX_LENGTH);
    return true;
}

/* A placeholder that was inherited stands beside the variable itself. */
static void undo(char **entries, char *entry, const char *name)
{
    size_t length = strcspn(entry, "=");

    if (strlen(name) == length && text_after(entry, PLACEHOLDER_PREFIX) &&
        strncmp(entry + PREFIX_LENGTH, name, length - PREFIX_LENGTH) == 0 &&
        !environment_get(entries, name))
        memcpy(entry, name, length);
}

void placeholders_undo(char **entries)
{
    for (size_t i = environment_length(entries); i-- > 0;) {
        FOR_EACH_VENDOR (vendor)
            FOR_EACH_MASK_NAME (name, vendor)
                undo(entries, entries[i], name);
    }
}
