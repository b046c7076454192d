#include "build_time/report/report.h"

#include "build_time/report/sections.h"

typedef void section(const struct sections *sections);

// Each list ends with null. A page with tabs opens with its overview, and has no closing.
static section *const summary[] = {section_summary, section_phases, section_missing, NULL};
static section *const opening[] = {section_summary, section_phases, section_missing, section_advice,
                                   NULL};
static section *const overview[] = {section_summary,
                                    section_missing,
                                    section_advice,
                                    section_phases,
                                    section_insights,
                                    section_statistics,
                                    NULL};
static section *const details[] = {
    section_schedule, section_units, section_templates, section_headers, section_rebuilds,
    section_backend,  NULL};
static section *const closing[] = {section_statistics, section_insights, NULL};

static void add_all(const struct sections *sections, section *const *list)
{
    for (; *list; list++)
        (*list)(sections);
}

void report_document(const struct profile *profile, const struct report_options *options,
                     struct document *document)
{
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
    add_all(&sections, options->summary_only     ? summary
                       : options->is_interactive ? overview
                                                 : opening);
    if (!options->summary_only)
        add_all(&sections, details);
    if (!options->summary_only && !options->is_interactive)
        add_all(&sections, closing);
}
