#include "workspace/cmake/tester.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/secret.h"
#include "common/base/suggest.h"
#include "common/base/temporary.h"
#include "workspace/cmake/ctest.h"
#include "workspace/cmake/durations.h"
#include "workspace/cmake/gtest.h"
#include "workspace/cmake/targets.h"
#include "workspace/cmake/test_split.h"

#define REPORT_FILE "ctest.xml"
#define CTEST_LOG "Testing/Temporary/LastTest.log"
#define JUNIT_OPTION "--output-junit"
#define GTEST_OUTPUT_VARIABLE "GTEST_OUTPUT"

// With a multi-configuration generator, CTest finds no tests unless it is given a configuration.
static void add_ctest(const struct builder *builder, const char *label, string_list *command)
{
    const char *configuration = targets_configuration(builder);
    ARGV_ADD(command, "ctest");
    if (configuration)
        ARGV_ADD(command, "-C", configuration);
    if (label)
        ARGV_ADD(command, "-L", label);
}

// `output` is empty if CTest failed, or this is a dry run.
static bool run_listing(struct builder *builder, const char *label, const string_list *filters,
                        const char **output, struct error *error)
{
    string_list command = {0};
    ARGV_ADD(&command, "cmake", "-E", "chdir", builder->folder);
    add_ctest(builder, label, &command);
    argv_add_all(&command, filters);
    ARGV_ADD(&command, "--show-only=json-v1");
    VEC_PUSH(&command, NULL);
    bool ok = workspace_probe(builder->workspace, command.items, output, error);
    *output = text_or(*output, "");
    VEC_FREE(&command);
    return ok;
}

// `is_known` becomes false if CTest gave no listing.
static bool list_tests(struct builder *builder, const char *label, string_list *names,
                       bool *is_known, struct error *error)
{
    const char *output;
    bool ok = run_listing(builder, label, &(string_list){0}, &output, error);
    *is_known = ctest_read_listing(str_from(output), names, builder->workspace->arena);
    return ok;
}

bool tester_list(struct builder *builder, const char *label, string_list *names,
                 struct error *error)
{
    bool is_known;
    bool ok = list_tests(builder, label, names, &is_known, error);
    VEC_EACH (name, names)
        *name =
            secrets_mask(&builder->workspace->settings.secrets, *name, builder->workspace->arena);
    return ok;
}

// A container sees the build folder, so reports go there. Each run has its own folder for them,
// because tests may run side by side.
static const char *make_report_folder(const struct builder *builder, struct error *error)
{
    const struct workspace *workspace = builder->workspace;
    return workspace->runner->make_temporary_folder(builder->folder, ".kernkit-test",
                                                    workspace->arena, error);
}

static void remove_report_folder(const struct builder *builder, const char *folder)
{
    struct error ignored;
    builder->workspace->runner->remove(folder, &ignored);
    temporary_forget(folder);
}

// As CTest writes text in XML.
static const char *ctest_escape(const char *text, struct arena *arena)
{
    struct buffer escaped = {0};
    for (; *text; text++) {
        if (*text == '&')
            buffer_puts(&escaped, "&amp;");
        else if (*text == '<')
            buffer_puts(&escaped, "&lt;");
        else if (*text == '>')
            buffer_puts(&escaped, "&gt;");
        else
            buffer_putc(&escaped, *text);
    }
    return buffer_finish(&escaped, arena);
}

// CTest writes the tests' output into a file of the folder.
static bool mask_file(const struct builder *builder, const char *folder, const char *name,
                      struct error *error)
{
    const struct workspace *workspace = builder->workspace;
    const char *path = path_join(workspace->arena, folder, name);
    if (!workspace->settings.secrets.count || !file_is_regular(path))
        return true;
    str text;
    if (!file_read(path, workspace->arena, &text, error))
        return false;
    string_list spellings = {0};
    VEC_EACH (secret, &workspace->settings.secrets)
        ARGV_ADD(&spellings, *secret, ctest_escape(*secret, workspace->arena));
    struct buffer masked = {0};
    secrets_mask_part(&spellings, text, true, &masked);
    bool ok = str_equal(buffer_str(&masked), text) ||
              workspace->runner->write_file(folder, name, buffer_str(&masked), error);
    buffer_free(&masked);
    VEC_FREE(&spellings);
    return ok;
}

