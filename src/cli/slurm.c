#include "cli/slurm.h"

#include <signal.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/path.h"
#include "workspace/slurm/srun.h"

// No tool has these, because they spend the user's account or take work to the login node.
const struct command_option slurm_options[] = {
    {"slurm", 0, NULL, .help = "run on a compute node (default: if kernkit.toml has [slurm])",
     OPTION_NOT_IN_MCP},
    {"no-slurm", 0, NULL, .help = "run on this machine", OPTION_NOT_IN_MCP},
    {"slurm-option", 0, "OPTION", .help = "pass this to Slurm; may be repeated",
     OPTION_REPEATS | OPTION_NOT_IN_MCP},
    {0},
};

const struct command_option shard_options[] = {
    {"shards", 0, "N", .help = "spread the work over N Slurm jobs",
     OPTION_NUMBER | OPTION_NOT_IN_MCP},
    {"retry", 0, NULL, .help = "run only the shards that were lost", OPTION_NOT_IN_MCP},
    {0},
};

static const char *const role_names[] = {
    [NODE_WHOLE] = "whole", [NODE_PLAN] = "plan", [NODE_SHARD] = "shard", [NODE_LINKS] = "links"};

// What follows SLURM_NODE_OPTION: ROLE FOLDER [OPTIONS] -- ARGUMENTS...
static const struct command_option node_options[] = {
    {"program", 0, "NAME", .help = "the name that kernkit was called by"},
    {"progress-lines", 0, NULL, .help = "as dispatch_options has it"},
    {"list-files", 0, NULL, .help = "likewise"},
    {0},
};

static const struct command node_command = {
    .name = SLURM_NODE_OPTION,
    .options = (const struct command_option *const[]){node_options, NULL},
    .takes_command = true,
};

static bool has_group(const struct command *command, const struct command_option *options)
{
    OPTION_GROUPS_EACH (group, command)
        if (*group == options)
            return true;
    return false;
}

bool slurm_can_shard(const struct command *command)
{
    return has_group(command, shard_options);
}

// The command itself reports a file that cannot be read.
static bool project_has_table(const struct arguments *arguments, struct arena *arena)
{
    const char *folder = text_or(arguments_value(arguments, "source"), ".");
    struct project project;
    struct error ignored;
    project_open(&project, project_find_root(folder, arena), arena, &ignored);
    bool has_table = slurm_has_table(&project);
    project_close(&project);
    return has_table;
}

bool slurm_read_default(const struct arguments *arguments, bool *is_default, struct arena *arena,
                        struct error *error)
{
    struct setting variable = arguments_setting(arguments, "slurm", arena);
    int64_t is_wanted = !variable.value && project_has_table(arguments, arena);
    bool ok = setting_number(variable, 0, 1, &is_wanted, error);
    *is_default = is_wanted;
    return ok;
}

bool slurm_choose(struct context *context, const struct command *command,
                  const struct arguments *arguments, struct error *error)
{
    static const char *const flags[] = {"slurm", "slurm-option", "shards", "retry"};
    if (context->options->role != NODE_NONE || !has_group(command, slurm_options))
        return true;
    bool is_refused = arguments_value(arguments, "no-slurm");
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (!arguments_value(arguments, flags[i]))
            continue;
        if (is_refused)
            return error_set(error, "--%s and --no-slurm do not go together", flags[i]);
        context->uses_slurm = true;
    }
    if (is_refused || context->uses_slurm)
        return true;
    return slurm_read_default(arguments, &context->uses_slurm, context->arena, error);
}

struct slurm_request slurm_describe(const struct submission *submission, enum node_role role)
{
    const struct context *context = submission->context;
    const struct dispatch_options *options = context->options;
    struct arena *arena = context->arena;
    string_list command = {0}, given = {0};
    ARGV_ADD(&command, text_or(process_own_path(arena), "kernkit"), SLURM_NODE_OPTION,
             role_names[role], path_absolute(arena, "."));
    if (options->defaults.name)
        ARGV_ADD(&command, "--program", options->defaults.name);
    if (options->progress_as_lines)
        ARGV_ADD(&command, "--progress-lines");
    if (options->lists_written_files)
        ARGV_ADD(&command, "--list-files");
    ARGV_ADD(&command, "--");
    VEC_EACH (arg, context->args)
        if (!workspace_is_dry_run(submission->workspace) || strcmp(*arg, "--dry-run") != 0)
            VEC_PUSH(&command, *arg);
    arguments_values(submission->arguments, "slurm-option", &given);
    const struct slurm_request request = {
        .workspace = submission->workspace,
        .given = {.items = ARENA_COPY(arena, given.items, given.count), .count = given.count},
        .command = {.items = ARENA_COPY(arena, command.items, command.count),
                    .count = command.count},
    };
    VEC_FREE(&given);
    VEC_FREE(&command);
    return request;
}

