/* Runs at build time. At start-up, these hashes would cost every process 4,000 instructions. */
#include <stdio.h>

#include "registry/registry.h"
#include "shim/loader/symbol_key.h"

static bool is_first_mention(size_t vendor, const struct interface *api)
{
    for (size_t earlier = 0; earlier < vendor; earlier++)
        FOR_EACH (other, registry_vendors[earlier]->apis)
            if (*other == api)
                return false;
    return true;
}

static void write_signs(bool of_companions)
{
    for (size_t vendor = 0; registry_vendors[vendor]; vendor++) {
        FOR_EACH (api, registry_vendors[vendor]->apis) {
            const char *name = of_companions ? (*api)->companion_symbol : (*api)->count_function;

            if (name && is_first_mention(vendor, *api))
                printf("SIGN(%#x, %zu, %td, %d) /* %s */\n", symbol_key(name).hash, vendor,
                       api - registry_vendors[vendor]->apis, of_companions, name);
        }
    }
}

int main(void)
{
    write_signs(false);
    write_signs(true);
    return fflush(stdout) != 0;
}
