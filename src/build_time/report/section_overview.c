// The sections about the build as a whole: summary, phases, missing data, statistics and insights.
#include "build_time/model/kernels.h"
#include "build_time/report/sections.h"
#include "common/base/quantity.h"
#include "common/report/shorten.h"

enum {
    DEFAULT_SKIPPED_FILES = 10,
    TOP_FAMILIES = 10,
    NAME_WIDTH = 70,
};

void sections_add_wall_fact(const struct sections *sections, struct table *facts)
{
    const struct build *build = &sections->profile->build;
    const struct schedule *schedule = profile_schedule(sections->profile);
    struct arena *arena = sections->arena;
    if (build->known) {
        const char *ending = "";
        if (build->interrupted)
            ending = ", interrupted";
        else if (build->status)
            ending = ", failed";
        const char *wall = "unknown";
        if (build->wall_ns)
            wall = quantity_duration(arena, build->wall_ns);
        const char *command = build->command;
        if (sections->options->screen_width)
            command = shorten_middle(str_from(command), sections->options->screen_width / 2, arena);
        table_fact(facts, "Wall time", "%s%s: %s", wall, ending,
                   prose_code(arena, str_from(command)));
    } else if (schedule) {
        table_fact(facts, "Wall time", "%s, for %s with %s",
                   quantity_duration(arena, schedule->wall_ns),
                   quantity_of(arena, schedule->ran_count, "step"),
                   quantity_of(arena, schedule->jobs, "job"));
    } else if (sections->options->is_long) {
        table_fact(facts, "Wall time",
                   "not in the traces; ninja's log has it, and `kernkit profile` records it");
    }
}

void sections_add_cpu_fact(const struct sections *sections, struct table *facts)
{
    const struct build *build = &sections->profile->build;
    if (build->known && build->cpu_ns)
        table_fact(facts, "CPU time", "%s, of which %s is in no recorded compile or link",
                   quantity_duration(sections->arena, build->cpu_ns),
                   quantity_share(sections->arena, build->unrecorded_cpu_ns, build->cpu_ns));
}

const char *sections_describe_archs(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    struct arena *arena = sections->arena;
    string_list shares = {0};
    VEC_EACH (entry, &profile->archs)
        ARENA_PUSH(arena, &shares,
                   arena_printf(arena, "%s %s", profile_text(profile, entry->arch).data,
                                sections_share(sections, entry->times.total_ns)));
    return prose_join(arena, &shares, ", ");
}

static void add_compile_facts(const struct sections *sections, struct table *facts)
{
    const struct profile *profile = sections->profile;
    const struct times *times = &profile->times;
    struct arena *arena = sections->arena;
    table_fact(facts, "Compile time", "%s in %s (%s, %s)",
               quantity_duration(arena, times->total_ns),
               quantity_of(arena, (int64_t)profile->units.count, "unit"),
               quantity_of(arena, sections->statistics.passes, "pass"),
               quantity_of(arena, times->events, "event"));
    if (profile_device_ns(profile, &profile->archs))
        table_fact(facts, "Architectures", "%s", sections_describe_archs(sections));
    if (times->instantiations)
        table_fact(facts, "Templates", "%s (%s) in %s of %s",
                   quantity_duration(arena, times->instantiation_ns),
                   sections_share(sections, times->instantiation_ns),
                   quantity_of(arena, times->instantiations, "instantiation"),
                   quantity_of(arena, (int64_t)profile->families.count, "family"));
}

static void add_costliest(const struct sections *sections, struct table *table, const char *label,
                          int64_t duration_ns, struct cell name)
{
    TABLE_ROW(table, cell_text(label), cell_duration(table, duration_ns),
              sections_share_cell(sections, duration_ns), name);
}

