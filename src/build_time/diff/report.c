// The result of `kernkit diff` as a document and as JSON.
#include "build_time/diff/report.h"

#include <math.h>

#include "build_time/model/scenario.h"
#include "common/base/path.h"
#include "common/base/quantity.h"

enum {
    // Few enough for a comment on a pull request.
    DEFAULT_ROWS_PER_KIND = 5
};

static const struct {
    const char *key, *title;
    bool is_path;
} kinds[] = {
    [SUBJECT_UNIT] = {"unit", "Unit", true},
    [SUBJECT_ARCH] = {"arch", "Architecture", false},
    [SUBJECT_FAMILY] = {"family", "Template family", false},
    [SUBJECT_HEADER] = {"header", "Header", true},
    [SUBJECT_FUNCTION_FAMILY] = {"function_family", "Function family", false},
    [SUBJECT_LINK] = {"link", "Link", true},
    [SUBJECT_UNRECORDED] = {"unrecorded", "Unrecorded", false},
};

static const char *signed_duration(struct arena *arena, int64_t duration_ns)
{
    return arena_printf(arena, "%s%s", duration_ns > 0 ? "+" : "",
                        quantity_duration(arena, duration_ns));
}

static const char *describe_pair(struct arena *arena, const int64_t *times_ns)
{
    return arena_printf(arena, "%s → %s (%s)", quantity_duration(arena, times_ns[BEFORE]),
                        quantity_duration(arena, times_ns[AFTER]),
                        prose_change(arena, times_ns[AFTER] - times_ns[BEFORE], times_ns[BEFORE]));
}

static const char *describe_verdict(const struct diff *diff,
                                    const struct diff_report_options *options, struct arena *arena)
{
    const char *gate = "";
    if (diff->problem)
        return arena_printf(arena, "unknown, because %s", diff->problem);
    if (diff_is_unsure(diff, options))
        return arena_printf(
            arena,
            "cannot tell: the time grew by %.1f%%, over the limit of %g%% but within the noise",
            100 * diff_share_with_noise(diff), 100 * options->limit);
    if (options->has_limit && diff_fails(diff, options) == diff_exceeds(diff, options)) {
        const char *relation = diff_exceeds(diff, options) ? "over" : "within";
        gate = arena_printf(arena, ", %s the limit of %g%%", relation, 100 * options->limit);
    }
    if (!diff->regressions.count && !diff->improvements.count && fabs(diff_share(diff)) < 0.005)
        return arena_printf(arena, "none beyond noise%s", gate);
    return arena_printf(arena, "%s (%s) of compile and link time%s",
                        signed_duration(arena, diff->change_ns),
                        prose_change(arena, diff->change_ns, diff->total_ns[BEFORE]), gate);
}

// Whether the machine kept the commands waiting for a tenth of their time.
static bool was_stalled(const struct profile *profile)
{
    double wall_ns = 0, stalled_ns = 0;
    VEC_EACH (command, &profile->commands) {
        wall_ns += (double)command->wall_ns;
        stalled_ns += (double)command->stalled_ns;
    }
    return stalled_ns > wall_ns / 10;
}

static int64_t quiet_wall_ns(const struct profile *profile)
{
    struct scenario scenario = scenario_begin(profile, false);
    int64_t wall_ns = scenario_run(&scenario);
    scenario_free(&scenario);
    return wall_ns;
}

static void add_wall_times(const struct diff *diff, struct table *facts)
{
    const struct profile *before = diff->profiles[BEFORE], *after = diff->profiles[AFTER];
    if (!profile_schedule(before) || !profile_schedule(after))
        return;
    const int64_t measured_ns[2] = {profile_schedule(before)->wall_ns,
                                    profile_schedule(after)->wall_ns};
    table_fact(facts, "Wall time", "%s", describe_pair(facts->arena, measured_ns));
    if (!was_stalled(before) && !was_stalled(after))
        return;
    const int64_t quiet_ns[2] = {quiet_wall_ns(before), quiet_wall_ns(after)};
    table_fact(facts, "Without load", "%s of wall time, simulated",
               describe_pair(facts->arena, quiet_ns));
}

