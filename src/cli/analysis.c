#include "cli/analysis.h"

#include "build_time/import/profile_cache.h"
#include "build_time/report/perfetto.h"
#include "cli/terminal.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/project/project.h"

const struct command_option reading_options[] = {
    {"threads", 0, "N", .help = "threads that read the traces (default: one for each core)",
     OPTION_NUMBER | OPTION_PERSONAL},
    {0},
};

const struct command_option list_options[] = {
    {"top", 0, "N", .help = "rows in each list; 0 for all", OPTION_NUMBER},
    {0},
};

const struct command_option report_options[] = {
    {"summary", 0, NULL, .help = "only the summary, and what is missing"},
    {"save", 0, "FILE",
     .help = "also write a snapshot, which every command takes in place of traces",
     OPTION_PATH | OPTION_WRITES},
    {"timeline", 0, "FILE", .help = "also write the whole build as a trace for Perfetto",
     OPTION_PATH | OPTION_WRITES},
    {0},
};

static struct profile_cache *keeper;

// One file must not take the place of another, nor a report that of what it is made from.
static bool check_destinations(const struct analysis *analysis, const struct arguments *arguments,
                               struct arena *arena, struct error *error)
{
    const char *paths[] = {analysis->output.path, analysis->timeline, analysis->snapshot};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (!paths[i] ||
            (file_exists(paths[i]) && !file_is_regular(paths[i]) && !file_is_folder(paths[i])))
            continue;
        for (size_t j = 0; j < i; j++)
            if (paths[j] &&
                strcmp(path_absolute(arena, paths[i]), path_absolute(arena, paths[j])) == 0)
                return error_set(error, "%s is named for two outputs", paths[i]);
        VEC_EACH (operand, &arguments->operands)
            if (file_is_same(*operand, paths[i]) &&
                !(paths[i] == analysis->snapshot && snapshot_recognizes(*operand)))
                return error_set(error, "%s is an input, and writing it would lose it", paths[i]);
        if (paths[i] != analysis->snapshot &&
            (snapshot_recognizes(paths[i]) || str_ends(str_from(paths[i]), ".db")))
            return error_set(error,
                             "%s is the name of a snapshot, and this is a report; `--save FILE` "
                             "writes a snapshot",
                             paths[i]);
        if (!output_try(paths[i], error))
            return false;
    }
    return true;
}

bool analysis_choose(struct analysis *analysis, const struct arguments *arguments,
                     struct arena *arena, struct error *error)
{
    int64_t top = -1;
    int threads = 1;
    struct setting top_setting = {arguments_value(arguments, "top"), "--top"};
    if (!setting_number(top_setting, 0, INT32_MAX, &top, error) ||
        !arguments_threads(arguments, &threads, arena, error) ||
        !output_choose(&analysis->output, arguments, error))
        return false;
    enum format format = analysis->output.format;
    analysis->report = (struct report_options){
        .top = top < 0 ? REPORT_USUAL_TOP : (size_t)top,
        .summary_only = arguments_value(arguments, "summary"),
        .is_long = format == FORMAT_MARKDOWN || format == FORMAT_HTML,
        .is_interactive = format == FORMAT_HTML,
    };
    analysis->snapshot = arguments_value(arguments, "save");
    analysis->timeline = arguments_value(arguments, "timeline");
    analysis->reading = (struct analyze_options){
        .reading = {.threads = threads, .progress = terminal_progress()},
        .is_for_saving = analysis->snapshot,
    };
    return check_destinations(analysis, arguments, arena, error);
}

const char *analysis_profile_folder(const struct arguments *arguments, const char *root,
                                    struct arena *arena, struct error *error)
{
    const char *folder = arguments_setting(arguments, "dir", arena).value;
    struct project project = {0};
    if (!folder && project_open(&project, root, arena, error)) {
        const char *in_project = project_setting(&project, "profile", "dir", arena);
        folder = path_join(arena, root, in_project ? in_project : ".kernkit/profile");
    }
    project_close(&project);
    return folder;
}

void analysis_keep_profiles(void)
{
    static struct profile_cache own;
    keeper = &own;
}

static struct profile *read_paths(const struct analysis *analysis, const string_list *paths,
                                  struct error *error)
{
    return keeper ? profile_cache_read(keeper, paths, &analysis->reading, error)
                  : analyze_paths(paths, &analysis->reading, error);
}

void analysis_release(struct profile *profile)
{
    if (!keeper)
        profile_free(profile);
}

struct profile *analysis_read(const struct analysis *analysis, const struct arguments *arguments,
                              size_t first, struct arena *arena, struct error *error)
{
    const string_list *operands = &arguments->operands;
    if (first < operands->count)
        return read_paths(
            analysis, &(string_list){operands->items + first, operands->count - first, 0}, error);
    const char *folder =
        analysis_profile_folder(arguments, project_find_root(".", arena), arena, error);
    if (folder && file_is_folder(folder))
        return read_paths(analysis, &(string_list){&folder, 1, 0}, error);
    if (folder)
        error_set(error,
                  "name a build folder, traces or a snapshot, or run `kernkit profile` first: "
                  "there is no profile in %s",
                  folder);
    return NULL;
}

bool analysis_save(const struct profile *profile, const char *path, struct error *error)
{
    terminal_clear_progress();
    bool ok = snapshot_save(profile, path, error);
    if (ok)
        output_announce(path);
    return ok;
}

static bool write_report(const struct analysis *analysis, const struct profile *profile,
                         struct error *error)
{
    if (analysis->output.format == FORMAT_JSON)
        return output_json(&analysis->output, report_json(profile, &analysis->report), error);
    struct document document = {0};
    report_document(profile, &analysis->report, &document);
    return output_document(&analysis->output, &document, error);
}

// The files come first, so that a reader that closes the pipe does not prevent them. The report is
// still worth having if they fail.
bool analysis_write(const struct analysis *analysis, const struct profile *profile,
                    struct error *error)
{
    bool ok = !analysis->snapshot || analysis_save(profile, analysis->snapshot, error);
    ok = ok && (!analysis->timeline || perfetto_save(profile, analysis->timeline, error));
    if (ok && analysis->timeline)
        output_announce(analysis->timeline);
    return write_report(analysis, profile, error) && ok;
}