// CTest writes only one JUnit report, so a user who asks it for one gets a copy of ours. CMake
// makes the copy, because the path is one in the container.
static bool copy_report_for_user(const struct builder *builder, const string_list *arguments,
                                 const char *report, struct error *error)
{
    struct arena *arena = builder->workspace->arena;
    const char *wanted = argv_after(arguments, JUNIT_OPTION);
    if (!wanted)
        wanted = argv_suffix(arguments, JUNIT_OPTION "=");
    if (!wanted)
        return true;
    if (!mask_file(builder, arena_copy(arena, path_folder(str_from(report))), REPORT_FILE, error))
        return false;
    const struct runner runner = workspace_query_runner(builder->workspace);
    string_list command = {0};
    ARGV_ADD(&command, "cmake", "-E", "copy", report, path_join(arena, builder->folder, wanted));
    str output;
    bool ok = process_capture(&runner, &command, NULL, arena, &output, error);
    VEC_FREE(&command);
    if (!ok)
        return error_wrap(error, "cannot write CTest's report to %s", wanted);
    return true;
}

// There is no report if CTest was interrupted, refused its arguments or only listed the tests.
static bool read_ctest_report(const struct builder *builder, const struct test_options *options,
                              const char *report, result_list *results, struct error *error)
{
    struct arena *arena = builder->workspace->arena;
    if (!file_exists(report)) {
        ctest_read_progress(builder_output(builder), results, arena);
        if (builder->status)
            results_ensure_failure(results, "ctest", builder->status, builder_output(builder),
                                   arena);
        return true;
    }
    str xml;
    return file_read(report, arena, &xml, error) &&
           ctest_read_report(xml, builder_output(builder), results, arena, error) &&
           copy_report_for_user(builder, &options->arguments, report, error);
}

static void add_filters(const struct test_options *options, const char *pattern,
                        string_list *command)
{
    if (pattern)
        ARGV_ADD(command, "-R", pattern);
    argv_add_all(command, &options->arguments);
}

// CTest's -I counts the tests that pass the filters, without those that their fixtures bring in.
static bool plan_shards(struct builder *builder, const struct test_options *options,
                        const char *pattern, struct error *error)
{
    struct arena *arena = builder->workspace->arena;
    const string_list *secrets = &builder->workspace->settings.secrets;
    string_list filters = {0};
    add_filters(options, pattern, &filters);
    ARGV_ADD(&filters, "--fixture-exclude-any", ".*");
    const char *all_text, *chosen_text;
    bool ok = run_listing(builder, NULL, &(string_list){0}, &all_text, error) &&
              run_listing(builder, options->label, &filters, &chosen_text, error);
    VEC_FREE(&filters);
    if (!ok)
        return false;
    json_t *all = ctest_read_tests(str_from(secrets_mask(secrets, all_text, arena)));
    json_t *chosen = ctest_read_tests(str_from(secrets_mask(secrets, chosen_text, arena)));
    json_t *durations = durations_read(builder);
    if (all && chosen)
        *options->shards = test_split(all, chosen, durations, options->max_shards);
    else
        ok = error_set(error, "CTest could not list the tests; without --shards it says why");
    json_decref(all);
    json_decref(chosen);
    json_decref(durations);
    return ok;
}

