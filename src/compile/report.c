#include "compile/report.h"

#include "base/quantity.h"
#include "compile/sections.h"

const struct row *sections_leader(const struct sections *sections, const struct rows *rows,
                                  enum measure measure)
{
    struct ranking ranking = rank_rows(sections->profile, rows, measure, 1, sections->arena);
    return ranking.count ? ranking.rows[0] : NULL;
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
    static const struct {
        void (*add)(const struct sections *sections);
        bool in_summary;
    } parts[] = {
        {section_summary, true},          {section_phases, true},      {section_missing, true},
        {section_units, false},           {section_templates, false},  {section_headers, false},
        {section_backend, false},         {section_statistics, false}, {section_insights, false},
        {section_recommendations, false},
    };
    const struct sections sections = {
        .profile = profile,
        .options = options,
        .document = document,
        .arena = &document->arena,
        .statistics = profile_statistics(profile),
        .units = rank_units(profile, &document->arena),
    };
    document->title = "Build time report";
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].in_summary || !options->summary_only)
            parts[i].add(&sections);
}
