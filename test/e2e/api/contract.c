/* Calls the API with bad arguments, and prints each answer that is not the header's. It is C99. */
#include <errno.h>
#include <stdio.h>
#include <visshim.h>

static int checks;
static int failures;

static void check(const char *call, int answer, int wanted)
{
    checks++;
    if (answer != wanted) {
        failures++;
        printf("%s gave %d, not %d\n", call, answer, wanted);
    }
}

#define GIVES(call, wanted) check(#call, (call), (wanted))
#define INVALID(call) check(#call, (call), -EINVAL)

static void check_platform(visshim_platform *platform)
{
    const char *text;

    INVALID(visshim_platform_open(NULL, NULL));
    INVALID(visshim_platform_vendor(NULL, &text));
    INVALID(visshim_platform_vendor(platform, NULL));
    INVALID(visshim_finding(NULL, 0, &text, &text, &text));
    INVALID(visshim_finding(platform, -1, &text, &text, &text));
    INVALID(visshim_finding(platform, 0, NULL, &text, &text));
    INVALID(visshim_finding(platform, 0, &text, NULL, &text));
    INVALID(visshim_finding(platform, 0, &text, &text, NULL));
    INVALID(visshim_device_count(NULL));
    INVALID(visshim_device_default(NULL));
    INVALID(visshim_device_to_physical(NULL, 0));
    INVALID(visshim_device_to_physical(platform, -1));
    INVALID(visshim_device_to_logical(NULL, 0));
    INVALID(visshim_device_to_logical(platform, -1));
    visshim_platform_close(NULL);
}

static void check_devices(visshim_platform *platform)
{
    visshim_devices *devices;
    const char *text;

    INVALID(visshim_devices_new(NULL, platform));
    INVALID(visshim_devices_new(&devices, NULL));
    GIVES(devices == NULL, 1);
    GIVES(visshim_devices_new(&devices, platform), 8);
    INVALID(visshim_devices_name(NULL, 0, &text));
    INVALID(visshim_devices_name(devices, 8, &text));
    INVALID(visshim_devices_pci_address(devices, -1, &text));
    INVALID(visshim_devices_uuid(devices, 0, NULL));
    visshim_devices_free(devices);
    visshim_devices_free(NULL);
}

static void check_states(visshim_platform *platform)
{
    visshim_state *state;

    INVALID(visshim_state_new(NULL, platform, 0));
    INVALID(visshim_state_new(&state, NULL, 0));
    INVALID(visshim_state_new(&state, platform, -2));
    GIVES(state == NULL, 1);
    INVALID(visshim_state_bind(NULL));
    INVALID(visshim_state_index(NULL));
    INVALID(visshim_state_ordinal(NULL));
    visshim_state_free(NULL);
}

static void check_vendors(void)
{
    const char *text;

    INVALID(visshim_vendor_name(0, NULL));
    INVALID(visshim_vendor_name(-1, &text));
    GIVES(visshim_vendor_name(1000, &text), -ENOENT);
    INVALID(visshim_vendor_detect(NULL));
    INVALID(visshim_vendor_variable(NULL, 0, &text));
    INVALID(visshim_vendor_variable("amd", 0, NULL));
    INVALID(visshim_vendor_variable("amd", -1, &text));
    GIVES(visshim_vendor_variable("amd", 1000, &text), -ENOENT);
    GIVES(visshim_vendor_variable("acme", 0, &text), -ENOENT);
    INVALID(visshim_vendor_attribute(NULL, "device_type", &text));
    INVALID(visshim_vendor_attribute("amd", NULL, &text));
    INVALID(visshim_vendor_attribute("amd", "device_type", NULL));
    INVALID(visshim_vendor_attribute("amd", "colour", &text));
    GIVES(visshim_vendor_attribute("cpu", "device_control_env_var", &text), -ENODATA);
}

static void check_masks(void)
{
    visshim_mask *mask;
    const char *text;

    INVALID(visshim_mask_parse(NULL, NULL, "0"));
    INVALID(visshim_mask_parse(&mask, NULL, NULL));
    GIVES(visshim_mask_parse(&mask, "acme", "0"), -ENOENT);
    INVALID(visshim_mask_current(NULL, "amd"));
    INVALID(visshim_mask_current(&mask, NULL));
    INVALID(visshim_mask_text(NULL, &text));
    INVALID(visshim_mask_count(NULL));
    INVALID(visshim_mask_to_physical(NULL, 0));
    INVALID(visshim_mask_to_logical(NULL, 0));
    GIVES(visshim_mask_parse(&mask, NULL, "4,6"), 0);
    INVALID(visshim_mask_text(mask, NULL));
    INVALID(visshim_mask_to_physical(mask, -1));
    INVALID(visshim_mask_to_physical(mask, 2));
    INVALID(visshim_mask_to_logical(mask, -1));
    visshim_mask_free(mask);
    visshim_mask_free(NULL);
}

static void check_variables(visshim_platform *platform)
{
    const int logical[] = {0, 8};
    visshim_variables *variables;
    const char *text;

    INVALID(visshim_variables_for_devices(NULL, platform, logical, 1));
    INVALID(visshim_variables_for_devices(&variables, NULL, logical, 1));
    INVALID(visshim_variables_for_devices(&variables, platform, NULL, 1));
    INVALID(visshim_variables_for_devices(&variables, platform, logical, -1));
    INVALID(visshim_variables_for_devices(&variables, platform, logical, 2));
    INVALID(visshim_variables_for_mask(NULL, "amd", "0"));
    INVALID(visshim_variables_for_mask(&variables, NULL, "0"));
    INVALID(visshim_variables_for_mask(&variables, "amd", NULL));
    INVALID(visshim_variables_for_purpose(NULL, "amd", VISSHIM_PURPOSE_RAY));
    INVALID(visshim_variables_for_purpose(&variables, NULL, VISSHIM_PURPOSE_RAY));
    INVALID(visshim_variables_for_purpose(&variables, "amd", (enum visshim_purpose)3));
    INVALID(visshim_variables_get(NULL, 0, &text, &text));
    GIVES(visshim_variables_for_mask(&variables, "amd", "0"), 0);
    INVALID(visshim_variables_get(variables, -1, &text, &text));
    INVALID(visshim_variables_get(variables, 0, NULL, &text));
    INVALID(visshim_variables_get(variables, 0, &text, NULL));
    visshim_variables_free(variables);
    visshim_variables_free(NULL);
}

int main(void)
{
    visshim_platform *platform;

    GIVES(visshim_platform_open(&platform, "enflame"), 0);
    check_platform(platform);
    check_devices(platform);
    check_states(platform);
    check_vendors();
    check_masks();
    check_variables(platform);
    visshim_platform_close(platform);
    printf("checks=%d\n", checks);
    return failures != 0;
}
