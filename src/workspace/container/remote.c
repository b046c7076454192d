#include "workspace/container/remote.h"

#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/temporary.h"
#include "workspace/container/docker_client.h"
#include "workspace/container/spec.h"
#include "workspace/container/stored.h"

// Where a probe's container has the folder that it is to look at.
#define PROBED "/.kernkit-probe"

static void apply_survey(struct workspace *workspace, str survey)
{
    workspace->daemon_host = arena_copy(workspace->arena, str_next(&survey, '\n'));
    if (workspace_wants_gpus(workspace))
        gpus_read_survey(&workspace->gpus, survey, workspace->arena);
}

void remote_load(struct workspace *workspace, const struct state_paths *paths)
{
    str survey;
    struct error ignored;
    const char *path = path_join(workspace->arena, paths->folder, STORED_SURVEY_FILE);
    if (!workspace->daemon_host && file_read(path, workspace->arena, &survey, &ignored))
        apply_survey(workspace, survey);
}

bool remote_find_host(struct workspace *workspace, struct error *error)
{
    const char *host = NULL;
    if (!workspace->daemon_host && !docker_find_other_host(workspace, &host, error))
        return false;
    if (host)
        apply_survey(workspace, str_from(host));
    return true;
}

// Runs a script in a trial container, with `args` for the engine, and frees those. Only what it
// prints counts, so this fails only if it is interrupted.
static bool probe(const struct workspace *workspace, string_list *args, const char *script,
                  str *output, struct error *error)
{
    string_list all = {0};
    ARGV_ADD(&all, "run", "--rm", "--pull=never", "--no-healthcheck", "--network=none",
             "--user=65534:65534", "--security-opt=label=disable", "--workdir=/");
    argv_add_all(&all, args);
    ARGV_ADD(&all, "--entrypoint=sh", workspace->settings.image, "-c", script);
    VEC_PUSH(&all, NULL);
    struct error failure = {0};
    docker_query(workspace, all.items, output, &failure);
    VEC_FREE(&all);
    VEC_FREE(args);
    if (failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(error, failure.signal);
    return true;
}

// What the first probe finds.
struct daemon_view {
    bool sees_project, sees_state;
    str devices; // only if it sees both
};

// The daemon may have another folder at the same path, so it is asked to mount a new one in there.
// Null for a folder that we cannot write to, which is taken on trust.
static const char *add_mark(const char *folder, const char *target, string_list *args,
                            struct arena *arena)
{
    struct error ignored;
    const char *mark = temporary_folder(folder, ".kernkit-mark", arena, &ignored);
    if (mark)
        spec_add_mount(args, (struct mount){mark, target, true}, arena);
    return mark;
}

// The engine's error names a folder that it cannot mount.
static bool remove_mark(const char *mark, str output)
{
    if (!mark)
        return true;
    temporary_remove(mark);
    return !str_contains(output, path_name(str_from(mark)).data);
}

static bool look(const struct workspace *workspace, const struct state_paths *paths,
                 struct daemon_view *view, struct error *error)
{
    struct arena *arena = workspace->arena;
    string_list args = {0};
    const char *in_project = add_mark(workspace->project.root, PROBED "-project", &args, arena);
    const char *in_state = NULL;
    if (!paths->in_project)
        in_state = add_mark(paths->folder, PROBED "-state", &args, arena);
    spec_add_mount(&args, (struct mount){gpus_host_path("/dev", arena), PROBED, true}, arena);
    bool ok = probe(workspace, &args,
                    "cd " PROBED " && stat -L -c '" GPU_SURVEY_DEVICE
                    "%n %g' kfd dri/renderD* nvidiactl dxg 2>/dev/null",
                    &view->devices, error);
    view->sees_project = remove_mark(in_project, view->devices);
    view->sees_state = remove_mark(in_state, view->devices);
    return ok;
}

static bool survey_devices(const struct workspace *workspace, struct state_paths *paths,
                           str *devices, struct error *error)
{
    struct daemon_view view;
    if (!look(workspace, paths, &view, error))
        return false;
    if (!view.sees_state && (!state_move_into_project(workspace, paths, error) ||
                             !look(workspace, paths, &view, error)))
        return false;
    *devices = view.devices;
    if (view.sees_project)
        return true;
    return error_set(error,
                     "the %s daemon runs on %s, and cannot see the project's folder %s. Share the "
                     "folder with that machine at the same path (in Docker Desktop: Settings, "
                     "Resources, File sharing), or run kernkit there",
                     engine_names[workspace->settings.engine], workspace->daemon_host,
                     workspace->project.root);
}

// An architecture can be read only in a container that has the GPU. That is done even under
// `--gpu none`, for the commands that come later.
static bool survey_archs(const struct workspace *workspace, str devices, str *archs,
                         struct error *error)
{
    struct arena *arena = workspace->arena;
    struct workspace with_gpus = *workspace;
    with_gpus.gpus = gpus_find(arena);
    gpus_read_survey(&with_gpus.gpus, devices, arena);
    *archs = STR("");
    if (!with_gpus.gpus.survey || (!with_gpus.gpus.amd_nodes.count && !with_gpus.gpus.nvidia_smi))
        return true;
    string_list args = {0};
    spec_add_gpus(&with_gpus, &args);
    if (with_gpus.gpus.amd_nodes.count)
        spec_add_mount(&args, (struct mount){gpus_host_path(KFD_NODES, arena), PROBED, true},
                       arena);
    return probe(workspace, &args,
                 "exec 2>/dev/null; grep -h gfx_target_version " PROBED "/*/properties; "
                 "nvidia-smi --query-gpu=compute_cap --format=csv,noheader",
                 archs, error);
}

bool remote_survey(struct workspace *workspace, struct state_paths *paths, struct error *error)
{
    const char *host = NULL;
    if (!docker_find_other_host(workspace, &host, error))
        return false;
    if (!host) {
        unlink(path_join(workspace->arena, paths->folder, STORED_SURVEY_FILE));
        return true;
    }
    workspace->daemon_host = host;
    str devices, archs;
    if (!survey_devices(workspace, paths, &devices, error) ||
        !survey_archs(workspace, devices, &archs, error))
        return false;
    str survey = str_from(
        arena_printf(workspace->arena, "%s\n%.*s\n%.*s", host, STR_ARG(devices), STR_ARG(archs)));
    apply_survey(workspace, survey);
    return file_write_below(paths->folder, STORED_SURVEY_FILE, survey, error);
}
