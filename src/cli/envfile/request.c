/* The devices that a container or a job asks for, and the masks that do not fit them. */
#include "cli/envfile/reader.h"
#include "core/mask/mask.h"

enum {
    LARGEST_NODE = 64, /* The device count to assume for a node that we know nothing about. */
};

/* Adds @p count devices to the request. @p list, if not NULL, names them; repeats count once. */
static void add_devices(struct reader *reader, const char *list, int count, int line)
{
    struct device_request *request = &reader->now.scope.request;
    const char *earlier = request->devices ? request->devices : "";

    request->line = request->line ? request->line : line;
    request->is_all |= count <= 0 || request->count + (long)count > MASK_ENTRY_LIMIT;
    if (list && !request->is_all) {
        struct mask all =
            mask_parse(reader->arena, text_append(reader->arena, earlier, ",", list), NULL);

        request->devices = mask_text(reader->arena, &all);
        count = all.count - mask_parse(reader->arena, earlier, NULL).count;
    }
    request->count = request->is_all ? 0 : request->count + count;
}

void request_add_gpus(struct reader *reader, const char *text, int line)
{
    const char *list = strstr(text, "device=");
    const char *value =
        copy_until(reader, text_unmarked(reader, list ? list + strlen("device=") : text), "\"");
    int count = list ? mask_parse(reader->arena, value, NULL).count
                     : text_to_index(text_after(value, "count=") ? strchr(value, '=') + 1 : value);

    if (has_unknown(text) || (count <= 0 && !strstr(text, "all") && !text_equal(value, "-1")))
        reader_doubt(reader, line, "the file does not tell which devices the container gets");
    add_devices(reader, list ? value : NULL, count, line);
}

void request_add_device(struct reader *reader, const char *text, int line)
{
    const char *equals = strchr(text, '=');

    if (equals && vendor_named_in(text)) {
        reader->now.scope.request.vendor = vendor_named_in(text);
        /* A MIG slice is named like 0:1. */
        request_add_gpus(reader,
                         strchr(equals, ':') ? "1" : text_join(reader->arena, "device", equals, ""),
                         line);
    } else if (strstr(text, "/dev/dri/") || strstr(text, "/dev/nvidia") ||
               strstr(text, "/dev/davinci")) {
        reader_doubt(reader, line, "doctor cannot tell which devices those nodes are");
    } else if (text_after(text, "/dev/kfd") || text_after(text, "/dev/dri")) {
        reader->now.scope.request.line = line;
    }
}

static void add_finding(struct arena *arena, struct file_environment *environment,
                        enum finding_code code, int line, const char *variable, const char *message,
                        const char *advice)
{
    struct finding finding = {
        .code = code, .variable = variable, .message = message, .fix.advice = advice};

    fault_add(arena, environment, &(struct file_finding){finding, .line = line});
}

static int check_job(struct arena *arena, struct file_environment *environment,
                     const struct vendor *vendor, int host_count)
{
    const struct device_request *request = &environment->scope.request;
    bool has_all = request->is_whole_node || request->count == host_count;

    environment->is_scheduled = true;
    FOR_EACH_MASK_NAME (name, vendor) {
        struct assignment *mask = envfile_assignment(environment, name);

        /* Slurm sets ROCR_VISIBLE_DEVICES, and HIP_VISIBLE_DEVICES counts within that. */
        if (!mask || (vendor->lower_variable && !text_equal(name, vendor->lower_variable) &&
                      !text_equal(name, vendor_variable(&unknown_vendor))))
            continue;
        environment->is_scheduled = false;

        struct mask typed = mask_parse(arena, mask->value, vendor);
        if (!mask->text && !mask->fault && !has_all)
            mask->unknown =
                "without the scheduler's mask, its cgroup decides which devices are left";
        if (has_all || mask->fault || !mask->value || (typed.limits && !typed.count))
            continue;

        const char *fix = fix_removal(arena, mask);
        /* With no mask at all, programs that were to share out the job's GPUs would collide. */
        if (typed.limits && typed.count < request->count)
            fix = text_format(arena, "%s; in front of the program: visshim run --gpus %d --", fix,
                              typed.count);
        add_finding(
            arena, environment, FINDING_JOB_MASK_REPLACED, mask->line, name,
            text_format(
                arena,
                "%s overwrites the mask that the scheduler sets for the GPUs that line %d asks "
                "for. Those may have other numbers, so the program may use another job's GPUs",
                text_assignment(arena, name, mask->value), request->line),
            fix);
    }
    if (!environment->is_scheduled)
        return 0;
    /* The job runs on another node, so do not use this machine's devices. */
    return request->count ? request->count : host_count >= 0 ? host_count : LARGEST_NODE;
}

