#include "graph_run/driver/invocation.h"

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/compiler/flags.h"
#include "common/compiler/response_file.h"
#include "graph_run/abi/hiprt_protocol.h"
#include "graph_run/driver/nvcc_flags.h"

// As -x takes it, or null if the file is not a source. hipcc compiles all C++ as HIP.
static const char *language_of(const char *path)
{
    str extension = path_extension(str_from(path));
    if (STR_IS_ANY(extension, ".hip", ".cu", ".cuh", ".cpp", ".cc", ".cxx", ".C", ".c++"))
        return "hip";
    if (str_is(extension, ".c"))
        return "c";
    if (str_is(extension, ".s"))
        return "assembler";
    if (str_is(extension, ".S"))
        return "assembler-with-cpp";
    return NULL;
}

bool hipcc_invocation_takes_file(const char *path)
{
    return language_of(path) || STR_IS_ANY(path_extension(str_from(path)), ".o", ".a");
}

// A build for several GPUs runs as the default one if that is among them, and else as the first.
static void choose_gpu(struct hipcc_invocation *invocation, str targets, struct arena *arena)
{
    while (targets.length) {
        str target = str_next(&targets, ',');
        str name = str_next(&target, ':');
        if (STR_IS_ANY(name, "", "native", "gfx000"))
            continue;
        // These suffixes of an NVIDIA GPU only allow more instructions.
        if (str_starts(name, "sm_") && (str_ends(name, "a") || str_ends(name, "f")))
            name.length--;
        if (!invocation->gpu || str_is(name, HIPRT_DEFAULT_GPU))
            invocation->gpu = arena_copy(arena, name);
    }
}

static bool is_gpu_runtime(const struct flag *flag)
{
    if (flag->kind == FLAG_LIBRARY)
        return strcmp(flag->value, "amdhip64") == 0;
    str name = path_name(str_from(flag->value));
    return flag->kind == FLAG_OPERAND &&
           (str_starts(name, "libamdhip64.so") || str_starts(name, "libcudart"));
}

// Records what the driver itself needs to know of an option.
static void apply_option(struct hipcc_invocation *invocation, const struct flag *flag,
                         struct arena *arena)
{
    str name = flag->name;
    if (flag->kind == FLAG_GPU_ARCH)
        choose_gpu(invocation, str_from(flag->value), arena);
    else if (flag->kind == FLAG_OUTPUT)
        invocation->output = flag->value;
    else if (flag->kind == FLAG_COMPILE_ONLY)
        invocation->goal = MAX(invocation->goal, GOAL_OBJECTS);
    else if (flag->kind == FLAG_PREPROCESS_ONLY || flag->kind == FLAG_NO_OBJECT)
        invocation->goal = GOAL_OTHER;
    else if (flag->kind == FLAG_OPTIMIZATION)
        invocation->has_optimization_level = true;
    else if (flag->kind == FLAG_LIBRARY || STR_IS_ANY(name, "-Wl,", "-Xlinker", "-T"))
        invocation->has_other_inputs = true;
    else if (STR_IS_ANY(name, "-fgpu-rdc", "-fno-gpu-rdc"))
        invocation->is_relocatable = str_is(name, "-fgpu-rdc");
    else if (STR_IS_ANY(name, "-mwavefrontsize64", "-mno-wavefrontsize64"))
        invocation->has_wide_wavefronts = str_is(name, "-mwavefrontsize64");
    else if (STR_IS_ANY(name, "-g", "-g2", "-g3") || str_starts(name, "-ggdb") ||
             str_starts(name, "-gdwarf"))
        invocation->has_debug_level = true;
}

// Gives an option to the steps that need it.
static void forward_option(struct hipcc_invocation *invocation, const struct flag *flag,
                           const string_list *args)
{
    switch (flag->kind) {
    // The driver sets these itself.
    case FLAG_OUTPUT:
    case FLAG_COMPILE_ONLY:
    case FLAG_END_OF_OPTIONS:
    // These concern the GPU's own code, which is never generated.
    case FLAG_GPU_ARCH:
    case FLAG_HOST_ONLY:
    case FLAG_OFFLOAD:
    case FLAG_LTO:
    case FLAG_TO_LLVM:
    case FLAG_SAVE_TEMPS:
        break;
    case FLAG_HIP_LOCATION:
        flag_append(flag, args, &invocation->hip);
        break;
    case FLAG_DEPENDENCY_FILE:
        flag_append(flag, args, &invocation->dependencies);
        break;
    case FLAG_DEBUG:
    case FLAG_TIME_TRACE:
        flag_append(flag, args, &invocation->host);
        break;
    case FLAG_INSTRUMENTATION:
        flag_append(flag, args, &invocation->host);
        flag_append(flag, args, &invocation->link);
        break;
    case FLAG_STANDARD:
    case FLAG_MACRO:
    case FLAG_INCLUDE_FOLDER:
    case FLAG_FORCED_INCLUDE:
    case FLAG_TO_COMPILER:
        flag_append(flag, args, &invocation->compile);
        break;
    case FLAG_LIBRARY:
    case FLAG_LINKER:
        flag_append(flag, args, &invocation->link);
        break;
    default:
        flag_append(flag, args, &invocation->compile);
        flag_append(flag, args, &invocation->link);
    }
}

