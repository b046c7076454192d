// kernkit profile
#include "build_time/record/capture.h"
#include "cli/analysis.h"
#include "cli/building.h"
#include "cli/profile_folder.h"
#include "cli/profile_shards.h"
#include "cli/shards.h"
#include "cli/terminal.h"
#include "common/base/cpu.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/base/secret.h"
#include "common/cmake/cache.h"
#include "common/shim_api/shim_path.h"
#include "common/shim_api/shim_protocol.h"
#include "workspace/cmake/passed.h"

enum {
    MAX_GRANULARITY_US = 1000000000,
};

static const struct command_option build_options[] = {
    {"granularity", 0, "US",
     .help = "leave out spans shorter than US microseconds (default " STRINGIFY(
         SHIM_DEFAULT_GRANULARITY_US) ")",
     OPTION_NUMBER},
    {"dir", 0, "DIR", .help = "keep the traces and the build in DIR (default .kernkit/profile)",
     OPTION_FOLDER | OPTION_NOT_IN_MCP},
    {0},
};

static const struct command_option cmake_options[] = {
    {"from", 0, "BUILD_DIR", .help = "take the toolchain and options from an existing CMake build",
     OPTION_FOLDER},
    {"preset", 0, "NAME", .help = "configure with a CMake preset"},
    {"build-type", 0, "TYPE", .help = "the CMake build type, such as Release or Debug",
     OPTION_SHELL_WORD},
    {"define", 'D', "NAME=VALUE", .help = "set a CMake variable; may be repeated",
     OPTION_REPEATS | OPTION_RUNS_CODE},
    {"source", 'S', "DIR", .help = "the CMake project (default: the current one)", OPTION_FOLDER},
    {"jobs", 'j', "N", .help = "parallel compiles (default: one for each core)", OPTION_NUMBER},
    {"no-reconfigure", 0, NULL, .help = "keep the configuration of the last profile"},
    {0},
};

static bool check_combination(const struct arguments *arguments, struct error *error)
{
    static const char *const exclusive[][2] = {
        {"from", "preset"},           {"from", "source"},           {"no-reconfigure", "from"},
        {"no-reconfigure", "preset"}, {"no-reconfigure", "define"},
    };
    for (size_t i = 0; i < COUNT_OF(exclusive); i++)
        if (arguments_value(arguments, exclusive[i][0]) &&
            arguments_value(arguments, exclusive[i][1]))
            return error_set(error, "--%s and --%s do not go together", exclusive[i][0],
                             exclusive[i][1]);
    if (!arguments->command.count)
        return true;
    for (const struct command_option *option = cmake_options; option->name; option++)
        if (arguments_value(arguments, option->name))
            return error_set(error,
                             "--%s is for a CMake project; with '--', give it to your own command",
                             option->name);
    if (arguments->operands.count)
        return error_set(error, "unexpected target '%s' before '--'; pass it to your build command",
                         arguments->operands.items[0]);
    return true;
}

static bool choose_cmake(struct capture_options *options, const struct arguments *arguments,
                         struct arena *arena, struct error *error)
{
    const char *source = arguments_value(arguments, "source");
    if (source)
        options->source = path_absolute(arena, source);
    else
        options->source = project_find_cmake(".", options->root, arena);
    options->from = arguments_value(arguments, "from");
    options->keep_configuration = arguments_value(arguments, "no-reconfigure");
    options->targets = arguments->operands;
    if (!arguments_definitions(arguments, &options->definitions, error))
        return false;
    if (options->from)
        return true;
    if (options->source && file_is_listed(path_join(arena, options->source, "CMakeLists.txt")))
        return project_check_cmake(options->source, arena, error);
    return error_set(error,
                     "no CMakeLists.txt in %s; for another kind of build use `kernkit profile -- "
                     "COMMAND`, such as `kernkit profile -- make`",
                     text_or(source, options->root));
}

// In the current folder if the container can see it, and otherwise at the project root.
static bool run_in_workspace(void *context, const struct process_options *options,
                             struct process_result *result, struct error *error)
{
    struct workspace *workspace = context;
    const char *directory = path_absolute(workspace->arena, ".");
    struct error ignored;
    if (!workspace_check_path(workspace, directory, &ignored))
        directory = workspace->project.root;
    return workspace_run(workspace, directory, options, result, error);
}

