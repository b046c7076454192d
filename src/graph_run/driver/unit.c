#include "graph_run/driver/unit.h"

#include "common/base/argv.h"
#include "common/base/cpu.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/compiler/flags.h"
#include "graph_run/abi/hiprt_protocol.h"
#include "graph_run/driver/inline_ptx.h"
#include "graph_run/lower/lower.h"

typedef bool lower_pass(str text, const struct lower_options *options, struct buffer *out,
                        struct error *error);

// From gfx10 on, whose names have four digits, wavefronts have 32 threads.
static unsigned wave_size(const struct unit_job *job)
{
    const struct hipcc_invocation *invocation = job->invocation;
    if (job->toolchain->is_for_cuda)
        return 32;
    if (str_starts(str_from(invocation->gpu), "gfx1") && !invocation->has_wide_wavefronts)
        return 32;
    return 64;
}

// CUDA is compiled as HIP for an AMD GPU, with kernkit's headers in place of HIP's. `gpu` is sm_NN.
static void add_cuda_flags(const struct toolchain *toolchain, const char *gpu, string_list *command)
{
    ARGV_ADD(command, "--offload-arch=gfx90a", "-nogpuinc", "-nogpulib", "-fhip-new-launch-api",
             arena_printf(toolchain->arena, "-D__CUDA_ARCH_LIST__=%s0", gpu + strlen("sm_")),
             "-include",
             path_join(toolchain->arena, toolchain->runtime_folder, "client/cuda/cuda_runtime.h"));
}

static void begin_command(const struct toolchain *toolchain,
                          const struct hipcc_invocation *invocation, const char *language,
                          string_list *command)
{
    toolchain_begin_compile(toolchain, command);
    bool is_for_gpu = strcmp(language, "hip") == 0;
    if (is_for_gpu && toolchain->is_for_cuda)
        add_cuda_flags(toolchain, invocation->gpu, command);
    else if (is_for_gpu)
        ARGV_ADD(command, arena_printf(toolchain->arena, "--offload-arch=%s", invocation->gpu),
                 "-nogpulib");
    if (is_for_gpu || (toolchain->is_for_cuda && strcmp(language, "c++") == 0))
        ARGV_ADD(command, toolchain->standard);
    if (!invocation->has_optimization_level)
        ARGV_ADD(command, "-O3");
    argv_add_all(command, &invocation->compile);
}

void unit_begin_host_command(const struct toolchain *toolchain,
                             const struct hipcc_invocation *invocation, const char *language,
                             string_list *command)
{
    begin_command(toolchain, invocation, language, command);
    argv_add_all(command, &invocation->host);
    // Findings name the line of a call, which a tail call would remove from the stack.
    ARGV_ADD(command, "--cuda-host-only", "-fno-optimize-sibling-calls");
    if (!invocation->has_debug_level)
        ARGV_ADD(command, "-gline-tables-only");
}

static const char *scratch(const struct unit_job *job, const char *name)
{
    return cache_scratch(&job->toolchain->cache, name);
}

static const char *compile_failure(const struct unit_job *job)
{
    return arena_printf(job->toolchain->arena, "%s did not compile", job->source->path);
}

// Adds the source and the flags that the host and device passes must share. `id` is the module's,
// or null if the source is not HIP.
static void add_source(const struct unit_job *job, const char *id, string_list *command)
{
    // Some versions of clang's driver drop -cuid from a host-only pass.
    if (id)
        ARGV_ADD(command, "-Xclang", arena_printf(job->toolchain->arena, "-cuid=%s", id));
    if (id && job->invocation->is_relocatable)
        ARGV_ADD(command, "-Xclang", "-fgpu-rdc");
    ARGV_ADD(command, "-x", job->source->language, job->source->path);
}

static bool run_pass(const struct unit_job *job, string_list *command, const char *id,
                     const char *output, struct error *error)
{
    add_source(job, id, command);
    ARGV_ADD(command, "-o", output);
    return toolchain_run(job->toolchain, command, compile_failure(job), error);
}

// The compiler would name the dependency file and its target after the temporary object.
static void add_dependency_flags(const struct unit_job *job, string_list *command)
{
    const string_list *flags = &job->invocation->dependencies;
    if (job->is_for_cache || !flags->count)
        return;
    argv_add_all(command, flags);
    if (!argv_suffix(flags, "-MF"))
        ARGV_ADD(command, "-MF",
                 arena_printf(job->toolchain->arena, "%.*s.d",
                              STR_ARG(path_stem(str_from(job->output)))));
    if (!argv_suffix(flags, "-MT") && !argv_suffix(flags, "-MQ"))
        ARGV_ADD(command, "-MQ", job->output);
}

