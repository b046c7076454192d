#include "workspace/container/doctor.h"

#include <grp.h>

#include "common/base/argv.h"
#include "workspace/container/engine.h"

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

static const char *describe_engine(const struct examination *exam)
{
    const struct workspace *workspace = exam->workspace;
    if (workspace_is_native(workspace))
        return "native: commands run on this machine";
    const char *engine = engine_names[workspace->settings.engine];
    if (workspace->daemon_host)
        engine = arena_printf(exam->arena, "%s on %s", engine, workspace->daemon_host);
    return arena_printf(exam->arena, "%s, with the image %s", engine, workspace->settings.image);
}

static void check_apptainer(const struct examination *exam)
{
    const struct settings *settings = &exam->workspace->settings;
    if (settings->is_privileged || settings->capabilities.count)
        add_check(exam, "Privileges", "note",
                  "Apptainer runs as you, so `privileged` and `capabilities` have no effect", NULL);
    if (str_contains(link_read_log(&exam->workspace->link, exam->arena), "temporary sandbox"))
        add_check(exam, "Image", "warning",
                  "Apptainer cannot mount the .sif here, so each command unpacks all of it",
                  "Install `squashfuse`, and check that you may open /dev/fuse. Or unpack it once "
                  "with `apptainer build --sandbox`, and name that folder as the image.");
}