static void add_costliest_table(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    const struct profile_row *family = sections_top_row(sections, &profile->families, MEASURE_SELF);
    const struct profile_row *header = sections_top_row(sections, &profile->headers, MEASURE_TOTAL);
    const struct profile_row *function =
        sections_top_row(sections, &profile->function_families, MEASURE_SELF);
    struct table *table =
        DOCUMENT_TABLE(sections->document, column_text("Costliest"), column_number("Time"),
                       column_number("Share"), column_name("Name"));
    add_costliest(sections, table, "Unit", sections->units[0]->times.total_ns,
                  cell_label(unit_label(sections->profile, sections->units[0])));
    // A kernel's rows among the templates and functions have only parts of its cost.
    const struct kernels *kernels = profile_kernels(profile);
    if (kernels->families.count) {
        const struct kernel_family *kernel = kernels->families.items;
        add_costliest(sections, table, "Kernel family", kernel->cost.total_ns,
                      cell_code(profile_text(profile, kernel->name).data));
    }
    if (family && !kernels_find_family(kernels, family->name))
        add_costliest(sections, table, "Template family", family->self_ns,
                      cell_code(profile_text(profile, family->name).data));
    if (header)
        add_costliest(sections, table, "Header", header->total_ns,
                      cell_path(sections_path(sections, profile_text(profile, header->name).data)));
    if (function && !kernels_find_family(kernels, function->name))
        add_costliest(sections, table, "Function family", function->self_ns,
                      cell_code(profile_text(profile, function->name).data));
}

static void add_peak_memory(const struct sections *sections, struct table *facts)
{
    const struct compile_command *command = sections->statistics.peak_memory_command;
    if (!command)
        return;
    const char *name = command->sources.count ? command->sources.items[0] : command->output;
    table_fact(facts, "Peak memory", "%s, for %s",
               quantity_bytes(sections->arena, command->peak_memory_bytes),
               prose_code(sections->arena, str_from(sections_path(sections, name))));
}

void section_summary(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    struct arena *arena = sections->arena;
    document_heading(sections->document, "Summary");
    struct table *facts = document_facts(sections->document);
    sections_add_wall_fact(sections, facts);
    sections_add_cpu_fact(sections, facts);
    if (profile->units.count)
        add_compile_facts(sections, facts);
    if (profile->links.count)
        table_fact(facts, "Link time", "%s in %s",
                   quantity_duration(arena, sections->statistics.link_ns),
                   quantity_of(arena, (int64_t)profile->links.count, "link"));
    add_peak_memory(sections, facts);
    if (profile->units.count)
        add_costliest_table(sections);
}

static void add_phase(const struct sections *sections, struct table *table, enum phase phase)
{
    const struct profile *profile = sections->profile;
    int64_t duration_ns = times_of(&profile->times, phase);
    const char *title = "Total";
    int64_t bar_ns = 0;
    if (phase != PHASE_ALL) {
        title = phase_title(phase);
        bar_ns = duration_ns;
    }
    TABLE_ROW(table, cell_text(title), cell_duration(table, duration_ns),
              sections_share_cell(sections, duration_ns),
              cell_bar(table, bar_ns, profile->times.total_ns));
    sections_add_arch_cells(sections, table, &profile->archs, phase);
}

void section_phases(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    if (!profile->units.count)
        return;
    if (sections->options->is_long)
        document_heading(sections->document, "Phases");
    struct table *table =
        DOCUMENT_TABLE(sections->document, column_text("Phase"), column_number("Time"),
                       column_number("Share"), column_optional(column_text(""), 1));
    sections_add_arch_columns(sections, table);
    table->ends_with_total = profile->times.total_ns > 0;
    for (enum phase phase = 0; phase <= PHASE_ALL; phase++)
        if (times_of(&profile->times, phase))
            add_phase(sections, table, phase);
}

void section_missing(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    if (!profile->findings.count)
        return;
    document_heading(sections->document, "What is missing");
    VEC_EACH (finding, &profile->findings)
        document_finding(sections->document, finding);
    if (!profile->skipped.count)
        return;

    size_t shown = report_shown(profile->skipped.count,
                                report_top(sections->options->top, DEFAULT_SKIPPED_FILES));
    document_heading(sections->document, "Skipped");
    for (size_t i = 0; i < shown; i++)
        document_item(sections->document, "%s: %s",
                      prose_code(sections->arena, str_from(profile->skipped.items[i].path)),
                      profile->skipped.items[i].reason);
    if (shown < profile->skipped.count)
        document_item(sections->document, "and %zu more; `--top 0` lists all",
                      profile->skipped.count - shown);
}

