#include "workspace/container/gpu.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/process.h"

// Windows' drivers fill this folder. NVIDIA's adds nvidia-smi.
#define WSL_FOLDER "/usr/lib/wsl"
#define WSL_DXCORE WSL_FOLDER "/lib/libdxcore.so"
#define ROCM_RUNTIME "/opt/rocm/lib/libhsa-runtime64.so.1"

const char *gpus_host_path(const char *path, struct arena *arena)
{
    return arena_printf(arena, "%s%s", text_or(getenv("KERNKIT_SYSROOT"), ""), path);
}

// The group is taken by number from the device, because "video" and "render" may have other numbers
// in an image.
static bool add_node(struct gpus *gpus, const char *target, struct arena *arena)
{
    const char *path = gpus_host_path(target, arena);
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    ARENA_PUSH(arena, &gpus->amd_nodes,
               (struct gpu_node){path, target, status.st_gid, access(path, R_OK | W_OK) == 0});
    return true;
}

static bool add_file(driver_file_list *files, const char *name, const char *target,
                     struct arena *arena)
{
    const char *path = gpus_host_path(name, arena);
    if (!file_exists(path))
        return false;
    ARENA_PUSH(arena, files, (struct driver_file){path_resolve(arena, path), target});
    return true;
}

// An image's ROCm reaches the GPU through librocdxg or, before that existed, only with the runtime
// that was built for WSL.
static void add_wsl_amd(struct gpus *gpus, struct arena *arena)
{
    driver_file_list *files = &gpus->amd_files;
    add_node(gpus, WSL_DEVICE, arena);
    add_file(files, WSL_DXCORE, "/usr/lib/libdxcore.so", arena);
    if (add_file(files, "/opt/rocm/lib/librocdxg.so", "/usr/lib/librocdxg.so", arena))
        add_file(files, "/opt/rocm/share/rocdxg/dids.conf", "/usr/share/rocdxg/dids.conf", arena);
    else
        add_file(files, ROCM_RUNTIME, ROCM_RUNTIME, arena);
}

// The device does not tell the vendor. The software that is installed for it does.
static void find_wsl(struct gpus *gpus, struct arena *arena)
{
    const char *device = gpus_host_path(WSL_DEVICE, arena);
    if (!file_exists(device))
        return;
    const char *nvidia_smi = gpus_host_path(WSL_FOLDER "/lib/nvidia-smi", arena);
    const char *rocminfo = gpus_host_path("/opt/rocm/bin/rocminfo", arena);
    gpus->wsl_device = device;
    if (file_exists(nvidia_smi)) {
        gpus->nvidia_smi = nvidia_smi;
        add_file(&gpus->nvidia_files, WSL_FOLDER, WSL_FOLDER, arena);
        add_file(&gpus->nvidia_files, WSL_DXCORE, "/usr/lib/libdxcore.so", arena);
    } else if (file_exists(rocminfo)) {
        gpus->rocminfo = rocminfo;
        add_wsl_amd(gpus, arena);
    }
}

struct gpus gpus_find(struct arena *arena)
{
    struct gpus gpus = {0};
    if (file_exists(gpus_host_path("/dev/nvidiactl", arena)))
        gpus.nvidia_smi = "nvidia-smi";
    string_list names = {0};
    struct error ignored;
    if (add_node(&gpus, "/dev/kfd", arena))
        folder_list(gpus_host_path("/dev/dri", arena), arena, &names, &ignored);
    VEC_EACH (name, &names)
        if (str_starts(str_from(*name), "renderD"))
            add_node(&gpus, path_join(arena, "/dev/dri", *name), arena);
    VEC_FREE(&names);
    if (!gpus.nvidia_smi && !gpus.amd_nodes.count)
        find_wsl(&gpus, arena);
    return gpus;
}

static bool is_render_node(str name)
{
    int64_t number = 0;
    return str_cut_prefix(&name, "dri/renderD") && str_to_count(name, &number);
}

// Docker Desktop under WSL shares the kernel, and so the GPU.
void gpus_read_survey(struct gpus *gpus, str survey, struct arena *arena)
{
    struct gpus found = {.survey = arena_copy(arena, survey)};
    while (survey.length) {
        str line = str_trim(str_next(&survey, '\n'));
        if (!str_cut_prefix(&line, GPU_SURVEY_DEVICE))
            continue;
        str name = str_next(&line, ' ');
        int64_t group = 0;
        str_to_count(line, &group);
        if (str_is(name, "dxg") && gpus->wsl_device)
            return;
        if (str_is(name, "nvidiactl"))
            found.nvidia_smi = "nvidia-smi";
        if (found.amd_nodes.count ? !is_render_node(name) : !str_is(name, "kfd"))
            continue;
        const char *target = arena_printf(arena, "/dev/%.*s", STR_ARG(name));
        ARENA_PUSH(arena, &found.amd_nodes,
                   (struct gpu_node){gpus_host_path(target, arena), target, (unsigned)group, true});
    }
    *gpus = found;
}

static void add_arch(string_list *archs, const char *arch)
{
    if (!argv_contains(archs, arch))
        VEC_PUSH(archs, arch);
}

