// The sections that rank units, links, templates, functions and LLVM passes.
#include "build_time/report/sections.h"
#include "common/base/path.h"
#include "common/symbols/symbol.h"

enum {
    MAX_ROWS_PER_CHAIN = 10 // on average, in a page
};

static struct ranking begin_ranking(const struct sections *sections, const char *title,
                                    const struct profile_rows *rows, enum measure measure,
                                    enum section_length length)
{
    struct ranking ranking = rank_rows(sections->profile, rows, measure,
                                       sections_limit(sections, length), sections->arena);
    sections_heading(sections, title, ranking.count, rows->count);
    return ranking;
}

static const char *name_of(const struct sections *sections, const struct profile_row *row)
{
    return profile_text(sections->profile, row->name).data;
}

static struct cell device_cell(const struct sections *sections, const struct profile_row *row)
{
    double percent = 100 * (double)row->device_ns / (double)MAX(row->self_ns, 1);
    return cell_number(arena_printf(sections->arena, "%.0f%%", percent), percent);
}

static struct column device_column(const struct sections *sections)
{
    struct column column = column_optional(column_number("Device"), 2);
    column.hidden = sections->profile->archs.count < 2;
    return column;
}

static void add_unit(const struct sections *sections, struct table *table, const struct unit *unit)
{
    const struct profile *profile = sections->profile;
    TABLE_ROW(table, cell_duration(table, unit->times.total_ns),
              sections_share_cell(sections, unit->times.total_ns),
              cell_duration(table, unit->wall_share_ns));
    sections_add_arch_cells(sections, table, &unit->archs, PHASE_ALL);
    int64_t template_ns = unit->times.instantiation_ns + unit->times.phase_ns[PHASE_GCC_TEMPLATES];
    table_add_cell(table, cell_duration(table, template_ns));
    table_add_cell(table, cell_count(table, unit->times.events));
    int64_t memory_bytes = 0;
    if (unit->command != NO_INDEX)
        memory_bytes = profile->commands.items[unit->command].peak_memory_bytes;
    table_add_cell(table, cell_bytes(table, memory_bytes));
    table_add_cell(table, cell_label(unit_label(sections->profile, unit)));
}

static void add_links(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    size_t shown = report_shown(profile->links.count, sections_limit(sections, SECTION_ROWS));
    sections_heading(sections, "Links", shown, profile->links.count);
    struct table *table =
        DOCUMENT_TABLE(sections->document, column_number("Time"), column_name("Output"));
    for (size_t i = 0; i < shown; i++)
        TABLE_ROW(table, cell_duration(table, profile->links.items[i].total_ns),
                  cell_path(sections_path(sections, profile->links.items[i].name)));
}

static void add_units(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    size_t shown = report_shown(profile->units.count, sections_limit(sections, SECTION_ROWS));
    sections_heading(sections, "Units: time per file", shown, profile->units.count);
    struct table *table = DOCUMENT_TABLE(sections->document, column_number("Time"),
                                         column_number("Share"), sections_wall_column(sections));
    sections_add_arch_columns(sections, table);
    struct column events = column_number("Events");
    struct column memory = column_optional(column_number("Memory"), 2);
    events.hidden = !sections->options->is_long;
    memory.hidden = !profile->commands.count;
    table_add_column(table, column_optional(column_number("Templates"), 1));
    table_add_column(table, events);
    table_add_column(table, memory);
    table_add_column(table, column_name("Unit"));
    for (size_t i = 0; i < shown; i++)
        add_unit(sections, table, sections->units[i]);
}

void section_units(const struct sections *sections)
{
    if (sections->profile->units.count || sections->profile->links.count)
        sections_part(sections, "Units");
    if (sections->profile->units.count)
        add_units(sections);
    if (sections->profile->links.count)
        add_links(sections);
}

static bool has_untraced_time(const struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->count; i++)
        if (ranking->rows[i]->untraced_total_ns)
            return true;
    return false;
}

