/* `visshim inspect`: which runtimes a file uses, and whether the shim can reach them. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/elf_file.h"
#include "cli/json.h"
#include "cli/output.h"
#include "core/plan/plan.h"
#include "registry/signature.h"

#define WITHOUT_SHIM_FIX "eval \"$(visshim env)\"  # repairs the mask without the shim"

enum {
    FLAG_JSON,
};

enum {
    VALUE_COLUMN = 15,
};

enum relation {
    RELATION_IS,
    RELATION_NEEDS,
    RELATION_EMBEDS, /**< The runtime is linked statically into the file. */
    RELATION_NAMES,  /**< The file holds the runtime's file name, so it may dlopen it. */
};

static const char *const relation_names[] = {
    [RELATION_IS] = "is",
    [RELATION_NEEDS] = "needs",
    [RELATION_EMBEDS] = "embeds",
    [RELATION_NAMES] = "names",
};

struct use {
    enum relation relation;
    const struct interface *api;
    const struct vendor *vendor;
    const struct elf_file *library; /**< The file that is, embeds or names the runtime. */
    struct use *next;
};

struct inspection {
    const struct elf_file *file; /**< The inspected file, then the libraries that it needs. */
    const char *libc;            /**< `glibc`, `musl` or `other`; NULL if it needs none. */
    struct use *uses;
    /** The vendor whose lower library the file uses directly, such as HSA without HIP; or NULL. */
    const struct vendor *bypassed;
    /** A `not-hooked` for each thing that would keep the shim out, and `mask-bypassed`. */
    struct finding *findings;
};

static void add_runtime(struct arena *arena, struct inspection *inspection, enum relation relation,
                        const struct interface *api, const struct elf_file *library)
{
    struct use **end = &inspection->uses;

    for (; *end; end = &(*end)->next)
        if ((*end)->api == api && (relation == RELATION_NAMES || (*end)->library == library))
            return;
    *end = must_alloc(arena, 1, sizeof **end);
    **end = (struct use){relation, api, elf_file_vendor(inspection->file, library, api, environ),
                         library, NULL};
}

/* The interface that @p soname suggests. For a missing library, the name is all that we have. */
static const struct interface *api_called(const char *soname)
{
    FOR_EACH_VENDOR (vendor)
        FOR_EACH (api, vendor->apis)
            FOR_EACH (file, (*api)->libraries)
                if (library_is_named(soname, *file))
                    return *api;
    return NULL;
}

static void find_uses(struct arena *arena, struct inspection *inspection)
{
    const struct elf_file *file = inspection->file;

    for (const struct elf_file *library = file; library; library = library->next) {
        const struct interface *missing = library->path ? NULL : api_called(library->name);
        enum relation own = file->binary.is_program ? RELATION_EMBEDS : RELATION_IS;

        FOR_EACH (api, library->binary.offers)
            add_runtime(arena, inspection, library == file ? own : RELATION_NEEDS, *api, library);
        if (library->binary.embeds_cudart)
            add_runtime(arena, inspection, RELATION_EMBEDS, &cuda_runtime_api, library);
        if (missing)
            add_runtime(arena, inspection, RELATION_NEEDS, missing, library);
    }
    FOR_EACH (api, file->binary.names)
        add_runtime(arena, inspection, RELATION_NAMES, *api, file);
}

static bool needs_library(const struct binary *binary, const char *file)
{
    for (const char **name = binary->needed; *name; name++)
        if (text_after(*name, file))
            return true;
    return false;
}

static const char *libc_of(const struct binary *binary)
{
    if (needs_library(binary, "libc.so.6"))
        return "glibc";
    if (needs_library(binary, "libc.musl"))
        return "musl";
    if (binary->interpreter)
        return strstr(binary->interpreter, "/ld-musl")    ? "musl"
               : strstr(binary->interpreter, "/ld-linux") ? "glibc"
                                                          : "other";
    return needs_library(binary, "libc.so") ? "other" : NULL;
}

/* Adds `not-hooked` if the loader cannot preload the shim, or if the libc is not glibc. */
static void check_preload(struct arena *arena, struct inspection *inspection)
{
    const struct elf_file *file = inspection->file;
    const char *obstacle = program_obstacle(arena, file->path, &file->binary);

    if (obstacle)
        findings_add(
            arena, &inspection->findings, FINDING_NOT_HOOKED,
            text_join(arena, "the file ", obstacle, ", so this shim cannot be preloaded there"),
            WITHOUT_SHIM_FIX);
    if (inspection->libc && !text_equal(inspection->libc, "glibc"))
        findings_add(arena, &inspection->findings, FINDING_NOT_HOOKED,
                     text_equal(inspection->libc, "musl")
                         ? "the file is for musl, where the shim hooks a runtime that the program "
                           "links, but none that it loads later"
                         : "the file is for another libc than glibc, where the shim may not load",
                     WITHOUT_SHIM_FIX);
}

