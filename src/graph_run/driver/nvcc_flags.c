#include "graph_run/driver/nvcc_flags.h"

#include "common/base/argv.h"
#include "common/base/str.h"
#include "graph_run/abi/hiprt_protocol.h"

// Those up to NVCC_REPLACE have no value.
enum nvcc_action {
    NVCC_REFUSE,
    NVCC_REPLACE, // with the arguments in `text`
    NVCC_IGNORE,
    NVCC_ARCHITECTURE,
    NVCC_FORWARD, // the value is a list of the host compiler's flags
    NVCC_PREFIX,  // the value is a list, and `text` goes before each item
    NVCC_SWITCH,  // the value "true" or "per-thread" stands for `text`
    NVCC_UNLESS,  // the value "false" does
};

static const struct nvcc_translation {
    const char *name, *other_name; // the second may be null
    enum nvcc_action action;
    const char *text;
} options[] = {
    {"-arch", "--gpu-architecture", NVCC_ARCHITECTURE, NULL},
    {"-gencode", "--generate-code", NVCC_ARCHITECTURE, NULL},
    {"-Xcompiler", "--compiler-options", NVCC_FORWARD, NULL},
    {"--linker-options", NULL, NVCC_PREFIX, "-Wl,"},
    {"--include-path", NULL, NVCC_PREFIX, "-I"},
    {"--define-macro", NULL, NVCC_PREFIX, "-D"},
    {"-rdc", "--relocatable-device-code", NVCC_SWITCH, "-fgpu-rdc"},
    {"-default-stream", "--default-stream", NVCC_SWITCH, "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1"},
    {"-fmad", "--fmad", NVCC_UNLESS, "-ffp-contract=off"},
    {"-dc", "--device-c", NVCC_REPLACE, "-fgpu-rdc -c"},
    {"-dw", "--device-w", NVCC_REPLACE, "-c"},
    {"-dlink", "--device-link", NVCC_REFUSE, NULL},
    {"-ptx", "--ptx", NVCC_REFUSE, NULL},
    {"-cubin", "--cubin", NVCC_REFUSE, NULL},
    {"-fatbin", "--fatbin", NVCC_REFUSE, NULL},
    {"-G", "--device-debug", NVCC_REPLACE, ""},
    {"-lineinfo", "--generate-line-info", NVCC_REPLACE, ""},
    {"-use_fast_math", "--use_fast_math", NVCC_REPLACE, ""},
    {"-extended-lambda", "--extended-lambda", NVCC_REPLACE, ""},
    {"-expt-extended-lambda", "--expt-extended-lambda", NVCC_REPLACE, ""},
    {"-expt-relaxed-constexpr", "--expt-relaxed-constexpr", NVCC_REPLACE, ""},
    {"-res-usage", "--resource-usage", NVCC_REPLACE, ""},
    {"-Wno-deprecated-gpu-targets", "--Wno-deprecated-gpu-targets", NVCC_REPLACE, ""},
    {"-allow-unsupported-compiler", "--allow-unsupported-compiler", NVCC_REPLACE, ""},
    {"-forward-unknown-to-host-compiler", "--forward-unknown-to-host-compiler", NVCC_REPLACE, ""},
    {"-lcudart", "-lcudart_static", NVCC_REPLACE, ""},
    {"-lcuda", "-lcudadevrt", NVCC_REPLACE, ""},
    {"-code", "--gpu-code", NVCC_IGNORE, NULL},
    {"-ccbin", "--compiler-bindir", NVCC_IGNORE, NULL},
    {"-cudart", "--cudart", NVCC_IGNORE, NULL},
    {"-Xptxas", "--ptxas-options", NVCC_IGNORE, NULL},
    {"-Xnvlink", "--nvlink-options", NVCC_IGNORE, NULL},
    {"-Xcudafe", "-Xfatbin", NVCC_IGNORE, NULL},
    {"-maxrregcount", "--maxrregcount", NVCC_IGNORE, NULL},
    {"-diag-suppress", "--diag-suppress", NVCC_IGNORE, NULL},
    {"-prec-div", "--prec-div", NVCC_IGNORE, NULL},
    {"-prec-sqrt", "--prec-sqrt", NVCC_IGNORE, NULL},
    {"-ftz", "--ftz", NVCC_IGNORE, NULL},
    {"--threads", "--split-compile", NVCC_IGNORE, NULL},
};

bool nvcc_is_gpu(const char *name)
{
    return name && str_starts(str_from(name), "sm_");
}

static const struct nvcc_translation *find_option(str name)
{
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (STR_IS_ANY(name, options[i].name, options[i].other_name))
            return &options[i];
    return NULL;
}

// The value is such as "sm_90a", "arch=compute_80,code=sm_80" or "native".
static const char *gpu_in(str value, struct arena *arena)
{
    str_next(&value, '_');
    str digits = str_take_while(&value, char_is_digit);
    if (!digits.length)
        return HIPRT_DEFAULT_NVIDIA_GPU;
    return arena_printf(arena, "sm_%.*s", STR_ARG(digits));
}

static void translate(const struct nvcc_translation *option, str value, struct arena *arena,
                      string_list *out)
{
    if (option->action == NVCC_REPLACE)
        argv_split(str_from(option->text), arena, out);
    if (option->action == NVCC_ARCHITECTURE)
        VEC_PUSH(out, arena_printf(arena, "--offload-arch=%s", gpu_in(value, arena)));
    if (option->action == NVCC_SWITCH && STR_IS_ANY(value, "true", "per-thread"))
        VEC_PUSH(out, option->text);
    if (option->action == NVCC_UNLESS && str_is(value, "false"))
        VEC_PUSH(out, option->text);
    while (option->action == NVCC_FORWARD && value.length)
        argv_split(str_next(&value, ','), arena, out);
    while (option->action == NVCC_PREFIX && value.length) {
        str item = str_next(&value, ',');
        VEC_PUSH(out, arena_printf(arena, "%s%.*s", option->text, STR_ARG(item)));
    }
}

bool nvcc_flags_translate(const string_list *args, struct arena *arena, string_list *translated,
                          struct error *error)
{
    for (size_t i = 0; i < args->count; i++) {
        const char *arg = args->items[i];
        str value = str_from(arg);
        const struct nvcc_translation *option = find_option(str_next(&value, '='));
        if (!option) {
            VEC_PUSH(translated, arg);
            continue;
        }
        if (option->action == NVCC_REFUSE)
            return error_set(error, "%s asks for GPU code, which kernkit cannot build or load",
                             arg);
        if (option->action > NVCC_REPLACE && !strchr(arg, '=')) {
            i++;
            if (i == args->count)
                return error_set(error, "%s needs a value", arg);
            value = str_from(args->items[i]);
        }
        translate(option, value, arena, translated);
    }
    return true;
}
