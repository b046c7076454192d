// One step, drawn to one scale: what the host calls, what each stream runs, why the GPU idles, and
// the same work as a replay. web/step.css has the colours.
#include "graph_advise/analysis/stages.h"
#include "graph_advise/analysis/wording.h"
#include "graph_advise/report/plot.h"
#include "graph_advise/report/report.h"

// A stall that the figures leave out is cut from the picture too.
static int64_t skipped_before(const struct plot *plot, int64_t time_ns)
{
    const struct assessment *device = plot->device;
    const struct pause *stall = &device->stall;
    if (!device->stalls || !device->costs[stall->op].is_left_out)
        return 0;
    return MIN(MAX(time_ns - (device->ops[stall->op].start_ns - stall->idle_ns), 0),
               stall->idle_ns);
}

static int64_t offset_of(const struct plot *plot, int64_t time_ns)
{
    return time_ns - skipped_before(plot, time_ns) - plot->origin_ns;
}

static const char *name_of(struct plot *plot, const struct gpu_op *op)
{
    size_t place = map_get_or_put(&plot->names, op->name, plot->name_texts.count);
    if (place == plot->name_texts.count)
        VEC_PUSH(&plot->name_texts,
                 wording_plain(wording_op(plot->device, op->name, &plot->scratch), &plot->scratch));
    return plot->name_texts.items[place];
}

static const char *style_of(const struct gpu_op *op)
{
    return op->is_in_graph ? "graphed" : op->kind == OP_KERNEL ? "kernel" : "copy";
}

// A host that runs far ahead is drawn later, so that it is in the picture.
static void choose_scale(struct plot *plot)
{
    const struct assessment *device = plot->device;
    int64_t first_ns = INT64_MAX, last_ns = INT64_MIN, launch_ns = INT64_MAX;
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct host_call *call = assessment_call(device, i);
        int64_t skipped_ns = skipped_before(plot, device->ops[i].start_ns);
        first_ns = MIN(first_ns, device->ops[i].start_ns - device->costs[i].idle_ns - skipped_ns);
        last_ns = MAX(last_ns, device->ops[i].end_ns - skipped_ns);
        if (call)
            launch_ns = MIN(launch_ns, call->start_ns - skipped_before(plot, call->start_ns));
    }
    bool is_far_ahead = launch_ns < first_ns && first_ns - launch_ns > (last_ns - first_ns) / 8;
    plot->host_shift_ns = is_far_ahead ? first_ns - launch_ns : 0;
    plot->origin_ns = is_far_ahead ? first_ns : MIN(first_ns, launch_ns);
    plot->gpu_start_ns = first_ns - plot->origin_ns;
    plot->span_ns =
        MAX(MAX(last_ns - plot->origin_ns, plot->gpu_start_ns + device->predicted.high_ns), 1);
}

static void add_call(struct plot *plot, const struct host_call *call, int64_t length_ns,
                     const char *style)
{
    int64_t start_ns = offset_of(plot, call->start_ns);
    length_ns = offset_of(plot, call->start_ns + length_ns) - start_ns;
    plot_add_bar(plot, start_ns + plot->host_shift_ns, length_ns, style,
                 assessment_text(plot->device, call->name));
}

static void put_host(struct plot *plot)
{
    const struct assessment *device = plot->device;
    if (!device->launched || !device->process->calls.items)
        return;
    plot_open_lane(plot, "host", plot->host_shift_ns ? "Host, earlier" : "Host");
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct host_call *call = assessment_call(device, i);
        if (call && op_begins_launch(device, i) && !device->costs[i].is_blocking)
            add_call(plot, call, call->end_ns - call->start_ns, "launch");
    }
    plot_flush(plot);
    // A wait between steps is for the end of the step before, so the one after this is drawn.
    uint32_t end = MIN(device->step.end + 1, device->op_count);
    for (uint32_t i = device->costs[device->step.first + 1].first_blocking_call;
         i < device->costs[end].first_blocking_call; i++) {
        const struct blocking_call *blocking = &device->blocking_calls.items[i];
        const struct host_call *call = &device->process->calls.items[blocking->call];
        add_call(plot, call, blocking->host_ns, "blocker");
        double x = plot_x(plot, offset_of(plot, call->start_ns) + plot->host_shift_ns);
        if (x > plot->last_mark + 3)
            buffer_printf(&plot->out, "<path class=blocker d=\"M%.1f %dl-4 -6h8z\"></path>", x,
                          plot->y);
        plot->last_mark = x > plot->last_mark + 3 ? x : plot->last_mark;
    }
    plot_close_lane(plot);
}

// The last lane takes all the streams that are left.
static void put_streams(struct plot *plot)
{
    const struct assessment *device = plot->device;
    struct map lanes = {0};
    uint32_t streams[MAX_STREAMS] = {0};
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        uint32_t lane = map_get_or_put(&lanes, device->ops[i].stream, lanes.count);
        streams[MIN(lane, MAX_STREAMS - 1)] = device->ops[i].stream;
    }
    for (uint32_t lane = 0; lane < MIN(lanes.count, MAX_STREAMS); lane++) {
        bool is_rest = lane == MAX_STREAMS - 1 && lanes.count > MAX_STREAMS;
        plot_open_lane(plot, "gpu",
                       is_rest ? "Other streams"
                               : arena_printf(&plot->scratch, "GPU, stream %u", streams[lane]));
        for (uint32_t i = device->step.first; i < device->step.end; i++) {
            const struct gpu_op *op = &device->ops[i];
            if (MIN(map_get(&lanes, op->stream), MAX_STREAMS - 1) == lane)
                plot_add_bar(plot, offset_of(plot, op->start_ns), op->end_ns - op->start_ns,
                             device->costs[i].changes_shape ? "blocker" : style_of(op),
                             name_of(plot, op));
        }
        plot_close_lane(plot);
    }
    map_free(&lanes);
}

