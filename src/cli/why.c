#include "build_time/why/why.h"

#include "cli/analysis.h"

enum {
    BROWSED_ROWS = 100
};

static const struct command_option options[] = {
    {"kind", 0, "KIND",
     .help = "look only for a family, template, header, function_family, function, unit or step",
     .choices = "family|template|header|function_family|function|unit|step"},
    {0},
};

static bool choose_kind(const char *word, enum topic_kind *kind, struct error *error)
{
    for (*kind = 0; *kind < TOPIC_ANY; ++*kind)
        if (word && strcmp(word, topic_keys[*kind]) == 0)
            return true;
    return !word || error_set(error,
                              "--kind must be family, template, header, function_family, function, "
                              "unit or step, not '%s'",
                              word);
}

static bool answer(const struct analysis *analysis, const struct why *why, struct error *error)
{
    if (analysis->output.format == FORMAT_JSON)
        return output_json(&analysis->output, why_json(why, analysis->report.top), error);
    struct document document = {0};
    size_t usual = analysis->report.is_interactive ? BROWSED_ROWS : REPORT_USUAL_TOP;
    why_document(why, report_top(analysis->report.top, usual), &document);
    return output_document(&analysis->output, &document, error);
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct analysis analysis;
    enum topic_kind kind = TOPIC_ANY;
    if (!arguments->operands.count || !*arguments->operands.items[0]) {
        error_set(error, "name a template, header, kernel or unit: kernkit why NAME [PATH...]");
        return EXIT_USAGE;
    }
    if (!choose_kind(arguments_value(arguments, "kind"), &kind, error) ||
        !analysis_choose(&analysis, context, arguments, error))
        return EXIT_USAGE;
    const struct query query = query_parse(arguments->operands.items[0], context->arena);
    analysis.import.snapshots.focus = &query;
    const struct profile *profile = analysis_read(&analysis, arguments, 1, error);
    struct why why = {0};
    bool ok = profile && why_find(&why, profile, &query, kind, error);
    if (ok)
        why_explain(&why);
    ok = ok && answer(&analysis, &why, error);
    why_free(&why);
    analysis_free(&analysis);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_why = {
    .name = "why",
    .summary = "Explain the time of one template, header, kernel or unit",
    .usage = "[OPTIONS] NAME [PATH...]",
    .description =
        "Shows its costliest members, what asks for it and what it asks for, its source lines, and "
        "the units and architectures that pay for it. NAME is any part of a name, in which \"...\" "
        "stands for anything. If several match, they are listed. PATH is a build folder, traces or "
        "a snapshot; by default, the project's last profile.",
    .examples =
        (const struct example[]){
            {"kernkit why static_for", "a family of templates, in the last profile"},
            {"kernkit why gemm.hpp build", "a header, and what touching it rebuilds"},
            {"kernkit why 'Tile<...128, 64' main.db", "one instantiation, in a snapshot"},
            {0},
        },
    .options = (const struct command_option *const[]){options, output_options, list_options,
                                                      reading_options, NULL},
    .operands =
        (const struct command_option[]){
            {"name",
             .help = "any part of the name of a template, header, kernel, unit or build step",
             OPTION_REQUIRED},
            {"paths", .help = "build folders, traces or snapshots (default: the last profile)",
             OPTION_PATH | OPTION_REPEATS},
            {0}},
    .schema = "why",
    .effect = EFFECT_READS,
    .keeps_input = true,
    .run = run,
};
