// Commands that want more cores than there are all slow down alike. So the simulation keeps one
// clock of work done, on which each command ends a fixed time after it starts.
#include "build_time/ninja/replay.h"

#include "common/base/heap.h"

struct progress_of_task {
    int64_t rank; // the least starts first
    size_t needs_left;
    int64_t pieces_left;
};

struct queue {
    heap waiting;
    int64_t admitted;
};

struct simulation {
    struct replay *replay;
    const struct step *steps;
    struct progress_of_task *states;
    struct queue *pools;
    heap ready, running;
    index_list unblocked;
    int64_t work_clock_ns, now_ns, memory_bytes;
    double threads;
};

struct replay replay_begin(const struct schedule *schedule, bool clean)
{
    struct replay replay = {
        .schedule = schedule,
        .tasks = memory_zeroed(schedule->steps.count, sizeof *replay.tasks),
        .jobs = schedule->jobs,
        .cores = schedule->cores,
        .extra_ns = schedule->idle_ns,
    };
    for (size_t i = 0; i < schedule->steps.count; i++) {
        const struct step *step = &schedule->steps.items[i];
        replay.tasks[i] = (struct task){.runs = step->ran || (clean && step->kind != STEP_PHONY),
                                        .pieces = 1,
                                        .work_ns = step->work_ns,
                                        .threads = 1};
    }
    return replay;
}

void replay_spread(struct replay *replay)
{
    const struct schedule *schedule = replay->schedule;
    VEC_EACH (index, &schedule->sorted)
        VEC_EACH (trigger, &schedule->steps.items[*index].triggers)
            replay->tasks[*index].runs |= replay->tasks[*trigger].runs;
}

static bool takes_a_job(const struct simulation *simulation, uint32_t index)
{
    return simulation->replay->tasks[index].runs && simulation->steps[index].kind != STEP_PHONY;
}

// ninja counts the steps that follow, whatever time they take.
static void rank_tasks(struct simulation *simulation)
{
    const struct schedule *schedule = simulation->replay->schedule;
    int64_t *depths = memory_zeroed(schedule->steps.count, sizeof *depths);
    for (size_t i = schedule->sorted.count; i-- > 0;) {
        uint32_t index = schedule->sorted.items[i];
        const struct step *step = &simulation->steps[index];
        const struct task *task = &simulation->replay->tasks[index];
        VEC_EACH (user, &step->users)
            depths[index] = MAX(depths[index], depths[*user]);
        depths[index] += schedule->order == ORDER_DEEPEST && step->kind != STEP_PHONY;
        simulation->states[index] = (struct progress_of_task){
            -2 * depths[index] - task->is_listed_first, step->needs.count, task->pieces};
    }
    free(depths);
}

static void admit(struct simulation *simulation, uint32_t pool)
{
    struct queue *queue = &simulation->pools[pool];
    int64_t depth = simulation->replay->schedule->pools.items[pool].depth;
    for (; queue->waiting.count && (!depth || queue->admitted < depth); queue->admitted++) {
        struct heap_item item = heap_pop(&queue->waiting);
        heap_push(&simulation->ready, item.key, item.value);
    }
}

static void release_users(struct simulation *simulation, uint32_t index)
{
    simulation->replay->tasks[index].end_ns = simulation->now_ns;
    VEC_EACH (user, &simulation->steps[index].users)
        if (--simulation->states[*user].needs_left == 0)
            VEC_PUSH(&simulation->unblocked, *user);
}

static void queue_unblocked(struct simulation *simulation)
{
    while (simulation->unblocked.count) {
        uint32_t index = simulation->unblocked.items[--simulation->unblocked.count];
        uint32_t pool = simulation->steps[index].pool;
        heap *queue = pool == NO_INDEX ? &simulation->ready : &simulation->pools[pool].waiting;
        if (!takes_a_job(simulation, index))
            release_users(simulation, index);
        else
            for (int64_t i = 0; i < simulation->replay->tasks[index].pieces; i++)
                heap_push(queue, simulation->states[index].rank, index);
    }
    for (uint32_t pool = 0; pool < simulation->replay->schedule->pools.count; pool++)
        admit(simulation, pool);
}

static void start_commands(struct simulation *simulation)
{
    struct replay *replay = simulation->replay;
    while (simulation->ready.count && (int64_t)simulation->running.count < replay->jobs) {
        uint32_t index = heap_pop(&simulation->ready).value;
        struct task *task = &replay->tasks[index];
        task->start_ns = simulation->now_ns;
        heap_push(&simulation->running, simulation->work_clock_ns + task->work_ns, index);
        simulation->threads += task->threads;
        simulation->memory_bytes += simulation->steps[index].peak_memory_bytes;
    }
    replay->peak_memory_bytes = MAX(replay->peak_memory_bytes, simulation->memory_bytes);
}

static void end_next_command(struct simulation *simulation)
{
    struct replay *replay = simulation->replay;
    int64_t running = (int64_t)simulation->running.count;
    struct heap_item next = heap_pop(&simulation->running);
    int64_t duration_ns = next.key - simulation->work_clock_ns;
    if (replay->cores && simulation->threads > (double)replay->cores)
        duration_ns = (int64_t)((double)duration_ns * simulation->threads / (double)replay->cores);
    simulation->now_ns += duration_ns;
    simulation->work_clock_ns = next.key;
    replay->busy_ns += duration_ns * running;

    const struct step *step = &simulation->steps[next.value];
    simulation->threads -= replay->tasks[next.value].threads;
    simulation->memory_bytes -= step->peak_memory_bytes;
    if (step->pool != NO_INDEX)
        simulation->pools[step->pool].admitted--;
    if (--simulation->states[next.value].pieces_left == 0)
        release_users(simulation, next.value);
}

int64_t replay_run(struct replay *replay)
{
    const struct schedule *schedule = replay->schedule;
    struct simulation simulation = {
        .replay = replay,
        .steps = schedule->steps.items,
        .states = memory_zeroed(schedule->steps.count, sizeof *simulation.states),
        .pools = memory_zeroed(schedule->pools.count, sizeof *simulation.pools),
    };
    replay->busy_ns = replay->peak_memory_bytes = 0;
    rank_tasks(&simulation);
    for (uint32_t i = 0; i < schedule->steps.count; i++)
        if (!schedule->steps.items[i].needs.count)
            VEC_PUSH(&simulation.unblocked, i);
    for (;;) {
        queue_unblocked(&simulation);
        start_commands(&simulation);
        if (!simulation.running.count)
            break;
        end_next_command(&simulation);
    }

    for (size_t i = 0; i < schedule->pools.count; i++)
        VEC_FREE(&simulation.pools[i].waiting);
    VEC_FREE(&simulation.ready);
    VEC_FREE(&simulation.running);
    VEC_FREE(&simulation.unblocked);
    free(simulation.states);
    free(simulation.pools);
    return replay->wall_ns = simulation.now_ns + replay->extra_ns;
}

void replay_free(struct replay *replay)
{
    free(replay->tasks);
    replay->tasks = NULL;
}
