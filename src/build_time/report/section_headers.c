// The rankings of headers.
#include "build_time/report/sections.h"
#include "common/base/path.h"

static const char *describe_chain(const struct sections *sections, const struct branch *inclusion)
{
    string_list headers = {0};
    struct buffer text = {0};
    chain_headers(sections->profile, inclusion, &headers);
    buffer_printf(&text, "%s× ", quantity_count(sections->arena, inclusion->count));
    buffer_puts(&text, headers.count ? "via " : "from the source file");
    VEC_EACH (header, &headers)
        buffer_printf(&text, "%s%s", header == headers.items ? "" : " › ",
                      path_name(str_from(*header)).data);
    VEC_FREE(&headers);
    return buffer_finish(&text, sections->arena);
}

static bool is_most_of(const struct profile_row *inner, const struct profile_row *outer)
{
    return inner->total_ns >= outer->total_ns / 4 * 3 && inner->total_ns <= outer->total_ns;
}

// By total time, without the middle of a chain in which each header is most of its includer.
static struct ranking rank_header_chains(const struct sections *sections,
                                         const struct include_chains *chains)
{
    const struct profile *profile = sections->profile;
    const struct profile_rows *headers = &profile->headers;
    bool *follows = ARENA_ARRAY(sections->arena, bool, headers->count),
         *leads = ARENA_ARRAY(sections->arena, bool, headers->count);
    for (size_t i = 0; i < headers->count; i++) {
        const struct branch *commonest = chains[i].best[0];
        if (!commonest || commonest->parent == NO_INDEX)
            continue;
        uint32_t includer = profile->include_tree.items[commonest->parent].row;
        follows[i] = includer != i && is_most_of(&headers->items[i], &headers->items[includer]);
        leads[includer] |= follows[i];
    }
    struct ranking ranking = rank_rows(profile, headers, MEASURE_TOTAL, 0, sections->arena);
    size_t kept = 0;
    for (size_t i = 0; i < ranking.count; i++) {
        ptrdiff_t index = ranking.rows[i] - headers->items;
        if (!follows[index] || !leads[index])
            ranking.rows[kept++] = ranking.rows[i];
    }
    ranking.count = report_shown(kept, sections_limit(sections, SECTION_ROWS));
    return ranking;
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
    document_remark(
        sections->document,
        measure != MEASURE_TOTAL ? "Without the headers that it includes."
        : folds_chains
            ? "With all that a header includes and instantiates. Of a chain where one leads "
              "straight to the next, only the ends are listed."
            : "With all that a header includes and instantiates, and its commonest include "
              "chains.");
    struct column wall = sections_wall_column(sections);
    wall.hidden |= measure != MEASURE_TOTAL;
    struct table *table =
        DOCUMENT_TABLE(sections->document, column_number("Total"), column_number("Self"),
                       column_optional(column_number("Share"), 1), wall, column_number("Count"),
                       column_name("Header"));
    size_t chains_shown = sections->options->is_long ? CHAINS_KEPT : 1;
    for (size_t i = 0; i < ranking.count; i++) {
        const struct profile_row *row = ranking.rows[i];
        TABLE_ROW(
            table, cell_duration(table, row->total_ns), cell_duration(table, row->self_ns),
            sections_share_cell(sections, measure == MEASURE_TOTAL ? row->total_ns : row->self_ns),
            cell_duration(table, row->wall_share_ns), cell_count(table, row->count),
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
