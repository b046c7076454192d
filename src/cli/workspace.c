#include "cli/workspace.h"

#include <signal.h>
#include <stdio.h>

#include "base/path.h"
#include "cli/terminal.h"
#include "workspace/recipe.h"

const struct option workspace_options[] = {
    {"engine", 0, "ENGINE", "native, docker or podman (default: native if there is no image)"},
    {"image", 0, "IMAGE", "the container's image"},
    {"gpu", 0, "ARCHS",
     "compile for these, such as gfx942 or sm_90; or none (default: the GPUs here)"},
    {"env", 'e', "NAME[=VALUE]", "set a variable, or pass it on; may be repeated"},
    {"mount", 0, "DIR[:TARGET][:ro]", "also mount this; may be repeated"},
    {"network", 0, "NETWORK", "the container's network, such as none or host"},
    {"shm", 0, "SIZE", "the container's shared memory (default 8G)"},
    {"name", 0, "NAME", "use a container of that name, and not the checkout's usual one"},
    {"allow", 0, NULL, "allow the mounts and privileges that kernkit.toml asks for, from now on"},
    {0},
};

const struct option dry_options[] = {
    {"dry-run", 0, NULL, "print the commands, and run none"},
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
        .is_ck = arguments->is_ck,
    };
    const char *mounts = getenv("KERNKIT_MOUNTS");
    arguments_values(arguments, "env", &wishes.environment);
    arguments_values(arguments, "mount", &wishes.mounts);
    for (str rest = str_from(mounts ? mounts : ""); rest.length;)
        VEC_PUSH(&wishes.mounts, arena_copy(arena, str_next(&rest, ',')));
    return wishes;
}

bool workspace_begin(struct workspace *workspace, const char *root,
                     const struct arguments *arguments, struct arena *arena, struct error *error)
{
    *workspace = (struct workspace){
        .arena = arena,
        .progress = terminal_progress(),
        .is_dry = arguments_value(arguments, "dry-run"),
        .pulls = arguments->is_ck || arguments_value(arguments, "pull"),
    };
    struct wishes wishes = read_wishes(arguments, arena);
    bool ok =
        workspace_open(workspace, root ? root : project_find_root(".", arena), &wishes, error);
    VEC_FREE(&wishes.environment);
    VEC_FREE(&wishes.mounts);
    return ok;
}

int workspace_end(struct workspace *workspace, int status)
{
    VEC_EACH (line, &workspace->plan)
        puts(*line);
    workspace_close(workspace);
    return workspace->interrupted ? 128 + workspace->interrupted : status;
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

// Composable Kernel's scripts start at the project's root, under its second path.
static const char *choose_directory(const struct workspace *workspace,
                                    const struct arguments *arguments)
{
    const char *wanted = arguments_value(arguments, "workdir"), *root = workspace->project.root;
    bool has_alias = !workspace_is_native(workspace) && recipe_has_alias(workspace);
    const char *base = has_alias ? WORKSPACE_ALIAS : arguments->is_ck ? root : ".";
    return path_absolute(workspace->arena,
                         path_join(workspace->arena, base, wanted ? wanted : "."));
}

// A shell stops a loop only for a command that has died of Ctrl-C, whatever its status.
int workspace_exec(struct workspace *workspace, const struct arguments *arguments,
                   const string_list *command, struct error *error)
{
    struct process_result result;
    bool ok = workspace_run(workspace, choose_directory(workspace, arguments),
                            &(struct process_options){.command = command}, &result, error);
    int status = workspace_status(&result);
    if (result.interrupted == SIGINT && status == 128 + SIGINT)
        process_die_of(SIGINT);
    return ok || status ? status : EXIT_USAGE;
}
