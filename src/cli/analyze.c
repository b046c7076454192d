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
        "Reads the traces of clang, nvcc and lld, ninja's log, and snapshots. It shows what to\n"
        "change, what the build waits for, and where the time goes: by architecture, phase, unit,\n"
        "template, header, function and LLVM pass.",
    .examples =
        (const struct example[]){
            {"kernkit analyze build", "every trace in a build tree"},
            {"kernkit analyze build -o report.html", "a report to explore and share"},
            {"kernkit analyze build --save main.db", "keep the analysis, for `why` and `diff`"},
            {"kernkit analyze gemm.cpp.json --format json --top 0", "everything about one trace"},
            {0},
        },
    .options = (const struct option *const[]){output_options, list_options, report_options,
                                              reading_options, NULL},
    .run = run,
};
