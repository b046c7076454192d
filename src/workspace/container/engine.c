#include "workspace/container/engine.h"

#include "common/base/file.h"
#include "workspace/container/apptainer.h"
#include "workspace/container/docker.h"
#include "workspace/container/state.h"

static const struct engine *const engines[] = {
    [ENGINE_DOCKER] = &docker_engine,
    [ENGINE_PODMAN] = &docker_engine,
    [ENGINE_APPTAINER] = &apptainer_engine,
};

const struct engine *engine_of(const struct workspace *workspace)
{
    return engines[workspace->settings.engine];
}

bool engine_select(struct workspace *workspace)
{
    if (!workspace_is_native(workspace))
        return true;
    for (enum engine_kind kind = ENGINE_DOCKER; kind < COUNT_OF(engines); kind++) {
        workspace->settings.engine = kind;
        struct state_paths paths;
        struct error ignored;
        if (state_find(workspace, &paths, &ignored) && file_exists(paths.folder))
            return true;
    }
    workspace->settings.engine = ENGINE_NATIVE;
    return false;
}

bool engine_remove_state(struct workspace *workspace, string_list *removed, struct error *error)
{
    struct state_paths paths;
    if (!state_find(workspace, &paths, error))
        return false;
    if (paths.in_project) {
        VEC_PUSH(removed, paths.in_project);
        if (!workspace->runner->remove(paths.in_project, error))
            return false;
    }
    if (file_exists(paths.folder))
        VEC_PUSH(removed, paths.folder);
    return workspace->runner->remove(paths.folder, error);
}
