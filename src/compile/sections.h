// The parts of the report that people read. report.c puts them in order.
#pragma once

#include "compile/ranking.h"
#include "compile/report.h"

struct sections {
    const struct profile *profile;
    const struct report_options *options;
    struct document *document;
    struct arena *arena; // the document's
    struct statistics statistics;
    const struct unit **units; // costliest first
};

// section_summary.c
void section_summary(const struct sections *sections);
void section_phases(const struct sections *sections);
void section_missing(const struct sections *sections);
void section_statistics(const struct sections *sections);

// section_tables.c
void section_units(const struct sections *sections);
void section_templates(const struct sections *sections);
void section_headers(const struct sections *sections);
void section_backend(const struct sections *sections);

// section_insights.c
void section_insights(const struct sections *sections);
void section_recommendations(const struct sections *sections);

// The row with the most of `measure`, or null.
const struct row *sections_leader(const struct sections *sections, const struct rows *rows,
                                  enum measure measure);

// A path as a cell or in prose: relative to the project where that is known.
const char *sections_path(const struct sections *sections, const char *path);

// A duration's share of all compile time.
const char *sections_share(const struct sections *sections, int64_t duration_ns);

// A column for each architecture, if there are several; past four, the devices share one.
void sections_add_arch_columns(const struct sections *sections, struct table *table);
void sections_add_arch_cells(const struct sections *sections, struct table *table,
                             const arch_list *archs, enum phase phase);
