// The sections that rank headers: by total time, by self time and by rebuild cost.
#include "build_time/model/rebuild.h"
#include "build_time/model/system_headers.h"
#include "build_time/report/sections.h"
#include "common/base/path.h"

// "2× via a.h › b.h"
static const char *describe_chain(const struct sections *sections, const struct branch *inclusion)
{
    struct arena *arena = sections->arena;
    string_list headers = {0};
    chain_headers(sections->profile, inclusion, &headers);
    VEC_EACH (header, &headers)
        *header = path_name(str_from(*header)).data;
    const char *origin = "from the source file";
    if (headers.count)
        origin = arena_printf(arena, "via %s", prose_join(arena, &headers, " › "));
    VEC_FREE(&headers);
    return arena_printf(arena, "%s× %s", quantity_count(arena, inclusion->count), origin);
}

static bool is_most_of(const struct profile_row *inner, const struct profile_row *outer)
{
    return inner->total_ns >= outer->total_ns / 4 * 3 && inner->total_ns <= outer->total_ns;
}

// Ranks by total time. Of an include chain in which each header is most of its includer, it keeps
// only the first and the last.
static struct ranking rank_header_chains(const struct sections *sections,
                                         const struct include_chains *chains)
{
    const struct profile *profile = sections->profile;
    const struct profile_rows *headers = &profile->headers;
    bool *has_previous = ARENA_ARRAY(sections->arena, bool, headers->count);
    bool *has_next = ARENA_ARRAY(sections->arena, bool, headers->count);
    for (size_t i = 0; i < headers->count; i++) {
        const struct branch *commonest = chains[i].best[0];
        if (!commonest || commonest->parent == NO_INDEX)
            continue;
        uint32_t includer = profile->include_tree.items[commonest->parent].row;
        has_previous[i] =
            includer != i && is_most_of(&headers->items[i], &headers->items[includer]);
        has_next[includer] |= has_previous[i];
    }
    struct ranking ranking = rank_rows(profile, headers, MEASURE_TOTAL, 0, sections->arena);
    size_t kept = 0;
    for (size_t i = 0; i < ranking.count; i++) {
        ptrdiff_t index = ranking.rows[i] - headers->items;
        if (!has_previous[index] || !has_next[index])
            ranking.rows[kept++] = ranking.rows[i];
    }
    ranking.count = report_shown(kept, sections_limit(sections, SECTION_ROWS));
    return ranking;
}

static const char *explain_headers(enum measure measure, bool folds_chains)
{
    if (measure != MEASURE_TOTAL)
        return "Self time leaves out the headers that a header includes.";
    if (folds_chains)
        return "Total time covers all that a header includes and instantiates. Where an include "
               "chain has much the same cost throughout, only its first and last headers are "
               "listed.";
    return "Total time covers all that a header includes and instantiates. Below each header is "
           "how it is most often included.";
}

static bool has_apportioned_time(const struct profile_rows *headers)
{
    VEC_EACH (row, headers)
        if (row->apportioned_ns)
            return true;
    return false;
}

static void add_headers(const struct sections *sections, const char *title, enum measure measure,
                        const struct include_chains *chains)
{
    const struct profile_rows *headers = &sections->profile->headers;
    size_t limit = sections_limit(sections, SECTION_ROWS);
    bool folds_chains = measure == MEASURE_TOTAL && limit && limit < headers->count &&
                        !sections->options->is_interactive;
    struct ranking ranking =
        folds_chains ? rank_header_chains(sections, chains)
                     : rank_rows(sections->profile, headers, measure, limit, sections->arena);
    sections_heading(sections, title, ranking.count, headers->count);
    document_remark(sections->document, explain_headers(measure, folds_chains));
    struct column wall = column_of_measure(sections_wall_column(sections), "Total");
    wall.hidden |= measure != MEASURE_TOTAL;
    struct column apportioned = column_optional(column_number("Apportioned"), 2);
    apportioned.hidden = measure != MEASURE_TOTAL || !has_apportioned_time(headers);
    struct column total_share = column_optional(sections_share_column(sections, "Total"), 1);
    struct column self_share = column_optional(sections_share_column(sections, "Self"), 1);
    total_share.hidden = measure != MEASURE_TOTAL;
    self_share.hidden = measure != MEASURE_SELF && !sections->options->is_interactive;
    struct table *table = DOCUMENT_TABLE(sections->document, column_number("Total"), apportioned,
                                         column_number("Self"), total_share, self_share, wall,
                                         column_number("Count"), column_name("Header"));
    size_t chains_shown = sections->options->is_long ? CHAINS_KEPT : 1;
    for (size_t i = 0; i < ranking.count; i++) {
        const struct profile_row *row = ranking.rows[i];
        TABLE_ROW(
            table, cell_duration(table, row->total_ns), cell_duration(table, row->apportioned_ns),
            cell_duration(table, row->self_ns), sections_share_cell(sections, row->total_ns),
            sections_share_cell(sections, row->self_ns), cell_duration(table, row->wall_share_ns),
            cell_count(table, row->count),
            cell_path(sections_path(sections, profile_text(sections->profile, row->name).data)));
        const struct branch *const *best = chains[row - headers->items].best;
        for (size_t j = 0; j < chains_shown && best[j]; j++)
            table_add_note(table, describe_chain(sections, best[j]));
    }
}