static bool run_ctest(struct builder *builder, const struct test_options *options,
                      const char *pattern, result_list *results, struct error *error)
{
    const char *version;
    if (!WORKSPACE_PROBE(builder->workspace, &version, error, "ctest", "--version") ||
        !ctest_check_version(str_from(text_or(version, "")), error))
        return false;
    if (options->shards)
        return plan_shards(builder, options, pattern, error);
    const char *folder = make_report_folder(builder, error);
    if (!folder)
        return false;
    const char *report = path_join(builder->workspace->arena, folder, REPORT_FILE);

    string_list command = {0};
    add_ctest(builder, options->label, &command);
    // With a size limit, the report would keep the start of the output, and lose the failure.
    ARGV_ADD(&command, "--output-on-failure", "--test-output-size-failed", "0");
    add_filters(options, pattern, &command);
    if (options->selection)
        ARGV_ADD(&command, "-I", options->selection);
    ARGV_ADD(&command, JUNIT_OPTION, report);
    bool ok = builder_run(builder, STEP_TEST, builder->folder, &command, NULL, error) &&
              mask_file(builder, builder->folder, CTEST_LOG, error) &&
              read_ctest_report(builder, options, report, results, error);
    remove_report_folder(builder, folder);
    return ok;
}

static bool user_sets_gtest_output(const struct workspace *workspace)
{
    if (workspace_is_native(workspace) && getenv(GTEST_OUTPUT_VARIABLE))
        return true;
    return argv_suffix(&workspace->settings.environment, GTEST_OUTPUT_VARIABLE "=");
}

static void read_gtest_reports(const char *folder, struct program_run *run, struct arena *arena)
{
    string_list names = {0};
    struct error ignored;
    folder_list(folder, arena, &names, &ignored);
    VEC_EACH (name, &names) {
        str report;
        if (file_read(path_join(arena, folder, *name), arena, &report, &ignored))
            VEC_PUSH(&run->reports, report);
    }
    VEC_FREE(&names);
}

// The report is requested by variable and not by --gtest_output, which a program that does not use
// GoogleTest would reject. A program in a read-only build folder runs without one.
static bool run_program(struct builder *builder, const struct test_options *options,
                        const char *program, result_list *results, struct error *error)
{
    struct arena *arena = builder->workspace->arena;
    if (options->shards)
        return error_set(error, "--shards spreads CTest's tests, and this would run the program %s",
                         options->name);
    struct error ignored;
    const char *folder = make_report_folder(builder, &ignored);
    const char *variable = NULL;
    if (folder && !user_sets_gtest_output(builder->workspace))
        variable = arena_printf(arena, GTEST_OUTPUT_VARIABLE "=json:%s/", folder);

    string_list command = {0};
    ARGV_ADD(&command, program);
    if (options->filter)
        ARGV_ADD(&command, arena_printf(arena, "--gtest_filter=%s", options->filter));
    argv_add_all(&command, &options->arguments);
    int64_t before_ns = builder->wall_ns;
    bool ok = builder_run(builder, STEP_TEST, builder->folder, &command, variable, error);

    struct program_run run = {.name = options->name,
                              .exit_status = builder->status,
                              .duration_ns = builder->wall_ns - before_ns,
                              .output = builder_output(builder)};
    if (folder) {
        read_gtest_reports(folder, &run, arena);
        remove_report_folder(builder, folder);
    }
    if (ok)
        gtest_read_results(&run, results, arena);
    VEC_FREE(&run.reports);
    if (builder->status == PROGRAM_SKIP_STATUS)
        builder->status = 0;
    return ok;
}

// A CTest regular expression for the tests that contain `name`, or with `is_exact` that equal it.
static const char *name_pattern(const char *name, bool is_exact, struct arena *arena)
{
    struct buffer escaped = {0};
    for (const char *c = name; *c; c++) {
        if (strchr("^$.[]()|?+*\\", *c))
            buffer_putc(&escaped, '\\');
        buffer_putc(&escaped, *c);
    }
    const char *pattern = buffer_finish(&escaped, arena);
    return is_exact ? arena_printf(arena, "^%s$", pattern) : pattern;
}

