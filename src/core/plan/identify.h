/* Which vendor a library belongs to. */
#pragma once

#include "registry/vendor.h"

struct evidence {
    uint32_t own;    /**< Vendors marked in the library's own real path, soname or needs. */
    uint32_t nearby; /**< Vendors marked in the other libraries of the process. */
    char *const *environment;
    const struct machine *machine;
};

/**
 * Whose library of @p api this is. VISSHIM_VENDOR overrules the evidence where several vendors
 * offer the interface, so the result may be &unknown_vendor. If @p reason is not NULL, it receives
 * a phrase such as "its path".
 */
const struct vendor *vendor_identify(const struct interface *api, const struct evidence *evidence,
                                     const char **reason);