// A page has one table for both measures, so it needs the costliest families by either.
static struct ranking rank_families(const struct sections *sections, enum measure measure)
{
    const struct profile *profile = sections->profile;
    size_t limit = sections_limit(sections, SECTION_FAMILY_ROWS);
    if (!sections->options->is_interactive || !limit || limit >= profile->families.count)
        return rank_rows(profile, &profile->families, measure, limit, sections->arena);
    struct ranking by_total =
        rank_rows(profile, &profile->families, MEASURE_TOTAL, limit, sections->arena);
    int64_t least_total_ns = by_total.rows[limit - 1]->total_ns;
    struct ranking all = rank_rows(profile, &profile->families, measure, 0, sections->arena);
    size_t kept = limit;
    for (size_t i = limit; i < all.count && kept < 2 * limit; i++)
        if (all.rows[i]->total_ns >= least_total_ns)
            all.rows[kept++] = all.rows[i];
    return (struct ranking){all.rows, kept};
}

// The apportioned time and the share, of the measure with that title.
static void add_measure_columns(const struct sections *sections, struct table *table,
                                const char *title, bool is_shown, bool has_untraced)
{
    struct column untraced = column_optional(column_number("+ Apportioned"), 2);
    struct column share = sections_share_column(sections, title);
    untraced.hidden = !is_shown || !has_untraced;
    share.hidden = !is_shown;
    table_add_column(table, column_of_measure(untraced, title));
    table_add_column(table, share);
}

static void add_families(const struct sections *sections, const char *title, enum measure measure,
                         const char *explanation)
{
    struct ranking ranking = rank_families(sections, measure);
    sections_heading(sections, title, ranking.count, sections->profile->families.count);
    document_remark(sections->document, explanation);
    bool is_by_total = measure == MEASURE_TOTAL;
    struct column wall = column_of_measure(sections_wall_column(sections), "Self");
    wall.hidden |= measure != MEASURE_SELF;
    struct table *table =
        DOCUMENT_TABLE(sections->document, column_number("Self"), column_number("Total"));
    add_measure_columns(sections, table, "Self", !is_by_total, has_untraced_time(&ranking));
    add_measure_columns(sections, table, "Total", is_by_total || sections->options->is_interactive,
                        has_untraced_time(&ranking));
    table_add_column(table, wall);
    table_add_column(table, column_number("Count"));
    table_add_column(table, column_optional(column_number("Mean self"), 1));
    table_add_column(table, device_column(sections));
    table_add_column(table, column_name("Family"));
    for (size_t i = 0; i < ranking.count; i++) {
        const struct profile_row *row = ranking.rows[i];
        TABLE_ROW(table, cell_duration(table, row->self_ns), cell_duration(table, row->total_ns),
                  cell_duration(table, row->untraced_self_ns),
                  sections_share_cell(sections, row->self_ns + row->untraced_self_ns),
                  cell_duration(table, row->untraced_total_ns),
                  sections_share_cell(sections, row->total_ns + row->untraced_total_ns),
                  cell_duration(table, row->wall_share_ns), cell_count(table, row->count),
                  cell_duration(table, row->self_ns / row->count), device_cell(sections, row),
                  cell_code(name_of(sections, row)));
    }
}

// The name of the source file in which a template took longest.
static const char *file_of_longest(const struct profile *profile, const struct profile_row *row)
{
    const struct unit *unit = &profile->units.items[profile_pass(profile, row->longest_pass)->unit];
    if (unit->source)
        return path_name(profile_text(profile, unit->source)).data;
    return path_name(str_from(unit->name)).data;
}

// The first templates of chains, and for a page's search also the others that cost as much.
static struct ranking rank_instantiations(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    size_t limit = sections_limit(sections, SECTION_NAME_ROWS);
    struct ranking firsts = rank_template_chains(profile, limit, sections->arena);
    if (!sections->options->is_interactive)
        return firsts;
    size_t count = 0;
    if (limit && firsts.count == limit)
        VEC_EACH (row, &profile->templates)
            count += row->total_ns >= firsts.rows[limit - 1]->total_ns;
    return rank_rows(profile, &profile->templates, MEASURE_TOTAL,
                     MIN(count, limit * MAX_ROWS_PER_CHAIN), sections->arena);
}

