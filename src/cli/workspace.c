#include "cli/workspace.h"

#include "cli/terminal.h"

const struct command_option workspace_options[] = {
    {"engine", 0, "ENGINE",
     .help = "native, docker, podman or apptainer (default: native if there is no image)",
     OPTION_RUNS_CODE, "native|docker|podman|apptainer"},
    {"image", 0, "IMAGE", .help = "the container's image: a name, a .sif or a sandbox",
     OPTION_RUNS_CODE},
    {"gpu", 0, "ARCHS",
     .help = "GPU architectures, such as gfx942 or sm_90; or none (default: this machine's)",
     OPTION_SHELL_WORD},
    {"env", 'e', "NAME[=VALUE]",
     .help = "set an environment variable, or pass yours on; may be repeated",
     OPTION_REPEATS | OPTION_RUNS_CODE},
    {"mount", 0, "DIR[:TARGET][:ro]", .help = "mount this in the container too; may be repeated",
     OPTION_FOLDER | OPTION_REPEATS | OPTION_NOT_IN_MCP},
    {"network", 0, "NETWORK", .help = "the container's network, such as none or host",
     OPTION_NOT_IN_MCP},
    {"shm", 0, "SIZE", .help = "the container's shared memory (default 8G)", OPTION_NOT_IN_MCP},
    {"name", 0, "NAME", .help = "use a container with this name instead of the checkout's default",
     OPTION_NOT_IN_MCP},
    {"allow", 0, NULL,
     .help = "allow the mounts and privileges that kernkit.toml asks for, from now on",
     OPTION_NOT_IN_MCP},
    {0},
};

const struct command_option dry_options[] = {
    {"dry-run", 0, NULL, .help = "print the commands without running them", OPTION_NOT_IN_MCP},
    {0},
};

static struct overrides read_overrides(const struct arguments *arguments, struct arena *arena)
{
    struct overrides overrides = {
        .engine = arguments_setting(arguments, "engine", arena).value,
        .image = arguments_setting(arguments, "image", arena).value,
        .network = arguments_setting(arguments, "network", arena).value,
        .shm = arguments_setting(arguments, "shm", arena).value,
        .launcher = arguments_setting(arguments, "launcher", arena).value,
        .gpu = arguments_setting(arguments, "gpu", arena).value,
        .name = arguments_setting(arguments, "name", arena).value,
        .has_engine_flag = arguments_value(arguments, "engine"),

        .ignores_mounts = strcmp(arguments->command_name, "stop") == 0,

    };

    arguments_values(arguments, "env", &overrides.environment);
    arguments_values(arguments, "mount", &overrides.mounts);
    for (str rest = str_from(text_or(getenv("KERNKIT_MOUNTS"), "")); rest.length;)
        VEC_PUSH(&overrides.mounts, arena_copy(arena, str_next(&rest, ',')));
    return overrides;
}

bool workspace_begin(struct workspace *workspace, const char *root, struct context *context,
                     const struct arguments *arguments, struct error *error)
{
    struct arena *arena = context->arena;
    struct overrides overrides = read_overrides(arguments, arena);
    if (context->defaults.workspace)
        overrides.defaults = *context->defaults.workspace;
    *workspace = (struct workspace){
        .arena = arena,
        .progress = context->progress,
        .runner = arguments_value(arguments, "dry-run") ? &dry_runner : &live_runner,
        .grants_consent = arguments_value(arguments, "allow"),
        .pulls_image = overrides.defaults.pulls_image || arguments_value(arguments, "pull"),
    };
    if (!root)
        root = project_find_root(".", arena);
    // The engine, the mounts and the GPUs are those of the compute node.
    bool ok;
    if (context->uses_slurm)
        ok = project_open(&workspace->project, root, arena, error);
    else
        ok = workspace_open(workspace, root, &overrides, error);
    VEC_FREE(&overrides.environment);
    VEC_FREE(&overrides.mounts);
    return ok;
}

// The plan goes to standard output, whatever -o says. There can be only one JSON document, so it
// yields to the command's own result or error.
static bool print_plan(const string_list *plan, const struct output *output, int status,
                       struct error *error)
{
    const struct output standard = {.context = output->context, .format = output->format};
    if (output->format == FORMAT_JSON) {
        if (status || output->context->has_json)
            return true;
        return output_json(&standard,
                           json_pack("{si so}", "schema", 1, "commands", json_texts(plan)), error);
    }
    struct buffer text = {0};
    VEC_EACH (line, plan)
        buffer_printf(&text, "%s\n", *line);
    return output_text(&standard, &text, error);
}

int workspace_end(struct workspace *workspace, const struct output *output, int status)
{
    struct error failure;
    if (workspace_is_dry_run(workspace) &&
        !print_plan(&workspace->plan, output, status, &failure)) {
        terminal_message("error: %s", failure.message);
        status = EXIT_USAGE;
    }
    workspace_close(workspace);
    return status;
}

struct setting workspace_setting(const struct arguments *arguments, const struct project *project,
                                 const char *name, const char *table, const char *key,
                                 struct arena *arena)
{
    struct setting setting = arguments_setting(arguments, name, arena);
    if (setting.value)
        return setting;
    return (struct setting){project_setting(project, table, key, arena),
                            arena_printf(arena, "%s.%s in " PROJECT_SETTINGS_FILE, table, key)};
}
