#include "cli/reporting.h"
#include "graph_advise/report/report.h"

static bool compare(const struct reporting *reporting, const struct graph_advice *advice,
                    struct error *error)
{
    const struct output *output = &reporting->output;
    struct graph_comparison comparison;
    bool ok = graph_compare(&comparison, advice, error);
    if (ok && output->format == FORMAT_JSON) {
        ok = output_json(output, graph_comparison_json(&comparison, reporting->top), error);
    } else if (ok) {
        struct document document = {0};
        graph_comparison_document(&comparison, reporting->top, output->format == FORMAT_HTML,
                                  &document);
        ok = output_document(output, &document, error);
    }
    graph_comparison_free(&comparison);
    return ok;
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct reporting reporting;
    if (arguments->operands.count != TRACE_SIDES) {
        error_set(error, "name two profiles, or two folders: kernkit graph compare BEFORE AFTER");
        return EXIT_USAGE;
    }
    struct recording *recordings[TRACE_SIDES] = {0};
    struct graph_advice advice[TRACE_SIDES] = {0};
    bool ok = reporting_choose(&reporting, context, arguments, error);
    for (int side = 0; ok && side < TRACE_SIDES; side++) {
        recordings[side] = recording_read(&(string_list){&arguments->operands.items[side], 1, 0},
                                          &reporting.trace_options, error);
        ok = recordings[side] != NULL;
        if (ok)
            graph_advise(&advice[side], recordings[side]);
    }
    ok = ok && compare(&reporting, advice, error);
    for (int side = 0; side < TRACE_SIDES; side++) {
        graph_advice_free(&advice[side]);
        recording_free(recordings[side]);
    }
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_graph_compare = {
    .name = "graph compare",
    .summary = "Measure what a launch graph gained, from two GPU profiles",
    .usage = "[OPTIONS] BEFORE AFTER",
    .description =
        "Gives the speed-up of a step as the GPU saw it: with a graph the host runs ahead, and its "
        "own timers flatter. It warns when the two profiles do materially different work.",
    .examples =
        (const struct example[]){
            {"kernkit graph compare eager.json graphed.json", "the real speed-up of a step"},
            {0},
        },
    .options =
        (const struct command_option *const[]){output_options, list_options, reading_options, NULL},
    .operands =
        (const struct command_option[]){
            {"before", .help = "the profile without the graph", OPTION_PATH | OPTION_REQUIRED},
            {"after", .help = "the profile with it", OPTION_PATH | OPTION_REQUIRED},
            {0}},
    .schema = "graph-compare",
    .effect = EFFECT_READS,
    .run = run,
};
