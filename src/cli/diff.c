#include "build_time/diff/report.h"
#include "cli/analysis.h"

static const struct command_option options[] = {
    {"fail-over", 0, "PERCENT",
     .help = "exit with 1 if the compile time really grew by more, such as 5%"},
    {0},
};

static bool choose_limit(struct diff_report_options *report, const char *text, struct error *error)
{
    enum {
        DECIMALS = 4,
        WHOLE = 1000000, // 100%, with those decimals
    };
    if (!text)
        return true;
    str number = str_from(text);
    int64_t scaled = 0;
    str_cut_suffix(&number, "%");
    report->has_limit = str_to_scaled(str_trim(number), DECIMALS, &scaled) && scaled >= 0;
    report->limit = (double)scaled / (double)WHOLE;
    return report->has_limit ||
           error_set(error, "--fail-over must be a percentage, such as 5%%, not '%s'", text);
}

static bool check_comparable(struct profile *const *profiles, const string_list *paths,
                             struct error *error)
{
    for (enum side side = BEFORE; side <= AFTER; side++)
        if (!profiles[side]->units.count &&
            !(profiles[BEFORE]->schedules.count && profiles[AFTER]->schedules.count))
            return error_set(
                error,
                "%s has no compiler's trace, and the two do not both have ninja's log, so "
                "there is nothing to compare",
                paths->items[side]);
    return true;
}

static int compare(const struct analysis *analysis, const struct diff_report_options *report,
                   struct profile *const *profiles, struct error *error)
{
    struct diff diff = diff_profiles(profiles[BEFORE], profiles[AFTER]);
    struct document document = {0};
    bool is_json = analysis->output.format == FORMAT_JSON;
    if (!is_json)
        diff_document(&diff, report, &document);
    bool ok = is_json ? output_json(&analysis->output, diff_json(&diff, report), error)
                      : output_document(&analysis->output, &document, error);
    bool fails = ok && diff_exceeds(&diff, report);
    if (fails)
        error_set(error, "the compile time grew by %.1f%%, which is over the limit of %g%%",
                  100 * diff_share(&diff), 100 * report->limit);
    diff_free(&diff);
    return !ok ? EXIT_USAGE : fails ? EXIT_GATE : EXIT_SUCCESS;
}

static int run(struct context *context, const struct arguments *arguments, struct error *error)
{
    const string_list *paths = &arguments->operands;
    struct analysis analysis;
    struct diff_report_options report = {0};
    if (paths->count != 2) {
        error_set(error, "name two snapshots or folders: kernkit diff BEFORE AFTER");
        return EXIT_USAGE;
    }
    if (!choose_limit(&report, arguments_value(arguments, "fail-over"), error) ||
        !analysis_choose(&analysis, context, arguments, error))
        return EXIT_USAGE;
    report.top = analysis.report.top;
    analysis.import.snapshots.skips_templates = true;
    struct profile *profiles[2] = {0};
    profiles[BEFORE] =
        analyze_paths(&(string_list){&paths->items[BEFORE], 1, 0}, &analysis.import, error);
    if (profiles[BEFORE])
        profiles[AFTER] =
            analyze_paths(&(string_list){&paths->items[AFTER], 1, 0}, &analysis.import, error);
    int status = profiles[AFTER] && check_comparable(profiles, paths, error)
                     ? compare(&analysis, &report, profiles, error)
                     : EXIT_USAGE;
    profile_free(profiles[BEFORE]);
    profile_free(profiles[AFTER]);
    return status;
}

const struct command command_diff = {
    .name = "diff",
    .summary = "Show what really changed between two builds",
    .usage = "[OPTIONS] BEFORE AFTER",
    .description =
        "Compares two snapshots or folders, which may be of different checkouts and machines. It "
        "tells real change from noise, and names the units, families and headers responsible.",
    .examples =
        (const struct example[]){
            {"kernkit diff main.db .kernkit/profile", "your branch against a snapshot of main"},
            {"kernkit diff a.db b.db --fail-over 5% -o comment.md",
             "a gate for CI, and its comment"},
            {0},
        },
    .options = (const struct command_option *const[]){options, output_options, list_options,
                                                      reading_options, NULL},
    .operands =
        (const struct command_option[]){
            {"before", .help = "a snapshot or a folder", OPTION_PATH | OPTION_REQUIRED},
            {"after", .help = "a snapshot or a folder", OPTION_PATH | OPTION_REQUIRED},
            {0}},
    .schema = "diff",
    .effect = EFFECT_READS,
    .run = run,
};
