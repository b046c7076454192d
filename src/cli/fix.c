// `kernkit fix`: turns a profile into a patch whose saving was measured.
#include "build_time/fix/fix.h"

#include "cli/analysis.h"
#include "cli/profile_folder.h"
#include "cli/slurm.h"
#include "cli/terminal.h"
#include "cli/workspace.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/shim_api/shim_protocol.h"
#include "common/startup/termination.h"

#define SAVED_PATCH "fix.patch"

static const struct command_option options[] = {
    {"output", 'o', "FILE",
     .help = "write the patch to FILE, or with .txt, .md, .json or .html the report",
     OPTION_PATH | OPTION_WRITES},
    {"patch", 0, "FILE", .help = "write the patch to FILE, whatever its name",
     OPTION_PATH | OPTION_WRITES},
    {"format", 0, "FORMAT", .help = "text (the default), markdown, json or html", OPTION_NOT_IN_MCP,
     "text|markdown|json|html"},
    {"apply", 0, NULL, .help = "change the project's files, all or none", OPTION_EDITS},
    {"budget", 0, "TIME",
     .help = "stop after TIME, such as 90s or 10m (default: three times the profiled build)"},
    {"test", 0, "COMMAND",
     .help = "keep a change only if this shell command succeeds in a patched copy of the project",
     OPTION_RUNS_CODE},
    {"allow-code-change", 0, NULL, .help = "also keep changes that alter device or host code"},
    {"jobs", 'j', "N", .help = "parallel compiles (default: one for each core, if memory allows)",
     OPTION_NUMBER},
    {0},
};

struct fix_command {
    struct context *context;
    struct analysis analysis;
    struct workspace workspace;
    struct fix_options options;
    const char *patch_path;    // null if the user named none
    const char *named_profile; // likewise
};

static bool read_budget(const char *text, int64_t *budget_ns, struct error *error)
{
    str number = str_from(text);
    int64_t unit_s = 1, milliseconds = 0;
    if (str_cut_suffix(&number, "h"))
        unit_s = 3600;
    else if (str_cut_suffix(&number, "min") || str_cut_suffix(&number, "m"))
        unit_s = 60;
    else
        str_cut_suffix(&number, "s");
    if (!str_to_scaled(str_trim(number), 3, &milliseconds) || milliseconds <= 0 ||
        milliseconds > MAX_DURATION_NS / NS_PER_MS / unit_s)
        return error_set(
            error, "--budget must be a time of up to a week, such as 90s, 10m or 1.5h, not '%s'",
            text);
    *budget_ns = milliseconds * unit_s * NS_PER_MS;
    return true;
}

// -o names the patch, unless its extension or --format says that it is the report.
static bool choose_outputs(struct fix_command *command, const struct arguments *arguments,
                           struct error *error)
{
    struct output *output = &command->analysis.output;
    command->patch_path = arguments_value(arguments, "patch");
    if (command->patch_path && strcmp(command->patch_path, "-") == 0)
        return error_set(error, "--patch takes a file, since the report goes to standard output");
    if (!output->path || command->patch_path)
        return true;
    str extension = path_extension(str_from(output->path));
    bool is_report =
        STR_IS_ANY(extension, ".txt", ".md", ".json", ".html", ".htm") ||
        (arguments_value(arguments, "format") && !STR_IS_ANY(extension, ".patch", ".diff"));
    if (!is_report) {
        command->patch_path = output->path;
        output->path = NULL;
    }
    return true;
}

static bool choose_options(struct fix_command *command, const struct arguments *arguments,
                           struct error *error)
{
    command->options = (struct fix_options){
        .progress = command->context->progress,
        .test = arguments_value(arguments, "test"),
        .allows_code_change = arguments_value(arguments, "allow-code-change"),
        .will_apply = arguments_value(arguments, "apply"),
    };
    if (arguments->operands.count > 1)
        return error_set(error, "`fix` takes one profile, but '%s' follows it",
                         arguments->operands.items[1]);
    if (arguments->operands.count)
        command->named_profile = arguments->operands.items[0];
    const char *budget = arguments_value(arguments, "budget");
    if (budget && !read_budget(budget, &command->options.budget_ns, error))
        return false;
    struct setting jobs = arguments_setting(arguments, "jobs", command->context->arena);
    return setting_number(jobs, 1, MAX_JOBS, &command->options.jobs, error) &&
           analysis_choose(&command->analysis, command->context, arguments, error) &&
           choose_outputs(command, arguments, error);
}

static bool run_at_root(void *context, const struct process_options *process,
                        struct process_result *result, struct error *error)
{
    struct workspace *workspace = context;
    return workspace_run(workspace, workspace->project.root, process, result, error);
}

// A profile that came with a copy of a project still names the original's files.
static bool choose_root(struct fix_command *command, const struct profile *profile,
                        const struct arguments *arguments, struct error *error)
{
    struct arena *arena = command->context->arena;
    const char *here = path_resolve(arena, project_find_root(".", arena));
    const char *profiled = profile->build.root;
    command->options.root = profiled && *profiled ? path_resolve(arena, profiled) : here;
    if (!file_is_folder(command->options.root) ||
        (!command->named_profile && strcmp(here, command->options.root) != 0))
        return error_set(error,
                         "the profile was made in %s, and this is %s; run `kernkit profile` here",
                         command->options.root, here);
    command->options.profile_folder =
        profile_folder_find(arguments, command->options.root, arena, error);
    return command->options.profile_folder != NULL;
}

