// The section on the wall time: parallelism, critical path, long poles and memory.
#include <inttypes.h>

#include "build_time/model/scenario.h"
#include "build_time/report/sections.h"
#include "common/base/machine.h"

enum {
    SLICES = 48,
};

// A step is named by its unit if it compiled exactly one, and otherwise by its output.
static struct path_label *name_steps(const struct sections *sections, const index_list *units)
{
    const struct profile *profile = sections->profile;
    const struct schedule *schedule = profile_schedule(profile);
    struct path_label *names =
        ARENA_ARRAY(sections->arena, struct path_label, schedule->steps.count);
    for (size_t i = 0; i < schedule->steps.count; i++) {
        if (units[i].count == 1)
            names[i] = unit_label(profile, &profile->units.items[units[i].items[0]]);
        else
            names[i] = path_label_plain(sections_path(sections, schedule->steps.items[i].output));
    }
    return names;
}

static const char *draw_parallelism(const struct schedule *schedule, struct arena *arena)
{
    static const char *const heights[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double means[SLICES];
    struct buffer line = {0};
    schedule_slice(schedule, means, SLICES);
    for (size_t i = 0; i < SLICES; i++) {
        double eighths = means[i] / (double)MAX(schedule->max_running, 1) * 8;
        buffer_puts(&line, heights[(size_t)MIN(eighths + 0.5, 8)]);
    }
    return buffer_finish(&line, arena);
}

static void add_memory(const struct schedule *schedule, struct table *facts)
{
    struct arena *arena = facts->arena;
    int64_t memory_bytes = machine_memory_bytes();
    int64_t jobs = schedule_safe_jobs(schedule, memory_bytes);
    const char *safe = "not even `-j 1` is safe";
    if (jobs == INT64_MAX)
        safe = "any `-j` is safe";
    else if (jobs)
        safe = arena_printf(arena, "up to `-j %" PRId64 "` is safe", jobs);
    table_fact(facts, "Memory", "at most %s at once; with this machine's %s, %s",
               quantity_bytes(arena, schedule->peak_memory_bytes),
               quantity_bytes(arena, memory_bytes), safe);
}

static void add_facts(const struct sections *sections, const struct schedule *schedule)
{
    struct arena *arena = sections->arena;
    struct table *facts = document_facts(sections->document);
    int64_t alone_ns = 0, links = 0, link_ns = 0, link_wall_ns = 0;
    VEC_EACH (step, &schedule->steps) {
        alone_ns += step->alone_ns;
        if (step->ran && step->kind == STEP_LINK) {
            links++;
            link_ns += step->duration_ns;
            link_wall_ns += step->wall_share_ns;
        }
    }
    table_fact(facts, "Parallelism",
               "%.1f of %s busy on average; only one step was running for %s of the time",
               (double)schedule->busy_ns / (double)MAX(schedule->wall_ns, 1),
               quantity_of(arena, schedule->jobs, "job"),
               quantity_share(arena, alone_ns, schedule->wall_ns));
    if (!sections->options->is_interactive)
        table_fact(facts, "Over time", "%s", draw_parallelism(schedule, arena));
    table_fact(facts, "Critical path", "%s (%s of the wall time); more jobs cannot beat this%s",
               quantity_duration(arena, schedule->critical_ns),
               quantity_share(arena, schedule->critical_ns, schedule->wall_ns),
               schedule->has_graph ? "" : ", assuming that only links have dependencies");
    if (links)
        table_fact(facts, "Links", "%s in %s (%s of the wall time)",
                   quantity_duration(arena, link_ns), quantity_of(arena, links, "step"),
                   quantity_share(arena, link_wall_ns, schedule->wall_ns));
    if (schedule->idle_ns > schedule->wall_ns / 50)
        table_fact(facts, "Idle", "%s with no step running",
                   quantity_duration(arena, schedule->idle_ns));
    if (schedule->peak_memory_bytes)
        add_memory(schedule, facts);
}

static void add_steps(const struct sections *sections, const char *title, const char *remark,
                      const index_list *steps, size_t shown, const struct path_label *names)
{
    const struct schedule *schedule = profile_schedule(sections->profile);
    sections_heading(sections, title, shown, steps->count);
    document_remark(sections->document, remark);
    struct column memory = column_optional(column_number("Memory"), 1);
    struct column wall = column_number("Wall");
    struct column share = column_number("Share");
    // Shares of the wall time do not apply to the critical path, which is the sum of its steps.
    wall.hidden = steps == &schedule->critical_path;
    share.hidden = wall.hidden;
    memory.hidden = !schedule->peak_memory_bytes;
    struct table *table = DOCUMENT_TABLE(
        sections->document, wall, share, column_number("Time"),
        column_optional(column_number("Start"), 3), column_optional(column_number("Alone"), 2),
        memory, column_optional(column_text("Kind"), 1), column_name("Step"));
    for (size_t i = 0; i < shown; i++) {
        const struct step *step = &schedule->steps.items[steps->items[i]];
        TABLE_ROW(
            table, cell_duration(table, step->wall_share_ns),
            cell_share(table, step->wall_share_ns, schedule->wall_ns),
            cell_duration(table, step->duration_ns),
            cell_number(quantity_duration(sections->arena, step->start_ns), (double)step->start_ns),
            cell_duration(table, step->alone_ns), cell_bytes(table, step->peak_memory_bytes),
            cell_text(step_kind_names[step->kind]), cell_label(names[steps->items[i]]));
    }
}

static void add_archs(const struct sections *sections)
{
    const struct profile *profile = sections->profile;
    // The host and one device leave nothing to choose.
    if (profile->archs.count < 3)
        return;
    document_heading(sections->document, "What each architecture costs");
    struct table *table = DOCUMENT_TABLE(sections->document, column_text("Architecture"),
                                         column_number("Compile time"), column_number("Share"),
                                         column_number("Wall time saved without it"));
    VEC_EACH (entry, &profile->archs)
        if (entry->arch != profile->host)
            TABLE_ROW(table, cell_code(profile_text(profile, entry->arch).data),
                      cell_duration(table, entry->times.total_ns),
                      cell_share(table, entry->times.total_ns, profile->times.total_ns),
                      cell_duration(table, scenario_arch_saving_ns(profile, entry->arch)));
}

void section_schedule(const struct sections *sections)
{
    const struct schedule *schedule = profile_schedule(sections->profile);
    if (!schedule)
        return;
    index_list *units = profile_units_by_step(sections->profile, 0);
    index_list ranked = schedule_rank_steps(schedule);
    const struct path_label *names = name_steps(sections, units);
    sections_part(sections, "Schedule");
    document_heading(sections->document, "Schedule");
    add_facts(sections, schedule);
    if (sections->options->is_interactive)
        section_gantt(sections, units, names);
    add_steps(sections, "Critical path", NULL, &schedule->critical_path,
              report_shown(schedule->critical_path.count, sections_limit(sections, SECTION_ROWS)),
              names);
    add_steps(sections, "Long poles",
              "The steps that hold up the build most. For Wall, each moment of the build is "
              "divided equally among the steps that were running.",
              &ranked, report_shown(ranked.count, sections_limit(sections, SECTION_ROWS)), names);
    add_archs(sections);
    profile_free_units_by_step(sections->profile, 0, units);
    VEC_FREE(&ranked);
}
