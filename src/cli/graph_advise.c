// The command `kernkit graph advise`.
#include "cli/graph_advise.h"
#include "cli/provenance.h"
#include "cli/reporting.h"
#include "graph_advise/report/report.h"

const struct command_option step_options[] = {
    {"step", 0, "NAME", .help = "the range that marks each step"},
    {0},
};

static bool write_advice(const struct reporting *reporting, const string_list *operands,
                         const struct graph_advice *advice, struct error *error)
{
    const struct output *output = &reporting->output;
    if (output->format == FORMAT_JSON)
        return output_json(output, graph_advice_json(advice, reporting->top), error);
    struct document document = {0};
    graph_advice_document(advice, reporting->top, output->format == FORMAT_HTML, &document);
    struct arena *arena = &document.arena;
    string_list files = {0};
    VEC_EACH (device, &advice->devices)
        ARENA_PUSH(arena, &files, device->process->path);
    document.provenance =
        provenance_of_files(provenance_command("graph advise", operands, arena), &files, arena);
    return output_document(output, &document, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct reporting reporting;
    if (!arguments->operands.count) {
        error_set(error,
                  "expected a profile or a folder of profiles: kernkit graph advise TRACE...");
        return EXIT_USAGE;
    }
    if (!reporting_choose(&reporting, context, arguments, error))
        return EXIT_USAGE;
    struct recording *recording =
        recording_read(&arguments->operands, &reporting.trace_options, error);
    if (!recording)
        return EXIT_USAGE;
    struct graph_advice advice;
    bool ok = graph_advise(&advice, recording, arguments_value(arguments, "step"), error);
    if (ok)
        ok = write_advice(&reporting, &arguments->operands, &advice, error);
    graph_advice_free(&advice);
    recording_free(recording);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_graph_advise = {
    .name = "graph advise",
    .summary = "Say whether a launch graph would help, from a GPU profile",
    .usage = "[OPTIONS] TRACE...",
    .description =
        "Reads profiles of PyTorch, JAX, Nsight Systems and rocprof. Gives the speed-up with the "
        "profiler off, the code to write, and what blocks it.",
    .examples =
        (const struct example[]){
            {"kernkit graph advise trace.json.gz", "analyse a PyTorch trace"},
            {"kernkit graph advise report.sqlite -o step.html", "also draw a step"},
            {"kernkit graph advise results.db --step solve", "name the step"},
            {0},
        },
    .options = (const struct command_option *const[]){step_options, output_options, list_options,
                                                      reading_options, NULL},
    .operands =
        (const struct command_option[]){{"traces", .help = "profile files, or folders of them",
                                         OPTION_PATH | OPTION_REPEATS | OPTION_REQUIRED},
                                        {0}},
    .schema = "graph-advise",
    .effect = EFFECT_READS,
    .run = run,
};
