/* `visshim platform`: what Python's current_platform holds, read through the same API. */
#include "cli/command.h"
#include "cli/json.h"
#include "cli/output.h"
#include "visshim.h"

enum {
    FLAG_VENDOR,
    FLAG_ALL,
    FLAG_JSON,
};

enum {
    VALUE_COLUMN = 24,
};

#define VARIABLES_KEY "custom_env_vars"

static const char *const attributes[] = {
    "device_name",
    "device_type",
    "dispatch_key",
    "ray_device_key",
    "device_control_env_var",
    "ray_experimental_noset",
    "communication_backend",
};

/* The attributes of @p vendor as a JSON object. NULL can only mean a lack of memory. */
static json_t *read_platform(const char *vendor)
{
    json_t *platform = json_pack("{ss}", "vendor", vendor);
    json_t *custom = json_object();
    visshim_variables *variables;
    const char *name;
    const char *value;

    if (visshim_variables_for_purpose(&variables, vendor, VISSHIM_PURPOSE_CUSTOM) < 0)
        return NULL;
    for (int index = 0; visshim_variables_get(variables, index, &name, &value) == 0; index++)
        json_object_set_new(custom, name, json_text(value));
    visshim_variables_free(variables);

    FOR_EACH (attribute, attributes) {
        bool known = visshim_vendor_attribute(vendor, *attribute, &value) == 0;

        json_object_set_new(platform, *attribute, json_text(known ? value : NULL));
    }
    json_object_set_new(platform, VARIABLES_KEY, custom);
    return platform;
}

static void print_platform(struct arena *arena, json_t *platform)
{
    const char *name;
    json_t *value;

    json_object_foreach(platform, name, value)
    {
        if (!json_is_object(value))
            output_item(name, VALUE_COLUMN, json_is_null(value) ? "-" : json_string_value(value));
    }
    printf(VARIABLES_KEY "\n");
    json_object_foreach(json_object_get(platform, VARIABLES_KEY), name, value)
        printf("  %s=%s\n", name, text_escape(arena, json_string_value(value)));
}

/* `cpu` and `unknown` are not vendors, but the output uses those names, so --vendor takes them. */
static const char *named_vendor(const struct invocation *invocation, const char *typed)
{
    if (text_equal_loosely(typed, cpu_vendor.name))
        return cpu_vendor.name;
    if (text_equal_loosely(typed, unknown_vendor.name))
        return unknown_vendor.name;

    const struct vendor *vendor = command_vendor(invocation, typed);
    return vendor ? vendor->name : NULL;
}

static int platform_main(const struct invocation *invocation)
{
    const char *typed = invocation->values[FLAG_VENDOR];
    const char *vendors[VENDOR_LIMIT + 1] = {0};

    if (typed && invocation->values[FLAG_ALL])
        return command_fail(invocation, "--all and --vendor exclude each other; drop one");
    if (invocation->values[FLAG_ALL]) {
        for (int index = 0; visshim_vendor_name(index, &vendors[index]) == 0;)
            index++;
    } else if (typed) {
        if (!(vendors[0] = named_vendor(invocation, typed)))
            return STATUS_TROUBLE;
    } else if (visshim_vendor_detect(&vendors[0]) < 0) {
        return command_fail(invocation, "out of memory");
    }

    json_t *platforms = json_array();
    for (const char *const *vendor = vendors; *vendor; vendor++)
        if (json_array_append_new(platforms, read_platform(*vendor)) < 0)
            return command_fail(invocation, "out of memory");

    if (invocation->values[FLAG_JSON]) {
        json_print(invocation->values[FLAG_ALL] ? platforms : json_array_get(platforms, 0));
        return 0;
    }
    for (size_t index = 0; index < json_array_size(platforms); index++) {
        printf("%s", index ? "\n" : "");
        print_platform(invocation->arena, json_array_get(platforms, index));
    }
    return 0;
}

const struct command platform_command = {
    .name = "platform",
    .summary = "Print the names that PyTorch and Ray use for this accelerator.",
    .description =
        "Prints what visshim.current_platform holds in Python, under the same names. It "
        "does not start the GPU runtime. A machine with no accelerator is called cpu. An "
        "unknown value is shown as -, or as null in JSON.",
    .examples = "visshim platform\n"
                "visshim platform --vendor ascend --json\n",
    .flags =
        {
            [FLAG_VENDOR] = {"vendor", "VENDOR", "Show this vendor, or cpu; skip detection."},
            [FLAG_ALL] = {"all", NULL, "Show every vendor."},
            [FLAG_JSON] = {"json", NULL, "Print a JSON object, or with --all an array of them."},
        },
    .trouble_status = STATUS_TROUBLE,
    .main = platform_main,
};
