#include "build_time/diff/report.h"

#include <math.h>

#include "common/base/path.h"
#include "common/base/quantity.h"

enum {
    USUAL_ROWS_OF_A_KIND = 5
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
    const char *gate =
        !options->has_limit
            ? ""
            : arena_printf(arena, ", %s the limit of %g%%",
                           diff_exceeds(diff, options) ? "over" : "within", 100 * options->limit);
    if (!diff->regressions.count && !diff->improvements.count && fabs(diff_share(diff)) < 0.005)
        return arena_printf(arena, "none beyond noise%s", gate);
    return arena_printf(arena, "%s (%s) of compile time%s", signed_duration(arena, diff->change_ns),
                        prose_change(arena, diff->change_ns, diff->total_ns[BEFORE]), gate);
}

static void add_facts(const struct diff *diff, const struct diff_report_options *options,
                      struct document *document)
{
    struct arena *arena = &document->arena;
    struct table *facts = document_facts(document);
    table_fact(facts, "Real change", "%s", describe_verdict(diff, options, arena));
    table_fact(facts, "As measured", "%s", describe_pair(arena, diff->total_ns));
    const struct schedule *before = profile_schedule(diff->profiles[BEFORE]),
                          *after = profile_schedule(diff->profiles[AFTER]);
    if (before && after)
        table_fact(facts, "Wall time", "%s",
                   describe_pair(arena, (int64_t[]){before->wall_ns, after->wall_ns}));
    if (diff->slowdown >= 2)
        table_fact(facts, "Machine",
                   "the same work took %.1f times as long; the changes allow for that",
                   diff->slowdown);
    else if (fabs(diff->slowdown - 1) >= 0.005)
        table_fact(facts, "Machine",
                   "the same work took %.0f%% %s time; the changes allow for that",
                   100 * fabs(diff->slowdown - 1), diff->slowdown > 1 ? "more" : "less");
    table_fact(facts, "Units", "%s in both, %s added, %s removed",
               quantity_count(arena, diff->matched_units), quantity_count(arena, diff->added_units),
               quantity_count(arena, diff->removed_units));
}

static const char *describe_counts(struct arena *arena, const struct subject *subject)
{
    if (!subject->exists[BEFORE] || !subject->exists[AFTER])
        return subject->exists[AFTER] ? "new" : "gone";
    if (subject->count[BEFORE] == subject->count[AFTER])
        return subject->count[AFTER] ? quantity_count(arena, subject->count[AFTER]) : "-";
    return arena_printf(arena, "%s → %s", quantity_count(arena, subject->count[BEFORE]),
                        quantity_count(arena, subject->count[AFTER]));
}

static void add_change(struct table *table, const struct subject *subject)
{
    struct arena *arena = table->arena;
    TABLE_ROW(table,
              cell_number(signed_duration(arena, subject->change_ns), (double)subject->change_ns),
              cell_duration(table, subject->measured_ns[BEFORE]),
              cell_duration(table, subject->measured_ns[AFTER]),
              cell_number(describe_counts(arena, subject),
                          (double)(subject->count[AFTER] - subject->count[BEFORE])),
              cell_text(kinds[subject->kind].title),
              kinds[subject->kind].is_path ? cell_label(subject->label) : cell_code(subject->name));
    if (!subject->unit)
        return;
    const char *via = subject->includer ? arena_printf(arena, "via %s, ",
                                                       path_name(str_from(subject->includer)).data)
                                        : "";
    table_add_note(table, arena_printf(arena, "%smost in %.*s", via,
                                       STR_ARG(path_name(str_from(subject->unit_path)))));
}

// Counts the subject against its kind's limit.
static bool is_shown(const struct subject *subject, size_t limit, size_t *counts)
{
    return !limit || counts[subject->kind]++ < limit;
}

static void add_changes(struct document *document, const char *title, const subject_list *changes,
                        size_t limit)
{
    if (!changes->count)
        return;
    document_heading(document, title);
    struct table *table = DOCUMENT_TABLE(
        document, column_number("Change"), column_optional(column_number("Before"), 2),
        column_optional(column_number("After"), 2), column_optional(column_number("Count"), 1),
        column_text("Kind"), column_name("Name"));
    size_t counts[COUNT_OF(kinds)] = {0};
    VEC_EACH (subject, changes)
        if (is_shown(subject, limit, counts))
            add_change(table, subject);
    if (table_row_count(table) < changes->count)
        document_remark(document, arena_printf(&document->arena, "`--top 0` lists %zu more.",
                                               changes->count - table_row_count(table)));
}

void diff_document(const struct diff *diff, const struct diff_report_options *options,
                   struct document *document)
{
    size_t limit = report_top(options->top, USUAL_ROWS_OF_A_KIND);
    document->title = "Build time comparison";
    document_heading(document, "Summary");
    add_facts(diff, options, document);
    VEC_EACH (finding, &diff->findings)
        document_finding(document, finding);
    add_changes(document, "Regressions", &diff->regressions, limit);
    add_changes(document, "Improvements", &diff->improvements, limit);
}

static json_t *changes_json(const subject_list *changes, size_t limit)
{
    json_t *array = json_array();
    size_t counts[COUNT_OF(kinds)] = {0};
    VEC_EACH (subject, changes) {
        if (!is_shown(subject, limit, counts))
            continue;
        json_array_append_new(array, json_pack("{ss so so so so sI sI so so}", "kind",
                                               kinds[subject->kind].key, "name",
                                               json_text_or_null(subject->name), "before_us",
                                               json_us(subject->measured_ns[BEFORE]), "after_us",
                                               json_us(subject->measured_ns[AFTER]), "change_us",
                                               json_us(subject->change_ns), "before_count",
                                               (json_int_t)subject->count[BEFORE], "after_count",
                                               (json_int_t)subject->count[AFTER], "unit",
                                               json_text_or_null(subject->unit), "included_by",
                                               json_text_or_null(subject->includer)));
    }
    return array;
}

static json_t *wall_json(const struct profile *profile)
{
    return profile_schedule(profile) ? json_us(profile_schedule(profile)->wall_ns) : json_null();
}

json_t *diff_json(const struct diff *diff, const struct diff_report_options *options)
{
    size_t limit = report_top(options->top, 0);
    return json_pack(
        "{si so so so so so so so so sb s{sI sI sI} so so so}", "schema", 1, "before_us",
        json_us(diff->total_ns[BEFORE]), "after_us", json_us(diff->total_ns[AFTER]), "change_us",
        json_us(diff->change_ns), "change_percent", json_decimal(100 * diff_share(diff)),
        "machine_factor", json_decimal(diff->slowdown), "before_wall_us",
        wall_json(diff->profiles[BEFORE]), "after_wall_us", wall_json(diff->profiles[AFTER]),
        "limit_percent", options->has_limit ? json_decimal(100 * options->limit) : json_null(),
        "failed", diff_exceeds(diff, options), "units", "matched", (json_int_t)diff->matched_units,
        "added", (json_int_t)diff->added_units, "removed", (json_int_t)diff->removed_units,
        "regressions", changes_json(&diff->regressions, limit), "improvements",
        changes_json(&diff->improvements, limit), "findings", findings_json(&diff->findings));
}
