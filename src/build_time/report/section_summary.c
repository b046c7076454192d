// The figures of the build as a whole.
#include "build_time/report/sections.h"
#include "common/base/quantity.h"

static void add_build_facts(const struct sections *sections, struct table *facts)
{
    const struct build *build = &sections->profile->build;
    const struct schedule *schedule = profile_schedule(sections->profile);
    struct arena *arena = sections->arena;
    if (build->known) {
        const char *ending = build->interrupted ? ", interrupted" : build->status ? ", failed" : "";
        table_fact(facts, "Wall time", "%s%s: %s", quantity_duration(arena, build->wall_ns), ending,
                   prose_code(arena, str_from(build->command)));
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

static const char *describe_archs(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    struct buffer text = {0};
    VEC_EACH (entry, &profile->archs)
        buffer_printf(&text, "%s%s %s", text.length ? ", " : "",
                      profile_text(profile, entry->arch).data,
                      sections_share(sections, entry->times.total_ns));
    return buffer_finish(&text, sections->arena);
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
        table_fact(facts, "Architectures", "%s", describe_archs(sections));
    if (times->instantiations)
        table_fact(facts, "Templates", "%s (%s) in %s of %s",
                   quantity_duration(arena, times->instantiation_ns),
                   sections_share(sections, times->instantiation_ns),
                   quantity_of(arena, times->instantiations, "instantiation"),
                   quantity_of(arena, (int64_t)profile->families.count, "family"));
}

static void add_leader(const struct sections *sections, struct table *table, const char *label,
                       int64_t duration_ns, struct cell name)
{
    TABLE_ROW(table, cell_text(label), cell_duration(table, duration_ns),
              sections_share_cell(sections, duration_ns), name);
}

static void add_leaders(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    const struct profile_row *family = sections_leader(sections, &profile->families, MEASURE_SELF);
    const struct profile_row *header = sections_leader(sections, &profile->headers, MEASURE_TOTAL);
    const struct profile_row *function =
        sections_leader(sections, &profile->function_families, MEASURE_SELF);
    struct table *table =
        DOCUMENT_TABLE(sections->document, column_text("Costliest"), column_number("Time"),
                       column_number("Share"), column_name("Name"));
    add_leader(sections, table, "Unit", sections->units[0]->times.total_ns,
               cell_label(unit_label(sections->profile, sections->units[0])));
    if (family)
        add_leader(sections, table, "Template family", family->self_ns,
                   cell_code(profile_text(profile, family->name).data));
    if (header)
        add_leader(sections, table, "Header", header->total_ns,
                   cell_path(sections_path(sections, profile_text(profile, header->name).data)));
    if (function)
        add_leader(sections, table, "Function family", function->self_ns,
                   cell_code(profile_text(profile, function->name).data));
}

void section_summary(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    const struct compile_command *peak_memory_command = sections->statistics.peak_memory_command;
    struct arena *arena = sections->arena;
    document_heading(sections->document, "Summary");
    struct table *facts = document_facts(sections->document);
    add_build_facts(sections, facts);
    if (profile->units.count)
        add_compile_facts(sections, facts);
    if (profile->links.count)
        table_fact(facts, "Link time", "%s in %s",
                   quantity_duration(arena, sections->statistics.link_ns),
                   quantity_of(arena, (int64_t)profile->links.count, "link"));
    if (peak_memory_command) {
        const char *name = peak_memory_command->sources.count
                               ? peak_memory_command->sources.items[0]
                               : peak_memory_command->output;
        table_fact(facts, "Peak memory", "%s, for %s",
                   quantity_bytes(arena, peak_memory_command->peak_memory_bytes),
                   prose_code(arena, str_from(sections_path(sections, name))));
    }
    if (profile->units.count)
        add_leaders(sections);
}

static void add_phase(const struct sections *sections, struct table *table, enum phase phase)
{
    const struct profile *profile = sections->profile;
    int64_t duration_ns = times_of(&profile->times, phase);
    bool is_total = phase == PHASE_ALL;
    TABLE_ROW(table, cell_text(is_total ? "Total" : phase_title(phase)),
              cell_duration(table, duration_ns), sections_share_cell(sections, duration_ns),
              cell_bar(table, is_total ? 0 : duration_ns, profile->times.total_ns));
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

    size_t shown = report_shown(profile->skipped.count, report_top(sections->options->top, 10));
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
    table_fact(facts, "Read", "%s%s%s", quantity_of(arena, (int64_t)profile->trace_count, "trace"),
               granularity_ns ? ", at a granularity of " : "",
               granularity_ns ? quantity_duration(arena, granularity_ns) : "");
}
