#include "graph_run/driver/unit.h"

#include "common/base/argv.h"
#include "common/base/cpu.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "graph_run/abi/hiprt_protocol.h"
#include "graph_run/lower/lower.h"

typedef bool lower_pass(str text, const struct lower_options *options, struct buffer *out,
                        struct error *error);

static const char *gpu_of(const struct hipcc_invocation *invocation)
{
    return text_or(invocation->gpu, HIPRT_DEFAULT_GPU);
}

// From gfx10 on, whose names have four digits, wavefronts have 32 threads.
static unsigned wave_size(const struct hipcc_invocation *invocation)
{
    if (str_starts(str_from(gpu_of(invocation)), "gfx1") && !invocation->has_wide_wavefronts)
        return 32;
    return 64;
}

static void begin_command(const struct toolchain *toolchain,
                          const struct hipcc_invocation *invocation, const char *language,
                          string_list *command)
{
    toolchain_begin_compile(toolchain, command);
    if (strcmp(language, "hip") == 0)
        ARGV_ADD(command, arena_printf(toolchain->arena, "--offload-arch=%s", gpu_of(invocation)),
                 "-nogpulib", toolchain->standard);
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
    if (!file_write(marker, (str){id, strlen(id) + 1}, error))
        return false;
    string_list command = {0};
    unit_begin_host_command(job->toolchain, job->invocation, "hip", &command);
    add_dependency_flags(job, &command);
    ARGV_ADD(&command, "-Xclang", "-fcuda-include-gpubinary", "-Xclang", marker);
    // By itself, this flag only makes clang mark the lifetimes of locals at -O0 too.
    ARGV_ADD(&command, "-Xclang", "-fsanitize-address-use-after-scope", "-S", "-emit-llvm");
    return run_pass(job, &command, id, output, error);
}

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

static bool emit_device_ir(const struct unit_job *job, const char *id, const char *output,
                           struct error *error)
{
    string_list command = {0};
    begin_device_command(job, &command);
    // The host pass has already printed the warnings.
    ARGV_ADD(&command, "-w", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes",
             "-gline-tables-only");
    return run_pass(job, &command, id, output, error);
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
        .gpu = gpu_of(job->invocation),
        .wave_size = wave_size(job->invocation),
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
