#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/inspect/inspection.h"
#include "cli/json.h"
#include "cli/output.h"

enum {
    FLAG_JSON,
};

enum {
    VALUE_COLUMN = 15,
};

static const char *const relation_names[] = {
    [RELATION_IS] = "is",
    [RELATION_NEEDS] = "needs",
    [RELATION_EMBEDS] = "embeds",
    [RELATION_NAMES] = "names",
};

/* A name that is not a file in this directory is looked up in PATH. */
static const char *resolve(struct arena *arena, const char *name)
{
    const char *found = access(name, F_OK) == 0 ? NULL : program_find(arena, name);

    return found ? found : name;
}

static const char *kind_of(const struct inspection *inspection)
{
    if (inspection->is_static)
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
                    inspection->is_static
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
                text_format(arena, "%s %s%s%s", binary_architecture(arena, &file->binary),
                            kind_of(inspection), inspection->libc ? "; libc: " : "",
                            inspection->libc ? inspection->libc : ""));
    print_uses(arena, inspection);
    output_item("Static cudart", VALUE_COLUMN,
                has_static_cudart(inspection) ? "yes; the shim acts on it at the driver" : "no");
    for (const struct elf_file *library = file->next; library; library = library->next)
        if (!library->path)
            missing = text_format(arena, "%s%s%s", missing, *missing ? " " : "",
                                  text_escape(arena, library->name));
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

static void print_json(struct arena *arena, const struct inspection *inspection)
{
    const struct elf_file *file = inspection->file;

    json_use_arena(arena);

    json_t *runtimes = json_array();
    json_t *missing = json_array();

    for (const struct use *use = inspection->uses; use; use = use->next)
        json_array_append_new(runtimes, json_use(use));
    for (const struct elf_file *library = file->next; library; library = library->next)
        if (!library->path)
            json_array_append_new(missing, json_text(library->name));
    json_print(json_pack("{so ss ss ss? so sb so sb so}", "file", json_text(file->path), "kind",
                         kind_of(inspection), "architecture",
                         binary_architecture(arena, &file->binary), "libc", inspection->libc,
                         "runtimes", runtimes, "static_cudart", has_static_cudart(inspection),
                         "missing_libraries", missing, "hookable", !inspection->findings,
                         "findings", json_findings(inspection->findings)));
}

static int inspect_main(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const char *path = resolve(arena, invocation->operands[0]);
    struct inspection inspection;
    const char *problem;

    if (inspection_make(arena, path, &inspection, &problem) < 0)
        return command_fail(invocation, "cannot inspect \"%s\": %s", text_escape(arena, path),
                            problem);
    if (invocation->values[FLAG_JSON])
        print_json(arena, &inspection);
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
