// kernkit test
#include <inttypes.h>

#include "cli/building.h"
#include "cli/shards.h"
#include "cli/test_shards.h"
#include "common/base/file.h"
#include "common/base/path.h"

static const struct command_option options[] = {
    {"filter", 0, "PATTERN",
     .help = "GoogleTest's filter for a program; with no name, CTest's regular expression"},
    {"label", 'L', "LABEL", .help = "run only the tests with this CTest label"},
    {"junit", 0, "FILE", .help = "also write the results as JUnit XML",
     OPTION_PATH | OPTION_WRITES},
    {"no-build", 0, NULL, .help = "run the tests without building first"},
    {"list", 0, NULL, .help = "list CTest's tests instead"},
    {"jobs", 'j', "N", .help = "parallel jobs for the build (default: one for each core)",
     OPTION_NUMBER},
    {0},
};

// Failed tests come first, for a reader who sees only the start of a long list.
static json_t *results_json(const struct building *building, const result_list *results)
{
    json_t *totals = json_object();
    for (enum test_status status = 0; status < TEST_STATUS_COUNT; status++)
        json_object_set_new(totals, test_status_names[status],
                            json_integer(results_count(results, status)));
    json_t *tests = json_array();
    VEC_EACH (result, results)
        if (result->status == TEST_FAILED)
            json_array_append_new(tests, results_test_json(result));
    VEC_EACH (result, results)
        if (result->status != TEST_FAILED)
            json_array_append_new(tests, results_test_json(result));
    json_t *report = building_json(building);
    json_object_update_new(report, json_pack("{so so}", "totals", totals, "tests", tests));
    return report;
}

static bool write_summary(const struct building *building, const result_list *results,
                          struct error *error)
{
    struct document document = {.title = "Tests"};
    document_heading(
        &document,
        arena_printf(&document.arena, "%" PRId64 " passed, %" PRId64 " failed, %" PRId64 " skipped",
                     results_count(results, TEST_PASSED), results_count(results, TEST_FAILED),
                     results_count(results, TEST_SKIPPED)));
    VEC_EACH (result, results)
        if (result->status == TEST_FAILED)
            document_item(&document, "%s: %s", prose_code(&document.arena, str_from(result->name)),
                          result->reason);
    return output_document(&building->output, &document, error);
}

// Stands for whatever kept the tests from running to their end.
static struct test_result step_failure(const struct building *building, const char *own_error)
{
    const struct builder *builder = &building->builder;
    struct arena *arena = building->workspace.arena;
    struct test_result failure = {
        .name = text_or(builder_step_names[builder->step], "start"),
        .status = TEST_FAILED,
        .reason = text_or(own_error, arena_printf(arena, "exit status %d", builder->status)),
        .output = "",
    };
    finding_list errors = building_errors(building);
    if (errors.count)
        failure.output = finding_with_location(errors.items, arena);
    VEC_FREE(&errors);
    return failure;
}

// The file is written after any failure too, so that CI reads neither an earlier run's results nor
// a pass. `own_error` is kernkit's own error message, or null.
static bool write_junit(const struct building *building, const result_list *results,
                        const char *own_error, const char *path, struct error *error)
{
    result_list all = {0};
    VEC_EACH (result, results)
        VEC_PUSH(&all, *result);
    if ((own_error || building->builder.status) && !results_count(results, TEST_FAILED))
        VEC_PUSH(&all, step_failure(building, own_error));
    struct buffer text = {0};
    results_write_junit(&all, path_name(str_from(building->workspace.project.root)).data, &text);
    bool ok = file_write(path, buffer_str(&text), error);
    buffer_free(&text);
    VEC_FREE(&all);
    return ok;
}

static bool check_any_ran(const struct builder *builder, const struct arguments *arguments,
                          const result_list *results, struct error *error)
{
    if (builder->status || results->count)
        return true;
    if (arguments_value(arguments, "filter") || arguments_value(arguments, "label"))
        return error_set(error, "no test was run: none matches");
    return error_set(
        error,
        "no test was run: the project has none; CMake needs enable_testing() and add_test()");
}

static bool report(const struct building *building, const result_list *results, struct error *error)
{
    if (building->output.format == FORMAT_JSON)
        return output_json(&building->output, results_json(building, results), error);
    if (building->builder.step == STEP_TEST)
        return write_summary(building, results, error);
    return building_report(building, error);
}

static bool list_tests(struct building *building, const char *label, struct error *error)
{
    string_list names = {0};
    if (!tester_list(&building->builder, label, &names, error))
        return false;
    return building_list(building, "tests", &names, error);
}

static bool configure(struct building *building, const struct arguments *arguments,
                      struct error *error)
{
    if (arguments->operands.count > 1)
        return error_set(error, "give only one test name; put a program's arguments after '--'");
    if (arguments_value(arguments, "list"))
        building->output_fd = STDERR_FILENO;
    enum configure_mode mode = CONFIGURE_IF_NEEDED;
    if (arguments_value(arguments, "no-build"))
        mode = CONFIGURE_IF_MISSING;
    return builder_configure(&building->builder, mode, error);
}

