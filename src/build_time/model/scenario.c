#include "build_time/model/scenario.h"

#include "build_time/model/pass_layout.h"
#include "common/base/quantity.h"

static struct schedule *make_synthetic_schedule(const struct profile *profile)
{
    struct schedule *schedule = memory_zeroed(1, sizeof *schedule);
    VEC_EACH (unit, &profile->units)
        VEC_PUSH(&schedule->steps, (struct step){.output = unit->name,
                                                 .kind = STEP_COMPILE,
                                                 .ran = true,
                                                 .duration_ns = unit->times.total_ns,
                                                 .pool = NO_INDEX});
    schedule->jobs = INT32_MAX;
    schedule_finish(schedule);
    return schedule;
}

struct scenario scenario_begin(const struct profile *profile, bool clean)
{
    struct scenario scenario = {.profile = profile};
    VEC_EACH (schedule, &profile->schedules)
        VEC_PUSH(&scenario.replays, replay_begin(schedule, clean));
    if (!scenario.replays.count) {
        scenario.synthetic = make_synthetic_schedule(profile);
        VEC_PUSH(&scenario.replays, replay_begin(scenario.synthetic, clean));
    }
    return scenario;
}

// The replay that holds the unit's step, and that step. Null if the unit has none.
static struct replay *replay_of(const struct scenario *scenario, const struct unit *unit,
                                uint32_t *step)
{
    if (scenario->synthetic) {
        *step = (uint32_t)(unit - scenario->profile->units.items);
        return &scenario->replays.items[0];
    }
    *step = unit->step;
    if (unit->step == NO_INDEX)
        return NULL;
    return &scenario->replays.items[unit->schedule];
}

static void mark_changed(struct scenario *scenario, const struct unit *unit)
{
    map_put(&scenario->changed_units, (uint64_t)(unit - scenario->profile->units.items), 0);
}

// The step keeps its time outside the traces, such as starting the compiler. A trace that is longer
// than its step's work was slowed by other jobs, so the saving is scaled down to match.
static void shorten_step(struct scenario *scenario, const struct unit *unit, int64_t saved_ns)
{
    if (saved_ns > 0)
        mark_changed(scenario, unit);
    uint32_t step = NO_INDEX;
    struct replay *replay = replay_of(scenario, unit, &step);
    if (!replay)
        return;
    int64_t traced_ns = scenario->synthetic ? unit->times.total_ns : unit->step_ns;
    int64_t scaled_ns =
        quantity_scale(replay->schedule->steps.items[step].work_ns, saved_ns, traced_ns);
    struct task *task = &replay->tasks[step];
    task->work_ns -= MIN(MIN(scaled_ns, saved_ns), task->work_ns);
}

void scenario_reduce(struct scenario *scenario, const struct unit *unit, int64_t saved_ns)
{
    saved_ns = MAX(MIN(saved_ns, unit->times.total_ns), 0);
    scenario->saved_ns += saved_ns;
    shorten_step(scenario, unit, saved_ns);
}

void scenario_overlap(struct scenario *scenario, const struct unit *unit, int64_t hidden_ns)
{
    uint32_t step = NO_INDEX;
    struct replay *replay = replay_of(scenario, unit, &step);
    if (!replay)
        return;
    struct task *task = &replay->tasks[step];
    double core_ns = (double)task->work_ns * task->threads;
    shorten_step(scenario, unit, MAX(hidden_ns, 0));
    task->threads = task->work_ns ? core_ns / (double)task->work_ns : 1;
    // If the number of cores is unknown, assume one for each job.
    if (!replay->cores)
        replay->cores = replay->jobs;
}

void scenario_add_compile(struct scenario *scenario, int64_t duration_ns)
{
    struct replay *replay = scenario->replays.items;
    scenario->saved_ns -= duration_ns;
    replay->extra_ns += duration_ns / MAX(replay->jobs, 1);
}