static bool compile_plain(const struct unit_job *job, struct error *error)
{
    string_list command = {0};
    unit_begin_host_command(job->toolchain, job->invocation, job->source->language, &command);
    add_dependency_flags(job, &command);
    ARGV_ADD(&command, "-c");
    return run_pass(job, &command, NULL, job->output, error);
}

static bool emit_host_ir(const struct unit_job *job, const char *id, const char *output,
                         struct error *error)
{
    // The module's id is embedded where the GPU binary would be.
    const char *marker = scratch(job, "module");
    if (id && !file_write(marker, (str){id, strlen(id) + 1}, error))
        return false;
    string_list command = {0};
    unit_begin_host_command(job->toolchain, job->invocation, job->source->language, &command);
    add_dependency_flags(job, &command);
    if (id)
        ARGV_ADD(&command, "-Xclang", "-fcuda-include-gpubinary", "-Xclang", marker);
    // By itself, this flag only makes clang mark the lifetimes of locals at -O0 too.
    ARGV_ADD(&command, "-Xclang", "-fsanitize-address-use-after-scope", "-S", "-emit-llvm");
    return run_pass(job, &command, id, output, error);
}

// `id` is null for a source with no kernels.
static bool compile_host(const struct unit_job *job, const char *id, const char *output,
                         struct error *error)
{
    struct arena arena = {0};
    struct buffer lowered = {0};
    const char *path = scratch(job, "host.ll");
    str text;
    bool ok = emit_host_ir(job, id, path, error) && file_read(path, &arena, &text, error);
    if (ok) {
        lower_host(text, &lowered);
        ok = file_write(path, buffer_str(&lowered), error);
    }
    arena_free(&arena);
    buffer_free(&lowered);
    if (!ok)
        return false;
    string_list command = {0};
    unit_begin_host_command(job->toolchain, job->invocation, "ir", &command);
    ARGV_ADD(&command, "-w", "-Xclang", "-disable-llvm-passes", "-c", "-x", "ir", path, "-o",
             output);
    return toolchain_run(job->toolchain, &command, compile_failure(job), error);
}

static void begin_device_command(const struct unit_job *job, string_list *command)
{
    begin_command(job->toolchain, job->invocation, "hip", command);
    ARGV_ADD(command, "--cuda-device-only", "-O2");
}

static bool run_device_pass(const struct unit_job *job, const char *id, const char *output,
                            struct error *error)
{
    string_list command = {0};
    begin_device_command(job, &command);
    // The host pass has already printed the warnings.
    ARGV_ADD(&command, "-w", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes",
             "-gline-tables-only");
    return run_pass(job, &command, id, output, error);
}

// clang takes no preprocessed source for a device pass, so it gets an ordinary one, with none of
// the flags that have already had their effect.
static bool run_preprocessed_device_pass(const struct unit_job *job, const char *path,
                                         const char *id, const char *output, struct error *error)
{
    struct hipcc_invocation invocation = *job->invocation;
    invocation.compile = (string_list){0};
    struct flag_reader reader = {.args = &job->invocation->compile};
    for (struct flag flag; flag_next(&reader, &flag);)
        if (flag.kind != FLAG_MACRO && flag.kind != FLAG_FORCED_INCLUDE)
            flag_append(&flag, reader.args, &invocation.compile);
    ARGV_ADD(&invocation.compile, "-D__CUDA_RUNTIME_H__");
    struct hipcc_source source = {.path = path, .language = "hip"};
    bool ok = run_device_pass(
        &(struct unit_job){job->toolchain, &invocation, &source, output, true}, id, output, error);
    VEC_FREE(&invocation.compile);
    return ok;
}

static bool emit_device_ir(const struct unit_job *job, const char *id, const char *output,
                           struct error *error)
{
    if (!job->toolchain->is_for_cuda)
        return run_device_pass(job, id, output, error);
    struct arena arena = {0};
    struct buffer replaced = {0};
    const char *path = scratch(job, "without-ptx.cu");
    string_list command = {0};
    begin_device_command(job, &command);
    ARGV_ADD(&command, "-w", "-E");
    str text;
    bool ok = run_pass(job, &command, NULL, path, error) && file_read(path, &arena, &text, error);
    if (ok && inline_ptx_replace(text, &arena, &replaced))
        ok = file_write(path, buffer_str(&replaced), error) &&
             run_preprocessed_device_pass(job, path, id, output, error);
    else if (ok)
        ok = run_device_pass(job, id, output, error);
    arena_free(&arena);
    buffer_free(&replaced);
    return ok;
}