static enum source_dialect dialect_of(const char *path, const char *language)
{
    str name = str_from(language);
    if (str_is(name, "none"))
        name = str_drop(path_extension(str_from(path)), 1);
    if (STR_IS_ANY(name, "cu", "cuh", "cuda"))
        return DIALECT_CUDA;
    return str_is(name, "hip") ? DIALECT_HIP : DIALECT_ANY;
}

// `language` is the value of the last -x.
static void add_input(struct hipcc_invocation *invocation, const char *path, const char *language)
{
    // Some builds leave `-x hip` in force over their objects.
    bool is_binary = STR_IS_ANY(path_extension(str_from(path)), ".o", ".a", ".so");
    enum source_dialect dialect = dialect_of(path, language);
    if (is_binary || strcmp(language, "none") == 0)
        language = language_of(path);
    else if (dialect == DIALECT_CUDA)
        language = "hip";

    if (language)
        VEC_PUSH(&invocation->sources,
                 (struct hipcc_source){path, language, dialect, invocation->link.count});
    else
        invocation->has_other_inputs = true;
    VEC_PUSH(&invocation->link, path);
}

static bool read_flags(struct hipcc_invocation *invocation, const string_list *args,
                       struct arena *arena, struct error *error)
{
    const char *language = "none";
    struct flag_reader reader = {.args = args};
    struct flag flag;
    while (flag_next(&reader, &flag)) {
        if (flag.lacks_value)
            return error_set(error, "%.*s needs a value", STR_ARG(flag.name));
        if (flag.kind == FLAG_DEVICE_ONLY)
            return error_set(error, "%.*s asks for GPU code, which kernkit cannot build or load",
                             STR_ARG(flag.name));
        if (is_gpu_runtime(&flag))
            continue;
        if (flag.kind == FLAG_LANGUAGE) {
            language = flag.value;
        } else if (flag.kind == FLAG_OPERAND) {
            add_input(invocation, flag.value, language);
        } else {
            apply_option(invocation, &flag, arena);
            forward_option(invocation, &flag, args);
        }
    }
    return true;
}

// hipcc takes more flags from these variables. Those for the linker would be unused with -c.
static void add_flags_from_environment(string_list *args, struct arena *arena)
{
    bool links = !argv_contains(args, "-c");
    argv_split(str_from(text_or(getenv("HIPCC_COMPILE_FLAGS_APPEND"), "")), arena, args);
    if (links)
        argv_split(str_from(text_or(getenv("HIPCC_LINK_FLAGS_APPEND"), "")), arena, args);
}

// Preprocessed text and assembly may be named like a source, but an object or a program is not.
static bool check_output(const struct hipcc_invocation *invocation, struct error *error)
{
    const char *output = invocation->output;
    if (!output || !file_is_regular(output))
        return true;
    if (invocation->goal != GOAL_OTHER && language_of(output))
        return error_set(error, "%s is a source, and writing to it would lose it", output);
    VEC_EACH (input, &invocation->link)
        if (file_is_same(*input, output))
            return error_set(error, "%s is an input, and writing to it would lose it", output);
    return true;
}

bool hipcc_invocation_read(struct hipcc_invocation *invocation, const string_list *args,
                           struct arena *arena, struct error *error)
{
    *invocation = (struct hipcc_invocation){0};
    string_list expanded = {0}, translated = {0};
    bool ok = response_file_expand(args, RESPONSE_FILE_CONSUME, arena, &expanded, error);
    if (ok) {
        add_flags_from_environment(&expanded, arena);
        ok = nvcc_flags_translate(&expanded, arena, &translated, error) &&
             read_flags(invocation, &translated, arena, error);
    }
    VEC_FREE(&expanded);
    VEC_FREE(&translated);
    if (!invocation->sources.count && !invocation->has_other_inputs)
        invocation->goal = GOAL_OTHER;
    return ok && check_output(invocation, error);
}

void hipcc_invocation_choose_amd_gpu(struct hipcc_invocation *invocation, struct arena *arena)
{
    if (!invocation->gpu)
        choose_gpu(invocation, str_from(text_or(getenv("HCC_AMDGPU_TARGET"), "")), arena);
    invocation->gpu = text_or(invocation->gpu, HIPRT_DEFAULT_GPU);
}

void hipcc_invocation_free(struct hipcc_invocation *invocation)
{
    VEC_FREE(&invocation->sources);
    VEC_FREE(&invocation->compile);
    VEC_FREE(&invocation->host);
    VEC_FREE(&invocation->dependencies);
    VEC_FREE(&invocation->link);
    VEC_FREE(&invocation->hip);
}
