#include "workspace/cmake/tester.h"

#include "common/base/argv.h"
#include "common/base/suggest.h"
#include "workspace/cmake/targets.h"

// Under a generator of several configurations, CTest has no test until it is told which.
static void add_ctest(const struct builder *builder, const char *label, string_list *command)
{
    const char *configuration = targets_configuration(builder);
    ARGV_ADD(command, "ctest");
    if (configuration)
        ARGV_ADD(command, "-C", configuration);
    if (label)
        ARGV_ADD(command, "-L", label);
}

bool tester_list(struct builder *builder, const char *label, string_list *names,
                 struct error *error)
{
    string_list command = {0};
    ARGV_ADD(&command, "cmake", "-E", "chdir", builder->folder);
    add_ctest(builder, label, &command);
    ARGV_ADD(&command, "-N");
    VEC_PUSH(&command, NULL);
    const char *answer;
    bool ok = workspace_probe(builder->workspace, command.items, &answer, error);
    results_list_ctest(str_from(answer ? answer : ""), names, builder->workspace->arena);
    VEC_FREE(&command);
    return ok;
}

// `name` may be that of a target that was added since the last configuration.
static bool read_targets_for(struct builder *builder, const struct test_options *options,
                             target_list *targets, struct error *error)
{
    if (!targets_read(builder, targets, error))
        return false;
    if (!options->name || options->skips_build || targets_find(targets, options->name))
        return true;
    string_list tests = {0};
    bool ok = tester_list(builder, NULL, &tests, error);
    if (ok && !argv_contains(&tests, options->name))
        ok = targets_refresh(builder, targets, error);
    VEC_FREE(&tests);
    return ok;
}

static const char *as_pattern(const char *name, bool is_whole, struct arena *arena)
{
    struct buffer pattern = {0};
    buffer_puts(&pattern, is_whole ? "^" : "");
    for (const char *c = name; *c; c++)
        buffer_printf(&pattern, "%s%c", strchr("^$.[]()|?+*\\", *c) ? "\\" : "", *c);
    buffer_puts(&pattern, is_whole ? "$" : "");
    return buffer_finish(&pattern, arena);
}

static bool run_ctest(struct builder *builder, const struct test_options *options,
                      const char *pattern, result_list *results, struct error *error)
{
    string_list command = {0};
    add_ctest(builder, options->label, &command);
    ARGV_ADD(&command, "--output-on-failure");
    if (pattern)
        ARGV_ADD(&command, "-R", pattern);
    argv_add_all(&command, &options->arguments);
    bool ok = builder_run(builder, "test", builder->folder, &command, error);
    results_from_ctest(builder_output(builder), results, builder->workspace->arena);
    return ok;
}

static bool run_program(struct builder *builder, const struct test_options *options,
                        const char *program, result_list *results, struct error *error)
{
    struct arena *arena = builder->workspace->arena;
    string_list command = {0};
    int64_t before_ns = builder->wall_ns;
    ARGV_ADD(&command, program);
    if (options->filter)
        ARGV_ADD(&command, arena_printf(arena, "--gtest_filter=%s", options->filter));
    argv_add_all(&command, &options->arguments);
    if (!builder_run(builder, "test", builder->folder, &command, error))
        return false;
    results_from_program(options->name, builder_output(builder), builder->status,
                         builder->wall_ns - before_ns, results, arena);
    builder->status = builder->status == RESULTS_SKIP_STATUS ? 0 : builder->status;
    return true;
}

static bool explain_unknown(struct builder *builder, const char *name, string_list *names,
                            const target_list *targets, struct error *error)
{
    VEC_EACH (target, targets)
        if (!argv_contains(names, target->name))
            VEC_PUSH(names, target->name);
    const char *nearest = suggest_nearest(name, names, builder->workspace->arena);
    return *nearest ? error_set(error, "there is no test or program '%s'; the nearest are %s", name,
                                nearest)
                    : error_set(
                          error,
                          "there is no test or program '%s'; `kernkit test --list` names the tests",
                          name);
}

// CTest knows a test's arguments, folder and environment, so it runs whatever it can.
static bool run_named(struct builder *builder, const struct test_options *options,
                      const target_list *targets, const char *program, result_list *results,
                      struct error *error)
{
    string_list names = {0};
    if (!tester_list(builder, NULL, &names, error))
        return false;
    bool is_whole = argv_contains(&names, options->name),
         is_part = workspace_is_dry_run(builder->workspace), ok = true;
    VEC_EACH (name, &names)
        is_part |= strstr(*name, options->name) != NULL;
    if (program && (!is_whole || options->filter || options->arguments.count))
        ok = run_program(builder, options, program, results, error);
    else if (!is_part)
        ok = explain_unknown(builder, options->name, &names, targets, error);
    else if (options->filter && !workspace_is_dry_run(builder->workspace))
        ok = error_set(
            error, "--filter with a name is for a test program, and '%s' is not the target of one",
            options->name);
    else
        ok = run_ctest(builder, options,
                       as_pattern(options->name, is_whole, builder->workspace->arena), results,
                       error);
    VEC_FREE(&names);
    return ok;
}

static void choose_targets(const struct builder *builder, const struct test_options *options,
                           const target_list *targets, const char *program, string_list *wanted)
{
    const char *tests = builder->workspace->settings.defaults.tests_target;
    if (program)
        ARGV_ADD(wanted, options->name);
    else if (tests && targets_find(targets, tests))
        ARGV_ADD(wanted, tests);
}

bool tester_run(struct builder *builder, const struct test_options *options, result_list *results,
                struct error *error)
{
    target_list targets = {0};
    if (!read_targets_for(builder, options, &targets, error)) {
        VEC_FREE(&targets);
        return false;
    }
    const struct target *target = options->name ? targets_find(&targets, options->name) : NULL;
    const char *program = target ? target_program(builder, target) : NULL;
    string_list wanted = {0};
    choose_targets(builder, options, &targets, program, &wanted);
    bool ok = options->skips_build || builder_build(builder, &wanted, false, error);
    if (ok && !builder->status) {
        ok = options->name ? run_named(builder, options, &targets, program, results, error)
                           : run_ctest(builder, options, options->filter, results, error);
        if (ok && !builder->status && !results->count && !workspace_is_dry_run(builder->workspace))
            ok = error_set(
                error, "no test was run%s",
                options->filter || options->label
                    ? ": none matches"
                    : ": the project has none; CMake needs enable_testing() and add_test()");
    }
    VEC_FREE(&wanted);
    VEC_FREE(&targets);
    return ok;
}
