#include "build_time/report/schedule_json.h"

#include "build_time/model/scenario.h"
#include "common/base/machine.h"
#include "common/report/top.h"

enum {
    SLICES = 100
};

static json_t *step_json(const struct profile *profile, const struct step *step,
                         const index_list *units)
{
    json_t *names = json_array();
    VEC_EACH (unit, units)
        json_array_append_new(names, json_text_or_null(profile->units.items[*unit].name));
    return json_pack("{so ss so so so so so so sb}", "name", json_text_or_null(step->output),
                     "kind", step_kind_names[step->kind], "units", names, "start_us",
                     json_us(step->start_ns), "duration_us", json_us(step->duration_ns),
                     "wall_share_us", json_us(step->wall_share_ns), "alone_us",
                     json_us(step->alone_ns), "peak_memory_bytes",
                     json_count_or_null(step->peak_memory_bytes), "critical", step->is_critical);
}

static json_t *steps_json(const struct profile *profile, const index_list *steps, size_t limit,
                          const index_list *units)
{
    json_t *array = json_array();
    for (size_t i = 0; i < report_shown(steps->count, limit); i++)
        json_array_append_new(
            array, step_json(profile, &profile_schedule(profile)->steps.items[steps->items[i]],
                             &units[steps->items[i]]));
    return array;
}

static json_t *memory_json(const struct schedule *schedule)
{
    if (!schedule->peak_memory_bytes)
        return json_null();
    int64_t memory_bytes = machine_memory_bytes(),
            jobs = schedule_safe_jobs(schedule, memory_bytes);
    return json_pack("{sI sI so}", "peak_bytes", (json_int_t)schedule->peak_memory_bytes,
                     "machine_bytes", (json_int_t)memory_bytes, "safe_jobs",
                     jobs == INT64_MAX ? json_null() : json_integer(jobs));
}

static json_t *arch_savings_json(const struct profile *profile)
{
    json_t *array = json_array();
    VEC_EACH (entry, &profile->archs)
        if (entry->arch != profile->host)
            json_array_append_new(
                array, json_pack("{so so}", "name", json_text(profile_text(profile, entry->arch)),
                                 "saving_wall_us",
                                 json_us(scenario_arch_saving_ns(profile, entry->arch))));
    return array;
}

json_t *schedule_json(const struct profile *profile, size_t limit)
{
    const struct schedule *schedule = profile_schedule(profile);
    if (!schedule)
        return json_null();
    double means[SLICES];
    json_t *running = json_array();
    schedule_slice(schedule, means, SLICES);
    for (size_t i = 0; i < SLICES; i++)
        json_array_append_new(running, json_decimal(means[i]));
    index_list *units = profile_units_by_step(profile, 0), ranked = schedule_rank_steps(schedule);
    json_t *object =
        json_pack("{so ss sb sI sI so so so so so so so so so so so}", "source",
                  json_text_or_null(schedule->source), "order", order_names[schedule->order],
                  "has_graph", schedule->has_graph, "builds", (json_int_t)schedule->runs, "jobs",
                  (json_int_t)schedule->jobs, "cores", json_count_or_null(schedule->cores),
                  "wall_us", json_us(schedule->wall_ns), "busy_us", json_us(schedule->busy_ns),
                  "idle_us", json_us(schedule->idle_ns), "parallelism",
                  json_decimal((double)schedule->busy_ns / (double)MAX(schedule->wall_ns, 1)),
                  "running", running, "critical_path_us", json_us(schedule->critical_ns),
                  "critical_path", steps_json(profile, &schedule->critical_path, 0, units), "steps",
                  steps_json(profile, &ranked, limit, units), "memory", memory_json(schedule),
                  "archs", arch_savings_json(profile));
    profile_free_units_by_step(profile, 0, units);
    VEC_FREE(&ranked);
    return object;
}