// Checks a name that is to be passed to CTest.
static bool check_test_name(const struct test_options *options, string_list *tests,
                            const target_list *targets, struct arena *arena, struct error *error)
{
    const char *name = options->name;
    VEC_EACH (test, tests) {
        if (!strstr(*test, name))
            continue;
        if (options->filter)
            return error_set(
                error,
                "--filter with a name needs the target of a test program, and '%s' is not one",
                name);
        return true;
    }
    VEC_EACH (target, targets)
        if (!argv_contains(tests, target->name))
            VEC_PUSH(tests, target->name);
    const char *nearest = suggest_nearest(name, tests, arena);
    if (*nearest)
        return error_set(error, "there is no test or program '%s'; the nearest are %s", name,
                         nearest);
    return error_set(
        error, "there is no test or program '%s'; `kernkit test --list` lists the tests", name);
}

// CTest knows a test's arguments, folder and environment, so it is preferred to the bare program.
static bool run_named(struct builder *builder, const struct test_options *options,
                      const target_list *targets, const char *program, result_list *results,
                      struct error *error)
{
    struct arena *arena = builder->workspace->arena;
    if (program && (options->filter || options->arguments.count))
        return run_program(builder, options, program, results, error);
    string_list tests = {0};
    bool is_known;
    bool ok = list_tests(builder, NULL, &tests, &is_known, error);
    bool is_exact = argv_contains(&tests, options->name);
    if (ok && is_known && !program)
        ok = check_test_name(options, &tests, targets, arena, error);
    VEC_FREE(&tests);
    if (!ok)
        return error_wrap(
            error, "%s",
            secrets_mask(&builder->workspace->settings.secrets, error->message, arena));
    if (program && !is_exact)
        return run_program(builder, options, program, results, error);
    return run_ctest(builder, options, name_pattern(options->name, is_exact, arena), results,
                     error);
}

// The name may be that of a target that was added since the last configuration.
static bool read_targets(struct builder *builder, const struct test_options *options,
                         target_list *targets, struct error *error)
{
    if (!targets_read(builder, targets, error))
        return false;
    if (!options->name || options->skips_build || targets_find(targets, options->name))
        return true;
    string_list tests = {0};
    bool is_known;
    bool ok = list_tests(builder, NULL, &tests, &is_known, error);
    if (ok && !argv_contains(&tests, options->name))
        ok = targets_refresh(builder, targets, error);
    VEC_FREE(&tests);
    return ok;
}

static bool build_and_test(struct builder *builder, const struct test_options *options,
                           const target_list *targets, result_list *results, struct error *error)
{
    const char *program = NULL;
    if (options->name)
        program = targets_program(builder, targets, options->name);

    if (!options->skips_build) {
        const char *tests_target = builder->workspace->settings.defaults.tests_target;
        string_list wanted = {0};
        if (program)
            ARGV_ADD(&wanted, options->name);
        else if (tests_target && targets_find(targets, tests_target))
            ARGV_ADD(&wanted, tests_target);
        bool ok = builder_build(builder, &wanted, false, error);
        VEC_FREE(&wanted);
        if (!ok || builder->status)
            return ok;
    }
    if (options->name)
        return run_named(builder, options, targets, program, results, error);
    return run_ctest(builder, options, options->filter, results, error);
}

// The output of the commands is masked already, but the reports that they write are not.
static void mask_secrets(const struct workspace *workspace, result_list *results)
{
    const string_list *secrets = &workspace->settings.secrets;
    VEC_EACH (result, results) {
        result->name = secrets_mask(secrets, result->name, workspace->arena);
        result->reason = secrets_mask(secrets, result->reason, workspace->arena);
        result->output = secrets_mask(secrets, result->output, workspace->arena);
    }
}

bool tester_run(struct builder *builder, const struct test_options *options, result_list *results,
                struct error *error)
{
    target_list targets = {0};
    bool ok = read_targets(builder, options, &targets, error) &&
              build_and_test(builder, options, &targets, results, error);
    mask_secrets(builder->workspace, results);
    if (!options->selection)
        durations_update(builder, results);
    VEC_FREE(&targets);
    return ok;
}
