// One step, drawn to one scale: what the host calls, what each stream runs, why the GPU idles, and
// the same work as a replay. web/step.css has the colours.
#include "timeline/drawing.h"
#include "timeline/report.h"
#include "timeline/stages.h"
#include "timeline/wording.h"

// A stall that the figures leave out is cut from the picture too.
static int64_t skipped_before(const struct drawing *drawing, int64_t time_ns)
{
    const struct assessment *device = drawing->device;
    const struct pause *stall = &device->stall;
    if (!device->stalls || !device->costs[stall->op].is_left_out)
        return 0;
    return MIN(MAX(time_ns - (device->ops[stall->op].start_ns - stall->idle_ns), 0),
               stall->idle_ns);
}

static int64_t offset_of(const struct drawing *drawing, int64_t time_ns)
{
    return time_ns - skipped_before(drawing, time_ns) - drawing->origin_ns;
}

static const char *name_of(struct drawing *drawing, const struct gpu_op *op)
{
    size_t place = map_get_or_put(&drawing->names, op->name, drawing->name_texts.count);
    if (place == drawing->name_texts.count)
        VEC_PUSH(&drawing->name_texts,
                 wording_plain(wording_op(drawing->device, op->name, &drawing->scratch),
                               &drawing->scratch));
    return drawing->name_texts.items[place];
}

static const char *style_of(const struct gpu_op *op)
{
    return op->is_in_graph ? "graphed" : op->kind == OP_KERNEL ? "kernel" : "copy";
}

// A host that runs far ahead is drawn later, so that it is in the picture.
static void choose_scale(struct drawing *drawing)
{
    const struct assessment *device = drawing->device;
    int64_t first_ns = INT64_MAX, last_ns = INT64_MIN, launch_ns = INT64_MAX;
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct host_call *call = assessment_call(device, i);
        int64_t skipped_ns = skipped_before(drawing, device->ops[i].start_ns);
        first_ns = MIN(first_ns, device->ops[i].start_ns - device->costs[i].idle_ns - skipped_ns);
        last_ns = MAX(last_ns, device->ops[i].end_ns - skipped_ns);
        if (call)
            launch_ns = MIN(launch_ns, call->start_ns - skipped_before(drawing, call->start_ns));
    }
    bool is_far_ahead = launch_ns < first_ns && first_ns - launch_ns > (last_ns - first_ns) / 8;
    drawing->host_shift_ns = is_far_ahead ? first_ns - launch_ns : 0;
    drawing->origin_ns = is_far_ahead ? first_ns : MIN(first_ns, launch_ns);
    drawing->gpu_start_ns = first_ns - drawing->origin_ns;
    drawing->span_ns = MAX(
        MAX(last_ns - drawing->origin_ns, drawing->gpu_start_ns + device->predicted.high_ns), 1);
}

static void add_call(struct drawing *drawing, const struct host_call *call, int64_t length_ns,
                     const char *style)
{
    int64_t start_ns = offset_of(drawing, call->start_ns);
    length_ns = offset_of(drawing, call->start_ns + length_ns) - start_ns;
    drawing_add_bar(drawing, start_ns + drawing->host_shift_ns, length_ns, style,
                    assessment_text(drawing->device, call->name));
}

static void put_host(struct drawing *drawing)
{
    const struct assessment *device = drawing->device;
    if (!device->launched || !device->process->calls.items)
        return;
    drawing_open_lane(drawing, "host", drawing->host_shift_ns ? "Host, earlier" : "Host");
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct host_call *call = assessment_call(device, i);
        if (call && op_begins_launch(device, i) && !device->costs[i].is_blocking)
            add_call(drawing, call, call->end_ns - call->start_ns, "launch");
    }
    drawing_flush(drawing);
    // A wait between steps is for the end of the step before, so the one after this is drawn.
    uint32_t end = MIN(device->step.end + 1, device->op_count);
    for (uint32_t i = device->costs[device->step.first + 1].first_blocking_call;
         i < device->costs[end].first_blocking_call; i++) {
        const struct blocking_call *blocking = &device->blocking_calls.items[i];
        const struct host_call *call = &device->process->calls.items[blocking->call];
        add_call(drawing, call, blocking->host_ns, "blocker");
        double x = drawing_x(drawing, offset_of(drawing, call->start_ns) + drawing->host_shift_ns);
        if (x > drawing->last_mark + 3)
            buffer_printf(&drawing->out, "<path class=blocker d=\"M%.1f %dl-4 -6h8z\"></path>", x,
                          drawing->y);
        drawing->last_mark = x > drawing->last_mark + 3 ? x : drawing->last_mark;
    }
    drawing_close_lane(drawing);
}

// The last lane takes all the streams that are left.
static void put_streams(struct drawing *drawing)
{
    const struct assessment *device = drawing->device;
    struct map lanes = {0};
    uint32_t streams[MOST_STREAMS] = {0};
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        uint32_t lane = map_get_or_put(&lanes, device->ops[i].stream, lanes.count);
        streams[MIN(lane, MOST_STREAMS - 1)] = device->ops[i].stream;
    }
    for (uint32_t lane = 0; lane < MIN(lanes.count, MOST_STREAMS); lane++) {
        bool is_rest = lane == MOST_STREAMS - 1 && lanes.count > MOST_STREAMS;
        drawing_open_lane(drawing, "gpu",
                          is_rest
                              ? "Other streams"
                              : arena_printf(&drawing->scratch, "GPU, stream %u", streams[lane]));
        for (uint32_t i = device->step.first; i < device->step.end; i++) {
            const struct gpu_op *op = &device->ops[i];
            if (MIN(map_get(&lanes, op->stream), MOST_STREAMS - 1) == lane)
                drawing_add_bar(drawing, offset_of(drawing, op->start_ns),
                                op->end_ns - op->start_ns,
                                device->costs[i].changes_shape ? "blocker" : style_of(op),
                                name_of(drawing, op));
        }
        drawing_close_lane(drawing);
    }
    map_free(&lanes);
}

