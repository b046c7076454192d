// The order of the report's sections, and the helpers that they share.
#include "build_time/report/report.h"

#include "build_time/report/sections.h"

enum {
    MAX_ARCH_COLUMNS = 4,
    ARCH_KEEP_RANK = 3,
};

const struct profile_row *sections_top_row(const struct sections *sections,
                                           const struct profile_rows *rows, enum measure measure)
{
    struct ranking ranking = rank_rows(sections->profile, rows, measure, 1, sections->arena);
    return ranking.count ? ranking.rows[0] : NULL;
}

size_t sections_limit(const struct sections *sections, enum section_length length)
{
    static const struct {
        size_t text, markdown, html;
    } defaults[] = {
        [SECTION_ROWS] = {10, 30, 1000},
        [SECTION_FAMILY_ROWS] = {10, 50, 1000},
        [SECTION_NAME_ROWS] = {10, 30, 200},
    };
    const struct report_options *options = sections->options;
    if (options->is_interactive)
        return report_top(options->top, defaults[length].html);
    if (options->is_long)
        return report_top(options->top, defaults[length].markdown);
    return report_top(options->top, defaults[length].text);
}

void sections_part(const struct sections *sections, const char *name)
{
    if (sections->options->is_interactive && !sections->options->summary_only)
        document_part(sections->document, name);
}

const char *sections_path(const struct sections *sections, const char *path)
{
    return profile_short_path(sections->profile, str_from(path)).data;
}

const char *sections_share(const struct sections *sections, int64_t duration_ns)
{
    return quantity_share(sections->arena, duration_ns, sections->profile->times.total_ns);
}

void sections_heading(const struct sections *sections, const char *title, size_t shown,
                      size_t count)
{
    document_heading(sections->document, report_heading(sections->arena, title, shown, count));
}

struct cell sections_share_cell(const struct sections *sections, int64_t duration_ns)
{
    return cell_number(sections_share(sections, duration_ns), (double)duration_ns);
}

struct table *sections_share_table(const struct sections *sections, const char *title)
{
    return DOCUMENT_TABLE(sections->document, column_text(title), column_number("Time"),
                          column_number("Share"), column_optional(column_text(""), 1));
}

void sections_add_share_row(const struct sections *sections, struct table *table, const char *title,
                            int64_t duration_ns)
{
    if (duration_ns > 0)
        TABLE_ROW(table, cell_text(title), cell_duration(table, duration_ns),
                  sections_share_cell(sections, duration_ns),
                  cell_bar(table, duration_ns, sections->profile->times.total_ns));
}

struct column sections_share_column(const struct sections *sections, const char *measure)
{
    if (!sections->options->is_interactive)
        return column_number("Share");
    const char *title = arena_printf(sections->arena, "Share (%s)", measure);
    return column_of_measure(column_number(title), measure);
}

struct column sections_wall_column(const struct sections *sections)
{
    struct column column = column_optional(column_number("Wall"), 4);
    column.hidden = !profile_schedule(sections->profile);
    return column;
}

void sections_add_arch_columns(const struct sections *sections, struct table *table)
{
    const struct profile *profile = sections->profile;
    if (profile->archs.count > MAX_ARCH_COLUMNS) {
        table_add_column(table, column_optional(column_number("host"), ARCH_KEEP_RANK));
        table_add_column(table, column_optional(column_number("devices"), ARCH_KEEP_RANK));
    } else if (profile->archs.count > 1) {
        VEC_EACH (entry, &profile->archs)
            table_add_column(table,
                             column_optional(column_number(profile_text(profile, entry->arch).data),
                                             ARCH_KEEP_RANK));
    }
}

static int64_t arch_time_ns(const arch_list *archs, name_id arch, enum phase phase)
{
    const struct arch_times *entry = arch_list_find(archs, arch);
    return entry ? times_of(&entry->times, phase) : 0;
}

void sections_add_arch_cells(const struct sections *sections, struct table *table,
                             const arch_list *archs, enum phase phase)
{
    const struct profile *profile = sections->profile;
    if (profile->archs.count > MAX_ARCH_COLUMNS) {
        int64_t host_ns = arch_time_ns(archs, profile->host, phase);
        int64_t all_ns = 0;
        VEC_EACH (entry, archs)
            all_ns += times_of(&entry->times, phase);
        table_add_cell(table, cell_duration(table, host_ns));
        table_add_cell(table, cell_duration(table, all_ns - host_ns));
    } else if (profile->archs.count > 1) {
        VEC_EACH (entry, &profile->archs)
            table_add_cell(table, cell_duration(table, arch_time_ns(archs, entry->arch, phase)));
    }
}

static void add_summary(const struct sections *sections)
{
    section_summary(sections);
    section_phases(sections);
    section_missing(sections);
}

static void add_details(const struct sections *sections)
{
    section_schedule(sections);
    section_units(sections);
    section_kernel_families(sections);
    section_templates(sections);
    section_headers(sections);
    section_rebuilds(sections);
    section_backend(sections);
}

// For text and Markdown, which are read from top to bottom.
static void add_linear_report(const struct sections *sections)
{
    add_summary(sections);
    section_advice(sections);
    section_unlaunched(sections, sections_limit(sections, SECTION_ROWS));
    section_attribution(sections);
    add_details(sections);
    section_statistics(sections);
    section_insights(sections);
}

// For HTML, whose first tab has everything about the build as a whole.
static void add_tabbed_report(const struct sections *sections)
{
    sections_part(sections, "Overview");
    section_summary(sections);
    section_missing(sections);
    section_advice(sections);
    section_unlaunched(sections, sections_limit(sections, SECTION_ROWS));
    section_attribution(sections);
    section_phases(sections);
    section_insights(sections);
    section_statistics(sections);
    add_details(sections);
}

void report_document(const struct profile *profile, const struct report_options *options,
                     struct document *document)
{
    struct sections sections = {
        .profile = profile,
        .options = options,
        .document = document,
        .arena = &document->arena,
        .statistics = profile_statistics(profile),
        .units = rank_units(profile, &document->arena),
    };
    document->title = "Build time report";
    if (options->summary_only) {
        add_summary(&sections);
        return;
    }
    sections.advice = advice_find_for_workload(profile, options->workload, &document->arena);
    if (options->screen_width)
        section_screen(&sections);
    else if (options->is_interactive)
        add_tabbed_report(&sections);
    else
        add_linear_report(&sections);
}
