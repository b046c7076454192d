// Steps that keep the build waiting while it has jobs to spare.
#include "build_time/advice/rules.h"
#include "common/base/heap.h"
#include "common/base/path.h"
#include "common/base/quantity.h"

enum {
    POLES_TRIED = 4,
    MAX_PIECES = 4,
};

struct pole {
    uint32_t index;
    const struct step *step;
    const char *name;
    struct path_label label;
    int64_t fixed_ns; // what each piece of it would spend again
    bool is_measured; // that is not a guess
};

// Every piece parses the headers, and instantiates what they do. With no trace to say so, a piece
// is taken to cost as much as the quickest compile, and a third of the whole at most.
static struct pole describe_pole(const struct advisor *advisor, uint32_t index)
{
    const struct profile *profile = advisor->profile;
    const struct schedule *schedule = profile_schedule(profile);
    const struct step *step = &schedule->steps.items[index];
    struct path_label label =
        path_label_plain(profile_short_path(profile, str_from(step->output)).data);
    struct pole pole = {index, step, step->output, label, step->work_ns / 3, false};
    VEC_EACH (other, &schedule->steps)
        if (other->kind == STEP_COMPILE)
            pole.fixed_ns = MIN(pole.fixed_ns, other->work_ns);
    VEC_EACH (unit, &profile->units) {
        if (unit->schedule != 0 || unit->step != index)
            continue;
        const int64_t *phase_ns = unit->times.phase_ns;
        int64_t fixed_ns =
            phase_ns[PHASE_HEADERS] + phase_ns[PHASE_PREPROCESS] + phase_ns[PHASE_CUDAFE];
        pole.name = unit->name;
        pole.label = unit_label(profile, unit);
        pole.is_measured = fixed_ns;
        if (fixed_ns)
            pole.fixed_ns = quantity_scale(step->work_ns, fixed_ns + phase_ns[PHASE_OTHER],
                                           unit->times.total_ns);
    }
    return pole;
}

static const char *describe_wait(const struct advisor *advisor, const struct pole *pole)
{
    struct arena *arena = advisor->arena;
    const struct step *step = pole->step;
    const char *takes = quantity_duration(arena, step->duration_ns);
    const char *start =
        step->start_ns < step->duration_ns / 100
            ? "at once"
            : arena_printf(arena, "%s into the build", quantity_duration(arena, step->start_ns));
    if (!step->ran)
        return arena_printf(arena, "It takes %s.", takes);
    return arena_printf(arena, "It starts %s and takes %s%s.", start, takes,
                        step->alone_ns > step->duration_ns / 100
                            ? arena_printf(arena, ", of which %s with nothing else running",
                                           quantity_duration(arena, step->alone_ns))
                            : "");
}

static void try_starting_early(struct advisor *advisor, const struct pole *pole)
{
    struct scenario scenario = advisor_scenario(advisor);
    scenario.replays.items[0].tasks[pole->index].is_listed_first = true;
    struct advice advice = {.rule = "start-earlier", .subject = pole->name};
    if (!advisor_weigh(advisor, &scenario, &advice))
        return;
    advice.title =
        arena_printf(advisor->arena, "Start %s earlier", advisor_label(advisor, pole->label));
    advice.evidence = describe_wait(advisor, pole);
    advice.change =
        "The build tool goes by the order of its rules, not by how long they take. List it first "
        "among its target's sources, and that target before the others.";
    VEC_PUSH(&advisor->found, advice);
}

static bool weigh_split(const struct advisor *advisor, const struct pole *pole, int64_t pieces,
                        struct advice *advice)
{
    struct scenario scenario = advisor_scenario(advisor);
    struct task *task = &scenario.replays.items[0].tasks[pole->index];
    task->pieces = pieces;
    task->work_ns = pole->fixed_ns + (task->work_ns - pole->fixed_ns) / pieces;
    *advice = (struct advice){.rule = "split-unit", .subject = pole->name};
    return advisor_weigh(advisor, &scenario, advice);
}

// More pieces must save a quarter more to be worth it.
static void try_splitting(struct advisor *advisor, const struct pole *pole)
{
    struct advice best = {0}, advice;
    int64_t best_pieces = 0;
    for (int64_t pieces = 2; pieces <= MIN(MAX_PIECES, profile_schedule(advisor->profile)->jobs);
         pieces++) {
        if (weigh_split(advisor, pole, pieces, &advice) &&
            advice.wall_ns > best.wall_ns + best.wall_ns / 4) {
            best = advice;
            best_pieces = pieces;
        }
    }
    if (!best_pieces)
        return;
    struct arena *arena = advisor->arena;
    best.title = arena_printf(arena, "Split %s", advisor_label(advisor, pole->label));
    best.evidence = describe_wait(advisor, pole);
    best.change = arena_printf(
        arena, "Share its kernels and instantiations evenly among %s. %s %s on the headers again.",
        quantity_of(arena, best_pieces, "source file"),
        pole->is_measured ? "Each will spend about"
                          : "With no trace of them, each is assumed to spend",
        quantity_duration(arena, pole->fixed_ns));
    VEC_PUSH(&advisor->found, best);
}

// The candidates are the longest compiles, and those that end last in a replay.
static index_list find_poles(const struct advisor *advisor)
{
    struct scenario scenario = advisor_scenario(advisor);
    scenario_run(&scenario);
    const struct replay *replay = scenario.replays.items;
    heap orders[2] = {0};
    for (uint32_t i = 0; i < replay->schedule->steps.count; i++) {
        if (replay->schedule->steps.items[i].kind == STEP_COMPILE) {
            heap_push(&orders[0], -replay->tasks[i].work_ns, i);
            heap_push(&orders[1], -replay->tasks[i].end_ns, i);
        }
    }
    struct map seen = {0};
    index_list poles = {0};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        for (size_t taken = 0; taken < POLES_TRIED && orders[i].count; taken++) {
            uint32_t index = heap_pop(&orders[i]).value;
            if (map_get_or_put(&seen, index, poles.count) == poles.count)
                VEC_PUSH(&poles, index);
        }
        VEC_FREE(&orders[i]);
    }
    map_free(&seen);
    scenario_free(&scenario);
    return poles;
}

// Among steps of much the same length, the one that happens to end last is no long pole.
static bool stands_out(const struct schedule *schedule, const struct step *step)
{
    int64_t compiles = 0, far_shorter = 0;
    VEC_EACH (other, &schedule->steps) {
        compiles += other->kind == STEP_COMPILE;
        far_shorter += other->kind == STEP_COMPILE && other->work_ns <= step->work_ns / 3 * 2;
    }
    return compiles < schedule->jobs || far_shorter * 2 >= compiles;
}

void advise_on_long_poles(struct advisor *advisor)
{
    const struct schedule *schedule = profile_schedule(advisor->profile);
    if (!schedule)
        return;
    index_list poles = find_poles(advisor);
    VEC_EACH (index, &poles) {
        const struct pole pole = describe_pole(advisor, *index);
        if (stands_out(schedule, pole.step)) {
            try_starting_early(advisor, &pole);
            if (!STR_IS_ANY(path_extension(str_from(pole.step->output)), ".pch", ".gch"))
                try_splitting(advisor, &pole);
        }
    }
    VEC_FREE(&poles);
}