void scenario_join(struct scenario *scenario, const struct unit *into, const struct unit *unit)
{
    uint32_t from = NO_INDEX, to = NO_INDEX;
    struct replay *replay = replay_of(scenario, unit, &from);
    if (!replay || replay_of(scenario, into, &to) != replay || from == to)
        return;
    replay->tasks[to].work_ns += replay->tasks[from].work_ns;
    replay->tasks[from].work_ns = 0;
}

// The step gets shorter only by what the passes that run beside a dropped one do not hide.
static void lay_out_remaining_passes(struct scenario *scenario, const struct unit *unit)
{
    const struct map *dropped = &scenario->dropped_archs;
    const struct profile *profile = scenario->profile;
    struct replay *replay = &scenario->replays.items[unit->schedule];
    const struct step *step = &replay->schedule->steps.items[unit->step];
    struct pass_layout layout = pass_layout_untraced(profile, unit);
    int64_t measured_ns = step->duration_ns - step->stalled_ns - step->overlap_ns;
    int64_t outside_ns = MAX(measured_ns - pass_layout_run(profile, unit, layout, NULL, NULL), 0);
    int64_t left_ns = outside_ns + pass_layout_run(profile, unit, layout, dropped, NULL);
    int64_t serial_ns = pass_layout_total_ns(profile, unit, dropped);

    struct task *task = &replay->tasks[unit->step];
    task->work_ns = quantity_scale(step->work_ns, MIN(left_ns, measured_ns), measured_ns);
    task->threads = MAX((double)serial_ns / (double)MAX(left_ns, 1), 1);
}

void scenario_drop_arch(struct scenario *scenario, name_id arch)
{
    const struct profile *profile = scenario->profile;
    struct map *dropped = &scenario->dropped_archs;
    int64_t *before_ns = memory_zeroed(profile->units.count, sizeof *before_ns);
    for (size_t i = 0; i < profile->units.count; i++)
        before_ns[i] = pass_layout_total_ns(profile, &profile->units.items[i], dropped);
    map_put(dropped, arch, 0);
    for (size_t i = 0; i < profile->units.count; i++) {
        const struct unit *unit = &profile->units.items[i];
        int64_t saved_ns = before_ns[i] - pass_layout_total_ns(profile, unit, dropped);
        if (!saved_ns)
            continue;
        if (pass_layout_untraced(profile, unit).jobs == 1) {
            scenario_reduce(scenario, unit, saved_ns);
        } else {
            scenario->saved_ns += saved_ns;
            mark_changed(scenario, unit);
            lay_out_remaining_passes(scenario, unit);
        }
    }
    free(before_ns);
}

int64_t scenario_run(struct scenario *scenario)
{
    VEC_EACH (replay, &scenario->replays)
        replay_run(replay);
    return scenario_slowest(scenario)->wall_ns;
}

const struct replay *scenario_slowest(const struct scenario *scenario)
{
    const struct replay *slowest = scenario->replays.items;
    VEC_EACH (replay, &scenario->replays)
        if (replay->wall_ns > slowest->wall_ns)
            slowest = replay;
    return slowest;
}

int64_t scenario_arch_saving_ns(const struct profile *profile, name_id arch)
{
    struct scenario scenario = scenario_begin(profile, true);
    int64_t saving_ns = scenario_run(&scenario);
    scenario_drop_arch(&scenario, arch);
    saving_ns -= scenario_run(&scenario);
    scenario_free(&scenario);
    return MAX(saving_ns, 0);
}

void scenario_free(struct scenario *scenario)
{
    VEC_EACH (replay, &scenario->replays)
        replay_free(replay);
    VEC_FREE(&scenario->replays);
    map_free(&scenario->dropped_archs);
    map_free(&scenario->changed_units);
    if (scenario->synthetic)
        schedule_free(scenario->synthetic);
    free(scenario->synthetic);
}
