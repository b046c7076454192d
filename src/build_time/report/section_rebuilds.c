// What touching a header recompiles.
#include "build_time/model/rebuild.h"
#include "build_time/report/sections.h"

// Headers that the same compiles read are one row, unless the reader can search the table.
struct rebuild_row {
    const struct rebuild *first;
    int64_t others;
};

typedef VEC(struct rebuild_row) rebuild_rows;

// Nobody touches the system's headers.
static rebuild_rows choose_rebuilds(const struct sections *sections,
                                    const struct rebuilds *rebuilds)
{
    rebuild_rows rows = {0};
    VEC_EACH (rebuild, rebuilds) {
        if (profile_is_system_path(sections->profile,
                                   profile_text(sections->profile, rebuild->header)))
            continue;
        const struct rebuild *last = rows.count ? VEC_LAST(&rows)->first : NULL;
        if (last && last->total_ns == rebuild->total_ns && last->compiles == rebuild->compiles &&
            sections->options->top && !sections->options->is_interactive)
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
    document_remark(sections->document, "What touching one of the project's headers recompiles.");
    struct column wait = column_number("Wait");
    wait.hidden = !profile_schedule(profile);
    struct table *table = DOCUMENT_TABLE(sections->document, column_number("Time"), wait,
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