void section_statistics(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    struct arena *arena = sections->arena;
    if (!profile->times.instantiations)
        return;
    document_heading(sections->document, "Statistics");
    struct table *facts = document_facts(sections->document);
    table_fact(facts, "Instantiations", "%s, of %s in %s",
               quantity_count(arena, profile->times.instantiations),
               quantity_of(arena, (int64_t)profile->templates.count, "distinct template"),
               quantity_of(arena, (int64_t)profile->families.count, "family"));
    table_fact(facts, "Mean instantiation", "%s of self time",
               quantity_duration(arena, sections->statistics.mean_instantiation_ns));
    table_fact(facts, "Median count per family", "%.15g", sections->statistics.median_family_count);
    int64_t granularity_ns = profile_granularity_ns(profile);
    const char *traces = quantity_of(arena, (int64_t)profile->trace_count, "trace");
    if (granularity_ns)
        table_fact(facts, "Input", "%s, at a granularity of %s", traces,
                   quantity_duration(arena, granularity_ns));
    else
        table_fact(facts, "Input", "%s", traces);
}

static const char *short_name(const struct sections *sections, const struct profile_row *row)
{
    const char *name = profile_text(sections->profile, row->name).data;
    shorten_code(&name, 1, NAME_WIDTH, sections->arena);
    return prose_code(sections->arena, str_from(name));
}

// "12.3 s (4.5%)"
static const char *describe_cost(const struct sections *sections, int64_t duration_ns)
{
    return arena_printf(sections->arena, "%s (%s)", quantity_duration(sections->arena, duration_ns),
                        sections_share(sections, duration_ns));
}

static void add_template_insights(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    struct arena *arena = sections->arena;
    struct ranking top = rank_rows(profile, &profile->families, MEASURE_SELF, TOP_FAMILIES, arena);
    int64_t top_ns = 0;
    int64_t all_ns = profile->times.instantiation_ns;
    for (size_t i = 0; i < top.count; i++)
        top_ns += top.rows[i]->self_ns;
    if (profile->families.count > TOP_FAMILIES)
        document_item(sections->document,
                      "Templates take %s, and the top %d families account for %s of that.",
                      describe_cost(sections, all_ns), TOP_FAMILIES,
                      quantity_share(arena, top_ns, all_ns));
    if (sections->statistics.repeated_ns)
        document_item(sections->document,
                      "%s goes to instantiations that another unit or architecture also does.",
                      describe_cost(sections, sections->statistics.repeated_ns));
}

static void add_top_family(const struct sections *sections, const struct profile_rows *rows,
                           const char *stage, const char *noun)
{
    const struct profile_row *family = sections_top_row(sections, rows, MEASURE_SELF);
    if (family)
        document_item(sections->document, "The costliest family in the %s is %s, with %s in %s.",
                      stage, short_name(sections, family), describe_cost(sections, family->self_ns),
                      quantity_of(sections->arena, family->count, noun));
}

void section_insights(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    const struct times *times = &profile->times;
    if (!times->total_ns)
        return;
    enum phase largest = 0;
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        if (times->phase_ns[phase] > times->phase_ns[largest])
            largest = phase;

    document_heading(sections->document, "Key insights");
    document_item(sections->document, "The largest phase is \"%s\", with %s.", phase_title(largest),
                  describe_cost(sections, times->phase_ns[largest]));
    int64_t device_ns = profile_device_ns(profile, &profile->archs);
    if (device_ns)
        document_item(sections->document, "Device passes take %s.",
                      describe_cost(sections, device_ns));
    if (times->instantiations)
        add_template_insights(sections);
    add_top_family(sections, &profile->families, "front end", "instantiation");
    add_top_family(sections, &profile->function_families, "back end", "compilation");
}