static const char *const idle_styles[IDLE_COUNT] = {"idle-launch", "idle-blocker", "idle-host",
                                                    "idle-device"};

// A gap of less than a tenth of a pixel would be drawn far too wide.
static void put_gaps(struct plot *plot)
{
    const struct assessment *device = plot->device;
    plot_open_lane(plot, "idle", "GPU idle");
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        struct gap gap = gap_before(device, i);
        int64_t at_ns = offset_of(plot, device->ops[i].start_ns) - device->costs[i].idle_ns;
        for (enum idle cause = 0; cause < IDLE_COUNT; at_ns += gap.idle_ns[cause++])
            if (gap.idle_ns[cause] > plot->span_ns / (PLOT_WIDTH * 10))
                plot_add_bar(plot, at_ns, gap.idle_ns[cause], idle_styles[cause],
                             idle_titles[cause]);
    }
    plot_close_lane(plot);
}

static void put_replay(struct plot *plot)
{
    const struct assessment *device = plot->device;
    int64_t start_ns = plot->gpu_start_ns, origin_ns = 0;
    struct replay replay = {0};
    plot_open_lane(plot, "replay", "Predicted replay");
    // The first round lets the host get as far ahead as it will.
    for (int round = 0; round < 2; round++) {
        origin_ns = replay.gpu_ns - start_ns;
        for (uint32_t i = device->step.first; i < device->step.end; i++) {
            struct gap gap = gap_before(device, i);
            int64_t busy_ns = device->costs[i].busy_ns;
            replay_op(&replay, device, i, &gap, i == device->step.first);
            if (round && busy_ns)
                plot_add_bar(plot, replay.gpu_ns - busy_ns - origin_ns, busy_ns,
                             device->costs[i].is_blocking ? "copy" : "graphed",
                             name_of(plot, &device->ops[i]));
        }
    }
    plot_flush(plot);
    struct box range = {plot_x(plot, start_ns + device->predicted.low_ns),
                        plot_x(plot, start_ns + device->predicted.high_ns), "range"};
    const char *label = arena_printf(&plot->scratch, "ends after %s",
                                     wording_estimate(device->predicted, &plot->scratch));
    bool fits = range.right < WIDTH - 220;
    plot_put_box(plot, range, label);
    buffer_printf(&plot->out, "<text x=%.1f y=%d text-anchor=%s>%s</text>",
                  range.right + (fits ? 8 : 0), plot->y + (fits ? 16 : 38), fits ? "start" : "end",
                  label);
    plot_close_lane(plot);
    plot->y += fits ? 0 : 12;
}

static void put_legend(struct plot *plot)
{
    static const char *const keys[][2] = {{"launch", "Launch"},
                                          {"kernel", "Kernel"},
                                          {"copy", "Copy or fill"},
                                          {"graphed", "In a graph"},
                                          {"blocker", "Blocks capture"}};
    for (int i = 0; i < (int)COUNT_OF(keys); i++)
        plot_put_key(plot, i, keys[i][0], keys[i][1]);
    plot->y += 20;
    for (int cause = 0; cause < IDLE_COUNT; cause++)
        plot_put_key(plot, cause, idle_styles[cause], idle_titles[cause]);
    plot_put_key(plot, IDLE_COUNT, "range", "Range of the estimate");
    plot->y += 24;
}

static void put_captions(struct plot *plot, int64_t step_ns)
{
    const struct assessment *device = plot->device;
    struct arena *arena = &plot->scratch;
    int64_t period_ns = MAX(slice_period_ns(device, device->step), device->period_ns);
    if (plot->host_shift_ns)
        plot_put_caption(
            plot,
            arena_printf(arena,
                         "The host runs ahead: it made these calls %s earlier than they are drawn.",
                         quantity_duration(arena, plot->host_shift_ns)));
    if (step_ns > period_ns + period_ns / 10)
        plot_put_caption(
            plot, "Steps overlap. Where all lanes are empty, the GPU is at work on another.");
    if (skipped_before(plot, device->ops[device->step.end - 1].end_ns))
        plot_put_caption(plot, arena_printf(arena, "A stall of %s is cut out.",
                                            quantity_duration(arena, device->stall.idle_ns)));
}

const char *figure_of_step(const struct assessment *device, int64_t least_ns, struct arena *arena)
{
    struct plot plot = {.device = device,
                        .is_dense = slice_length(device->step) > MAX_SEPARATE_OPS};
    choose_scale(&plot);
    int64_t step_ns = plot.span_ns - plot.gpu_start_ns;
    plot.span_ns = MAX(plot.span_ns, least_ns);
    plot_put_axis(&plot);
    put_host(&plot);
    put_streams(&plot);
    put_gaps(&plot);
    put_replay(&plot);
    put_legend(&plot);
    put_captions(&plot, step_ns);
    const char *svg = arena_printf(
        arena,
        "<svg class=step viewBox=\"0 0 %d %d\" role=img aria-label=\"One step on the host and the "
        "GPU, and its predicted replay\">%.*s</svg>",
        WIDTH, plot.y, STR_ARG(buffer_str(&plot.out)));
    buffer_free(&plot.out);
    arena_free(&plot.scratch);
    map_free(&plot.names);
    VEC_FREE(&plot.name_texts);
    return svg;
}