/* Adds `not-hooked` for a runtime inside the program, or one that the shim may miss at dlopen. */
static void check_callback(struct arena *arena, struct inspection *inspection)
{
    const struct binary *binary = &inspection->file->binary;

    for (const struct use *use = inspection->uses; use; use = use->next) {
        const struct elf_file *runtime = use->library;
        bool is_library = use->relation == RELATION_IS || use->relation == RELATION_NEEDS;

        if (use->relation == RELATION_EMBEDS && use->api != &cuda_runtime_api)
            findings_add(arena, &inspection->findings, FINDING_NOT_HOOKED,
                         text_format(arena,
                                     "the %s functions are part of the program, and the shim hooks "
                                     "only shared libraries",
                                     use->api->name),
                         WITHOUT_SHIM_FIX);
        if (is_library && runtime->path && !binary->is_program && !binary->has_load_callback &&
            !runtime->binary.has_load_callback)
            findings_add(
                arena, &inspection->findings, FINDING_NOT_HOOKED,
                text_format(
                    arena,
                    "%s has no load callback (it was linked with -nostartfiles or -Wl,-init), so "
                    "the shim can miss it when a program loads it with dlopen",
                    text_escape(arena, runtime->path)),
                text_format(arena, "export LD_PRELOAD=\"$LD_PRELOAD\":%s",
                            text_shell_word(arena, runtime->path)));
    }
}

/* Finds HSA without HIP. Only direct needs count: MPI may need HSA just to list the devices. */
static void check_lower_layer(struct arena *arena, struct inspection *inspection)
{
    const struct binary *binary = &inspection->file->binary;

    FOR_EACH_VENDOR (vendor) {
        const struct interface *api = vendor->apis[0];
        bool is_alone = vendor->lower_layer && needs_library(binary, api->companions[0].file);

        is_alone &= !binary->soname || !companion_is_named(&api->companions[1], binary->soname);
        for (const struct use *use = inspection->uses; use; use = use->next)
            is_alone &= use->api != api;
        if (!is_alone)
            continue;

        struct layers layers = layers_read(arena, vendor, environ);
        inspection->bypassed = vendor;
        bypass_check_file(arena, &inspection->findings, &layers);
    }
}

static const char *kind_of(const struct inspection *inspection)
{
    if (binary_is_static(&inspection->file->binary))
        return "static program";
    return inspection->file->binary.is_program ? "program" : "library";
}

static bool has_static_cudart(const struct inspection *inspection)
{
    for (const struct use *use = inspection->uses; use; use = use->next)
        if (use->relation == RELATION_EMBEDS && use->api == &cuda_runtime_api)
            return true;
    return false;
}

static const char *describe_use(struct arena *arena, const struct inspection *inspection,
                                const struct use *use)
{
    const struct elf_file *library = use->library;

    if (use->relation == RELATION_IS)
        return "this file is it";
    if (use->relation == RELATION_EMBEDS)
        return library->needer ? text_format(arena, "linked statically into %s",
                                             text_escape(arena, library->name))
                               : "linked statically";
    if (use->relation == RELATION_NAMES)
        return "named in the file, which may load it";

    const char *through = "";
    if (library->needer != inspection->file)
        through = text_format(arena, " through %s", text_escape(arena, library->needer->name));
    return text_format(arena, "needed%s as %s\n%s", through, text_escape(arena, library->name),
                       library->path ? text_escape(arena, library->path) : "(not found here)");
}

static void print_uses(struct arena *arena, const struct inspection *inspection)
{
    const char *variables = "";
    const struct vendor *bypassed = inspection->bypassed;

    if (bypassed) {
        output_item("Runtime", VALUE_COLUMN,
                    text_format(arena, "%s (%s), without %s", bypassed->lower_layer->name,
                                bypassed->name, bypassed->apis[0]->name));
        variables = text_format(arena, "%s (%s)\n", bypassed->lower_variable, bypassed->name);
    } else if (!inspection->uses)
        output_item("Runtime", VALUE_COLUMN,
                    binary_is_static(&inspection->file->binary)
                        ? "none found"
                        : "none linked; if it loads one through a plugin or a Python module, "
                          "inspect that file");
    for (const struct use *use = inspection->uses; use; use = use->next) {
        const char *variable =
            text_format(arena, "%s (%s)\n", vendor_variable(use->vendor), use->vendor->name);

        output_item("Runtime", VALUE_COLUMN,
                    text_format(arena, "%s (%s): %s", use->api->name, use->vendor->name,
                                describe_use(arena, inspection, use)));
        if (!strstr(variables, variable))
            variables = text_format(arena, "%s%s", variables, variable);
    }
    if (*variables)
        output_item("Variable", VALUE_COLUMN, variables);
}