static void add_instantiations(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    struct ranking ranking = rank_instantiations(sections);
    const char *fate = "left out";
    if (sections->options->is_interactive)
        fate = "folded, until you search or sort,";
    sections_heading(sections, "Costliest instantiations", ranking.count, profile->templates.count);
    document_remark(
        sections->document,
        arena_printf(sections->arena,
                     "Times are summed over all passes. An instantiation is %s if it is "
                     "nearly all of the one that triggered it.",
                     fate));
    struct column kind = column_text("Kind");
    struct column unit = column_text("Longest in");
    kind.hidden = !sections->options->is_long;
    unit.hidden = kind.hidden;
    struct table *table = DOCUMENT_TABLE(
        sections->document, column_number("Total"), column_optional(column_number("Self"), 1),
        column_number("Passes"), kind, unit, column_name("Instantiation"));
    for (size_t i = 0; i < ranking.count; i++) {
        const struct profile_row *row = ranking.rows[i];
        TABLE_ROW(table, cell_duration(table, row->total_ns), cell_duration(table, row->self_ns),
                  cell_count(table, row->passes), cell_text(row->is_class ? "class" : "function"),
                  cell_path(file_of_longest(profile, row)), cell_code(name_of(sections, row)));
        if (!template_starts_a_chain(&profile->templates, row))
            table_fold_last_row(table);
    }
}

void section_templates(const struct sections *sections)
{
    if (!sections->profile->templates.count)
        return;
    sections_part(sections, "Templates");
    if (sections->options->is_interactive)
        section_flame(sections, ROW_FAMILY);
    add_families(sections, "Template families by self time", MEASURE_SELF,
                 "Self time leaves out the templates that a family instantiates, so it shows where "
                 "the work is. Shares are of all compile time.");
    if (!sections->options->is_interactive) {
        add_families(sections, "Template families by total time", MEASURE_TOTAL,
                     "Total time includes the templates that a family instantiates, so it shows "
                     "what causes the work. Recursion counts once, and rows overlap.");
        add_families(sections, "Template families by count", MEASURE_COUNT, NULL);
    }
    add_instantiations(sections);
}

static struct table *begin_function_table(const struct sections *sections, const char *name_title)
{
    return DOCUMENT_TABLE(
        sections->document, column_number("Time"), column_optional(column_number("Optimise"), 3),
        column_optional(column_number("Codegen"), 3), column_optional(column_number("Count"), 1),
        device_column(sections), column_name(name_title));
}

static void add_function(const struct sections *sections, struct table *table,
                         const struct profile_row *row, const char *name)
{
    TABLE_ROW(table, cell_duration(table, row->self_ns),
              cell_duration(table, row->self_ns - row->codegen_ns),
              cell_duration(table, row->codegen_ns), cell_count(table, row->count),
              device_cell(sections, row), cell_code(name));
}

static void add_function_families(const struct sections *sections)
{
    struct ranking ranking =
        begin_ranking(sections, "Functions and kernels by family",
                      &sections->profile->function_families, MEASURE_SELF, SECTION_ROWS);
    document_remark(
        sections->document,
        "Back-end time. Inlined code counts towards the function that it was inlined into.");
    struct table *table = begin_function_table(sections, "Family");
    for (size_t i = 0; i < ranking.count; i++)
        add_function(sections, table, ranking.rows[i], name_of(sections, ranking.rows[i]));
}

static void add_functions(const struct sections *sections)
{
    struct ranking ranking =
        begin_ranking(sections, "Costliest functions and kernels", &sections->profile->functions,
                      MEASURE_SELF, SECTION_NAME_ROWS);
    struct table *table = begin_function_table(sections, "Function");
    for (size_t i = 0; i < ranking.count; i++) {
        str symbol = profile_text(sections->profile, ranking.rows[i]->name);
        add_function(sections, table, ranking.rows[i],
                     symbol_display_name(symbol, sections->arena));
    }
}

static void add_llvm_passes(const struct sections *sections)
{
    struct ranking ranking =
        begin_ranking(sections, "LLVM passes by self time", &sections->profile->llvm_passes,
                      MEASURE_SELF, SECTION_ROWS);
    struct table *table =
        DOCUMENT_TABLE(sections->document, column_number("Self"), column_number("Share"),
                       column_number("Runs"), device_column(sections), column_name("Pass"));
    for (size_t i = 0; i < ranking.count; i++) {
        const struct profile_row *row = ranking.rows[i];
        TABLE_ROW(table, cell_duration(table, row->self_ns),
                  sections_share_cell(sections, row->self_ns), cell_count(table, row->count),
                  device_cell(sections, row), cell_code(name_of(sections, row)));
    }
}

void section_backend(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    if (profile->functions.count || profile->llvm_passes.count)
        sections_part(sections, "Back end");
    if (profile->functions.count) {
        add_function_families(sections);
        add_functions(sections);
    }
    if (profile->llvm_passes.count)
        add_llvm_passes(sections);
}
