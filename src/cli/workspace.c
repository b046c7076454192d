#include "cli/workspace.h"

#include "cli/terminal.h"

const struct command_option workspace_options[] = {
    {"engine", 0, "ENGINE",
     .help = "native, docker or podman (default: native if there is no image)", OPTION_TRUSTED,
     "native|docker|podman"},
    {"image", 0, "IMAGE", .help = "the container's image", OPTION_TRUSTED},
    {"gpu", 0, "ARCHS",
     .help = "compile for these, such as gfx942 or sm_90; or none (default: the GPUs here)",
     OPTION_PLAIN},
    {"env", 'e', "NAME[=VALUE]", .help = "set a variable, or pass it on; may be repeated",
     OPTION_REPEATS | OPTION_TRUSTED},
    {"mount", 0, "DIR[:TARGET][:ro]", .help = "also mount this; may be repeated",
     OPTION_FOLDER | OPTION_REPEATS | OPTION_PERSONAL},
    {"network", 0, "NETWORK", .help = "the container's network, such as none or host",
     OPTION_PERSONAL},
    {"shm", 0, "SIZE", .help = "the container's shared memory (default 8G)", OPTION_PERSONAL},
    {"name", 0, "NAME", .help = "use a container of that name, and not the checkout's usual one",
     OPTION_PERSONAL},
    {"allow", 0, NULL,
     .help = "allow the mounts and privileges that kernkit.toml asks for, from now on",
     OPTION_PERSONAL},
    {0},
};

const struct command_option dry_options[] = {
    {"dry-run", 0, NULL, .help = "print the commands, and run none", OPTION_PERSONAL},
    {0},
};

static struct wishes read_wishes(const struct arguments *arguments, struct arena *arena)
{
    struct wishes wishes = {
        .engine = arguments_setting(arguments, "engine", arena).value,
        .image = arguments_setting(arguments, "image", arena).value,
        .network = arguments_setting(arguments, "network", arena).value,
        .shm = arguments_setting(arguments, "shm", arena).value,
        .launcher = arguments_setting(arguments, "launcher", arena).value,
        .gpu = arguments_setting(arguments, "gpu", arena).value,
        .name = arguments_setting(arguments, "name", arena).value,
        .insists_on_engine = arguments_value(arguments, "engine"),
        .allows = arguments_value(arguments, "allow"),
        .only_stops = strcmp(arguments->command_name, "stop") == 0,

    };
    const char *mounts = getenv("KERNKIT_MOUNTS");
    arguments_values(arguments, "env", &wishes.environment);
    arguments_values(arguments, "mount", &wishes.mounts);
    for (str rest = str_from(mounts ? mounts : ""); rest.length;)
        VEC_PUSH(&wishes.mounts, arena_copy(arena, str_next(&rest, ',')));
    return wishes;
}

bool workspace_begin(struct workspace *workspace, const char *root, struct context *context,
                     const struct arguments *arguments, struct error *error)
{
    struct arena *arena = context->arena;
    *workspace = (struct workspace){
        .arena = arena,
        .progress = context->progress,
        .runner = arguments_value(arguments, "dry-run") ? &dry_runner : &live_runner,

    };
    struct wishes wishes = read_wishes(arguments, arena);
    if (context->defaults.workspace)
        wishes.defaults = *context->defaults.workspace;
    workspace->pulls = wishes.defaults.pulls_image || arguments_value(arguments, "pull");
    bool ok =
        workspace_open(workspace, root ? root : project_find_root(".", arena), &wishes, error);
    VEC_FREE(&wishes.environment);
    VEC_FREE(&wishes.mounts);
    return ok;
}

int workspace_end(struct workspace *workspace, const struct output *output, int status)
{
    struct error trouble;
    struct buffer text = {0};
    VEC_EACH (line, &workspace->plan)
        buffer_printf(&text, "%s\n", *line);
    bool ok = true;
    if (output->format != FORMAT_JSON)
        ok = output_text(&(struct output){.context = output->context}, &text, &trouble);
    else if (workspace_is_dry_run(workspace) && !status && !output->context->has_json)
        ok = output_json(
            &(struct output){output->context, FORMAT_JSON, NULL},
            json_pack("{si so}", "schema", 1, "commands", json_texts(&workspace->plan)), &trouble);
    if (!ok) {
        terminal_say("error: %s", trouble.message);
        status = EXIT_USAGE;
    }
    buffer_free(&text);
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
