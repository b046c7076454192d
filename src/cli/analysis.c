#include "cli/analysis.h"

#include <unistd.h>

#include "build_time/import/profile_cache.h"
#include "build_time/report/perfetto.h"
#include "build_time/why/why.h"
#include "cli/output_check.h"
#include "cli/profile_folder.h"
#include "cli/provenance.h"
#include "cli/snapshot_check.h"
#include "cli/terminal.h"
#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/project/project.h"

enum {
    MAX_INPUTS_LENGTH = 200,
};

const struct command_option report_options[] = {
    {"full", 0, NULL, .help = "show every section as text, and not one screen; --top implies it",
     OPTION_NOT_IN_MCP},
    {"summary", 0, NULL, .help = "show only the summary and any missing data"},
    {"save", 0, "FILE", .help = "also write a snapshot, which commands accept in place of traces",
     OPTION_PATH | OPTION_WRITES},
    {"timeline", 0, "FILE", .help = "also write the whole build as a trace for Perfetto",
     OPTION_PATH | OPTION_WRITES},
    {0},
};

bool analysis_choose(struct analysis *analysis, struct context *context,
                     const struct arguments *arguments, struct error *error)
{
    *analysis = (struct analysis){
        .context = context,
        .command = provenance_command(arguments->command_name, NULL, context->arena),
        .snapshot = arguments_value(arguments, "save"),
        .timeline = arguments_value(arguments, "timeline"),
    };
    struct reporting reporting;
    if (!reporting_choose(&reporting, context, arguments, error))
        return false;
    enum format format = reporting.output.format;
    analysis->output = reporting.output;
    analysis->report = (struct report_options){
        .top = reporting.top,
        .summary_only = arguments_value(arguments, "summary"),
        .is_long = format == FORMAT_MARKDOWN || format == FORMAT_HTML,
        .is_interactive = format == FORMAT_HTML,
        .inputs = "",
    };
    if (format == FORMAT_TEXT && reporting.top == REPORT_DEFAULT_TOP &&
        !arguments_value(arguments, "full"))
        analysis->report.screen_width =
            terminal_style(analysis->output.path ? -1 : STDOUT_FILENO).width;
    analysis->extends_snapshot =
        analysis->snapshot && output_is_operand(analysis->snapshot, arguments);
    analysis->import = (struct analyze_options){
        .reading = reporting.trace_options,
        .is_for_saving = analysis->snapshot,
    };
    return true;
}

void analysis_name_inputs(struct analysis *analysis, const string_list *paths)
{
    const char *inputs = argv_join(paths, analysis->context->arena);
    analysis->report.inputs = strlen(inputs) <= MAX_INPUTS_LENGTH ? inputs : "PATH...";
}

static const struct profile *read_paths(struct analysis *analysis, const string_list *paths,
                                        struct error *error)
{
    struct profile_cache *cache = analysis->context->profile_cache;
    if (cache)
        return profile_cache_read(cache, paths, &analysis->import, error);
    analysis->owned_profile = analyze_paths(paths, &analysis->import, error);
    return analysis->owned_profile;
}

const struct profile *analysis_read(struct analysis *analysis, const struct arguments *arguments,
                                    size_t first, struct error *error)
{
    struct arena *arena = analysis->context->arena;
    string_list paths = {0};
    for (size_t i = first; i < arguments->operands.count; i++)
        ARENA_PUSH(arena, &paths, arguments->operands.items[i]);
    analysis_name_inputs(analysis, &paths);
    if (paths.count)
        return read_paths(analysis, &paths, error);

    const char *folder =
        profile_folder_find(arguments, project_find_root(".", arena), arena, error);
    if (!folder)
        return NULL;
    if (!file_is_folder(folder)) {
        error_set(error,
                  "there is no profile in %s; name a build folder, traces or a snapshot, or run "
                  "`kernkit profile` first",
                  folder);
        return NULL;
    }
    ARENA_PUSH(arena, &paths, folder);
    return read_paths(analysis, &paths, error);
}

void analysis_free(struct analysis *analysis)
{
    profile_free(analysis->owned_profile);
    analysis->owned_profile = NULL;
}

bool analysis_save(struct context *context, const struct profile *profile, const char *path,
                   struct error *error)
{
    terminal_clear_progress();
    if (!snapshot_save(profile, path, error))
        return false;
    output_announce(context, path);
    return true;
}

bool analysis_write_document(const struct analysis *analysis, const struct profile *profile,
                             struct document *document, struct error *error)
{
    if (analysis->output.format == FORMAT_HTML) {
        document->provenance = provenance_of_build(analysis->command, profile, &document->arena);
        why_explain_page(profile, document);
    }
    return output_document(&analysis->output, document, error);
}

static bool write_report(const struct analysis *analysis, const struct profile *profile,
                         struct error *error)
{
    if (analysis->output.format == FORMAT_JSON)
        return output_json(&analysis->output, report_json(profile, &analysis->report), error);
    struct document document = {0};
    report_document(profile, &analysis->report, &document);
    return analysis_write_document(analysis, profile, &document, error);
}

static bool write_snapshot(const struct analysis *analysis, const struct profile *profile,
                           struct error *error)
{
    if (!analysis->extends_snapshot &&
        !snapshot_check_nothing_lost(profile, analysis->snapshot, analysis->context->arena, error))
        return false;
    return analysis_save(analysis->context, profile, analysis->snapshot, error);
}

static bool write_timeline(const struct analysis *analysis, const struct profile *profile,
                           struct error *error)
{
    if (!perfetto_save(profile, analysis->timeline, error))
        return false;
    output_announce(analysis->context, analysis->timeline);
    return true;
}

// The files come first, so that they are written even if the report's reader closes the pipe. One
// that fails does not stop the others.
bool analysis_write(const struct analysis *analysis, const struct profile *profile,
                    struct error *error)
{
    bool wrote_snapshot = !analysis->snapshot || write_snapshot(analysis, profile, error);
    bool wrote_timeline = !analysis->timeline || write_timeline(analysis, profile, error);
    bool wrote_report = write_report(analysis, profile, error);
    return wrote_snapshot && wrote_timeline && wrote_report;
}
