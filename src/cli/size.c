// `kernkit size`: which kernels are in a binary, what they cost, and which never run.
#include "cli/launched.h"
#include "cli/provenance.h"
#include "cli/reporting.h"
#include "cli/size_cost.h"
#include "code_size/import/read.h"
#include "code_size/report/size_report.h"

static const struct command_option options[] = {
    {"kernel", 0, "TEXT",
     .help = "list the kernels whose name contains TEXT, with their parameters and resources"},
    {"full", 0, NULL, .help = "print every section, and not one screen", OPTION_NOT_IN_MCP},
    {"build", 0, "PATH",
     .help =
         "with --launched, what those kernels cost to compile, by this build profile or snapshot",
     OPTION_PATH},
    {"diff", 0, NULL, .help = "compare two paths, BEFORE and AFTER"},
    {"fail-over", 0, "PERCENT",
     .help = "with --diff, exit with status 1 if the files grew by over PERCENT, such as 2%"},
    {"max", 0, "SIZE", .help = "exit with status 1 if the files take over SIZE, such as 500M"},
    {0},
};

static bool check_usage(const struct arguments *arguments, struct error *error)
{
    bool is_diff = arguments_value(arguments, "diff") != NULL;
    if (!arguments->operands.count)
        return error_set(error, "name a binary, a wheel or a build folder: kernkit size PATH...");
    if (is_diff && arguments->operands.count != 2)
        return error_set(error, "name two paths: kernkit size --diff BEFORE AFTER");
    if (!is_diff && arguments_value(arguments, "fail-over"))
        return error_set(error, "--fail-over needs --diff BEFORE AFTER; --max limits one size");
    if (arguments_value(arguments, "build") && !arguments_value(arguments, "launched"))
        return error_set(error, "--build needs --launched PROFILE, to tell which kernels to price");
    static const char *const not_in_diff[] = {"launched", "kernel"};
    for (size_t i = 0; is_diff && i < COUNT_OF(not_in_diff); i++)
        if (arguments_value(arguments, not_in_diff[i]))
            return error_set(error, "--%s cannot be used with --diff", not_in_diff[i]);
    return true;
}

static bool parse_gates(struct size_gates *gates, const struct arguments *arguments,
                        struct error *error)
{
    *gates = (struct size_gates){.max_growth = -1, .max_bytes = -1};
    const char *max = arguments_value(arguments, "max");
    if (max && !str_to_count(str_from(max), &gates->max_bytes) &&
        !quantity_read_bytes(str_from(max), &gates->max_bytes))
        return error_set(error, "--max must be a size, such as 500M or 1.5GB, not '%s'", max);
    struct setting growth = {arguments_value(arguments, "fail-over"), "--fail-over"};
    return setting_percentage(growth, &gates->max_growth, error);
}

static bool read_inventory(struct inventory *inventory, const string_list *paths,
                           const struct reporting *reporting, struct error *error)
{
    const struct trace_options *reading = &reporting->trace_options;
    return inventory_read(inventory, paths, reading->threads, &reading->progress, error);
}

// `before` may be null.
static int check_gates(const struct size_gates *gates, const struct inventory *before,
                       struct inventory *after, struct error *error)
{
    if (gates->max_bytes < 0 && gates->max_growth < 0)
        return EXIT_SUCCESS;
    const struct inventory *sides[] = {after, before ? before : after};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        VEC_EACH (finding, &sides[i]->findings) {
            if (finding->rule == RULE_SKIPPED_FILE) {
                error_set(error, "cannot check the limit, because %s was skipped", finding->file);
                return EXIT_USAGE;
            }
        }
    }
    const char *failure = size_gates_failure(gates, before, after, &after->arena);
    if (!failure)
        return EXIT_SUCCESS;
    error_set(error, "%s", failure);
    return EXIT_GATE;
}

static struct provenance describe_inputs(const char *name, const string_list *operands,
                                         const struct inventory *inventory, struct arena *arena)
{
    string_list files = {0};
    VEC_EACH (path, &inventory->paths)
        ARENA_PUSH(arena, &files, *path);
    VEC_EACH (binary, &inventory->binaries)
        if (binary->is_found && binary->kind != GPU_FILE_UNKNOWN)
            ARENA_PUSH(arena, &files, binary->path);
    return provenance_of_files(provenance_command(name, operands, arena), &files, arena);
}

static bool write_diff(const struct reporting *reporting, const struct size_gates *gates,
                       const string_list *paths, struct inventory *sides, struct error *error)
{
    const struct output *output = &reporting->output;
    struct size_diff diff = size_diff_find(&sides[SIZE_BEFORE], &sides[SIZE_AFTER]);
    struct size_diff_report report = {&diff, *gates, reporting->top, output->format == FORMAT_HTML};
    bool ok;
    if (output->format == FORMAT_JSON) {
        ok = output_json(output, size_diff_json(&report), error);
    } else {
        struct document document = {0};
        size_diff_document(&report, &document);
        document.provenance =
            describe_inputs("size --diff", paths, &sides[SIZE_AFTER], &document.arena);
        ok = output_document(output, &document, error);
    }
    arena_free(&diff.arena);
    return ok;
}

