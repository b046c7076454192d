#include "build_time/ninja/schedule.h"

#include "common/base/heap.h"
#include "common/base/path.h"

const char *const step_kind_names[] = {"compile", "link", "other", "phony", NULL};
const char *const order_names[] = {"listed", "deepest", "observed", NULL};

enum step_kind step_kind_of(str output)
{
    str extension = path_extension(output);
    if (STR_IS_ANY(extension, ".o", ".obj", ".pch", ".gch", ".cubin", ".ptx", ".hsaco"))
        return STEP_COMPILE;
    bool is_library = STR_IS_ANY(extension, ".a", ".so", ".dylib", ".lib", ".dll", ".exe") ||
                      str_contains(path_name(output), ".so.");
    return is_library ? STEP_LINK : STEP_OTHER;
}

// Each link gets a phony step that stands for all that has ended, so that the needs stay few. Links
// do not wait for each other, but for an archive, which is only made to be linked.
void schedule_guess_needs(struct schedule *schedule)
{
    heap running = {0};
    uint32_t ended = NO_INDEX, count = (uint32_t)schedule->steps.count;
    for (uint32_t i = 0; i < count; i++) {
        struct step step = schedule->steps.items[i];
        if (step.kind == STEP_LINK) {
            struct step barrier = {.output = "", .kind = STEP_PHONY, .pool = NO_INDEX};
            if (ended != NO_INDEX)
                VEC_PUSH(&barrier.needs, ended);
            while (running.count && (running.items[0].key <= step.start_ns || !step.ran))
                VEC_PUSH(&barrier.needs, heap_pop(&running).value);
            ended = (uint32_t)schedule->steps.count;
            VEC_PUSH(&schedule->steps, barrier);
            VEC_PUSH(&schedule->steps.items[i].needs, ended);
        }
        if (step.kind != STEP_LINK || str_ends(str_from(step.output), ".a"))
            heap_push(&running, step.ran ? step.start_ns + step.duration_ns : 0, i);
    }
    VEC_EACH (step, &schedule->steps)
        VEC_EACH (need, &step->needs)
            VEC_PUSH(&step->triggers, *need);
    VEC_FREE(&running);
}

struct visit {
    uint32_t step;
    size_t next_need;
};

// Depth first. A need that closes a cycle, which no build could have obeyed, is dropped.
static void sort_from(struct schedule *schedule, uint32_t first, uint8_t *states)
{
    enum {
        UNSEEN,
        OPEN,
        DONE
    };
    VEC(struct visit) open = {0};
    if (states[first] == UNSEEN)
        VEC_PUSH(&open, (struct visit){first, 0});
    while (open.count) {
        struct visit *visit = VEC_LAST(&open);
        index_list *needs = &schedule->steps.items[visit->step].needs;
        states[visit->step] = OPEN;
        if (visit->next_need == needs->count) {
            states[visit->step] = DONE;
            VEC_PUSH(&schedule->sorted, visit->step);
            open.count--;
            continue;
        }
        uint32_t need = needs->items[visit->next_need];
        if (states[need] == OPEN)
            needs->items[visit->next_need] = needs->items[--needs->count];
        else
            visit->next_need++;
        if (states[need] == UNSEEN)
            VEC_PUSH(&open, (struct visit){need, 0});
    }
    VEC_FREE(&open);
}

static void sort_steps(struct schedule *schedule)
{
    uint8_t *states = memory_zeroed(schedule->steps.count, 1);
    for (uint32_t i = 0; i < schedule->steps.count; i++)
        sort_from(schedule, i, states);
    for (uint32_t i = 0; i < schedule->steps.count; i++)
        VEC_EACH (need, &schedule->steps.items[i].needs)
            VEC_PUSH(&schedule->steps.items[*need].users, i);
    free(states);
}

static void find_critical_path(struct schedule *schedule)
{
    // The longest chain that each step begins, and its second step.
    int64_t *chain_ns = memory_zeroed(schedule->steps.count, sizeof *chain_ns);
    uint32_t *next = memory_zeroed(schedule->steps.count, sizeof *next), first = NO_INDEX;
    for (size_t i = schedule->sorted.count; i-- > 0;) {
        uint32_t index = schedule->sorted.items[i];
        const struct step *step = &schedule->steps.items[index];
        next[index] = NO_INDEX;
        VEC_EACH (user, &step->users)
            if (next[index] == NO_INDEX || chain_ns[*user] > chain_ns[next[index]])
                next[index] = *user;
        chain_ns[index] = (step->ran ? step->duration_ns : 0) +
                          (next[index] == NO_INDEX ? 0 : chain_ns[next[index]]);
        first = first == NO_INDEX || chain_ns[index] >= chain_ns[first] ? index : first;
    }
    for (uint32_t index = first; index != NO_INDEX; index = next[index]) {
        struct step *step = &schedule->steps.items[index];
        step->is_critical = step->ran;
        schedule->critical_ns += step->ran ? step->duration_ns : 0;
        if (step->ran)
            VEC_PUSH(&schedule->critical_path, index);
    }
    free(chain_ns);
    free(next);
}

// Running sums over time. A step's own figures are their growth between its start and its end.
struct sweep {
    struct schedule *schedule;
    heap ends, free_lanes;
    int64_t now_ns, memory_bytes;
    int64_t work_ns, share_ns, alone_ns;
};