static void add_facts(const struct diff *diff, const struct diff_report_options *options,
                      struct document *document)
{
    struct arena *arena = &document->arena;
    struct table *facts = document_facts(document);
    table_fact(facts, "Real change", "%s", describe_verdict(diff, options, arena));
    table_fact(facts, "As measured", "%s", describe_pair(arena, diff->total_ns));
    add_wall_times(diff, facts);
    if (diff->slowdown >= 2)
        table_fact(facts, "Machine",
                   "the same work took %.1f times as long; the changes are corrected for that",
                   diff->slowdown);
    else if (fabs(diff->slowdown - 1) >= 0.005)
        table_fact(facts, "Machine",
                   "the same work took %.0f%% %s time; the changes are corrected for that",
                   100 * fabs(diff->slowdown - 1), diff->slowdown > 1 ? "more" : "less");
    table_fact(facts, "Units", "%s in both, %s added, %s removed",
               quantity_count(arena, diff->matched_units), quantity_count(arena, diff->added_units),
               quantity_count(arena, diff->removed_units));
}

static const char *describe_counts(struct arena *arena, const struct subject *subject)
{
    if (!subject->exists[BEFORE])
        return "added";
    if (!subject->exists[AFTER])
        return "removed";
    if (!subject->count[BEFORE] && !subject->count[AFTER])
        return "-";
    if (subject->count[BEFORE] == subject->count[AFTER])
        return quantity_count(arena, subject->count[AFTER]);
    return arena_printf(arena, "%s → %s", quantity_count(arena, subject->count[BEFORE]),
                        quantity_count(arena, subject->count[AFTER]));
}

static void add_change(struct table *table, const struct subject *subject)
{
    struct arena *arena = table->arena;
    struct cell name = cell_code(subject->name);
    if (kinds[subject->kind].is_path)
        name = cell_label(subject->label);
    TABLE_ROW(table,
              cell_number(signed_duration(arena, subject->change_ns), (double)subject->change_ns),
              cell_duration(table, subject->measured_ns[BEFORE]),
              cell_duration(table, subject->measured_ns[AFTER]),
              cell_number(describe_counts(arena, subject),
                          (double)(subject->count[AFTER] - subject->count[BEFORE])),
              cell_text(kinds[subject->kind].title), name);
    if (!subject->unit)
        return;
    const char *note =
        arena_printf(arena, "mostly in %.*s", STR_ARG(path_name(str_from(subject->unit_path))));
    if (subject->includer)
        note = arena_printf(arena, "via %s, %s", path_name(str_from(subject->includer)).data, note);
    table_add_note(table, note);
}

// The first `limit` changes of each kind, or all if it is 0. The caller frees the list.
static subject_list limit_changes(const subject_list *changes, size_t limit)
{
    subject_list shown = {0};
    size_t counts[COUNT_OF(kinds)] = {0};
    VEC_EACH (subject, changes) {
        counts[subject->kind]++;
        if (!limit || counts[subject->kind] <= limit)
            VEC_PUSH(&shown, *subject);
    }
    return shown;
}

// Whether a change is over a tenth away from the difference of its two times.
static bool has_corrected_change(const subject_list *changes)
{
    VEC_EACH (subject, changes) {
        int64_t measured_ns = subject->measured_ns[AFTER] - subject->measured_ns[BEFORE];
        if (llabs(subject->change_ns - measured_ns) > llabs(measured_ns) / 10)
            return true;
    }
    return false;
}

static void add_changes(struct document *document, const char *title, const subject_list *changes,
                        size_t limit)
{
    if (!changes->count)
        return;
    subject_list shown = limit_changes(changes, limit);
    document_heading(document, title);
    if (has_corrected_change(&shown))
        document_remark(document, "Before and After are as measured. Change leaves out what the "
                                  "machine and noise explain.");
    struct table *table = DOCUMENT_TABLE(
        document, column_number("Change"), column_optional(column_number("Before"), 2),
        column_optional(column_number("After"), 2), column_optional(column_number("Count"), 1),
        column_text("Kind"), column_name("Name"));
    VEC_EACH (subject, &shown)
        add_change(table, subject);
    VEC_FREE(&shown);
    if (table_row_count(table) < changes->count)
        document_remark(document, arena_printf(&document->arena, "`--top 0` lists %zu more.",
                                               changes->count - table_row_count(table)));
}

