#include "workspace/container/gpu.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/process.h"

// WSL 2 has one device for the GPUs of all vendors. NVIDIA's driver for Windows adds this program.
#define WSL_DEVICE "/dev/dxg"
#define WSL_NVIDIA_SMI "/usr/lib/wsl/lib/nvidia-smi"

static const char *host_path(const char *path, struct arena *arena)
{
    return arena_printf(arena, "%s%s", text_or(getenv("KERNKIT_SYSROOT"), ""), path);
}

// The group is taken by number from the device, because "video" and "render" may have other numbers
// in an image.
static bool add_node(struct gpus *gpus, const char *target, struct arena *arena)
{
    const char *path = host_path(target, arena);
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    VEC_PUSH(&gpus->amd_nodes,
             (struct gpu_node){path, target, status.st_gid, access(path, R_OK | W_OK) == 0});
    return true;
}

struct gpus gpus_find(struct arena *arena)
{
    struct gpus gpus = {0};
    const char *wsl_smi = host_path(WSL_NVIDIA_SMI, arena);
    if (file_exists(host_path("/dev/nvidiactl", arena)))
        gpus.nvidia_smi = "nvidia-smi";
    else if (file_exists(host_path(WSL_DEVICE, arena)) && file_exists(wsl_smi))
        gpus.nvidia_smi = wsl_smi;
    string_list names = {0};
    struct error ignored;
    if (add_node(&gpus, "/dev/kfd", arena))
        folder_list(host_path("/dev/dri", arena), arena, &names, &ignored);
    VEC_EACH (name, &names)
        if (str_starts(str_from(*name), "renderD"))
            add_node(&gpus, path_join(arena, "/dev/dri", *name), arena);
    VEC_FREE(&names);
    return gpus;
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
    const char *folder = host_path("/sys/class/kfd/kfd/topology/nodes", arena);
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

// Without a working nvidia-smi there are no architectures to add.
static bool detect_nvidia(const char *program, string_list *archs, struct arena *arena,
                          struct error *error)
{
    string_list command = {0};
    ARGV_ADD(&command, program, "--query-gpu=compute_cap", "--format=csv,noheader");
    str output;
    struct error failure;
    bool ok = process_capture(&process_local_runner, &command, NULL, arena, &output, &failure);
    VEC_FREE(&command);
    if (!ok && failure.kind == ERROR_INTERRUPTED)
        return error_set_interrupted(error, failure.signal);
    gpus_read_capabilities(output, archs, arena);
    return true;
}

bool gpus_detect_archs(const struct gpus *gpus, string_list *archs, struct arena *arena,
                       struct error *error)
{
    if (gpus->amd_nodes.count)
        detect_amd(archs, arena);
    if (gpus->nvidia_smi)
        return detect_nvidia(gpus->nvidia_smi, archs, arena, error);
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