static bool check_engine(struct examination *exam)
{
    struct workspace *workspace = exam->workspace;
    struct error failure;
    exam->can_run = workspace_prepare(workspace, &failure);
    if (!exam->can_run && failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(exam->error, failure.signal);
    if (!exam->can_run) {
        char *cause = arena_copy(exam->arena, str_from(failure.message));
        for (char *c = cause; *c; c++)
            if (*c == '\n')
                *c = ' ';
        add_check(exam, "Engine", "error", describe_engine(exam), cause);
        return true;
    }
    add_check(exam, "Engine", "ok", describe_engine(exam), NULL);
    if (workspace->settings.engine == ENGINE_APPTAINER)
        check_apptainer(exam);
    else if (workspace->link.pid)
        add_check(exam, "Connection", "note",
                  "the container's socket cannot be reached from here, so commands go through the "
                  "engine's `exec`, and their streams are copied",
                  NULL);
    return true;
}

// A restart keeps what was installed in the container.
static bool add_lost_gpus(const struct examination *exam, const char *symptom)
{
    struct workspace *workspace = exam->workspace;
    struct container container = {0};
    string_list changes = {0};
    struct error failure = {0};
    engine_of(workspace)->inspect(workspace, &container, &changes, &failure);
    VEC_FREE(&changes);
    if (failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(exam->error, failure.signal);
    add_check(exam, "GPU access", "error",
              arena_printf(exam->arena, "the container has lost its GPUs: %s", symptom),
              arena_printf(exam->arena,
                           "That happens when the driver or systemd is reloaded while it runs. Run "
                           "`%s restart %s`.",
                           engine_names[workspace->settings.engine],
                           text_or(container.name, "CONTAINER")));
    return true;
}

static bool has_lasting_container(const struct examination *exam)
{
    return exam->can_run && !workspace_is_native(exam->workspace) &&
           engine_keeps_container(exam->workspace);
}

static const char *group_name(unsigned id, struct arena *arena)
{
    const struct group *group = getgrgid(id);
    return group ? group->gr_name : arena_printf(arena, "%u", id);
}

// What a shell in the container finds: "denied" by the file's mode, "lost" if it is gone or does
// not open in spite of its mode, or nothing. A probe that cannot run finds nothing.
static bool probe_device(const struct examination *exam, const struct gpu_node *node, str *found)
{
    static const char script[] =
        "if test -e \"$0\" && ! { test -r \"$0\" && test -w \"$0\"; }; then echo denied; "
        "elif ! test -e \"$0\" || ! (: <>\"$0\") 2>/dev/null; then echo lost; fi";
    const char *output = NULL;
    if (has_lasting_container(exam) &&
        !WORKSPACE_PROBE(exam->workspace, &output, exam->error, "sh", "-c", script, node->target))
        return false;
    *found = str_trim(str_from(text_or(output, "")));
    return true;
}

// docker adds the device's group inside the container, whether or not the user is in it. podman can
// only keep the user's own groups, and only with crun.
static bool check_amd_access(const struct examination *exam)
{
    const struct gpus *gpus = &exam->workspace->gpus;
    enum engine_kind engine = exam->workspace->settings.engine;
    VEC_EACH (node, &gpus->amd_nodes) {
        const char *denied = arena_printf(exam->arena, "no permission to open %s", node->target);
        if (!node->is_usable && engine != ENGINE_DOCKER) {
            add_check(exam, "GPU access", "error", denied,
                      arena_printf(exam->arena,
                                   "Run `sudo usermod -aG %s $USER`, and log in again.",
                                   group_name(node->group, exam->arena)));
            return true;
        }
        str found;
        if (!probe_device(exam, node, &found))
            return false;
        if (str_is(found, "denied") && engine == ENGINE_PODMAN) {
            add_check(exam, "GPU access", "error",
                      arena_printf(exam->arena, "%s in the container", denied),
                      "podman keeps the groups that you had when the container started, and only "
                      "with the runtime `crun`. Check both, then remove the container with "
                      "`kernkit stop`.");
            return true;
        }
        if (STR_IS_ANY(found, "denied", "lost"))
            return add_lost_gpus(exam, arena_printf(exam->arena, "%s does not open", node->target));
    }
    if (gpus->amd_nodes.count == 1 && !gpus->wsl_device)
        add_check(exam, "GPU access", "warning", "there is /dev/kfd, but no /dev/dri/renderD*",
                  "Load the `amdgpu` driver or, in a container, pass `/dev/dri` through.");
    return true;
}

static bool run_nvidia_smi(const struct examination *exam, const struct runner *runner,
                           const char *program, bool *works, str *output)
{
    string_list command = {0};
    ARGV_ADD(&command, program, "-L");
    struct error failure = {0};
    *works = process_capture(runner, &command, NULL, exam->arena, output, &failure);
    VEC_FREE(&command);
    if (failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(exam->error, failure.signal);
    return true;
}

static bool check_nvidia_access(const struct examination *exam)
{
    struct workspace *workspace = exam->workspace;
    const struct gpus *gpus = &workspace->gpus;
    if (!gpus->nvidia_smi)
        return true;
    bool works_outside = true, works = false;
    str output = STR("");
    if (!gpus->survey &&
        !run_nvidia_smi(exam, &process_local_runner, gpus->nvidia_smi, &works_outside, &output))
        return false;
    const struct runner runner = workspace_query_runner(workspace);
    if (workspace_is_native(workspace))
        works = works_outside;
    else if (exam->can_run && !run_nvidia_smi(exam, &runner, "nvidia-smi", &works, &output))
        return false;
    if (works)
        return true;
    if (works_outside && has_lasting_container(exam) && str_contains(output, "initialize NVML")) {
        output = str_trim(output);
        return add_lost_gpus(exam, arena_copy(exam->arena, str_next(&output, '\n')));
    }
    const char *fix = "Install the NVIDIA Container Toolkit; for podman, also run `nvidia-ctk cdi "
                      "generate`. To work without the GPU, use `--gpu none`.";
    if (!works_outside && str_contains(output, "NVML: Unknown Error"))
        fix = "If kernkit itself runs in a container, that has lost its GPUs: restart it.";
    else if (!works_outside)
        fix = "Reinstall the driver, or reboot if it was just upgraded.";
    else if (workspace->settings.engine == ENGINE_APPTAINER)
        fix =
            "Apptainer takes the driver's files from `ldconfig -p` and PATH, as its nvliblist.conf "
            "lists them. Check that they are there.";
    add_check(exam, "GPU access", "warning",
              "there is an NVIDIA GPU, but nvidia-smi does not see it", fix);
    return true;
}

static void check_wsl(const struct examination *exam)
{
    const struct gpus *gpus = &exam->workspace->gpus;
    if (gpus->wsl_device && (gpus->nvidia_smi || gpus->rocminfo))
        add_check(exam, "WSL", "ok", "the GPU is reached through " WSL_DEVICE, NULL);
    else if (gpus->wsl_device)
        add_check(exam, "WSL", "note",
                  "there is " WSL_DEVICE ", but neither CUDA nor ROCm can use it",
                  "For NVIDIA's GPUs, install the driver in Windows, and not in Linux. For AMD's, "
                  "install ROCm for WSL in /opt/rocm.");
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
    check_wsl(&exam);
    return check_archs(&exam) && check_amd_access(&exam) && check_nvidia_access(&exam);
}