static void pass_time(struct sweep *sweep, int64_t until_ns)
{
    struct schedule *schedule = sweep->schedule;
    int64_t duration_ns = until_ns - sweep->now_ns, running = (int64_t)sweep->ends.count;
    if (duration_ns <= 0)
        return;
    VEC_PUSH(&schedule->stretches,
             (struct stretch){sweep->now_ns, duration_ns, running, sweep->memory_bytes});
    schedule->most_running = MAX(schedule->most_running, running);
    schedule->peak_memory_bytes = MAX(schedule->peak_memory_bytes, sweep->memory_bytes);
    schedule->idle_ns += running ? 0 : duration_ns;
    bool is_crowded = schedule->cores > 0 && running > schedule->cores;
    sweep->work_ns += is_crowded ? duration_ns / running * schedule->cores : duration_ns;
    sweep->share_ns += duration_ns / MAX(running, 1);
    sweep->alone_ns += running == 1 ? duration_ns : 0;
    sweep->now_ns = until_ns;
}

// `sign` is -1 as the step starts and 1 as it ends.
static void take_reading(struct sweep *sweep, struct step *step, int64_t sign)
{
    step->work_ns += sign * sweep->work_ns;
    step->wall_share_ns += sign * sweep->share_ns;
    step->alone_ns += sign * sweep->alone_ns;
    sweep->memory_bytes -= sign * step->peak_memory_bytes;
}

static void end_steps(struct sweep *sweep, int64_t until_ns)
{
    while (sweep->ends.count && sweep->ends.items[0].key <= until_ns) {
        pass_time(sweep, sweep->ends.items[0].key);
        struct step *step = &sweep->schedule->steps.items[heap_pop(&sweep->ends).value];
        take_reading(sweep, step, 1);
        heap_push(&sweep->free_lanes, 0, step->lane);
    }
}

static void sweep_run(struct schedule *schedule)
{
    struct sweep sweep = {.schedule = schedule};
    heap starts = {0};
    for (uint32_t i = 0; i < schedule->steps.count; i++) {
        struct step *step = &schedule->steps.items[i];
        step->work_ns = step->ran ? 0 : step->duration_ns;
        schedule->busy_ns += step->ran ? step->duration_ns : 0;
        schedule->ran_count += step->ran;
        schedule->earlier_count += !step->ran && step->kind != STEP_PHONY;
        if (step->ran)
            heap_push(&starts, step->start_ns, i);
    }
    while (starts.count) {
        uint32_t index = heap_pop(&starts).value;
        struct step *step = &schedule->steps.items[index];
        end_steps(&sweep, step->start_ns);
        pass_time(&sweep, step->start_ns);
        step->lane =
            sweep.free_lanes.count ? heap_pop(&sweep.free_lanes).value : (uint32_t)sweep.ends.count;
        take_reading(&sweep, step, -1);
        heap_push(&sweep.ends, step->start_ns + step->duration_ns, index);
    }
    end_steps(&sweep, INT64_MAX);
    pass_time(&sweep, schedule->wall_ns);
    schedule->wall_ns = sweep.now_ns;
    VEC_FREE(&starts);
    VEC_FREE(&sweep.ends);
    VEC_FREE(&sweep.free_lanes);
}

void schedule_finish(struct schedule *schedule)
{
    sort_steps(schedule);
    find_critical_path(schedule);
    sweep_run(schedule);
    schedule->jobs = MAX(MAX(schedule->jobs, schedule->most_running), 1);
}

int64_t schedule_safe_jobs(const struct schedule *schedule, int64_t memory_bytes)
{
    heap hungriest = {0};
    VEC_EACH (step, &schedule->steps)
        heap_push(&hungriest, -step->peak_memory_bytes, 0);
    int64_t jobs = 0;
    while (hungriest.count && (memory_bytes += heap_pop(&hungriest).key) >= 0)
        jobs++;
    VEC_FREE(&hungriest);
    return memory_bytes < 0 ? jobs : INT64_MAX;
}

void schedule_slice(const struct schedule *schedule, double *means, size_t count)
{
    double width_ns = (double)MAX(schedule->wall_ns, 1) / (double)count;
    memset(means, 0, count * sizeof *means);
    VEC_EACH (stretch, &schedule->stretches) {
        double from = (double)stretch->start_ns / width_ns,
               to = from + (double)stretch->duration_ns / width_ns;
        for (size_t i = (size_t)from; i < count && (double)i < to; i++)
            means[i] += (double)stretch->running * (MIN(to, (double)i + 1) - MAX(from, (double)i));
    }
}

index_list schedule_rank_steps(const struct schedule *schedule)
{
    heap largest = {0};
    index_list ranked = {0};
    for (uint32_t i = 0; i < schedule->steps.count; i++)
        if (schedule->steps.items[i].ran)
            heap_push(&largest, -schedule->steps.items[i].wall_share_ns, i);
    while (largest.count)
        VEC_PUSH(&ranked, heap_pop(&largest).value);
    VEC_FREE(&largest);
    return ranked;
}

void schedule_free(struct schedule *schedule)
{
    VEC_EACH (step, &schedule->steps) {
        VEC_FREE(&step->needs);
        VEC_FREE(&step->triggers);
        VEC_FREE(&step->users);
        VEC_FREE(&step->headers);
    }
    VEC_FREE(&schedule->steps);
    VEC_FREE(&schedule->pools);
    VEC_FREE(&schedule->sorted);
    VEC_FREE(&schedule->critical_path);
    VEC_FREE(&schedule->stretches);
}