// `ok` is false if kernkit has failed already, which the JUnit file must then say.
static bool finish(const struct building *building, const struct arguments *arguments, bool ok,
                   const result_list *results, struct error *error)
{
    if (workspace_is_dry_run(&building->workspace))
        return ok;
    if (ok)
        ok = check_any_ran(&building->builder, arguments, results, error);

    const char *junit = arguments_value(arguments, "junit");
    const char *own_error = ok ? NULL : error->message;
    bool has_project = building->workspace.project.root;
    if (junit && has_project && !write_junit(building, results, own_error, junit, error))
        return false;
    return ok && report(building, results, error);
}

static bool run_here(struct building *building, const struct context *context,
                     const struct arguments *arguments, result_list *results, struct error *error)
{
    struct builder *builder = &building->builder;
    enum node_role role = context->options->role;
    const struct test_options wanted = {
        .name = arguments->operands.count ? arguments->operands.items[0] : NULL,
        .filter = arguments_value(arguments, "filter"),
        .label = arguments_value(arguments, "label"),
        .arguments = arguments->command,
        .skips_build = arguments_value(arguments, "no-build"),
    };
    if (role == NODE_SHARD)
        return test_shards_run(builder, context, arguments, wanted, error);
    bool ok = configure(building, arguments, error);
    if (!ok || builder->status)
        return finish(building, arguments, ok, results, error);
    if (arguments_value(arguments, "list"))
        return list_tests(building, wanted.label, error);
    if (role == NODE_PLAN)
        ok = test_shards_plan(builder, arguments, wanted, error);
    else
        ok = tester_run(builder, &wanted, results, error);
    if (role == NODE_PLAN && ok && !builder->status)
        return true;
    return finish(building, arguments, ok, results, error);
}

// The kernkit on the node may be killed, or never start. A pipe or a device gets only the result.
static bool write_junit_in_advance(const struct building *building,
                                   const struct arguments *arguments, struct error *error)
{
    const char *path = arguments_value(arguments, "junit");
    if (!path || arguments_value(arguments, "list") || workspace_is_dry_run(&building->workspace))
        return true;
    if (file_descriptor_named(path) >= 0 || (file_exists(path) && !file_is_regular(path)))
        return true;
    return write_junit(building, &(result_list){0}, "the Slurm job gave no result", path, error);
}

// The compute node reports, unless there are shards or its job did not come to an end. Even then
// it may have written the JUnit file, with the tests that had finished.
static bool run_on_nodes(struct building *building, struct context *context,
                         const struct arguments *arguments, result_list *results,
                         struct error *error)
{
    struct builder *builder = &building->builder;
    const struct submission submission = {context, arguments, &building->workspace};
    if (!write_junit_in_advance(building, arguments, error))
        return false;
    const char *junit = text_or(arguments_value(arguments, "junit"), "");
    int64_t junit_ns = file_modified_ns(junit);
    bool ok;
    if (shards_are_wanted(arguments))
        ok = test_shards_join(building, &submission, results, error);
    else
        ok = slurm_submit(&submission, NODE_WHOLE, &builder->status, error);
    if (!ok)
        builder->status = EXIT_USAGE;
    if (builder->step == STEP_NONE && (ok || file_modified_ns(junit) != junit_ns))
        return ok;
    return finish(building, arguments, ok, results, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct building building;
    result_list results = {0};
    bool ok = building_begin(&building, context, arguments, error);
    if (ok && context->uses_slurm)
        ok = run_on_nodes(&building, context, arguments, &results, error);
    else if (ok)
        ok = run_here(&building, context, arguments, &results, error);
    else if (context->options->role != NODE_SHARD)
        ok = finish(&building, arguments, false, &results, error);
    VEC_FREE(&results);
    return building_end(&building, ok);
}

const struct command command_test = {
    .name = "test",
    .summary = "Build and run the project's tests",
    .usage = "[OPTIONS] [NAME] [-- ARGUMENTS...]",
    .description = "NAME is a CTest test, a part of several tests' names, or the target of a test "
                   "program. The arguments go to the program, or else to CTest. The exit status is "
                   "that of the tests, or of the build if that fails.",
    .examples =
        (const struct example[]){
            {"kernkit test gemm_test --filter 'Gemm.F16*'", "run some cases of one program"},
            {"kernkit test --junit results.xml", "run everything, for CI"},
            {0}},
    .options =
        (const struct command_option *const[]){options, configuration_options, folder_options,
                                               workspace_options, slurm_options, shard_options,
                                               dry_options, output_options, NULL},
    .takes_command = true,
    .operands =
        (const struct command_option[]){
            {"name",
             .help = "a test, a part of several tests' names, or a program's target (default: all)",
             0},
            {"arguments", .help = "for the program, or else for CTest",
             OPTION_REPEATS | OPTION_TRAILING | OPTION_RUNS_CODE},
            {0}},
    .schema = "workspace#test",
    .effect = EFFECT_RUNS,
    .run = run,
};