static void print_text(struct arena *arena, const struct inspection *inspection)
{
    const struct elf_file *file = inspection->file;
    const char *missing = "";

    output_item("File", VALUE_COLUMN, text_escape(arena, file->path));
    output_item("Kind", VALUE_COLUMN,
                text_format(arena, "%s %s%s%s",
                            binary_architecture(arena, file->binary.architecture),
                            kind_of(inspection), inspection->libc ? "; libc: " : "",
                            inspection->libc ? inspection->libc : ""));
    print_uses(arena, inspection);
    output_item("Static cudart", VALUE_COLUMN,
                has_static_cudart(inspection) ? "yes; the shim acts on it at the driver" : "no");
    for (const struct elf_file *library = file->next; library; library = library->next)
        if (!library->path)
            missing = text_append(arena, missing, " ", text_escape(arena, library->name));
    if (*missing)
        output_item("Not found", VALUE_COLUMN, missing);
    output_item("Shim", VALUE_COLUMN,
                inspection->findings ? "cannot be relied on to hook it"
                : inspection->uses   ? "can hook it"
                                     : "can hook a runtime that it loads");
    if (inspection->findings)
        output_verdict(inspection->findings);
}

static json_t *json_use(const struct use *use)
{
    return json_pack("{ss ss ss ss so}", "api", use->api->name, "vendor", use->vendor->name,
                     "variable", vendor_variable(use->vendor), "relation",
                     relation_names[use->relation], "path", json_text(use->library->path));
}

static void print_as_json(struct arena *arena, const struct inspection *inspection)
{
    const struct elf_file *file = inspection->file;
    json_t *runtimes = json_array();
    json_t *missing = json_array();

    for (const struct use *use = inspection->uses; use; use = use->next)
        json_array_append_new(runtimes, json_use(use));
    for (const struct elf_file *library = file->next; library; library = library->next)
        if (!library->path)
            json_array_append_new(missing, json_text(library->name));
    json_print(json_pack("{so ss ss ss? so sb so sb so}", "file", json_text(file->path), "kind",
                         kind_of(inspection), "architecture",
                         binary_architecture(arena, file->binary.architecture), "libc",
                         inspection->libc, "runtimes", runtimes, "static_cudart",
                         has_static_cudart(inspection), "missing_libraries", missing, "hookable",
                         !inspection->findings, "findings", json_findings(inspection->findings)));
}

static int inspect_main(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const char *name = invocation->operands[0];
    /* A name that is not a file in this directory is looked up in PATH. */
    const char *found = access(name, F_OK) == 0 ? NULL : program_find(arena, name);
    struct elf_file file = {.name = found ? found : name};
    char real_path[PATH_MAX];
    const char *problem;

    if (elf_file_read(arena, file.name, BINARY_CONSTANTS, &file.binary, &problem) < 0)
        return command_fail(invocation, "cannot inspect \"%s\": %s", text_escape(arena, file.name),
                            problem);
    file.path = realpath(file.name, real_path) ? real_path : file.name;
    elf_file_add_needs(arena, &file);

    struct inspection inspection = {.file = &file, .libc = libc_of(&file.binary)};
    find_uses(arena, &inspection);
    check_preload(arena, &inspection);
    check_callback(arena, &inspection);
    check_lower_layer(arena, &inspection);
    if (invocation->values[FLAG_JSON])
        print_as_json(arena, &inspection);
    else
        print_text(arena, &inspection);
    return inspection.findings ? STATUS_FINDINGS : 0;
}

const struct command inspect_command = {
    .name = "inspect",
    .summary = "Show which GPU runtime a program or library uses.",
    .description = "Reads FILE and the libraries that it needs, and runs nothing. Shows which GPU "
                   "runtime it uses, which variable selects its devices, and whether the shim can "
                   "work in it.\n\n"
                   "The exit status is 0 if the shim can work in FILE, 1 if it cannot, and 2 if "
                   "FILE cannot be read.",
    .examples = "visshim inspect ./train\n"
                "visshim inspect --json torch/lib/libtorch_cuda.so\n",
    .flags = {[FLAG_JSON] = {"json", NULL, "Print one JSON object."}},
    .operands = OPERANDS_ONE,
    .operand_name = "FILE",
    .trouble_status = STATUS_TROUBLE,
    .main = inspect_main,
};
