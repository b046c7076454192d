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
