// `kernkit diff`: compares two builds, and can fail on a regression.
#include "build_time/diff/report.h"
#include "cli/analysis.h"
#include "cli/provenance.h"

static const struct command_option options[] = {
    {"fail-over", 0, "PERCENT",
     .help = "exit with status 1 if the real change in compile time is over PERCENT, such as 5%"},
    {0},
};

// Both builds need traces, or both need a schedule.
static bool check_comparable(struct profile *const *profiles, const string_list *paths,
                             struct error *error)
{
    if (profiles[BEFORE]->schedules.count && profiles[AFTER]->schedules.count)
        return true;
    for (enum side side = BEFORE; side <= AFTER; side++)
        if (!profiles[side]->units.count)
            return error_set(error,
                             "%s has no compiler traces, so there is nothing to compare; both "
                             "builds need traces, or both need ninja's log",
                             paths->items[side]);
    return true;
}

static bool read_builds(const struct analysis *analysis, const string_list *paths,
                        struct profile **profiles, struct error *error)
{
    for (enum side side = BEFORE; side <= AFTER; side++) {
        const string_list one_path = {.items = &paths->items[side], .count = 1};
        profiles[side] = analyze_paths(&one_path, &analysis->import, error);
        if (!profiles[side])
            return false;
    }
    return check_comparable(profiles, paths, error);
}

// "`main.db` of vllm from 2026-03-14 09:30 UTC built with `make -j8`"
static const char *describe_build(const char *path, const struct profile *profile,
                                  struct arena *arena)
{
    const struct provenance provenance = provenance_of_build(NULL, profile, arena);
    string_list parts = {0};
    ARENA_PUSH(arena, &parts, prose_code(arena, str_from(path)));
    if (profile->build.root && *profile->build.root)
        ARENA_PUSH(arena, &parts, arena_printf(arena, "of %s", provenance.project));
    if (provenance.date)
        ARENA_PUSH(arena, &parts, arena_printf(arena, "from %s", provenance.date));
    if (profile->build.known)
        ARENA_PUSH(arena, &parts,
                   arena_printf(arena, "built with %s",
                                prose_code(arena, str_from(profile->build.command))));
    return prose_join(arena, &parts, " ");
}

static bool write_report(const struct analysis *analysis, const struct diff *diff,
                         const struct diff_report_options *report, struct error *error)
{
    if (analysis->output.format == FORMAT_JSON)
        return output_json(&analysis->output, diff_json(diff, report), error);
    struct document document = {0};
    diff_document(diff, report, &document);
    document.provenance =
        provenance_of_build(analysis->command, diff->profiles[AFTER], &document.arena);
    return output_document(&analysis->output, &document, error);
}

static int compare(const struct analysis *analysis, const struct diff_report_options *report,
                   struct profile *const *profiles, struct error *error)
{
    struct diff diff = diff_profiles(profiles[BEFORE], profiles[AFTER]);
    int status = EXIT_SUCCESS;
    if (!write_report(analysis, &diff, report, error)) {
        status = EXIT_USAGE;
    } else if (report->has_limit && diff.problem) {
        error_set(error, "cannot check the limit, because %s; profile it again", diff.problem);
        status = EXIT_USAGE;
    } else if (diff_exceeds(&diff, report)) {
        error_set(error,
                  "the compile and link time grew by %.1f%%, which is over the limit of %g%%",
                  100 * diff_share(&diff), 100 * report->limit);
        status = EXIT_GATE;
    } else if (report->has_limit && diff.is_understated) {
        error_set(error, "cannot check the limit, because -ftime-report slowed only the first "
                         "build; profile it again");
        status = EXIT_USAGE;
    } else if (diff_is_unsure(&diff, report)) {
        error_set(error,
                  "cannot tell whether the limit holds: the time grew by %.1f%%, which noise "
                  "could explain; profile both builds again",
                  100 * diff_share_with_noise(&diff));
        status = EXIT_USAGE;
    }
    diff_free(&diff);
    return status;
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
    struct setting limit = {arguments_value(arguments, "fail-over"), "--fail-over"};
    report.has_limit = limit.value != NULL;
    if (!setting_percentage(limit, &report.limit, error) ||
        !analysis_choose(&analysis, context, arguments, error))
        return EXIT_USAGE;
    analysis.command = provenance_command(arguments->command_name, paths, context->arena);
    report.top = analysis.report.top;
    analysis.import.snapshots.skips_templates = true;
    struct profile *profiles[2] = {0};
    int status = EXIT_USAGE;
    if (read_builds(&analysis, paths, profiles, error)) {
        for (enum side side = BEFORE; analysis.report.is_interactive && side <= AFTER; side++)
            report.builds[side] =
                describe_build(paths->items[side], profiles[side], context->arena);
        status = compare(&analysis, &report, profiles, error);
    }
    profile_free(profiles[BEFORE]);
    profile_free(profiles[AFTER]);
    return status;
}

const struct command command_diff = {
    .name = "diff",
    .summary = "Compare the compile time of two builds",
    .usage = "[OPTIONS] BEFORE AFTER",
    .description = "Compares two snapshots or folders, which may come from different checkouts and "
                   "machines. It separates real changes from timing noise, and names the units, "
                   "template families and headers responsible.",
    .examples =
        (const struct example[]){
            {"kernkit diff main.db .kernkit/profile", "your branch against a snapshot of main"},
            {"kernkit diff a.db b.db --fail-over 5% -o comment.md",
             "fail CI on a regression, and write a comment"},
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
