// The command `kernkit graph compare`.
#include "cli/graph_advise.h"
#include "cli/provenance.h"
#include "cli/reporting.h"
#include "graph_advise/report/report.h"

static bool write_comparison(const struct reporting *reporting, const string_list *operands,
                             const struct graph_comparison *comparison, struct error *error)
{
    const struct output *output = &reporting->output;
    if (output->format == FORMAT_JSON)
        return output_json(output, graph_comparison_json(comparison, reporting->top), error);
    struct document document = {0};
    graph_comparison_document(comparison, reporting->top, output->format == FORMAT_HTML, &document);
    const char *after = comparison->devices[TRACE_AFTER]->process->path;
    document.provenance =
        provenance_of_files(provenance_command("graph compare", operands, &document.arena),
                            &(string_list){.items = &after, .count = 1}, &document.arena);
    return output_document(output, &document, error);
}

static bool compare(const struct reporting *reporting, const struct recording *before,
                    const struct recording *after, const struct arguments *arguments,
                    struct error *error)
{
    const char *step = arguments_value(arguments, "step");
    struct graph_advice advice[TRACE_SIDES] = {0};
    struct graph_comparison comparison = {0};
    bool ok = graph_advise(&advice[TRACE_BEFORE], before, step, error);
    if (ok)
        ok = graph_advise(&advice[TRACE_AFTER], after, step, error);
    if (ok)
        ok = graph_compare(&comparison, advice, error);
    if (ok)
        ok = write_comparison(reporting, &arguments->operands, &comparison, error);
    graph_comparison_free(&comparison);
    graph_advice_free(&advice[TRACE_BEFORE]);
    graph_advice_free(&advice[TRACE_AFTER]);
    return ok;
}

static struct recording *read_profile(const struct reporting *reporting, const char *path,
                                      struct error *error)
{
    string_list paths = {.items = &path, .count = 1};
    return recording_read(&paths, &reporting->trace_options, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct reporting reporting;
    if (arguments->operands.count != TRACE_SIDES) {
        error_set(error, "expected two profiles or folders: kernkit graph compare BEFORE AFTER");
        return EXIT_USAGE;
    }
    if (!reporting_choose(&reporting, context, arguments, error))
        return EXIT_USAGE;
    const char **paths = arguments->operands.items;
    struct recording *before = read_profile(&reporting, paths[TRACE_BEFORE], error);
    if (!before)
        return EXIT_USAGE;
    struct recording *after = read_profile(&reporting, paths[TRACE_AFTER], error);
    if (!after) {
        recording_free(before);
        return EXIT_USAGE;
    }
    bool ok = compare(&reporting, before, after, arguments, error);
    recording_free(before);
    recording_free(after);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_graph_compare = {
    .name = "graph compare",
    .summary = "Measure what a launch graph gained, from two GPU profiles",
    .usage = "[OPTIONS] BEFORE AFTER",
    .description =
        "Measures a step's speed-up on the GPU, since host timers overstate it. Warns if "
        "the two profiles do different work.",
    .examples =
        (const struct example[]){
            {"kernkit graph compare eager.json graphed.json", "measure the speed-up of a step"},
            {0},
        },
    .options = (const struct command_option *const[]){step_options, output_options, list_options,
                                                      reading_options, NULL},
    .operands =
        (const struct command_option[]){
            {"before", .help = "the profile without the graph", OPTION_PATH | OPTION_REQUIRED},
            {"after", .help = "the profile with the graph", OPTION_PATH | OPTION_REQUIRED},
            {0}},
    .schema = "graph-compare",
    .effect = EFFECT_READS,
    .run = run,
};
