// `kernkit why`: explains the time of one template, header, kernel or unit.
#include "build_time/why/why.h"

#include "cli/analysis.h"
#include "cli/provenance.h"

enum {
    DEFAULT_HTML_ROWS = 100
};

static const struct command_option options[] = {
    {"kind", 0, "KIND",
     .help = "look only for a kernel_family, family, template, header, function_family, function, "
             "unit or step",
     .choices = "kernel_family|family|template|header|function_family|function|unit|step"},
    {0},
};

// `text` is the value of --kind, or null.
static bool parse_kind(const char *text, enum topic_kind *kind, struct error *error)
{
    *kind = TOPIC_ANY;
    if (!text)
        return true;
    for (enum topic_kind known = 0; known < TOPIC_ANY; known++) {
        if (strcmp(text, topic_keys[known]) == 0) {
            *kind = known;
            return true;
        }
    }
    return error_set(error,
                     "--kind must be kernel_family, family, template, header, function_family, "
                     "function, unit or step, not '%s'",
                     text);
}

static bool write_report(const struct analysis *analysis, const struct why *why,
                         struct error *error)
{
    if (analysis->output.format == FORMAT_JSON)
        return output_json(&analysis->output, why_json(why, analysis->report.top), error);
    struct document document = {0};
    size_t top = analysis->report.top;
    if (analysis->report.is_interactive)
        top = report_top(top, DEFAULT_HTML_ROWS);
    why_document(why, top, &document);
    return analysis_write_document(analysis, why->profile, &document, error);
}

static bool explain(const struct analysis *analysis, const struct profile *profile,
                    const struct query *query, enum topic_kind kind, struct error *error)
{
    struct why_index index = why_index_begin(profile);
    struct why why = {.profile = profile, .query = query, .index = &index};
    bool ok = why_find(&why, kind, error);
    if (ok) {
        why_explain(&why);
        ok = write_report(analysis, &why, error);
    }
    why_free(&why);
    why_index_free(&index);
    return ok;
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    struct analysis analysis;
    enum topic_kind kind = TOPIC_ANY;
    if (!arguments->operands.count || !*arguments->operands.items[0]) {
        error_set(error, "name a template, header, kernel or unit: kernkit why NAME [PATH...]");
        return EXIT_USAGE;
    }
    if (!parse_kind(arguments_value(arguments, "kind"), &kind, error) ||
        !analysis_choose(&analysis, context, arguments, error))
        return EXIT_USAGE;
    const struct query query = query_parse(arguments->operands.items[0], context->arena);
    const string_list name = {.items = arguments->operands.items, .count = 1};
    analysis.command = provenance_command(arguments->command_name, &name, context->arena);
    analysis.import.snapshots.focus = &query;
    const struct profile *profile = analysis_read(&analysis, arguments, 1, error);
    bool ok = profile && explain(&analysis, profile, &query, kind, error);
    analysis_free(&analysis);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}

const struct command command_why = {
    .name = "why",
    .summary = "Explain the time of one template, header, kernel or unit",
    .usage = "[OPTIONS] NAME [PATH...]",
    .description =
        "Shows what instantiates or includes it, what it instantiates or includes, where it is "
        "defined, and its time by unit and architecture. NAME is any part of a name, in which "
        "\"...\" matches anything. If several names match, they are listed. PATH is a build "
        "folder, traces or a snapshot; by default, the project's last profile.",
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
    .uses_profile_cache = true,
    .run = run,
};
