#include "registry/registry.h"

#include "registry/vendor_list.h"

#define VENDOR(name) extern const struct vendor name##_vendor;
VENDORS
#undef VENDOR

#define VENDOR(name) &name##_vendor,
const struct vendor *const registry_vendors[] = {VENDORS NULL};

_Static_assert(LENGTH(registry_vendors) <= VENDOR_LIMIT, "a set of vendors is one 32-bit word");
