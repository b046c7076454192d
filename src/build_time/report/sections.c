// What the sections share.
#include "build_time/report/sections.h"

enum {
    MAX_ARCH_COLUMNS = 4,
    ARCH_KEEP_RANK = 3,
};

const struct profile_row *sections_leader(const struct sections *sections,
                                          const struct profile_rows *rows, enum measure measure)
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

void sections_heading(const struct sections *sections, const char *title, size_t shown,
                      size_t count)
{
    document_heading(sections->document, report_heading(sections->arena, title, shown, count));
}

struct cell sections_share_cell(const struct sections *sections, int64_t duration_ns)
{
    return cell_number(sections_share(sections, duration_ns), (double)duration_ns);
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
