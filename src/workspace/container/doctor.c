#include "workspace/container/doctor.h"

#include <grp.h>

#include "common/base/argv.h"

enum {
    MAX_CHOICES = 4
};

static const struct tool {
    const char *name, *programs[MAX_CHOICES], *status, *fix;
} tools[] = {
    {"CMake", {"cmake"}, "error", "Install the package `cmake`"},
    {"Build tool", {"ninja", "make"}, "error", "Install the package `ninja-build`"},
    {"C++ compiler",
     {"c++", "clang++", "g++", "hipcc"},
     "error",
     "Install the package `g++` or `clang`"},
    {"HIP compiler",
     {"hipcc", "/opt/rocm/bin/hipcc", "amdclang++"},
     "note",
     "For AMD's GPUs, install ROCm or the package `hipcc`"},
    {"CUDA compiler",
     {"nvcc", "/usr/local/cuda/bin/nvcc"},
     "note",
     "For NVIDIA's GPUs, install the CUDA toolkit"},
};

// nvcc, hipcc and some others say more before they come to it.
str doctor_version_line(str answer)
{
    for (str rest = answer; rest.length;) {
        str line = str_next(&rest, '\n');
        if (str_contains(line, ", release ") || str_contains(line, "version: ") ||
            str_contains(line, " version "))
            return str_trim(line);
    }
    return str_trim(str_next(&answer, '\n'));
}

static void check_tool(struct workspace *workspace, const struct tool *tool, check_list *checks)
{
    struct arena *arena = workspace->arena;
    for (size_t i = 0; i < MAX_CHOICES && tool->programs[i]; i++) {
        const char *answer = WORKSPACE_ASK(workspace, tool->programs[i], "--version");
        if (answer) {
            str version = doctor_version_line(str_from(answer));
            const char *detail =
                arena_printf(arena, "%s: %.*s", tool->programs[i], STR_ARG(version));
            VEC_PUSH(checks, (struct check){tool->name, "ok", detail, NULL});
            return;
        }
    }
    VEC_PUSH(
        checks,
        (struct check){tool->name, tool->status,
                       arena_printf(arena, "%s was not found, or does not run", tool->programs[0]),
                       arena_printf(arena, "%s%s.", tool->fix,
                                    workspace_is_native(workspace) ? "" : " in the image")});
}

static bool check_engine(struct workspace *workspace, check_list *checks)
{
    struct arena *arena = workspace->arena;
    const struct settings *settings = &workspace->settings;
    struct error error;
    bool ok = workspace_prepare(workspace, &error);
    const char *detail = workspace_is_native(workspace)
                             ? "native: commands run on this machine"
                             : arena_printf(arena, "%s, with the image %s",
                                            engine_names[settings->engine], settings->image);
    VEC_PUSH(checks, (struct check){"Engine", ok ? "ok" : "error", detail,
                                    ok ? NULL : arena_copy(arena, str_from(error.message))});
    return ok;
}

static bool is_denied_inside(struct workspace *workspace, const char *path)
{
    const char *answer = WORKSPACE_ASK(workspace, "sh", "-c",
                                       "test -r \"$0\" && test -w \"$0\" || echo denied", path);
    return answer && strstr(answer, "denied");
}

// Null if the node can be opened. docker adds its group inside the container, whether or not the
// user is in it. podman can only keep the user's own groups, and only with crun.
static const char *fix_for_node(struct workspace *workspace, const struct gpu_node *node,
                                bool can_run)
{
    struct arena *arena = workspace->arena;
    enum engine engine = workspace->settings.engine;
    if (!node->is_usable && engine != ENGINE_DOCKER) {
        const struct group *group = getgrgid(node->group);
        return arena_printf(arena, "Run `sudo usermod -aG %s $USER`, and log in again.",
                            group ? group->gr_name : arena_printf(arena, "%u", node->group));
    }
    return engine == ENGINE_PODMAN && can_run && is_denied_inside(workspace, node->target)
               ? "podman keeps the groups that you had when the container started, and only with "
                 "the "
                 "runtime `crun`. See to that, and run `kernkit stop`."
               : NULL;
}

static void check_nodes(struct workspace *workspace, bool can_run, check_list *checks)
{
    VEC_EACH (node, &workspace->gpus.amd_nodes) {
        const char *fix = fix_for_node(workspace, node, can_run);
        if (fix) {
            const char *detail =
                arena_printf(workspace->arena, "you may not open %s%s", node->target,
                             node->is_usable ? " in the container" : "");
            VEC_PUSH(checks, (struct check){"GPU access", "error", detail, fix});
            return;
        }
    }
    if (workspace->gpus.amd_nodes.count == 1)
        VEC_PUSH(checks,
                 (struct check){
                     "GPU access", "warning", "there is /dev/kfd, but no /dev/dri/renderD*",
                     "Load the `amdgpu` driver or, in a container, pass `/dev/dri` through."});
}

static void check_gpus(struct workspace *workspace, bool can_run, check_list *checks)
{
    string_list archs = {0};
    struct error ignored;
    workspace_archs(workspace, &archs, &ignored);
    if (archs.count)
        VEC_PUSH(checks, (struct check){"GPU", "ok", argv_join(&archs, workspace->arena), NULL});
    else
        VEC_PUSH(checks,
                 (struct check){
                     "GPU", "note", "none was found, so the project chooses its architectures",
                     "To choose them yourself, give `--gpu gfx942` or set `workspace.gpu`."});
    VEC_FREE(&archs);
    check_nodes(workspace, can_run, checks);
    if (workspace->gpus.has_nvidia && (!can_run || !WORKSPACE_ASK(workspace, "nvidia-smi", "-L")))
        VEC_PUSH(checks, (struct check){"GPU access", "warning",
                                        "there is an NVIDIA GPU, but nvidia-smi does not see it",
                                        workspace_is_native(workspace)
                                            ? "Reinstall the driver, or restart after its upgrade."
                                            : "Install the NVIDIA Container Toolkit; for podman, "
                                              "also run `nvidia-ctk cdi generate`. "
                                              "`--gpu none` does without."});
}

static struct check check_project(const char *root, struct arena *arena)
{
    const char *source = project_find_cmake(".", root, arena);
    struct error error;
    if (!source)
        return (struct check){
            "Project", "warning", root,
            "It has no CMakeLists.txt, so `configure`, `build` and `test` will not work here."};
    if (!project_check_cmake(source, arena, &error))
        return (struct check){"Project", "error", arena_copy(arena, str_from(error.message)),
                              "Put a file in its place."};
    return (struct check){"Project", "ok", root, NULL};
}

void doctor_examine(struct workspace *workspace, check_list *checks)
{
    VEC_PUSH(checks, check_project(workspace->project.root, workspace->arena));
    bool can_run = check_engine(workspace, checks);
    for (size_t i = 0; can_run && i < COUNT_OF(tools); i++)
        check_tool(workspace, &tools[i], checks);
    str launcher = str_from(workspace->settings.launcher ? workspace->settings.launcher : "");
    if (can_run && launcher.length && !str_is(launcher, "none"))
        check_tool(workspace,
                   &(struct tool){"Launcher",
                                  {arena_copy(workspace->arena, str_next(&launcher, ';'))},
                                  "error",
                                  "Unset `launcher`, or install it"},
                   checks);
    check_gpus(workspace, can_run, checks);
}
