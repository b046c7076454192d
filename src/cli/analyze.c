#include "compile/analyze.h"
#include "cli/analysis.h"

static int run(const struct arguments *arguments, struct arena *arena, struct error *error)
{
    struct analysis analysis;
    if (!arguments->operands.count) {
        error_set(error, "name a trace, or a folder that has some: kernkit analyze PATH...");
        return EXIT_USAGE;
    }
    if (!analysis_choose(&analysis, arguments, arena, error))
        return EXIT_USAGE;
    struct profile *profile = analyze_paths(&arguments->operands, &analysis.reading, error);
    bool ok = profile && analysis_write(&analysis, profile, error);
    profile_free(profile);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_analyze = {
    .name = "analyze",
    .summary = "Report on compile-time traces that you already have",
    .usage = "[OPTIONS] PATH...",
    .description =
        "Reads the traces of clang, nvcc and lld from files, folders and build trees, plain or\n"
        "compressed, and shows where the time goes: by architecture, phase, unit, template,\n"
        "header, function and LLVM pass.",
    .examples =
        (const struct example[]){
            {"kernkit analyze build", "every trace in a build tree"},
            {"kernkit analyze build -o report.md", "a longer report, to share"},
            {"kernkit analyze gemm.cpp.json --format json --top 0", "everything about one trace"},
            {0},
        },
    .options = (const struct option *const[]){output_options, analysis_options, NULL},
    .run = run,
};
