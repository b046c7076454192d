#include "workspace/container/gpu.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/process.h"

static const char *on_machine(const char *path, struct arena *arena)
{
    const char *root = getenv("KERNKIT_SYSROOT");
    return arena_printf(arena, "%s%s", root ? root : "", path);
}

// An image's "video" or "render" may have any number, so it is the node's own that counts.
static bool add_node(struct gpus *gpus, const char *target, struct arena *arena)
{
    const char *path = on_machine(target, arena);
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    VEC_PUSH(&gpus->amd_nodes,
             (struct gpu_node){path, target, status.st_gid, access(path, R_OK | W_OK) == 0});
    return true;
}

struct gpus gpus_find(struct arena *arena)
{
    struct gpus gpus = {.has_nvidia = file_exists(on_machine("/dev/nvidiactl", arena))};
    string_list names = {0};
    struct error ignored;
    if (add_node(&gpus, "/dev/kfd", arena))
        folder_list(on_machine("/dev/dri", arena), arena, &names, &ignored);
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

// gfx_target_version is 90010 for gfx90a, and 0 for a CPU.
static void detect_amd(string_list *archs, struct arena *arena)
{
    const char *folder = on_machine("/sys/class/kfd/kfd/topology/nodes", arena);
    string_list nodes = {0};
    struct error ignored;
    folder_list(folder, arena, &nodes, &ignored);
    VEC_EACH (node, &nodes) {
        str text;
        file_read(arena_printf(arena, "%s/%s/properties", folder, *node), arena, &text, &ignored);
        for (int64_t version = 0; text.length;) {
            str line = str_next(&text, '\n');
            if (str_cut_prefix(&line, "gfx_target_version ") &&
                str_to_count(str_trim(line), &version) && version)
                add_arch(archs,
                         arena_printf(arena, "gfx%" PRId64 "%" PRIx64 "%" PRIx64, version / 10000,
                                      (uint64_t)version / 100 % 100, (uint64_t)version % 100));
        }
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
static bool detect_nvidia(string_list *archs, struct arena *arena, struct error *error)
{
    string_list command = {0};
    ARGV_ADD(&command, "nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader");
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
    if (gpus->has_nvidia)
        return detect_nvidia(archs, arena, error);
    return true;
}

bool gpus_read_archs(const char *text, string_list *archs, struct arena *arena, struct error *error)
{
    for (const char *at = text + strspn(text, ",; "); *at; at += strspn(at, ",; ")) {
        str arch = {at, strcspn(at, ",; ")}, number = arch;
        bool is_amd = str_cut_prefix(&number, "gfx");
        at += arch.length;
        if (!is_amd)
            str_cut_prefix(&number, "sm_");
        if (!number.length || !char_is_digit(number.data[0]) || str_contains(number, "."))
            return error_set(error,
                             "'%.*s' is not a GPU architecture: write gfx942, sm_90, a list of "
                             "such, auto or none",
                             STR_ARG(arch));
        add_arch(archs, arena_printf(arena, "%s%.*s", is_amd ? "gfx" : "sm_", STR_ARG(number)));
    }
    return true;
}

void gpus_define(const string_list *archs, string_list *definitions, struct arena *arena)
{
    static const struct {
        const char *variable;
        bool is_amd;
    } variables[] = {{"GPU_TARGETS", true},
                     {"CMAKE_HIP_ARCHITECTURES", true},
                     {"CMAKE_CUDA_ARCHITECTURES", false}};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        struct buffer list = {0};
        VEC_EACH (arch, archs) {
            str name = str_from(*arch);
            if (str_cut_prefix(&name, "sm_") != variables[i].is_amd)
                buffer_printf(&list, "%s%s", list.length ? ";" : "", name.data);
        }
        const char *value = buffer_finish(&list, arena);
        if (*value)
            VEC_PUSH(definitions, arena_printf(arena, "%s=%s", variables[i].variable, value));
    }
}