static const char *const idle_styles[IDLE_COUNT] = {"idle-launch", "idle-blocker", "idle-host",
                                                    "idle-device"};

// A gap of less than a tenth of a pixel would be drawn far too wide.
static void put_gaps(struct drawing *drawing)
{
    const struct assessment *device = drawing->device;
    drawing_open_lane(drawing, "idle", "GPU idle");
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        struct gap gap = gap_before(device, i);
        int64_t at_ns = offset_of(drawing, device->ops[i].start_ns) - device->costs[i].idle_ns;
        for (enum idle cause = 0; cause < IDLE_COUNT; at_ns += gap.idle_ns[cause++])
            if (gap.idle_ns[cause] > drawing->span_ns / (PLOT_WIDTH * 10))
                drawing_add_bar(drawing, at_ns, gap.idle_ns[cause], idle_styles[cause],
                                idle_titles[cause]);
    }
    drawing_close_lane(drawing);
}

static void put_replay(struct drawing *drawing)
{
    const struct assessment *device = drawing->device;
    int64_t start_ns = drawing->gpu_start_ns, origin_ns = 0;
    struct replay replay = {0};
    drawing_open_lane(drawing, "replay", "Predicted replay");
    // The first round lets the host get as far ahead as it will.
    for (int round = 0; round < 2; round++) {
        origin_ns = replay.gpu_ns - start_ns;
        for (uint32_t i = device->step.first; i < device->step.end; i++) {
            struct gap gap = gap_before(device, i);
            int64_t busy_ns = device->costs[i].busy_ns;
            replay_op(&replay, device, i, &gap, i == device->step.first);
            if (round && busy_ns)
                drawing_add_bar(drawing, replay.gpu_ns - busy_ns - origin_ns, busy_ns,
                                device->costs[i].is_blocking ? "copy" : "graphed",
                                name_of(drawing, &device->ops[i]));
        }
    }
    drawing_flush(drawing);
    struct box range = {drawing_x(drawing, start_ns + device->predicted.low_ns),
                        drawing_x(drawing, start_ns + device->predicted.high_ns), "range"};
    const char *label = arena_printf(&drawing->scratch, "ends after %s",
                                     wording_estimate(device->predicted, &drawing->scratch));
    bool fits = range.right < WIDTH - 220;
    drawing_put_box(drawing, range, label);
    buffer_printf(&drawing->out, "<text x=%.1f y=%d text-anchor=%s>%s</text>",
                  range.right + (fits ? 8 : 0), drawing->y + (fits ? 16 : 38),
                  fits ? "start" : "end", label);
    drawing_close_lane(drawing);
    drawing->y += fits ? 0 : 12;
}

static void put_legend(struct drawing *drawing)
{
    static const char *const keys[][2] = {{"launch", "Launch"},
                                          {"kernel", "Kernel"},
                                          {"copy", "Copy or fill"},
                                          {"graphed", "In a graph"},
                                          {"blocker", "Blocks capture"}};
    for (int i = 0; i < (int)COUNT_OF(keys); i++)
        drawing_put_key(drawing, i, keys[i][0], keys[i][1]);
    drawing->y += 20;
    for (int cause = 0; cause < IDLE_COUNT; cause++)
        drawing_put_key(drawing, cause, idle_styles[cause], idle_titles[cause]);
    drawing_put_key(drawing, IDLE_COUNT, "range", "Range of the estimate");
    drawing->y += 24;
}

static void put_captions(struct drawing *drawing, int64_t step_ns)
{
    const struct assessment *device = drawing->device;
    struct arena *arena = &drawing->scratch;
    int64_t period_ns = MAX(slice_period_ns(device, device->step), device->period_ns);
    if (drawing->host_shift_ns)
        drawing_put_caption(
            drawing,
            arena_printf(arena,
                         "The host runs ahead: it made these calls %s earlier than they are drawn.",
                         quantity_duration(arena, drawing->host_shift_ns)));
    if (step_ns > period_ns + period_ns / 10)
        drawing_put_caption(
            drawing, "Steps overlap. Where all lanes are empty, the GPU is at work on another.");
    if (skipped_before(drawing, device->ops[device->step.end - 1].end_ns))
        drawing_put_caption(drawing, arena_printf(arena, "A stall of %s is cut out.",
                                                  quantity_duration(arena, device->stall.idle_ns)));
}

const char *figure_of_step(const struct assessment *device, int64_t least_ns, struct arena *arena)
{
    struct drawing drawing = {.device = device,
                              .is_dense = slice_length(device->step) > MOST_SEPARATE_OPS};
    choose_scale(&drawing);
    int64_t step_ns = drawing.span_ns - drawing.gpu_start_ns;
    drawing.span_ns = MAX(drawing.span_ns, least_ns);
    drawing_put_axis(&drawing);
    put_host(&drawing);
    put_streams(&drawing);
    put_gaps(&drawing);
    put_replay(&drawing);
    put_legend(&drawing);
    put_captions(&drawing, step_ns);
    const char *svg = arena_printf(
        arena,
        "<svg class=step viewBox=\"0 0 %d %d\" role=img aria-label=\"One step on the host and the "
        "GPU, and its predicted replay\">%.*s</svg>",
        WIDTH, drawing.y, STR_ARG(buffer_str(&drawing.out)));
    buffer_free(&drawing.out);
    arena_free(&drawing.scratch);
    map_free(&drawing.names);
    VEC_FREE(&drawing.name_texts);
    return svg;
}