static bool enter_workspace(struct fix_command *command, const struct arguments *arguments,
                            struct error *error)
{
    struct workspace *workspace = &command->workspace;
    struct fix_options *chosen = &command->options;
    if (!workspace_begin(workspace, chosen->root, command->context, arguments, error))
        return false;
    chosen->runner = (struct runner){run_at_root, workspace};
    chosen->secrets = &workspace->settings.secrets;
    chosen->in_container = !workspace_is_native(workspace);
    if (chosen->in_container && !file_is_folder(chosen->profile_folder))
        chosen->profile_folder = chosen->root;
    const char *folder = path_absolute(workspace->arena, chosen->profile_folder);
    return workspace_check_path(workspace, folder, error) && workspace_prepare(workspace, error);
}

// Unless the user names a file, it is kept beside the profile, since it took long to find.
static bool write_patch(const struct fix_command *command, struct fix_result *result,
                        struct error *error)
{
    struct arena *arena = command->context->arena;
    const char *folder = text_or(command->named_profile, command->options.profile_folder);
    str text = fix_patch_text(result, arena);
    const char *path = command->patch_path;
    if (path) {
        if (!file_write(path, text, error))
            return false;
        output_announce(command->context, path);
    } else {
        struct error read_only;
        if (!text.length || !file_exists(path_join(arena, folder, PROFILE_FOLDER_MARKER)) ||
            !file_write_below(folder, SAVED_PATCH, text, &read_only))
            return true;
        path = path_join(arena, folder, SAVED_PATCH);
    }
    path = path_resolve(arena, path_absolute(arena, path));
    result->patch_file = path_below(str_from(path), str_from(command->options.root)).data;
    return true;
}

static bool write_report(const struct fix_command *command, const struct profile *profile,
                         const struct fix_result *result, struct error *error)
{
    const struct output *output = &command->analysis.output;
    if (output->format == FORMAT_JSON)
        return output_json(output, fix_json(result), error);
    // A patch that could not be written must not be lost.
    bool shows_diff = output->format != FORMAT_TEXT || !command->patch_path || !result->patch_file;
    struct document document = {0};
    fix_document(result, shows_diff, &document);
    return analysis_write_document(&command->analysis, profile, &document, error);
}

// The first error is the one to show, but a later step is still worth trying.
static bool find_and_report(const struct fix_command *command, const struct profile *profile,
                            struct error *error)
{
    struct arena *arena = command->context->arena;
    struct fix_result result;
    bool ok = fix_find(profile, &command->options, &result, arena, error);
    if (!result.has_started)
        return false;
    if (ok && termination_deferred_signal())
        ok = error_set_interrupted(error, termination_deferred_signal());
    struct error later;
    if (!write_patch(command, &result, ok ? error : &later))
        ok = false;
    if (ok && command->options.will_apply) {
        ok = fix_apply(profile, &result, arena, error);
        result.is_applied = ok && result.diff.length;
    }
    for (size_t i = 0; result.is_applied && i < result.patch.files.count; i++)
        output_record_file(command->context, result.patch.files.items[i].path);
    if (!write_report(command, profile, &result, ok ? error : &later))
        ok = false;
    return ok;
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct fix_command command = {.context = context};
    if (!choose_options(&command, arguments, error))
        return EXIT_USAGE;
    const struct profile *profile = analysis_read(&command.analysis, arguments, 0, error);
    bool ok = profile && choose_root(&command, profile, arguments, error) &&
              enter_workspace(&command, arguments, error);
    if (ok) {
        termination_defer();
        ok = find_and_report(&command, profile, error);
        termination_prepare();
    }
    workspace_close(&command.workspace);
    analysis_free(&command.analysis);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_fix = {
    .name = "fix",
    .summary = "Write a patch that makes the build faster, and prove it by compiling",
    .usage = "[OPTIONS] [PROFILE]",
    .description =
        "Tries the best changes of a profile, by default the project's last. It keeps those that "
        "compile to the same code, link, and save CPU time. Your files change only with --apply.",
    .examples =
        (const struct example[]){
            {"kernkit fix -o faster.patch", "a patch for `git apply`"},
            {"kernkit fix --budget 10m --test 'make check'", "with your own check"},
            {"kernkit fix --apply -o pull-request.md", "change the files, and describe it"},
            {0},
        },
    .options =
        (const struct command_option *const[]){options, workspace_options, slurm_options, NULL},
    .operands =
        (const struct command_option[]){
            {"profile", .help = "the folder of a profile (default: the last one)", OPTION_PATH},
            {0}},
    .schema = "fix",
    .effect = EFFECT_RUNS,
    .write_summary = "Find a patch that makes the build faster, and write it to a file",
    .run = run,
};
