// The verdict, and the sentence that gives its evidence.
#include "graph_advise/analysis/stages.h"

enum {
    // With less idle time than this, no graph can give as much as 1.2 times.
    MIN_IDLE_PERCENT = 15,
    MIN_RECURRING_STALLS = 3,
};

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"launch-bound", "gpu-bound", "host-bound",
                                        "already-graphed", "no-gpu-work"};
    return names[verdict];
}

PRINTF_LIKE(4, 5)
static bool decide(struct assessment *device, struct arena *arena, enum verdict verdict,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    device->verdict = verdict;
    device->evidence = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return true;
}

static int percent(int64_t part, int64_t whole)
{
    return (int)quantity_scale(100, part, whole);
}

static int idle_percent(const struct assessment *device)
{
    return percent(device->period_ns - device->gpu_ns, device->period_ns);
}

static const char *which_step(const struct assessment *device)
{
    return device->is_repeating ? "each step" : "the step";
}

static bool is_launch_bound(const struct assessment *device)
{
    int64_t launch_ns = device->idle_ns[IDLE_LAUNCH];
    return idle_percent(device) >= MIN_IDLE_PERCENT &&
           (launch_ns >= (device->period_ns - device->gpu_ns) / 2 ||
            launch_ns >= device->period_ns / 3);
}

static bool judge_capture(struct assessment *device, struct arena *arena)
{
    return device->graphs.captured_launches > device->op_count && !device->graphs.launches &&
           decide(device, arena, VERDICT_ALREADY_GRAPHED,
                  "the trace shows the capture of %s, but no replay to judge",
                  quantity_of(arena, device->graphs.captured_launches, "kernel"));
}

static bool judge_unseen_graphs(struct assessment *device, struct arena *arena)
{
    const struct graph_audit *audit = &device->graphs;
    return !audit->launches && audit->empty_launches > device->kernels &&
           decide(device, arena, VERDICT_ALREADY_GRAPHED,
                  "the host launches graphs %s, but the trace does not show their work",
                  quantity_of(arena, audit->empty_launches, "time"));
}

static bool judge_absence(struct assessment *device, struct arena *arena)
{
    if (device->kernels || device->graphs.hides_nodes)
        return false;
    return device->op_count ? decide(device, arena, VERDICT_NO_GPU_WORK,
                                     "the trace has no kernels, only %s or fills",
                                     quantity_of(arena, device->op_count, "copy"))
                            : decide(device, arena, VERDICT_NO_GPU_WORK,
                                     "the trace has no record of any GPU operation");
}

static bool judge_graphs(struct assessment *device, struct arena *arena)
{
    const struct graph_audit *audit = &device->graphs;
    int time = percent(audit->gpu_ns, audit->gpu_ns + audit->eager_gpu_ns);
    if (!audit->ops || (audit->ops < audit->eager_ops && (time < 50 || is_launch_bound(device))))
        return false;
    if (audit->hides_nodes)
        return decide(device, arena, VERDICT_ALREADY_GRAPHED,
                      "graphs take %d%% of the GPU's time, and it is busy %d%% of %s", time,
                      100 - idle_percent(device), which_step(device));
    return decide(device, arena, VERDICT_ALREADY_GRAPHED,
                  "%d%% of the operations run in graphs, and the GPU is busy %d%% of %s",
                  percent(audit->ops, audit->ops + audit->eager_ops), 100 - idle_percent(device),
                  which_step(device));
}

static bool judge_stalls(struct assessment *device, struct arena *arena)
{
    // Beside a busy GPU they are all that there is to gain.
    int least = idle_percent(device) < MIN_IDLE_PERCENT ? MIN_IDLE_PERCENT : 50;
    return device->stalls >= MIN_RECURRING_STALLS &&
           percent(device->stall_ns, device->measured_ns) > least &&
           decide(device, arena, VERDICT_HOST_BOUND,
                  "the GPU is idle %d%% of the time in %s, which a graph does not remove",
                  percent(device->stall_ns, device->measured_ns),
                  quantity_of(arena, device->stalls, "recurring stall"));
}

static bool judge_busy(struct assessment *device, struct arena *arena)
{
    if (device->op_count == 1)
        return decide(device, arena, VERDICT_GPU_BOUND,
                      "the trace has one kernel, of %s, so a graph has nothing to join",
                      quantity_fine_duration(arena, device->gpu_ns));
    return idle_percent(device) < MIN_IDLE_PERCENT &&
           decide(device, arena, VERDICT_GPU_BOUND,
                  "the GPU is busy %d%% of %s, so a graph has little to remove",
                  100 - idle_percent(device), which_step(device));
}

static bool judge_launches(struct assessment *device, struct arena *arena)
{
    return is_launch_bound(device) &&
           decide(device, arena, VERDICT_LAUNCH_BOUND,
                  "the GPU waits %d%% of %s while the host issues %s; a graph would help",
                  percent(device->idle_ns[IDLE_LAUNCH], device->period_ns), which_step(device),
                  quantity_of(arena, slice_length(device->step), "operation"));
}

static bool judge_host(struct assessment *device, struct arena *arena)
{
    static const char *const causes[IDLE_COUNT] = {
        [IDLE_BLOCKER] = "around blocking calls",
        [IDLE_HOST] = "in the host's long pauses",
        [IDLE_DEVICE] = "with work already issued",
    };
    enum idle largest = IDLE_BLOCKER;
    for (enum idle cause = IDLE_HOST; cause < IDLE_COUNT; cause++)
        largest = device->idle_ns[cause] > device->idle_ns[largest] ? cause : largest;
    bool gains = percent(device->predicted.high_ns, device->period_ns) <= 100 - MIN_IDLE_PERCENT;
    return decide(device, arena, VERDICT_HOST_BOUND,
                  "the GPU waits %d%% of %s %s, which a graph does not remove%s",
                  percent(device->idle_ns[largest], device->period_ns), which_step(device),
                  causes[largest], gains ? ", though it would shorten the rest" : "");
}

// The first that applies decides. The first three leave no step to judge.
void verdict_reach(struct assessment *device, struct arena *arena)
{
    device->is_judged = !judge_capture(device, arena) && !judge_unseen_graphs(device, arena) &&
                        !judge_absence(device, arena);
    static bool (*const judges[])(struct assessment *, struct arena *) = {
        judge_graphs, judge_stalls, judge_busy, judge_launches, judge_host};
    for (size_t i = 0; device->is_judged && !judges[i](device, arena);)
        i++;
}