// Rewrites the IR in `input`, and gives the result to clang with `flags`.
static bool lower(const struct unit_job *job, lower_pass *pass, const struct lower_options *options,
                  const char *input, const char *const *flags, struct error *error)
{
    struct arena arena = {0};
    struct buffer lowered = {0};
    const char *path = scratch(job, "lowered.ll");
    str text;
    bool ok = file_read(input, &arena, &text, error) && pass(text, options, &lowered, error) &&
              file_write(path, buffer_str(&lowered), error);
    arena_free(&arena);
    buffer_free(&lowered);
    if (!ok)
        return false;
    string_list command = {0};
    ARGV_ADD(&command, job->toolchain->clang, "-w", "-O2", "-fPIC", "-x", "ir", path);
    if (options->needs_avx2)
        ARGV_ADD(&command, "-march=x86-64-v3");
    argv_add(&command, flags);
    return toolchain_run(job->toolchain, &command,
                         arena_printf(job->toolchain->arena,
                                      "kernkit could not translate the kernels of %s for the CPU",
                                      job->source->path),
                         error);
}

static bool compile_device(const struct unit_job *job, const char *id, const char *output,
                           struct error *error)
{
    bool sanitizes = toolchain_sanitizes_threads();
    struct lower_options options = {
        .id = id,
        .gpu = job->invocation->gpu,
        .wave_size = wave_size(job),
        .is_relocatable = job->invocation->is_relocatable,
        .needs_avx2 = cpu_has_avx2(),
        .runtime_symbols = &job->toolchain->runtime_symbols,
        .attributes = sanitizes ? "sanitize_thread" : "",
    };
    const char *raw = scratch(job, "device.ll");
    const char *optimized = scratch(job, "optimized.ll");
    // Vectorization would merge accesses that the checks must see separately.
    const char *const optimize[] = {
        "-fno-vectorize", "-fno-slp-vectorize", "-S", "-emit-llvm", "-o", optimized, NULL};
    const char *const assemble[] = {"-c", "-o", output, sanitizes ? "-fsanitize=thread" : NULL,
                                    NULL};
    return emit_device_ir(job, id, raw, error) &&
           lower(job, lower_retarget, &options, raw, optimize, error) &&
           lower(job, lower_finish, &options, optimized, assemble, error);
}

// One source may be compiled twice for one program, with other flags or to another object.
static const char *module_id(const struct unit_job *job)
{
    struct arena *arena = job->toolchain->arena;
    string_list parts = {0};
    ARGV_ADD(&parts, path_absolute(arena, job->source->path));
    if (job->invocation->goal == GOAL_OBJECTS)
        ARGV_ADD(&parts, job->output);
    argv_add_all(&parts, &job->invocation->compile);
    const char *id = arena_printf(arena, HIPRT_MODULE_PREFIX "%s", cache_key(arena, &parts));
    VEC_FREE(&parts);
    return id;
}

bool unit_compile(const struct unit_job *job, struct error *error)
{
    if (strcmp(job->source->language, "c++") == 0 && job->toolchain->is_for_cuda)
        return compile_host(job, NULL, job->output, error);
    if (strcmp(job->source->language, "hip") != 0)
        return compile_plain(job, error);
    const char *id = module_id(job);
    const char *host = scratch(job, "host.o");
    const char *device = scratch(job, "device.o");
    return compile_host(job, id, host, error) && compile_device(job, id, device, error) &&
           toolchain_merge_objects(job->toolchain, host, device, job->output, error);
}

bool unit_list_inputs(const struct unit_job *job, string_list *inputs, struct error *error)
{
    const char *language = job->source->language;
    string_list host = {0}, device = {0};
    unit_begin_host_command(job->toolchain, job->invocation, language, &host);
    add_source(job, NULL, &host);
    if (!toolchain_list_inputs(job->toolchain, &host, compile_failure(job), inputs, error))
        return false;
    if (strcmp(language, "hip") != 0)
        return true;
    begin_device_command(job, &device);
    add_source(job, NULL, &device);
    return toolchain_list_inputs(job->toolchain, &device, compile_failure(job), inputs, error);
}
