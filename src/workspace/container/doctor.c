#include "workspace/container/doctor.h"

#include <grp.h>

#include "common/base/argv.h"

enum {
    MAX_PROGRAMS = 4
};

struct examination {
    struct workspace *workspace;
    struct arena *arena;
    check_list *checks;
    bool can_run;        // commands, in the workspace
    struct error *error; // the functions below fail only if they are interrupted
};

static const struct doctor_tool {
    const char *name;
    const char *programs[MAX_PROGRAMS]; // any one will do
    const char *status, *fix;           // if there is none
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

// nvcc, hipcc and some others print other lines first.
str doctor_version_line(str output)
{
    for (str rest = output; rest.length;) {
        str line = str_next(&rest, '\n');
        if (str_contains(line, ", release ") || str_contains(line, "version: ") ||
            str_contains(line, " version "))
            return str_trim(line);
    }
    return str_trim(str_next(&output, '\n'));
}

static void add_check(const struct examination *exam, const char *name, const char *status,
                      const char *detail, const char *fix)
{
    VEC_PUSH(exam->checks, (struct doctor_check){name, status, detail, fix});
}

static bool check_tool(const struct examination *exam, const struct doctor_tool *tool)
{
    for (size_t i = 0; i < MAX_PROGRAMS && tool->programs[i]; i++) {
        const char *output;
        if (!WORKSPACE_PROBE(exam->workspace, &output, exam->error, tool->programs[i], "--version"))
            return false;
        if (!output)
            continue;
        str version = doctor_version_line(str_from(output));
        const char *detail =
            arena_printf(exam->arena, "%s: %.*s", tool->programs[i], STR_ARG(version));
        add_check(exam, tool->name, "ok", detail, NULL);
        return true;
    }
    const char *where = workspace_is_native(exam->workspace) ? "" : " in the image";
    add_check(exam, tool->name, tool->status,
              arena_printf(exam->arena, "%s was not found, or does not run", tool->programs[0]),
              arena_printf(exam->arena, "%s%s.", tool->fix, where));
    return true;
}

static bool check_tools(const struct examination *exam)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (!check_tool(exam, &tools[i]))
            return false;
    // A launcher is a CMake list: the program, then its arguments.
    str launcher = str_from(text_or(exam->workspace->settings.launcher, "none"));
    if (str_is(launcher, "none"))
        return true;
    const char *program = arena_copy(exam->arena, str_next(&launcher, ';'));
    const struct doctor_tool tool = {
        "Launcher", {program}, "error", "Unset `launcher`, or install it"};
    return check_tool(exam, &tool);
}

