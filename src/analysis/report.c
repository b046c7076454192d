#include "analysis/report.h"

#include "analysis/sections.h"
#include "base/quantity.h"

const struct row *sections_leader(const struct sections *sections, const struct rows *rows,
                                  enum measure measure)
{
    struct ranking ranking = rank_rows(sections->profile, rows, measure, 1, sections->arena);
    return ranking.count ? ranking.rows[0] : NULL;
}

size_t sections_limit(const struct sections *sections, enum section_length length)
{
    static const size_t rows[][3] = {
        [SECTION_ROWS] = {10, 30, 1000},
        [SECTION_FAMILY_ROWS] = {10, 50, 1000},
        [SECTION_NAME_ROWS] = {10, 30, 200},
    };
    const struct report_options *options = sections->options;
    return report_top(options->top, rows[length][options->is_interactive ? 2 : options->is_long]);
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

enum {
    MOST_ARCH_COLUMNS = 4,
    ARCH_KEEP_RANK = 3,
};

void sections_add_arch_columns(const struct sections *sections, struct table *table)
{
    const struct profile *profile = sections->profile;
    if (profile->archs.count > MOST_ARCH_COLUMNS) {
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
    if (profile->archs.count > MOST_ARCH_COLUMNS) {
        int64_t host_ns = arch_time_ns(archs, profile->host, phase), all_ns = 0;
        VEC_EACH (entry, archs)
            all_ns += times_of(&entry->times, phase);
        table_add_cell(table, cell_duration(table, host_ns));
        table_add_cell(table, cell_duration(table, all_ns - host_ns));
    } else if (profile->archs.count > 1) {
        VEC_EACH (entry, &profile->archs)
            table_add_cell(table, cell_duration(table, arch_time_ns(archs, entry->arch, phase)));
    }
}

void report_document(const struct profile *profile, const struct report_options *options,
                     struct document *document)
{
    typedef void section(const struct sections *sections);
    static section *const summary[] = {section_summary, section_phases, section_missing, NULL};
    static section *const to_read[] = {section_summary,
                                       section_phases,
                                       section_missing,
                                       section_advice,
                                       section_schedule,
                                       section_units,
                                       section_templates,
                                       section_headers,
                                       section_rebuilds,
                                       section_backend,
                                       section_statistics,
                                       section_insights,
                                       NULL};
    static section *const to_browse[] = {section_summary,
                                         section_advice,
                                         section_phases,
                                         section_missing,
                                         section_insights,
                                         section_statistics,
                                         section_schedule,
                                         section_units,
                                         section_templates,
                                         section_headers,
                                         section_rebuilds,
                                         section_backend,
                                         NULL};
    const struct sections sections = {
        .profile = profile,
        .options = options,
        .document = document,
        .arena = &document->arena,
        .statistics = profile_statistics(profile),
        .units = rank_units(profile, &document->arena),
    };
    document->title = "Build time report";
    sections_part(&sections, "Overview");
    for (section *const *add = options->summary_only     ? summary
                               : options->is_interactive ? to_browse
                                                         : to_read;
         *add; add++)
        (*add)(&sections);
}
