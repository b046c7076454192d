// The sections of the report, and the helpers that they share. report.c puts them in order.
#pragma once

#include "build_time/advice/advice.h"
#include "build_time/model/ranking.h"
#include "build_time/report/report.h"

struct sections {
    const struct profile *profile;
    const struct report_options *options;
    struct document *document;
    struct arena *arena; // the document's
    struct statistics statistics;
    const struct unit **units; // costliest first
    struct advice_list advice;
};

// section_overview.c
void section_summary(const struct sections *sections);
void section_phases(const struct sections *sections);
void section_missing(const struct sections *sections);
void section_statistics(const struct sections *sections);
void section_insights(const struct sections *sections);
void sections_add_wall_fact(const struct sections *sections, struct table *facts);
void sections_add_cpu_fact(const struct sections *sections, struct table *facts);
// "host 40.0%, gfx90a 60.0%"
const char *sections_describe_archs(const struct sections *sections);

// section_advice.c. The last two are the short form, in which only the first `explained` items have
// their instructions. section_best_changes returns how many it explained.
void section_advice(const struct sections *sections);
size_t section_best_changes(const struct sections *sections, size_t limit, size_t explained);
void section_trade_offs(const struct sections *sections, size_t limit, size_t explained);

// screen.c: the whole of the default text report.
void section_screen(const struct sections *sections);

// section_tables.c
void section_units(const struct sections *sections);
void section_templates(const struct sections *sections);
void section_backend(const struct sections *sections);

// section_kernels.c
void section_kernel_families(const struct sections *sections);

// unlaunched.c. Adds nothing without a workload.
void section_unlaunched(const struct sections *sections, size_t limit);

// section_attribution.c
void section_attribution(const struct sections *sections);

// section_headers.c
void section_headers(const struct sections *sections);
void section_rebuilds(const struct sections *sections);

// section_schedule.c
void section_schedule(const struct sections *sections);

// section_charts.c. `units` and `names` are indexed by step.
void section_gantt(const struct sections *sections, const index_list *units,
                   const struct path_label *names);
void section_flame(const struct sections *sections, enum row_kind kind);

// The default length of a table, which also depends on the format.
enum section_length {
    SECTION_ROWS,
    SECTION_FAMILY_ROWS,
    SECTION_NAME_ROWS, // fewer, since each has a name of kilobytes or needs a simulation
};

// The number of rows to show, or 0 for all.
size_t sections_limit(const struct sections *sections, enum section_length length);

// Begins a tab of an interactive document.
void sections_part(const struct sections *sections, const char *name);

// The row with the most of `measure`, or null.
const struct profile_row *sections_top_row(const struct sections *sections,
                                           const struct profile_rows *rows, enum measure measure);

// A path as a cell or in prose: relative to the project where that is known.
const char *sections_path(const struct sections *sections, const char *path);

// A duration's share of all compile time.
const char *sections_share(const struct sections *sections, int64_t duration_ns);
struct cell sections_share_cell(const struct sections *sections, int64_t duration_ns);

// A table of parts of the compile time, with bars. A part that took no time gets no row.
struct table *sections_share_table(const struct sections *sections, const char *title);
void sections_add_share_row(const struct sections *sections, struct table *table, const char *title,
                            int64_t duration_ns);

// The heading of a list that shows some of `count` rows.
void sections_heading(const struct sections *sections, const char *title, size_t shown,
                      size_t count);

// The share of the column titled `measure`. In HTML a table has one for each measure.
struct column sections_share_column(const struct sections *sections, const char *measure);

// For shares of the wall time. It is hidden where there is no schedule.
struct column sections_wall_column(const struct sections *sections);

// A column for each architecture, if there are several. With more than four, the devices share one.
void sections_add_arch_columns(const struct sections *sections, struct table *table);
void sections_add_arch_cells(const struct sections *sections, struct table *table,
                             const arch_list *archs, enum phase phase);