static bool check_engine(struct examination *exam)
{
    const struct settings *settings = &exam->workspace->settings;
    const char *detail = "native: commands run on this machine";
    if (!workspace_is_native(exam->workspace))
        detail = arena_printf(exam->arena, "%s, with the image %s", engine_names[settings->engine],
                              settings->image);
    struct error failure;
    exam->can_run = workspace_prepare(exam->workspace, &failure);
    if (exam->can_run)
        add_check(exam, "Engine", "ok", detail, NULL);
    else if (failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(exam->error, failure.signal);
    else
        add_check(exam, "Engine", "error", detail,
                  arena_copy(exam->arena, str_from(failure.message)));
    return true;
}

static const char *group_name(unsigned id, struct arena *arena)
{
    const struct group *group = getgrgid(id);
    return group ? group->gr_name : arena_printf(arena, "%u", id);
}

// Sets `fix` if the device cannot be opened. docker adds the device's group inside the container,
// whether or not the user is in it. podman can only keep the user's own groups, and only with crun.
static bool find_device_fix(const struct examination *exam, const struct gpu_node *node,
                            const char **fix)
{
    enum engine_kind engine = exam->workspace->settings.engine;
    if (!node->is_usable && engine != ENGINE_DOCKER) {
        *fix = arena_printf(exam->arena, "Run `sudo usermod -aG %s $USER`, and log in again.",
                            group_name(node->group, exam->arena));
        return true;
    }
    if (engine != ENGINE_PODMAN || !exam->can_run)
        return true;
    const char *output;
    if (!WORKSPACE_PROBE(exam->workspace, &output, exam->error, "sh", "-c",
                         "test -r \"$0\" && test -w \"$0\" || echo denied", node->target))
        return false;
    if (output && strstr(output, "denied"))
        *fix = "podman keeps the groups that you had when the container started, and only with the "
               "runtime `crun`. Check both, then remove the container with `kernkit stop`.";
    return true;
}

static bool check_amd_access(const struct examination *exam)
{
    const struct gpus *gpus = &exam->workspace->gpus;
    VEC_EACH (node, &gpus->amd_nodes) {
        const char *fix = NULL;
        if (!find_device_fix(exam, node, &fix))
            return false;
        if (!fix)
            continue;
        const char *where = node->is_usable ? " in the container" : "";
        const char *detail =
            arena_printf(exam->arena, "no permission to open %s%s", node->target, where);
        add_check(exam, "GPU access", "error", detail, fix);
        return true;
    }
    if (gpus->amd_nodes.count == 1)
        add_check(exam, "GPU access", "warning", "there is /dev/kfd, but no /dev/dri/renderD*",
                  "Load the `amdgpu` driver or, in a container, pass `/dev/dri` through.");
    return true;
}

static bool check_nvidia_access(const struct examination *exam)
{
    if (!exam->workspace->gpus.nvidia_smi)
        return true;
    const char *program = "nvidia-smi";
    if (workspace_is_native(exam->workspace))
        program = exam->workspace->gpus.nvidia_smi;
    const char *output = NULL;
    if (exam->can_run && !WORKSPACE_PROBE(exam->workspace, &output, exam->error, program, "-L"))
        return false;
    if (output)
        return true;
    const char *fix = "Install the NVIDIA Container Toolkit; for podman, also run `nvidia-ctk cdi "
                      "generate`. To work without the GPU, use `--gpu none`.";
    if (workspace_is_native(exam->workspace))
        fix = "Reinstall the driver, or reboot if it was just upgraded.";
    add_check(exam, "GPU access", "warning",
              "there is an NVIDIA GPU, but nvidia-smi does not see it", fix);
    return true;
}

static bool check_archs(const struct examination *exam)
{
    string_list archs = {0};
    bool ok = workspace_archs(exam->workspace, &archs, exam->error);
    if (archs.count)
        add_check(exam, "GPU", "ok", argv_join(&archs, exam->arena), NULL);
    else
        add_check(exam, "GPU", "note", "none was found, so the project chooses its architectures",
                  "To choose them yourself, use `--gpu gfx942` or set `workspace.gpu`.");
    VEC_FREE(&archs);
    return ok;
}

static struct doctor_check check_project(const char *root, struct arena *arena)
{
    const char *source = project_find_cmake(".", root, arena);
    struct error error;
    if (!source)
        return (struct doctor_check){
            "Project", "warning", root,
            "It has no CMakeLists.txt, so `configure`, `build` and `test` will not work here."};
    if (!project_check_cmake(source, arena, &error))
        return (struct doctor_check){"Project", "error", arena_copy(arena, str_from(error.message)),
                                     "Replace it with a regular file."};
    return (struct doctor_check){"Project", "ok", root, NULL};
}

bool doctor_examine(struct workspace *workspace, check_list *checks, struct error *error)
{
    struct examination exam = {workspace, workspace->arena, checks, .error = error};
    VEC_PUSH(checks, check_project(workspace->project.root, workspace->arena));
    if (!check_engine(&exam))
        return false;
    if (exam.can_run && !check_tools(&exam))
        return false;
    return check_archs(&exam) && check_amd_access(&exam) && check_nvidia_access(&exam);
}