void section_headers(const struct sections *sections)
{
    if (!sections->profile->headers.count)
        return;
    const struct include_chains *chains = rank_chains(sections->profile, sections->arena);
    sections_part(sections, "Headers");
    if (sections->options->is_interactive)
        section_flame(sections, ROW_HEADER);
    add_headers(sections, "Headers by total time", MEASURE_TOTAL, chains);
    if (!sections->options->is_interactive)
        add_headers(sections, "Headers by self time", MEASURE_SELF, chains);
}

// Headers with the same rebuild cost share a row, except with `--top 0` and in HTML, which has a
// search box.
struct rebuild_row {
    const struct rebuild *first;
    int64_t others;
};

typedef VEC(struct rebuild_row) rebuild_rows;

static bool has_same_cost(const struct rebuild *a, const struct rebuild *b)
{
    return a->total_ns == b->total_ns && a->compiles == b->compiles;
}

// Leaves out the system's headers, which nobody edits.
static rebuild_rows choose_rebuilds(const struct sections *sections,
                                    const struct rebuilds *rebuilds)
{
    bool merges_rows = sections->options->top && !sections->options->is_interactive;
    rebuild_rows rows = {0};
    VEC_EACH (rebuild, rebuilds) {
        if (is_system_header(sections->profile, profile_text(sections->profile, rebuild->header)))
            continue;
        if (merges_rows && rows.count && has_same_cost(VEC_LAST(&rows)->first, rebuild))
            VEC_LAST(&rows)->others++;
        else
            VEC_PUSH(&rows, (struct rebuild_row){rebuild, 0});
    }
    return rows;
}

static void add_rebuilds(const struct sections *sections, const rebuild_rows *rows)
{
    const struct profile *profile = sections->profile;
    size_t shown = report_shown(rows->count, sections_limit(sections, SECTION_NAME_ROWS));
    if (!profile->headers.count)
        sections_part(sections, "Headers");
    sections_heading(sections, "Headers by rebuild cost", shown, rows->count);
    document_remark(sections->document,
                    "The cost of rebuilding after a change to one of the project's headers.");
    struct column wall = column_number("Wall time");
    wall.hidden = !profile_schedule(profile);
    struct table *table = DOCUMENT_TABLE(sections->document, column_number("Compile time"), wall,
                                         column_number("Compiles"), column_name("Header"));
    for (const struct rebuild_row *row = rows->items; row < rows->items + shown; row++) {
        TABLE_ROW(
            table, cell_duration(table, row->first->total_ns),
            cell_duration(table, rebuild_wall_ns(profile, row->first)),
            cell_count(table, row->first->compiles),
            cell_path(sections_path(sections, profile_text(profile, row->first->header).data)));
        if (row->others)
            table_add_note(table, arena_printf(sections->arena, "and %s at the same cost",
                                               quantity_of(sections->arena, row->others, "other")));
    }
}

void section_rebuilds(const struct sections *sections)
{
    struct rebuilds rebuilds = rebuilds_find(sections->profile);
    rebuild_rows rows = choose_rebuilds(sections, &rebuilds);
    if (rows.count)
        add_rebuilds(sections, &rows);
    VEC_FREE(&rows);
    rebuilds_free(&rebuilds);
}