static int run_diff(const struct reporting *reporting, const struct size_gates *gates,
                    const string_list *paths, struct error *error)
{
    struct inventory sides[2] = {0};
    bool ok = true;
    for (enum size_side side = SIZE_BEFORE; ok && side <= SIZE_AFTER; side++) {
        const string_list one_path = {.items = &paths->items[side], .count = 1};
        ok = read_inventory(&sides[side], &one_path, reporting, error);
    }
    int status = EXIT_USAGE;
    if (ok && write_diff(reporting, gates, paths, sides, error))
        status = check_gates(gates, &sides[SIZE_BEFORE], &sides[SIZE_AFTER], error);
    inventory_free(&sides[SIZE_BEFORE]);
    inventory_free(&sides[SIZE_AFTER]);
    return status;
}

static enum size_report_length choose_length(enum format format, const struct arguments *arguments)
{
    if (format == FORMAT_HTML)
        return SIZE_PAGE;
    if (format == FORMAT_MARKDOWN || arguments_value(arguments, "full"))
        return SIZE_FULL;
    return SIZE_ONE_SCREEN;
}

static bool write_report(const struct reporting *reporting, const struct arguments *arguments,
                         struct inventory *inventory, const string_list *launched,
                         struct error *error)
{
    const struct output *output = &reporting->output;
    struct size_report report = {
        .inventory = inventory,
        .filter = arguments_value(arguments, "kernel"),
        .top = reporting->top,
        .length = choose_length(output->format, arguments),
    };
    if (report.filter && !size_listed_families(&report).count)
        return error_set(error, "no kernel's name contains '%s'", report.filter);
    struct unlaunched unlaunched;
    if (launched->count) {
        unlaunched = unlaunched_find(inventory, launched);
        report.unlaunched = &unlaunched;
        const char *build = arguments_value(arguments, "build");
        if (build &&
            !size_cost_find(inventory, build, &reporting->trace_options, &unlaunched.cost, error))
            return false;
    }
    if (output->format == FORMAT_JSON)
        return output_json(output, size_json(&report), error);
    struct document document = {0};
    size_document(&report, &document);
    document.provenance = describe_inputs("size", &arguments->operands, inventory, &document.arena);
    return output_document(output, &document, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct reporting reporting;
    struct size_gates gates;
    string_list launched;
    if (!check_usage(arguments, error) || !parse_gates(&gates, arguments, error) ||
        !reporting_choose(&reporting, context, arguments, error) ||
        !launched_read(context, arguments, &launched, error))
        return EXIT_USAGE;
    if (arguments_value(arguments, "diff"))
        return run_diff(&reporting, &gates, &arguments->operands, error);
    struct inventory inventory;
    int status = EXIT_USAGE;
    if (read_inventory(&inventory, &arguments->operands, &reporting, error) &&
        write_report(&reporting, arguments, &inventory, &launched, error))
        status = check_gates(&gates, NULL, &inventory, error);
    inventory_free(&inventory);
    return status;
}

const struct command command_size = {
    .name = "size",
    .summary = "Show which kernels make a binary large, and which never run",
    .usage = "[OPTIONS] PATH...\n--diff [OPTIONS] BEFORE AFTER",
    .description =
        "Reads the NVIDIA and AMD device code in objects, archives, libraries, programs, "
        "wheels and build folders, with no toolkit. It shows where the bytes go, the "
        "waste and its cure, and each kernel's code, registers, shared memory and "
        "spills.",
    .examples =
        (const struct example[]){
            {"kernkit size dist/ops.whl", "where the bytes go, and the waste"},
            {"kernkit size libops.so --kernel gemm", "parameters, registers and spills"},
            {"kernkit size libops.so --launched eager.json",
             "the kernels that a workload never ran"},
            {"kernkit size --diff old/libops.so libops.so --fail-over 2%", "fail CI if it grows"},
            {0},
        },
    .options = (const struct command_option *const[]){options, launched_options, output_options,
                                                      list_options, reading_options, NULL},
    .operands =
        (const struct command_option[]){{"paths", .help = "binaries, wheels or build folders",
                                         OPTION_PATH | OPTION_REPEATS | OPTION_REQUIRED},
                                        {0}},
    .schema = "size",
    .effect = EFFECT_READS,
    .write_summary = "Write a report on the size of GPU binaries (.html, .md or .json)",
    .run = run,
};
