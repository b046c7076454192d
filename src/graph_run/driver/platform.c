#include "graph_run/driver/platform.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/process.h"
#include "graph_run/abi/hiprt_protocol.h"
#include "graph_run/driver/nvcc_flags.h"

enum gpu_platform {
    PLATFORM_UNKNOWN,
    PLATFORM_HIP,
    PLATFORM_CUDA,
};

// The headers that the source asks for when hipcc compiles it, whether or not they exist.
static str headers_of(const struct toolchain *toolchain, const struct hipcc_invocation *invocation,
                      const struct hipcc_source *source)
{
    string_list command = {0};
    toolchain_begin_compile(toolchain, &command);
    argv_add_all(&command, &invocation->compile);
    ARGV_ADD(&command, "-w", "-M", "-MG", "-MT", "headers", "-nogpuinc", "-nogpulib",
             "--cuda-host-only", "-x", toolchain->has_hip ? "hip" : "c++", source->path);
    str output;
    // After an error it lists what it found, and compiling will report the error.
    process_capture(&process_local_runner, &command, NULL, toolchain->arena, &output,
                    &(struct error){0});
    VEC_FREE(&command);
    return output;
}

static bool is_hip_header(const char *path)
{
    str folder = path_name(path_folder(str_from(path)));
    return str_is(folder, "hip") && str_starts(path_name(str_from(path)), "hip_");
}

// A project may have its own header with one of the less telling names.
static bool is_cuda_header(const char *path)
{
    if (STR_IS_ANY(path_name(str_from(path)), "cuda_runtime.h", "cuda_runtime_api.h"))
        return true;
    return STR_IS_ANY(str_from(path), "cuda.h", "cuda_fp16.h", "cuda_bf16.h", "vector_types.h") &&
           !file_exists(path);
}

static enum gpu_platform platform_of_source(const struct toolchain *toolchain,
                                            const struct hipcc_invocation *invocation,
                                            const struct hipcc_source *source)
{
    if (source->dialect == DIALECT_HIP)
        return PLATFORM_HIP;
    if (str_starts(str_from(source->language), "assembler"))
        return PLATFORM_UNKNOWN;
    string_list headers = {0};
    argv_split(headers_of(toolchain, invocation, source), toolchain->arena, &headers);
    bool has_hip = false, has_cuda = false;
    VEC_EACH (header, &headers) {
        has_hip |= is_hip_header(*header);
        has_cuda |= is_cuda_header(*header);
    }
    VEC_FREE(&headers);
    if (has_hip)
        return PLATFORM_HIP;
    return has_cuda ? PLATFORM_CUDA : PLATFORM_UNKNOWN;
}

static enum gpu_platform platform_of(const struct toolchain *toolchain,
                                     const struct hipcc_invocation *invocation)
{
    if (invocation->gpu)
        return nvcc_is_gpu(invocation->gpu) ? PLATFORM_CUDA : PLATFORM_HIP;
    bool has_cu_file = false;
    VEC_EACH (source, &invocation->sources) {
        has_cu_file |= source->dialect == DIALECT_CUDA;
        enum gpu_platform platform = platform_of_source(toolchain, invocation, source);
        if (platform != PLATFORM_UNKNOWN)
            return platform;
    }
    // nvcc includes CUDA's headers by itself.
    if (has_cu_file && !getenv("HCC_AMDGPU_TARGET"))
        return PLATFORM_CUDA;
    return toolchain->has_hip ? PLATFORM_HIP : PLATFORM_CUDA;
}

bool platform_choose(struct toolchain *toolchain, struct hipcc_invocation *invocation,
                     struct error *error)
{
    if (platform_of(toolchain, invocation) == PLATFORM_HIP) {
        hipcc_invocation_choose_amd_gpu(invocation, toolchain->arena);
        return toolchain_require_hip(toolchain, error);
    }
    toolchain_use_cuda(toolchain);
    invocation->gpu = text_or(invocation->gpu, HIPRT_DEFAULT_NVIDIA_GPU);
    VEC_EACH (source, &invocation->sources) {
        if (source->dialect == DIALECT_HIP)
            return error_set(
                error, "%s is HIP, which needs an AMD GPU such as " HIPRT_DEFAULT_GPU ", not %s",
                source->path, invocation->gpu);
        // nvcc gives other C++ files to the host's compiler.
        if (source->dialect == DIALECT_ANY && strcmp(source->language, "hip") == 0)
            source->language = "c++";
    }
    return true;
}