// The node's list of written files, or its error, becomes this call's.
static void take_file_list(struct context *context, str text, struct error *error)
{
    json_t *document = json_loadb(text.data, text.length, 0, NULL);
    json_array_extend(context->written_files, json_object_get(document, "written"));
    const json_t *failure = json_object_get(document, "error");
    if (failure)
        error_set(error, "%s", json_member_text(failure, "message", context->arena));
    json_decref(document);
}

// JSON is held back, because an error must take its place if Slurm stops the job.
bool slurm_submit(const struct submission *submission, enum node_role role, int *status,
                  struct error *error)
{
    struct context *context = submission->context;
    const struct arguments *arguments = submission->arguments;
    bool lists_files = context->options->lists_written_files;
    bool is_json = strcmp(text_or(arguments_value(arguments, "format"), ""), "json") == 0;
    struct buffer printed = {0};
    const struct srun_streams streams = {
        .has_input = arguments->command.count || strcmp(arguments->command_name, "shell") == 0,
        .output = is_json || lists_files ? &printed : NULL,
    };
    const struct slurm_request request = slurm_describe(submission, role);
    bool ok = srun_run(&request, streams, status, error);
    bool has_file = arguments_value(arguments, "output");
    if (ok && *status && streams.output && !printed.length && !has_file)
        ok = error_set(error, "kernkit ended on the compute node with status %d and no result",
                       *status);
    // The report of what the shards did follows, whatever became of their links.
    if (role == NODE_LINKS)
        printed.length = 0;
    if (ok && lists_files)
        take_file_list(context, buffer_str(&printed), error);
    else if (ok && printed.length)
        ok = output_text(&(struct output){.context = context, .format = FORMAT_JSON}, &printed,
                         error);
    // The node has written its result to the file.
    if (ok && *status && role != NODE_LINKS && has_file)
        context->has_json = true;
    buffer_free(&printed);
    return ok;
}

int slurm_forward(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct output output;
    if (!output_choose(&output, context, arguments, error))
        return EXIT_USAGE;
    const char *folder = text_or(arguments_value(arguments, "source"), ".");
    const char *root = project_find_root(folder, context->arena);
    struct workspace workspace;
    const struct submission submission = {context, arguments, &workspace};
    int status = 0;
    if (!workspace_begin(&workspace, root, context, arguments, error) ||
        !slurm_submit(&submission, NODE_WHOLE, &status, error))
        status = EXIT_USAGE;
    // A shell leaves a loop only if the command died of SIGINT.
    if (error->kind == ERROR_INTERRUPTED && error->signal == SIGINT)
        process_die_by_signal(SIGINT);
    return workspace_end(&workspace, &output, status);
}

// Where Slurm cannot enter a folder, it runs the command in /tmp.
bool slurm_enter_node(string_list *args, struct dispatch_options *options, struct error *error)
{
    struct arguments arguments;
    bool ok =
        arguments_parse(&arguments, &node_command, (int)args->count - 1, args->items + 1, error);
    const string_list *operands = &arguments.operands;
    for (enum node_role role = NODE_WHOLE; role < COUNT_OF(role_names); role++)
        if (operands->count == 2 && strcmp(operands->items[0], role_names[role]) == 0)
            options->role = role;
    if (!ok || options->role == NODE_NONE)
        ok = error_set(error, SLURM_NODE_OPTION " is for kernkit's own use; try --slurm");
    else if (chdir(operands->items[1]) != 0)
        ok = error_system(error, "the compute node cannot enter %s", operands->items[1]);
    options->defaults = ck_defaults(text_or(arguments_value(&arguments, "program"), ""));
    options->progress_as_lines = arguments_value(&arguments, "progress-lines");
    options->lists_written_files = arguments_value(&arguments, "list-files");
    args->count = 0;
    argv_add_all(args, &arguments.command);
    arguments_free(&arguments);
    return ok;
}
