#include "cli/analysis.h"
#include "graph_advise/report/report.h"

static bool write_advice(const struct analysis *analysis, const struct graph_advice *advice,
                         struct error *error)
{
    const struct output *output = &analysis->output;
    if (output->format == FORMAT_JSON)
        return output_json(output, graph_advice_json(advice, analysis->report.top), error);
    struct document document = {0};
    graph_advice_document(advice, analysis->report.top, output->format == FORMAT_HTML, &document);
    return output_document(output, &document, error);
}

static int run(const struct arguments *arguments, struct arena *arena, struct error *error)
{
    struct analysis analysis;
    if (!arguments->operands.count) {
        error_set(error, "name a profile, or a folder of them: kernkit graph advise TRACE...");
        return EXIT_USAGE;
    }
    if (!analysis_choose(&analysis, arguments, arena, error))
        return EXIT_USAGE;
    struct recording *recording =
        recording_read(&arguments->operands, &analysis.reading.reading, error);
    if (!recording)
        return EXIT_USAGE;
    struct graph_advice advice;
    graph_advise(&advice, recording);
    bool ok = write_advice(&analysis, &advice, error);
    graph_advice_free(&advice);
    recording_free(recording);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_graph_advise = {
    .name = "graph advise",
    .summary = "Say whether a launch graph would help, from a GPU profile",
    .usage = "[OPTIONS] TRACE...",
    .description = "Reads traces of PyTorch's profiler, SQLite exports of Nsight Systems, and "
                   "rocprofv3's JSON and CSV. For each process and device it gives a verdict, the "
                   "step to capture, what blocks the capture, what it would save, and an audit of "
                   "the graphs that are already in use.",
    .examples =
        (const struct example[]){
            {"kernkit graph advise trace.json.gz", "a trace of PyTorch's profiler"},
            {"kernkit graph advise report.sqlite -o step.html", "with a drawing of one step"},
            {"kernkit graph advise rocprof-output/", "all the CSV files of a run"},
            {0},
        },
    .options =
        (const struct command_option *const[]){output_options, list_options, reading_options, NULL},
    .operands =
        (const struct command_option[]){{"traces", .help = "a profiler's files, or folders of them",
                                         OPTION_PATH | OPTION_REPEATS | OPTION_REQUIRED},
                                        {0}},
    .schema = "graph-advise",
    .effect = EFFECT_READS,
    .run = run,
};