// A KFD node's gfx_target_version is 90010 for gfx90a, and 0 for a CPU.
static void read_node_properties(str text, string_list *archs, struct arena *arena)
{
    while (text.length) {
        str line = str_next(&text, '\n');
        int64_t version = 0;
        if (!str_cut_prefix(&line, "gfx_target_version ") ||
            !str_to_count(str_trim(line), &version) || !version)
            continue;
        int64_t major = version / 10000;
        unsigned minor = (unsigned)(version / 100 % 100);
        unsigned stepping = (unsigned)(version % 100);
        add_arch(archs, arena_printf(arena, "gfx%" PRId64 "%x%x", major, minor, stepping));
    }
}

static void detect_amd(string_list *archs, struct arena *arena)
{
    const char *folder = gpus_host_path(KFD_NODES, arena);
    string_list nodes = {0};
    struct error ignored;
    folder_list(folder, arena, &nodes, &ignored);
    VEC_EACH (node, &nodes) {
        str text;
        file_read(arena_printf(arena, "%s/%s/properties", folder, *node), arena, &text, &ignored);
        read_node_properties(text, archs, arena);
    }
    VEC_FREE(&nodes);
}

void gpus_read_capabilities(str text, string_list *archs, struct arena *arena)
{
    while (text.length) {
        str line = str_trim(str_next(&text, '\n'));
        int64_t major = 0, minor = 0;
        if (str_to_count(str_next(&line, '.'), &major) && str_to_count(line, &minor))
            add_arch(archs, arena_printf(arena, "sm_%" PRId64 "%" PRId64, major, minor));
    }
}

// An agent has the line "Name: gfx1100". Its instruction sets have longer names.
void gpus_read_agents(str text, string_list *archs, struct arena *arena)
{
    while (text.length) {
        str line = str_trim(str_next(&text, '\n'));
        if (!str_cut_prefix(&line, "Name:"))
            continue;
        const char *name = arena_copy(arena, str_trim(line));
        if (str_starts(str_from(name), "gfx") && char_is_digit(name[3]) &&
            !name[3 + strspn(name + 3, "0123456789abcdef")])
            add_arch(archs, name);
    }
}

// A program that does not work has no architectures to add. `argv` ends with null.
static bool query(const char *const *argv, struct arena *arena, str *output, struct error *error)
{
    string_list command = {0};
    argv_add(&command, argv);
    struct error failure;
    bool ok = process_capture(&process_local_runner, &command, NULL, arena, output, &failure);
    VEC_FREE(&command);
    if (!ok && failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(error, failure.signal);
    return true;
}
#define QUERY(arena, output, error, ...)                                                           \
    query((const char *const[]){__VA_ARGS__, NULL}, arena, output, error)

bool gpus_detect_archs(const struct gpus *gpus, string_list *archs, struct arena *arena,
                       struct error *error)
{
    str output = str_from(text_or(gpus->survey, ""));
    if (gpus->survey) {
        read_node_properties(output, archs, arena);
    } else if (gpus->rocminfo) {
        if (!QUERY(arena, &output, error, "env", WSL_ROCM_SETTING, gpus->rocminfo))
            return false;
        gpus_read_agents(output, archs, arena);
    } else if (gpus->amd_nodes.count) {
        detect_amd(archs, arena);
    }
    if (!gpus->nvidia_smi)
        return true;
    if (!gpus->survey && !QUERY(arena, &output, error, gpus->nvidia_smi, "--query-gpu=compute_cap",
                                "--format=csv,noheader"))
        return false;
    gpus_read_capabilities(output, archs, arena);
    return true;
}

bool gpus_read_archs(const char *text, string_list *archs, struct arena *arena, struct error *error)
{
    static const char separators[] = ",; ";
    for (const char *at = text + strspn(text, separators); *at; at += strspn(at, separators)) {
        str arch = {at, strcspn(at, separators)};
        at += arch.length;
        const char *prefix = str_starts(arch, "gfx") ? "gfx" : "sm_";
        str number = arch;
        str_cut_prefix(&number, prefix);
        if (!number.length || !char_is_digit(number.data[0]) || str_contains(number, "."))
            return error_set(
                error,
                "'%.*s' is not a GPU architecture: use names such as gfx942 or sm_90, auto or none",
                STR_ARG(arch));
        add_arch(archs, arena_printf(arena, "%s%.*s", prefix, STR_ARG(number)));
    }
    return true;
}

// CMake wants AMD's architectures by name, and NVIDIA's by number.
static void add_definition(const char *variable, bool is_for_nvidia, const string_list *archs,
                           string_list *definitions, struct arena *arena)
{
    struct buffer list = {0};
    VEC_EACH (arch, archs) {
        str name = str_from(*arch);
        bool is_nvidia = str_cut_prefix(&name, "sm_");
        if (is_nvidia != is_for_nvidia)
            continue;
        if (list.length)
            buffer_putc(&list, ';');
        buffer_append(&list, name);
    }
    if (list.length)
        VEC_PUSH(definitions, arena_printf(arena, "%s=%.*s", variable, STR_ARG(buffer_str(&list))));
    buffer_free(&list);
}

void gpus_add_definitions(const string_list *archs, string_list *definitions, struct arena *arena)
{
    add_definition("GPU_TARGETS", false, archs, definitions, arena);
    add_definition("CMAKE_HIP_ARCHITECTURES", false, archs, definitions, arena);
    add_definition("CMAKE_CUDA_ARCHITECTURES", true, archs, definitions, arena);
}

bool gpus_is_definition(str definition)
{
    str name = str_next(&definition, '=');
    return STR_IS_ANY(str_next(&name, ':'), "GPU_TARGETS", "CMAKE_HIP_ARCHITECTURES",
                      "CMAKE_CUDA_ARCHITECTURES");
}