/* With the host's devices 2,3 in a container, the mask "3" is meant to be "1". */
static void check_host_numbers(struct arena *arena, struct file_environment *environment,
                               const struct vendor *vendor, const struct mask *given)
{
    struct mask inside = mask_first(arena, given->count);

    FOR_EACH_MASK_NAME (name, vendor) {
        const struct assignment *line = envfile_assignment(environment, name);
        struct mask mask = mask_parse(arena, line && !line->fault ? line->value : NULL, vendor);

        if (!line || !mask.count || mask.has_names || mask_compare(&mask, given) != MASK_INSIDE ||
            mask_compare(&mask, &inside) == MASK_INSIDE)
            continue;

        struct mask meant = mask_to_relative(arena, given, &mask);
        const char *fix = fix_setting(arena, name, mask_text(arena, &meant),
                                      line->is_passed_on ? SYNTAX_WORD : line->syntax);

        /* The host's value may be what chooses the devices, as in `--gpus device=$NAME -e NAME`. */
        if (line->is_passed_on)
            fix = text_join(arena, "give the container a value of its own: -e ", fix, "");
        add_finding(arena, environment, FINDING_MASK_OUT_OF_RANGE, line->line, name,
                    text_format(arena,
                                "%s has the host's numbers. The container gets the host's \"%s\", "
                                "and numbers its devices from 0",
                                text_assignment(arena, name, line->value), mask_text(arena, given)),
                    fix);
    }
}

int envfile_check_request(struct arena *arena, struct file_environment *environment,
                          const struct vendor *vendor, int host_count)
{
    struct device_request *request = &environment->scope.request;
    struct assignment *chosen = NULL;

    if (request->is_job)
        return check_job(arena, environment, vendor, host_count);
    if (!environment->scope.is_container || (request->vendor && request->vendor != vendor))
        return 0;
    FOR_EACH (name, vendor->container_variables)
        chosen = chosen ? chosen : envfile_assignment(environment, *name);
    /* Docker's --gpus overrules that variable. In a pod, the cluster's set-up decides. */
    if (chosen && request->count &&
        (chosen->syntax == SYNTAX_YAML_PAIR || chosen->syntax == SYNTAX_JSON_PAIR))
        chosen->unknown = "the cluster may obey it in place of the pod's request";
    if (request->count || request->is_all)
        chosen = NULL;

    struct mask given = mask_parse(arena, chosen ? chosen->value : request->devices, vendor);
    struct mask host = mask_first(arena, host_count > 0 ? host_count : 0);
    if (chosen && given.limits && !given.count && !given.flaws)
        chosen->unknown = "it gives the container no device, unless something else passes one in";
    if (chosen && !(given.flaws & MASK_CUT_SHORT)) {
        request->line = chosen->line;
        request->count = given.count;
    }
    if (host_count >= 0 && request->count &&
        (given.count ? mask_compare(&given, &host) == MASK_OUTSIDE : request->count > host_count)) {
        struct mask fitting =
            mask_first(arena, request->count < host_count ? request->count : host_count);

        add_finding(
            arena, environment, FINDING_MASK_OUT_OF_RANGE, request->line,
            chosen ? chosen->name : NULL,
            text_format(arena,
                        "the container will not start: it asks for a device that the host does not "
                        "have. The host has %d, numbered from 0",
                        host_count),
            chosen ? fix_setting(arena, chosen->name, mask_text(arena, &fitting), chosen->syntax)
                   : "ask only for devices that the host has");
        environment->cannot_start = true;
    } else if (given.count) {
        check_host_numbers(arena, environment, vendor, &given);
    }
    return request->count;
}
