#include "core/plan/plan.h"
#include "support.h"

static uint32_t bit_of(const char *name)
{
    return name ? vendor_bit(vendor_find(name)) : 0;
}

Test(vendor, each_is_found_by_name_and_has_a_bit_of_its_own)
{
    uint32_t seen = 0;

    FOR_EACH_VENDOR (vendor) {
        cr_expect_eq(vendor_find(vendor->name), vendor);
        cr_expect(__builtin_popcount(vendor_bit(vendor)) == 1 && !(seen & vendor_bit(vendor)));
        seen |= vendor_bit(vendor);
    }
    cr_expect_eq(vendor_bit(&unknown_vendor), 0);
    cr_expect_eq(vendor_find("AMD"), vendor_find("amd"));
    cr_expect(!vendor_find("am") && !vendor_find(""));
}

Test(vendor, only_a_near_miss_gets_a_suggestion)
{
}

Test(vendor, the_recommended_variable_is_one_that_the_runtime_reads)
{
    static const char *const rows[][2] = {
        {"amd", "HIP_VISIBLE_DEVICES"},       {"ascend", "ASCEND_RT_VISIBLE_DEVICES"},
        {"cambricon", "MLU_VISIBLE_DEVICES"}, {"iluvatar", "CUDA_VISIBLE_DEVICES"},
        {"enflame", "TOPS_VISIBLE_DEVICES"},  {"nvidia", "CUDA_VISIBLE_DEVICES"},
    };

    FOR_EACH_ROW (row, rows)
        EXPECT_TEXT(vendor_variable(vendor_find((*row)[0])), (*row)[1], (*row)[0]);
}

Test(vendor, aliases_and_the_lower_layer_are_read_but_look_alikes_are_not)
{
    const struct vendor *amd = vendor_find("amd");

    cr_expect(vendor_reads(amd, "CUDA_VISIBLE_DEVICES") &&
              vendor_reads(amd, "ROCR_VISIBLE_DEVICES"));
    cr_expect(!vendor_reads(amd, "AMD_VISIBLE_DEVICES") &&
              !vendor_reads(amd, "GPU_DEVICE_ORDINAL"));
}

Test(vendor, a_machine_has_the_vendors_of_its_nodes_unless_one_is_assumed)
{
    const struct vendor *amd = vendor_find("amd");
    const struct vendor *nvidia = vendor_find("nvidia");
    struct machine assumed = {.assumed = nvidia};

    cr_expect(vendor_has_devices(amd, &amd_machine) && !vendor_has_devices(nvidia, &amd_machine));
    cr_expect(vendor_has_devices(nvidia, &assumed) && !vendor_has_devices(amd, &assumed));
}

Test(vendor, a_path_marks_the_vendor_whose_toolkit_it_is_in)
{
    cr_expect_eq(vendors_marked_in("/opt/dtk/lib/libamdhip64.so"), bit_of("hygon"));
    cr_expect_eq(vendors_marked_in("libgalaxyhip.so.5"), bit_of("hygon"));
    cr_expect_eq(vendors_marked_in("/home/dtk/libamdhip64.so"), 0);
}

Test(vendor, a_shared_interface_goes_to_the_vendor_with_the_best_evidence)
{
    static const struct {
        const struct interface *api;
        const char *own;
        const char *nearby;
        char *setting;
        const char *vendor;
    } rows[] = {
        {&hip_api, NULL, NULL, NULL, "amd"},
        {&cuda_driver_api, NULL, NULL, NULL, "nvidia"},
        {&hip_api, "hygon", NULL, NULL, "hygon"},
        {&cuda_runtime_api, NULL, "iluvatar", NULL, "iluvatar"},
        {&cuda_runtime_api, "thead", "iluvatar", NULL, "thead"},
        {&cuda_runtime_api, NULL, NULL, "MACA_PATH=/opt/maca", "metax"},
        {&hip_api, "iluvatar", "iluvatar", NULL, "amd"},
        {&hip_api, "hygon", NULL, "VISSHIM_VENDOR=amd", "amd"},
        {&hip_api, NULL, NULL, "VISSHIM_VENDOR=ascend", "amd"},
        {&cuda_runtime_api, NULL, NULL, "VISSHIM_VENDOR=acme", "unknown"},
    };

    FOR_EACH_ROW (row, rows) {
        struct evidence evidence = {bit_of(row->own), bit_of(row->nearby),
                                    ENVIRONMENT(row->setting), &bare_machine};
        const char *reason = "";

        EXPECT_TEXT(vendor_identify(row->api, &evidence, &reason)->name, row->vendor,
                    text_format(arena, "row %td", row - rows));
        cr_expect_str_not_empty(reason);
    }
}

Test(vendor, a_toolkit_that_is_merely_installed_does_not_outweigh_the_machines_devices)
{
    struct evidence evidence = {.environment = ENVIRONMENT("MACA_PATH=/opt/maca"),
                                .machine = &nvidia_machine};

    EXPECT_TEXT(vendor_identify(&cuda_runtime_api, &evidence, NULL)->name, "nvidia", "MACA_PATH");
}

Test(vendor, no_setting_takes_an_interface_from_its_only_vendor)
{
    const struct vendor *ascend = vendor_find("ascend");
    struct evidence evidence = {.environment = ENVIRONMENT("VISSHIM_VENDOR=acme"),
                                .machine = &nvidia_machine};

    cr_expect_eq(vendor_identify(ascend->apis[0], &evidence, NULL), ascend);
    cr_expect(vendor_offers(ascend, ascend->apis[0]) && !vendor_offers(ascend, &hip_api));
}

static const struct function toy_functions[] = {
    {.name = "toyCopy", .role = ROLE_QUERY},
    {.name = "toyCopy_v3", .role = ROLE_INERT},
    {.name = ""},
};

static const struct interface toy_api = {
    .prefixes = {"toy"},
    .count_function = "toyCount",
    .set_function = "toySet",
    .get_function = "toyGet",
    .init_function = "toyInit",
    .functions = toy_functions,
};

Test(vendor, a_symbol_takes_the_row_of_its_name_less_stream_and_version_suffixes)
{
    static const struct {
        const char *symbol;
        enum role role;
    } rows[] = {
        {"toyCopy", ROLE_QUERY},         {"toyCopy_ptsz", ROLE_QUERY}, {"toyCopy_spt", ROLE_QUERY},
        {"toyCopy_v2_ptds", ROLE_QUERY}, {"toyCopyR0600", ROLE_QUERY}, {"toyCopy_V4", ROLE_QUERY},
        {"toyCopy_v3_ptsz", ROLE_INERT}, {"toyCopyAsync", ROLE_USES},  {"toyCop", ROLE_USES},
        {"toyCount", ROLE_COUNT},        {"toySet", ROLE_SET_DEVICE},  {"toyGet", ROLE_GET_DEVICE},
        {"toyInit", ROLE_INIT},
    };

    FOR_EACH_ROW (row, rows)
        cr_expect_eq(interface_function(&toy_api, row->symbol)->role, row->role, "%s", row->symbol);
}

Test(vendor, a_prefix_claims_no_longer_word)
{
    cr_expect(interface_claims(&hip_api, "hipMalloc") &&
              interface_claims(&cuda_driver_api, "cuInit"));
    cr_expect(!interface_claims(&hip_api, "hipblasCreate") &&
              !interface_claims(&hip_api, "shipIt"));
    cr_expect(!interface_claims(&cuda_driver_api, "cudaMalloc") && !interface_claims(&hip_api, ""));
}