void diff_document(const struct diff *diff, const struct diff_report_options *options,
                   struct document *document)
{
    size_t limit = report_top(options->top, DEFAULT_ROWS_PER_KIND);
    document->title = "Build time comparison";
    document_heading(document, "Summary");
    add_facts(diff, options, document);
    if (options->builds[BEFORE]) {
        struct table *builds = document_facts(document);
        table_fact(builds, "Before", "%s", options->builds[BEFORE]);
        table_fact(builds, "After", "%s", options->builds[AFTER]);
    }
    VEC_EACH (finding, &diff->findings)
        document_finding(document, finding);
    add_changes(document, "Regressions", &diff->regressions, limit);
    add_changes(document, "Improvements", &diff->improvements, limit);
}

static json_t *change_json(const struct subject *subject)
{
    json_t *object = json_object();
    json_object_set_new(object, "kind", json_string(kinds[subject->kind].key));
    json_object_set_new(object, "name", json_text_or_null(subject->name));
    json_object_set_new(object, "before_us", json_us(subject->measured_ns[BEFORE]));
    json_object_set_new(object, "after_us", json_us(subject->measured_ns[AFTER]));
    json_object_set_new(object, "change_us", json_us(subject->change_ns));
    json_object_set_new(object, "before_count", json_integer(subject->count[BEFORE]));
    json_object_set_new(object, "after_count", json_integer(subject->count[AFTER]));
    json_object_set_new(object, "unit", json_text_or_null(subject->unit));
    json_object_set_new(object, "included_by", json_text_or_null(subject->includer));
    return object;
}

static json_t *changes_json(const subject_list *changes, size_t limit)
{
    json_t *array = json_array();
    subject_list shown = limit_changes(changes, limit);
    VEC_EACH (subject, &shown)
        json_array_append_new(array, change_json(subject));
    VEC_FREE(&shown);
    return array;
}

static json_t *wall_json(const struct profile *profile)
{
    const struct schedule *schedule = profile_schedule(profile);
    return schedule ? json_us(schedule->wall_ns) : json_null();
}

json_t *diff_json(const struct diff *diff, const struct diff_report_options *options)
{
    size_t limit = report_top(options->top, 0);
    json_t *limit_percent = options->has_limit ? json_decimal(100 * options->limit) : json_null();
    json_t *units =
        json_pack("{sI sI sI}", "matched", (json_int_t)diff->matched_units, "added",
                  (json_int_t)diff->added_units, "removed", (json_int_t)diff->removed_units);
    json_t *object = json_pack("{si}", "schema", 1);
    json_object_set_new(object, "before_us", json_us(diff->total_ns[BEFORE]));
    json_object_set_new(object, "after_us", json_us(diff->total_ns[AFTER]));
    json_object_set_new(object, "change_us", json_us(diff->change_ns));
    json_object_set_new(object, "change_percent", json_decimal(100 * diff_share(diff)));
    json_object_set_new(object, "machine_factor", json_decimal(diff->slowdown));
    json_object_set_new(object, "before_wall_us", wall_json(diff->profiles[BEFORE]));
    json_object_set_new(object, "after_wall_us", wall_json(diff->profiles[AFTER]));
    json_object_set_new(object, "limit_percent", limit_percent);
    json_object_set_new(object, "failed", json_boolean(diff_fails(diff, options)));
    json_object_set_new(object, "inconclusive", json_boolean(diff_is_unsure(diff, options)));
    json_object_set_new(object, "units", units);
    json_object_set_new(object, "regressions", changes_json(&diff->regressions, limit));
    json_object_set_new(object, "improvements", changes_json(&diff->improvements, limit));
    json_object_set_new(object, "findings", findings_json(&diff->findings));
    return object;
}