static bool enter_workspace(struct capture_options *options, struct workspace *workspace,
                            struct error *error)
{
    options->runner = (struct runner){run_in_workspace, workspace};
    options->query_runner = workspace_query_runner(workspace);
    VEC_EACH (argument, &options->command)
        VEC_PUSH(&options->shown_command,
                 secrets_mask(&workspace->settings.secrets, *argument, workspace->arena));
    options->in_container = !workspace_is_native(workspace);
    return workspace_check_path(workspace, path_absolute(workspace->arena, options->folder),
                                error) &&
           workspace_prepare(workspace, error);
}

// What the command line changes in a configuration that is copied or kept.
static bool choose_changes(string_list *changes, struct workspace *workspace,
                           const struct arguments *arguments, struct error *error)
{
    struct arena *arena = workspace->arena;
    const char *type = arguments_value(arguments, "build-type");
    if (type)
        VEC_PUSH(changes, arena_printf(arena, "CMAKE_BUILD_TYPE=%s", type));
    if (!arguments_setting(arguments, "gpu", arena).value)
        return true;
    return builder_add_archs(workspace, changes, error);
}

// A copied folder keeps its build type. If it has several, the settings choose, as for `build`.
static void choose_open_type(struct capture_options *options, struct workspace *workspace,
                             const struct arguments *arguments)
{
    struct arena *arena = workspace->arena;
    struct setting type =
        workspace_setting(arguments, &workspace->project, "build-type", "build", "type", arena);
    if (type.value && cmake_cache_leaves_type_open(options->from, arena))
        VEC_PUSH(&options->defaults, arena_printf(arena, "CMAKE_BUILD_TYPE=%s", type.value));
}

// The configuration that `kernkit build` would use, unless --from names another.
static bool choose_configuration(struct capture_options *options, struct workspace *workspace,
                                 const struct arguments *arguments, struct error *error)
{
    if (options->keep_configuration &&
        !choose_changes(&options->changes, workspace, arguments, error))
        return false;
    if (options->from) {
        passed_restore_cached(&(struct builder){.workspace = workspace, .folder = options->from});
        if (!builder_add_project_defaults(workspace, false, &options->defaults, error))
            return false;
        choose_open_type(options, workspace, arguments);
        return choose_changes(&options->defaults, workspace, arguments, error);
    }
    struct builder builder = {.workspace = workspace};
    bool ok = building_read_settings(&builder, arguments, error) &&
              builder_describe(&builder, &options->preset, &options->defaults, error);
    options->preset_environment = builder.preset.environment;
    builder_finish(&builder);
    return ok;
}

static bool choose_numbers(struct capture_options *options, const struct project *project,
                           const struct arguments *arguments, struct arena *arena,
                           struct error *error)
{
    struct setting granularity =
        workspace_setting(arguments, project, "granularity", "profile", "granularity", arena);
    options->granularity_us = SHIM_DEFAULT_GRANULARITY_US;
    if (!setting_number(granularity, 0, MAX_GRANULARITY_US, &options->granularity_us, error))
        return false;
    struct setting jobs = workspace_setting(arguments, project, "jobs", "profile", "jobs", arena);
    int64_t job_count = cpu_count();
    if (!setting_number(jobs, 1, MAX_JOBS, &job_count, error))
        return false;
    options->jobs = (int)job_count;
    return true;
}

static bool choose_options(struct capture_options *options, struct workspace *workspace,
                           struct context *context, const struct arguments *arguments,
                           struct error *error)
{
    struct arena *arena = context->arena;
    options->root = project_find_root(text_or(arguments_value(arguments, "source"), "."), arena);
    options->command = arguments->command;
    options->progress = context->progress;
    if (!check_combination(arguments, error) ||
        !workspace_begin(workspace, options->root, context, arguments, error) ||
        !choose_numbers(options, &workspace->project, arguments, arena, error))
        return false;
    options->folder = profile_folder_find(arguments, options->root, arena, error);
    if (!options->folder)
        return false;
    bool ok = true;
    if (context->uses_slurm)
        options->targets = arguments->operands;
    else if (options->command.count)
        ok = enter_workspace(options, workspace, error);
    else
        ok = choose_cmake(options, arguments, arena, error) &&
             enter_workspace(options, workspace, error) &&
             choose_configuration(options, workspace, arguments, error);
    options->secrets = workspace->settings.secrets;
    return ok;
}

