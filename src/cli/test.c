#include <inttypes.h>

#include "cli/building.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "workspace/cmake/tester.h"

static const struct command_option options[] = {
    {"filter", 0, "PATTERN",
     .help = "GoogleTest's filter for a program; with no name, CTest's regular expression"},
    {"label", 'L', "LABEL", .help = "only CTest's tests with that label"},
    {"junit", 0, "FILE", .help = "also write the results as JUnit XML",
     OPTION_PATH | OPTION_WRITES},
    {"no-build", 0, NULL, .help = "run what has been built"},
    {"list", 0, NULL, .help = "list CTest's tests instead"},
    {"jobs", 'j', "N", .help = "commands at once in the build (default: one for each core)",
     OPTION_NUMBER},
    {0},
};

static json_t *result_json(const struct test_result *result)
{
    return json_pack("{so ss so so so}", "name", json_text_or_null(result->name), "status",
                     verdict_names[result->verdict], "duration_us", json_us(result->duration_ns),
                     "reason", json_text_or_null(result->reason), "output",
                     json_text_or_null(result->output));
}

// Those that failed come first, for a reader who sees only the start of a long list.
static json_t *results_json(const struct building *building, const result_list *results)
{
    json_t *report = building_json(building), *totals = json_object(), *tests = json_array();
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_object_set_new(totals, verdict_names[verdict],
                            json_integer(results_count(results, verdict)));
    size_t failed = 0;
    VEC_EACH (result, results)
        json_array_insert_new(tests,
                              result->verdict == VERDICT_FAILED ? failed++ : json_array_size(tests),
                              result_json(result));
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
                     results_count(results, VERDICT_PASSED), results_count(results, VERDICT_FAILED),
                     results_count(results, VERDICT_SKIPPED)));
    VEC_EACH (result, results)
        if (result->verdict == VERDICT_FAILED)
            document_item(&document, "%s: %s", prose_code(&document.arena, str_from(result->name)),
                          result->reason);
    return output_document(&building->output, &document, error);
}

// Whatever kept the tests from running to their end is a failure too, so that the file is neither
// that of an earlier run nor all green. `trouble` is null unless that was kernkit's own error.
static bool write_junit(const struct building *building, const result_list *results,
                        const char *trouble, const char *path, struct error *error)
{
    const struct builder *builder = &building->builder;
    struct arena *arena = building->workspace.arena;
    finding_list errors = building_errors(building);
    result_list all = {0};
    VEC_EACH (result, results)
        VEC_PUSH(&all, *result);
    if ((trouble || builder->status) && !results_count(results, VERDICT_FAILED))
        VEC_PUSH(&all,
                 (struct test_result){
                     builder->step ? builder->step : "start", VERDICT_FAILED, 0,
                     trouble ? trouble : arena_printf(arena, "exit status %d", builder->status),
                     errors.count ? finding_place_and_message(errors.items, arena) : ""});
    struct buffer text = {0};
    results_junit(&all, path_name(str_from(building->workspace.project.root)).data, &text);
    bool ok = file_write(path, buffer_str(&text), error);
    buffer_free(&text);
    VEC_FREE(&all);
    VEC_FREE(&errors);
    return ok;
}

static bool report(const struct building *building, const result_list *results, struct error *error)
{
    if (workspace_is_dry_run(&building->workspace))
        return true;
    if (building->output.format == FORMAT_JSON)
        return output_json(&building->output, results_json(building, results), error);
    return strcmp(building->builder.step, "test") == 0 ? write_summary(building, results, error)
                                                       : building_report(building, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    const struct test_options wanted = {
        .name = arguments->operands.count ? arguments->operands.items[0] : NULL,
        .filter = arguments_value(arguments, "filter"),
        .label = arguments_value(arguments, "label"),
        .arguments = arguments->command,
        .skips_build = arguments_value(arguments, "no-build"),
    };
    const char *junit = arguments_value(arguments, "junit");
    struct building building;
    struct builder *builder = &building.builder;
    bool lists = arguments_value(arguments, "list");
    bool ok = building_begin(&building, context, arguments, error) &&
              (!junit || output_try(junit, error)) &&
              (arguments->operands.count < 2 ||
               error_set(error, "name one test; a program's arguments follow '--'"));
    building.output_fd = lists ? STDERR_FILENO : building.output_fd;
    ok = ok && builder_configure(builder, CONFIGURE_IF_NEEDED, error);
    if (ok && !builder->status && lists) {
        string_list names = {0};
        ok = tester_list(builder, wanted.label, &names, error) &&
             building_list(&building, "tests", &names, error);
        return building_end(&building, ok);
    }
    result_list results = {0};
    ok = ok && (builder->status || tester_run(builder, &wanted, &results, error));
    if (junit && !workspace_is_dry_run(&building.workspace) && building.workspace.project.root)
        ok = write_junit(&building, &results, ok ? NULL : error->message, junit, error) && ok;
    ok = ok && report(&building, &results, error);
    VEC_FREE(&results);
    return building_end(&building, ok);
}

const struct command command_test = {
    .name = "test",
    .summary = "Build and run the project's tests",
    .usage = "[OPTIONS] [NAME] [-- ARGUMENTS...]",
    .description = "NAME is a test of CTest's, part of the names of several, or a program's "
                   "target. The arguments go to the program, or else to CTest. The exit status is "
                   "theirs, or the build's if that fails.",
    .examples = (const struct example[]){{"kernkit test gemm_test --filter 'Gemm.F16*'",
                                          "some cases of one program"},
                                         {"kernkit test --junit results.xml", "everything, for CI"},
                                         {0}},
    .options = (const struct command_option *const[]){options, configuration_options,
                                                      folder_options, workspace_options,
                                                      dry_options, output_options, NULL},
    .takes_command = true,
    .operands =
        (const struct command_option[]){
            {"name",
             .help = "a test, part of the names of several, or a program's target (default: all)",
             0},
            {"arguments", .help = "for the program, or else for CTest",
             OPTION_REPEATS | OPTION_LAST | OPTION_TRUSTED},
            {0}},
    .schema = "workspace#test",
    .effect = EFFECT_RUNS,
    .run = run,
};
