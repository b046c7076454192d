#include "cli/graph_cc.h"

#include "cli/output.h"
#include "graph_run/abi/hiprt_protocol.h"
#include "graph_run/driver/platform.h"

const struct command_option graph_compiler_options[] = {
    {"gpu", 0, "NAME",
     .help = "emulate this GPU (default: the flags' one, else " HIPRT_DEFAULT_GPU
             " or " HIPRT_DEFAULT_NVIDIA_GPU ")"},
    {"compiler", 0, "PATH", .help = "the hipcc, or a clang, to compile with (default: hipcc)",
     OPTION_PATH | OPTION_RUNS_CODE},
    {0},
};

static bool is_gpu_name(str name)
{
    if (str_cut_prefix(&name, "sm_"))
        return str_to_count(name, &(int64_t){0});
    if (!str_cut_prefix(&name, "gfx") || !name.length)
        return false;
    for (size_t i = 0; i < name.length; i++)
        if (!char_is_word(name.data[i]))
            return false;
    return true;
}

bool graph_choose_gpu(const struct arguments *arguments, const char **gpu, struct error *error)
{
    const char *name = arguments_value(arguments, "gpu");
    if (!name)
        return true;
    if (!is_gpu_name(str_from(name)))
        return error_set(error, "--gpu takes one GPU, such as gfx90a, gfx1030 or sm_80, not '%s'",
                         name);
    *gpu = name;
    return true;
}

bool graph_compiler_open(struct graph_compiler *compiler, const struct arguments *arguments,
                         struct arena *arena, struct error *error)
{
    *compiler = (struct graph_compiler){0};
    return hipcc_invocation_read(&compiler->invocation, &arguments->operands, arena, error) &&
           graph_choose_gpu(arguments, &compiler->invocation.gpu, error) &&
           toolchain_open(&compiler->toolchain,
                          arguments_setting(arguments, "compiler", arena).value,
                          &compiler->invocation.hip, arena, error) &&
           platform_choose(&compiler->toolchain, &compiler->invocation, error);
}

void graph_compiler_close(struct graph_compiler *compiler)
{
    toolchain_close(&compiler->toolchain);
    hipcc_invocation_free(&compiler->invocation);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    if (!arguments->operands.count) {
        error_set(
            error,
            "no arguments; pass those that hipcc takes, as in: kernkit graph cc -c kernels.hip");
        return EXIT_USAGE;
    }
    struct output output;
    if (!output_choose_json(&output, context, arguments, error))
        return EXIT_USAGE;
    int saved = output.format == FORMAT_JSON ? output_redirect_stdout() : -1;
    struct graph_compiler compiler;
    bool ok = graph_compiler_open(&compiler, arguments, context->arena, error) &&
              hipcc_run(&compiler.toolchain, &compiler.invocation, error);
    int compiler_status = compiler.toolchain.exit_status;
    graph_compiler_close(&compiler);
    output_restore_stdout(saved);
    if (!ok)
        return error->kind == ERROR_COMMAND_FAILED ? compiler_status : EXIT_USAGE;
    if (output.format == FORMAT_JSON &&
        !output_json(&output, json_pack("{si sb}", "schema", 1, "ok", true), error))
        return EXIT_USAGE;
    return EXIT_SUCCESS;
}

const struct command command_graph_cc = {
    .name = "graph cc",
    .summary = "Compile and link HIP or CUDA for the CPU, in place of hipcc or nvcc",
    .usage = "[OPTIONS] ARGUMENTS...",
    .description = "Takes their arguments, and builds objects, libraries and programs whose "
                   "kernels and graphs run on the CPU. `kernkit graph run ./program` runs such a "
                   "program with the checks on.",
    .examples =
        (const struct example[]){
            {"CXX='kernkit graph cc' cmake -B build", "configure a project to run without a GPU"},
            {"make HIPCC='kernkit graph cc'", "the same with make"},
            {"kernkit graph cc main.hip -o main", "build one program"},
            {0},
        },
    .options = (const struct command_option *const[]){graph_compiler_options, json_options, NULL},
    .takes_compiler_flags = true,
    .operands =
        (const struct command_option[]){{"arguments",
                                         .help = "the arguments that hipcc or nvcc would get",
                                         OPTION_FLAGS | OPTION_REPEATS},
                                        {0}},
    .schema = "graph-cc",
    .effect = EFFECT_NOT_A_TOOL,
    .run = run,
};