static void explain_no_compile(const struct capture_options *options, const struct capture *capture,
                               struct arena *arena, struct error *error)
{
    const char *shim = text_or(shim_path_find(arena, error), SHIM_PROGRAM);
    if (capture->interrupted)
        error_set(error, "the build was interrupted before any compile finished");
    else if (capture->status)
        error_set(error, "the build failed with status %d before any compile finished",
                  capture->status);
    else if (!options->command.count)
        error_set(error, "saw no compile: those targets compile nothing");
    else
        error_set(error,
                  "saw no compile while `%s` ran. The usual causes:\n"
                  "  - Everything was up to date. Clean the build first.\n"
                  "  - A static program or a server runs the compiler. Have it run `%s COMPILER`.\n"
                  "  - The compiler has an unusual name. Give it in CC or CXX.",
                  capture->command, shim);
}

static int report(const struct capture *capture, const struct analysis *analysis,
                  struct arena *arena, struct error *error)
{
    const char *results = capture->results;
    const string_list paths = {&results, 1, 1};
    struct profile *profile = analyze_paths(&paths, &analysis->import, error);
    if (profile && capture->trace_bytes && !profile->build.up_to_date)
        terminal_message(
            "%s of traces (%s compressed) are in %s; `kernkit analyze` reads them again",
            quantity_bytes(arena, capture->trace_bytes),
            quantity_bytes(arena, capture->stored_bytes), results);
    if (capture->previous)
        terminal_message("an earlier profile is kept in %s", capture->previous);
    bool ok = profile && analysis_write(analysis, profile, error);
    profile_free(profile);
    if (!ok)
        return capture->status ? capture->status : EXIT_USAGE;
    // A lost shard has left its own message.
    if (capture->status && !*error->message)
        error_set(error, "the build %s; the report covers only what finished",
                  capture->interrupted ? "was interrupted" : "failed");
    return capture->status;
}

static bool build(const struct submission *submission, const struct capture_options *options,
                  struct capture *capture, struct error *error)
{
    const struct context *context = submission->context;
    if (context->uses_slurm)
        return profile_shards_join(submission, options, capture, error);
    if (context->options->role > NODE_WHOLE)
        return profile_shards_run(context, submission->arguments, options, error);
    return capture_build(options, capture, context->arena, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    if (context->uses_slurm && !shards_are_wanted(arguments))
        return slurm_forward(context, arguments, error);
    struct analysis analysis;
    struct capture_options options = {0};
    struct capture capture = {0};
    struct workspace workspace = {0};
    const struct submission submission = {context, arguments, &workspace};
    bool built = analysis_choose(&analysis, context, arguments, error) &&
                 choose_options(&options, &workspace, context, arguments, error) &&
                 build(&submission, &options, &capture, error);
    VEC_FREE(&options.definitions);
    VEC_FREE(&options.defaults);
    VEC_FREE(&options.changes);
    VEC_FREE(&options.shown_command);
    workspace_close(&workspace);
    if (built && context->options->role > NODE_WHOLE)
        return EXIT_SUCCESS;
    if (built && (arguments_value(arguments, "dir") || arguments_value(arguments, "source")))
        analysis_name_inputs(&analysis, &(string_list){&options.folder, 1, 1});
    if (built && capture.saw_compile)
        return report(&capture, &analysis, context->arena, error);
    if (built)
        explain_no_compile(&options, &capture, context->arena, error);
    return capture.interrupted ? capture.status : EXIT_USAGE;
}

const struct command command_profile = {
    .name = "profile",
    .summary = "Build a project, and report where the time went",
    .usage = "[OPTIONS] [TARGET...]\n[OPTIONS] -- COMMAND...",
    .description =
        "Records every host and device pass of a build, and reports on them as `analyze` does. A "
        "CMake project is built in a folder of kernkit's own, and yours is left alone. Any other "
        "build is run as you give it. The exit status is the build's, or 2 if no compile finished.",
    .examples =
        (const struct example[]){
            {"kernkit profile", "profile the whole CMake project"},
            {"kernkit profile --from build gemm_test", "one target, configured like ./build"},
            {"kernkit profile -o report.md -- make -j8", "any other build"},
            {0},
        },
    .options = (const struct command_option *const[]){build_options, cmake_options, output_options,
                                                      list_options, report_options, reading_options,
                                                      workspace_options, slurm_options,
                                                      shard_options, NULL},
    .takes_command = true,
    .operands =
        (const struct command_option[]){
            {"targets", .help = "the CMake targets to build (default: all)",
             OPTION_SHELL_WORD | OPTION_REPEATS},
            {"command", .help = "a build command and its arguments, to run instead of CMake",
             OPTION_REPEATS | OPTION_TRAILING | OPTION_RUNS_CODE},
            {0}},
    .schema = "analyze",
    .effect = EFFECT_RUNS,
    .run = run,
};
