/* What every entry of the registry must satisfy, so that a new vendor cannot be half done. */
#include <criterion/criterion.h>
#include <string.h>

#include "registry/vendor.h"
#include "util/environment.h"
#include "util/text.h"

static void for_each_api(void (*check)(const struct interface *))
{
    FOR_EACH_VENDOR (vendor)
        FOR_EACH (api, vendor->apis)
            check(*api);
}

Test(registry, a_vendor_has_a_name_of_its_own_a_variable_an_interface_and_a_node)
{
    FOR_EACH_VENDOR (vendor) {
        cr_expect(vendor_find(vendor->name) == vendor, "%s", vendor->name);
        cr_expect(vendor_variable(vendor), "%s", vendor->name);
        cr_expect(vendor->apis[0] && vendor->detection.control_nodes[0], "%s", vendor->name);
    }
}

Test(registry, every_mask_variable_gets_through_the_sieve_at_start_up)
{
    struct arena arena = {0};

    FOR_EACH_VENDOR (vendor) {
        FOR_EACH_VARIABLE (variable, vendor) {
            char *environment[] = {(char *)text_join(&arena, variable->name, "=1", ""), NULL};

            cr_expect(strlen(variable->name) >= 8, "%s", variable->name);
            cr_expect(environment_masks(&arena, environment), "%s", variable->name);
        }
    }
    arena_release(&arena);
}

Test(registry, no_look_alike_is_a_variable_that_the_vendor_reads)
{
    FOR_EACH_VENDOR (vendor) {
        FOR_EACH (name, vendor->container_variables)
            cr_expect_not(vendor_reads(vendor, *name), "%s", *name);
        FOR_EACH (name, vendor->look_alikes)
            cr_expect_not(vendor_reads(vendor, *name), "%s", *name);
    }
}

Test(registry, ray_writes_a_variable_that_the_vendor_reads)
{
    FOR_EACH_VENDOR (vendor) {
        const char *variable = vendor->framework.ray_variable;

        cr_expect(!variable || vendor_reads(vendor, variable), "%s", vendor->name);
    }
}

static void check_owner(const struct interface *api)
{
    int owners = 0;
    int others = 0;
    int unmarked = 0;

    FOR_EACH_VENDOR (vendor) {
        if (!vendor_offers(vendor, api))
            continue;
        owners += vendor->detection.owns_shared_apis;
        others += !vendor->detection.owns_shared_apis;
        unmarked += !vendor->detection.owns_shared_apis && !vendor->detection.path_markers[0];
    }
    cr_expect(owners + others == 1 || (owners == 1 && unmarked == 0), "%s", api->name);
}

Test(registry, a_shared_interface_has_one_owner_and_the_others_have_markers)
{
    for_each_api(check_owner);
}

static void check_basics(const struct interface *api)
{
    const char *const functions[] = {api->count_function, api->set_function, api->get_function,
                                     api->init_function};

    cr_expect(api->count_function && (api->set_function || api->init_function), "%s", api->name);
    cr_expect(api->libraries[0], "%s", api->name);
    cr_expect(api->invalid_device && api->no_device && api->invalid_device != api->no_device, "%s",
              api->name);
    for (size_t i = 0; i < LENGTH(functions); i++)
        cr_expect(!functions[i] || interface_claims(api, functions[i]), "%s", functions[i]);
}

Test(registry, an_interface_can_be_recognised_opened_and_refused)
{
    for_each_api(check_basics);
}

static void check_names(const struct interface *api)
{
    for (const struct function *row = api->functions; row->name[0]; row++) {
        cr_assert(memchr(row->name, '\0', sizeof row->name), "a name of %s is cut", api->name);
        cr_expect(interface_claims(api, row->name), "%s has no prefix of %s", row->name, api->name);

        bool is_revision = row > api->functions && row[-1].revised_by[0];
        cr_expect(is_revision || interface_function(api, row->name) == row, "%s has two rows",
                  row->name);
    }
}

Test(registry, a_rows_name_fits_is_claimed_by_a_prefix_and_occurs_once)
{
    for_each_api(check_names);
}

static void check_arguments(const struct interface *api)
{
    for (const struct function *row = api->functions; row->name[0]; row++) {
        int count = row->argument_count ? row->argument_count : 6;
        bool names_device =
            row->role == ROLE_SET_DEVICE || row->role == ROLE_RELEASE || row->role == ROLE_RESET;

        cr_expect(count <= FUNCTION_ARGUMENT_LIMIT, "%s", row->name);
        cr_expect(!names_device || row->ordinals[0].carrier == CARRIES_VALUE, "%s", row->name);
        for (size_t i = 0; i < LENGTH(row->ordinals); i++)
            cr_expect(row->ordinals[i].argument < count, "%s", row->name);
    }
}

Test(registry, a_rows_ordinals_are_among_its_arguments)
{
    for_each_api(check_arguments);
}

static void check_text_functions(const struct interface *api)
{
    const char *const functions[] = {api->describe.error_text, api->describe.model};

    for (size_t i = 0; i < LENGTH(functions); i++) {
        int role = functions[i] ? interface_function(api, functions[i])->role : ROLE_INERT;

        cr_expect(role == ROLE_INERT || role == ROLE_PASSIVE, "%s", functions[i]);
    }
}

Test(registry, a_function_that_returns_text_is_never_failed_with_an_error_code)
{
    for_each_api(check_text_functions);
}

static void check_release(const struct interface *api)
{
    bool releases = false;

    for (const struct function *row = api->functions; row->name[0]; row++)
        releases |= row->role == ROLE_RELEASE;
    cr_expect(releases || !api->selection_is_counted, "%s", api->name);
}

Test(registry, an_interface_that_counts_selections_can_release_them)
{
    for_each_api(check_release);
}

Test(registry, versioned_names_find_their_rows)
{
    static const struct {
        const char *vendor;
        const char *symbol;
        int argument;
    } cases[] = {
        {"cambricon", "cnrtGetDeviceProperties_V2", 1},
        {"cambricon", "cnrtGetDeviceProperties_V3", 1},
        {"mthreads", "musaGetDeviceProperties_v2", 1},
        {"sunrise", "tangMemcpyPeerAsync_v2_ptsz", 1},
        {"tsingmicro", "txGetDeviceProperty", 0},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct interface *api = vendor_find(cases[i].vendor)->apis[0];
        struct ordinal ordinal = interface_function(api, cases[i].symbol)->ordinals[0];

        cr_expect(ordinal.carrier == CARRIES_VALUE && ordinal.argument == cases[i].argument, "%s",
                  cases[i].symbol);
    }
}
