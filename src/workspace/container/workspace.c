#include "workspace/container/workspace.h"

#include "common/base/argv.h"
#include "common/base/path.h"

static bool names_archs(const char *gpu)
{
    return gpu && !STR_IS_ANY(str_from(gpu), "auto", "none");
}

bool workspace_open(struct workspace *workspace, const char *root,
                    const struct overrides *overrides, struct error *error)
{
    if (!project_open(&workspace->project, root, workspace->arena, error) ||
        !settings_resolve(&workspace->settings, &workspace->project, overrides, workspace->arena,
                          error))
        return false;
    const char *gpu = workspace->settings.gpu;
    if (workspace_wants_gpus(workspace))
        workspace->gpus = gpus_find(workspace->arena);
    if (!names_archs(gpu))
        return true;
    // A bad list is refused before any work is done.
    string_list archs = {0};
    bool ok = gpus_read_archs(gpu, &archs, workspace->arena, error);
    VEC_FREE(&archs);
    return ok;
}

void workspace_close(struct workspace *workspace)
{
    link_close(&workspace->link);
    project_close(&workspace->project);
    settings_free(&workspace->settings);
    VEC_FREE(&workspace->plan);
}

static bool add_archs(const struct workspace *workspace, const char *gpu, string_list *archs,
                      struct error *error)
{
    if (names_archs(gpu))
        return gpus_read_archs(gpu, archs, workspace->arena, error);
    if (gpu && strcmp(gpu, "none") == 0)
        return true;
    return gpus_detect_archs(&workspace->gpus, archs, workspace->arena, error);
}

bool workspace_archs(const struct workspace *workspace, string_list *archs, struct error *error)
{
    return add_archs(workspace, workspace->settings.gpu, archs, error);
}

bool workspace_define_archs(const struct workspace *workspace, const char *gpu,
                            string_list *definitions, struct error *error)
{
    string_list archs = {0};
    bool ok = add_archs(workspace, gpu, &archs, error);
    gpus_add_definitions(&archs, definitions, workspace->arena);
    VEC_FREE(&archs);
    return ok;
}

bool workspace_check_path(const struct workspace *workspace, const char *path, struct error *error)
{
    path = path_resolve(workspace->arena, path);
    if (workspace_is_native(workspace) || path_is_within(path, workspace->project.root))
        return true;
    VEC_EACH (mount, &workspace->settings.mounts)
        if (path_is_within(path, mount->target) && strcmp(mount->source, mount->target) == 0)
            return true;
    return error_set(error,
                     "%s is outside the project, so the container cannot see it; add `--mount` for "
                     "a folder that contains it",
                     path);
}

bool workspace_prepare(struct workspace *workspace, struct error *error)
{
    if (workspace_is_native(workspace) || workspace->is_ready)
        return true;
    workspace->is_ready = workspace->runner->start_container(workspace, error);
    return workspace->is_ready;
}

bool workspace_run(struct workspace *workspace, const char *directory,
                   const struct process_options *options, struct process_result *result,
                   struct error *error)
{
    *result = (struct process_result){0};
    return workspace->runner->run(workspace, directory, options, result, error);
}

static bool run_at_root(void *context, const struct process_options *options,
                        struct process_result *result, struct error *error)
{
    struct workspace *workspace = context;
    return workspace->runner->query(workspace, workspace->project.root, options, result, error);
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
