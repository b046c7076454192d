#include "workspace/container/workspace.h"

#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/path.h"
#include "common/exec/client.h"
#include "common/exec/message.h"
#include "common/exec/python.h"
#include "workspace/container/container.h"
#include "workspace/container/recipe.h"

static bool names_no_arch(const char *gpu)
{
    return !gpu || STR_IS_ANY(str_from(gpu), "auto", "none");
}

bool workspace_open(struct workspace *workspace, const char *root, const struct wishes *wishes,
                    struct error *error)
{
    workspace->allows = wishes->allows;
    if (!project_open(&workspace->project, root, workspace->arena, error) ||
        !settings_resolve(&workspace->settings, &workspace->project, wishes, workspace->arena,
                          error))
        return false;
    const char *gpu = workspace->settings.gpu;
    if (!gpu || strcmp(gpu, "none") != 0)
        workspace->gpus = gpus_find(workspace->arena);
    string_list archs = {0};
    bool ok = names_no_arch(gpu) || gpus_read_archs(gpu, &archs, workspace->arena, error);
    VEC_FREE(&archs);
    return ok;
}

void workspace_close(struct workspace *workspace)
{
    project_close(&workspace->project);
    settings_free(&workspace->settings);
    VEC_FREE(&workspace->gpus.amd_nodes);
    VEC_FREE(&workspace->plan);
}

bool workspace_archs(const struct workspace *workspace, string_list *archs, struct error *error)
{
    if (!names_no_arch(workspace->settings.gpu))
        return gpus_read_archs(workspace->settings.gpu, archs, workspace->arena, error);
    return gpus_detect_archs(&workspace->gpus, archs, workspace->arena, error);
}

bool workspace_check_path(const struct workspace *workspace, const char *path, struct error *error)
{
    path = path_resolve(workspace->arena, path);
    bool is_seen = workspace_is_native(workspace) || path_is_within(path, workspace->project.root);
    VEC_EACH (mount, &workspace->settings.mounts)
        is_seen |= path_is_within(path, mount->target) && strcmp(mount->source, mount->target) == 0;
    return is_seen || error_set(error,
                                "%s is outside the project, so its container does not see it; add "
                                "`--mount` for a folder that has it",
                                path);
}

bool workspace_prepare(struct workspace *workspace, struct error *error)
{
    if (workspace_is_native(workspace) || workspace->is_ready)
        return true;
    int socket = -1;
    bool ok = container_connect(workspace, &socket, error);
    if (socket >= 0)
        close(socket);
    return ok;
}

// What says how to print, and which GPUs to use, follows the user into the container.
static void list_environment(const struct workspace *workspace,
                             const struct process_options *options, string_list *environment)
{
    static const char *const passed[] = {"TERM",
                                         "COLORTERM",
                                         "NO_COLOR",
                                         "HIP_VISIBLE_DEVICES",
                                         "ROCR_VISIBLE_DEVICES",
                                         "CUDA_VISIBLE_DEVICES",
                                         PYTHON_UNBUFFERED};
    for (size_t i = 0; !workspace_is_native(workspace) && i < COUNT_OF(passed); i++)
        if (getenv(passed[i]))
            VEC_PUSH(environment,
                     arena_printf(workspace->arena, "%s=%s", passed[i], getenv(passed[i])));
    argv_add_all(environment, &workspace->settings.environment);
    if (options->environment)
        argv_add_all(environment, options->environment);
}

// The command that would do the same through the engine's client.
static void plan_command(struct workspace *workspace, const char *directory,
                         const struct process_options *options)
{
    string_list words = {0};
    bool is_native = workspace_is_native(workspace);
    if (is_native)
        ARGV_ADD(&words, "env", "-C", directory);
    else
        ARGV_ADD(&words, engine_names[workspace->settings.engine], "exec", "-i", "-w", directory,
                 "-e", ("HOME=" RELAY_FOLDER "/" RELAY_HOME));
    if (workspace->settings.engine == ENGINE_DOCKER)
        ARGV_ADD(&words, arena_printf(workspace->arena, "--user=%u:%u", getuid(), getgid()));
    for (size_t i = 0; i <= options->environment->count; i++) {
        if (!i && !python_is_meant(options->command))
            continue;
        if (!is_native)
            ARGV_ADD(&words, "-e");
        ARGV_ADD(&words, i ? options->environment->items[i - 1] : PYTHON_UNBUFFERED "=1");
    }
    if (!is_native)
        ARGV_ADD(&words, recipe_name(workspace));
    argv_add_all(&words, options->command);
    VEC_PUSH(&workspace->plan, argv_join(&words, workspace->arena));
    VEC_FREE(&words);
}

bool workspace_run(struct workspace *workspace, const char *directory,
                   const struct process_options *options, struct process_result *result,
                   struct error *error)
{
    struct process_options full = *options;
    string_list environment = {0};
    int socket = -1;
    *result = (struct process_result){0};
    list_environment(workspace, options, &environment);
    full.environment = &environment;
    bool ok = workspace_is_native(workspace) || container_connect(workspace, &socket, error);
    if (ok && workspace->is_dry)
        plan_command(workspace, directory, &full);
    else if (ok)
        ok = relay_run(socket, directory, &full, result, error);
    VEC_FREE(&environment);
    return ok;
}

static bool run_at_root(void *context, const struct process_options *options,
                        struct process_result *result, struct error *error)
{
    struct workspace *workspace = context;
    if (workspace->is_dry)
        return true;
    return workspace_run(workspace, workspace->project.root, options, result, error);
}

struct runner workspace_query_runner(struct workspace *workspace)
{
    return (struct runner){run_at_root, workspace};
}

bool workspace_probe(struct workspace *workspace, const char *const *argv, const char **output,
                     struct error *error)
{
    const struct runner runner = workspace_query_runner(workspace);
    string_list command = {0};
    argv_add(&command, argv);
    str printed;
    struct error failure;
    bool succeeded = process_capture(&runner, &command, NULL, workspace->arena, &printed, &failure);
    VEC_FREE(&command);
    *output = succeeded ? printed.data : NULL;
    if (!succeeded && failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(error, failure.signal);
    return true;
}
