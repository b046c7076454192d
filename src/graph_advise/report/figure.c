// Draws one step as an SVG timeline, with lanes for the host's calls, each stream, the GPU's idle
// time by cause, and the predicted replay. common/report/web/step.css has the colours.
// Only the bars' names come from the trace, so only they are escaped.
#include <math.h>

#include "common/report/html.h"
#include "graph_advise/analysis/stages.h"
#include "graph_advise/analysis/wording.h"
#include "graph_advise/report/report.h"

enum {
    FIGURE_WIDTH = 1200,
    LABEL_WIDTH = 124,
    PLOT_WIDTH = FIGURE_WIDTH - LABEL_WIDTH - 16,
    AXIS_HEIGHT = 26,
    LANE_HEIGHT = 24,
    LANE_PITCH = 32,
    MAX_STREAMS = 4,
    // With more operations than this, bars that touch are drawn as one, and have no tooltips.
    MAX_SEPARATE_OPS = 1000,
};

#define MIN_BAR_WIDTH 0.7

struct plot_box {
    double left, right;
    const char *style;
};

struct plot {
    const struct assessment *device;
    struct buffer out;
    struct arena scratch;
    struct map names; // from an operation's name to its index in `name_texts`
    string_list name_texts;
    int64_t origin_ns, span_ns; // of the time axis
    int64_t gpu_start_ns;       // the step's start on the GPU, from the origin
    int64_t host_shift_ns;      // how much later than they happened the host's calls are drawn
    double last_marker_x;
    int y;
    bool is_dense;
    struct plot_box pending; // the bars merged so far, if its style is set
};

static double plot_x(const struct plot *plot, int64_t offset_ns)
{
    double share = (double)offset_ns / (double)plot->span_ns;
    return (double)LABEL_WIDTH + (double)PLOT_WIDTH * fmin(fmax(share, 0), 1);
}

static void plot_put_box(struct plot *plot, struct plot_box bar, const char *title)
{
    buffer_printf(&plot->out, "<rect class=%s x=%.2f y=%d width=%.2f height=%d>", bar.style,
                  bar.left, plot->y, fmax(bar.right - bar.left, MIN_BAR_WIDTH), LANE_HEIGHT);
    if (title) {
        buffer_puts(&plot->out, "<title>");
        html_put_text(&plot->out, str_from(title));
        buffer_puts(&plot->out, "</title>");
    }
    buffer_puts(&plot->out, "</rect>");
}

static void plot_flush(struct plot *plot)
{
    if (plot->pending.style)
        plot_put_box(plot, plot->pending, NULL);
    plot->pending.style = NULL;
}

// In a dense plot, a narrow bar is merged into the pending box if it touches it and has its style,
// and is dropped if that box hides it.
static void plot_add_bar(struct plot *plot, int64_t start_ns, int64_t length_ns, const char *style,
                         const char *name)
{
    struct plot_box bar = {plot_x(plot, start_ns), plot_x(plot, start_ns + length_ns), style};
    if (!plot->is_dense || bar.right - bar.left > 4) {
        const char *duration = quantity_fine_duration(&plot->scratch, length_ns);
        plot_put_box(plot, bar, arena_printf(&plot->scratch, "%s: %s", name, duration));
        return;
    }
    struct plot_box *pending = &plot->pending;
    if (pending->style && bar.left >= pending->left - 1) {
        double reach = pending->right + MIN_BAR_WIDTH;
        if (pending->style == style && bar.left <= reach) {
            pending->right = fmax(pending->right, bar.right);
            return;
        }
        if (bar.right <= reach)
            return;
    }
    plot_flush(plot);
    *pending = bar;
}

static void plot_open_lane(struct plot *plot, const char *kind, const char *label)
{
    buffer_printf(&plot->out,
                  "<g data-lane=%s><text x=%d y=%d text-anchor=end>%s</text>"
                  "<rect class=lane x=%d y=%d width=%d height=%d></rect>",
                  kind, LABEL_WIDTH - 10, plot->y + 16, label, LABEL_WIDTH, plot->y, PLOT_WIDTH,
                  LANE_HEIGHT);
}

static void plot_close_lane(struct plot *plot)
{
    plot_flush(plot);
    buffer_puts(&plot->out, "</g>");
    plot->y += LANE_PITCH;
}

// 2, 5 or 10 times a power of ten, for at most eight ticks.
static int64_t tick_interval_ns(int64_t span_ns)
{
    double rough = (double)span_ns / 8;
    double power = pow(10, floor(log10(fmax(rough, 100))));
    if (rough > 5 * power)
        return (int64_t)(10 * power);
    if (rough > 2 * power)
        return (int64_t)(5 * power);
    return (int64_t)(2 * power);
}

static void plot_put_axis(struct plot *plot)
{
    int64_t tick_ns = tick_interval_ns(plot->span_ns);
    for (int64_t time_ns = 0; time_ns <= plot->span_ns; time_ns += tick_ns) {
        double x = plot_x(plot, time_ns);
        double label_x = x + 4;
        const char *anchor = "start";
        if (x > (double)(FIGURE_WIDTH - 80)) {
            label_x = x - 4;
            anchor = "end";
        }
        buffer_printf(&plot->out,
                      "<path class=tick d=\"M%.1f 8v14\"></path><text class=faint x=%.1f y=17 "
                      "text-anchor=%s>%s</text>",
                      x, label_x, anchor, quantity_fine_duration(&plot->scratch, time_ns));
    }
    plot->y = AXIS_HEIGHT;
}

static void plot_put_key(struct plot *plot, int column, const char *style, const char *text)
{
    int x = LABEL_WIDTH + column * 212;
    buffer_printf(&plot->out,
                  "<rect class=%s x=%d y=%d width=12 height=12></rect>"
                  "<text class=faint x=%d y=%d>%s</text>",
                  style, x, plot->y + 6, x + 18, plot->y + 16, text);
}

static void plot_put_caption(struct plot *plot, const char *text)
{
    buffer_printf(&plot->out, "<text class=faint x=%d y=%d>%s</text>", LABEL_WIDTH, plot->y + 14,
                  text);
    plot->y += 20;
}

// A stall that is excluded from the figures is cut out of the timeline too.
static int64_t stall_time_before(const struct plot *plot, int64_t time_ns)
{
    const struct assessment *device = plot->device;
    const struct pause *stall = &device->stalls.longest;
    if (!device->stalls.count || !device->costs[stall->op].is_excluded)
        return 0;
    int64_t stall_start_ns = device->ops[stall->op].start_ns - stall->idle_ns;
    return MIN(MAX(time_ns - stall_start_ns, 0), stall->idle_ns);
}

static int64_t offset_of(const struct plot *plot, int64_t time_ns)
{
    return time_ns - stall_time_before(plot, time_ns) - plot->origin_ns;
}

static const char *name_of(struct plot *plot, const struct gpu_op *op)
{
    size_t index = map_get_or_put(&plot->names, op->name, plot->name_texts.count);
    if (index == plot->name_texts.count) {
        const char *prose = wording_op(plot->device, op->name, &plot->scratch);
        VEC_PUSH(&plot->name_texts, wording_plain(prose, &plot->scratch));
    }
    return plot->name_texts.items[index];
}

static const char *style_of(const struct assessment *device, uint32_t op)
{
    if (device->costs[op].changes_shape)
        return "blocker";
    if (device->ops[op].is_in_graph)
        return "graphed";
    return device->ops[op].kind == OP_KERNEL ? "kernel" : "copy";
}

// If the host runs far ahead of the GPU, its calls are shifted later to fit in the figure.
static void choose_scale(struct plot *plot)
{
    const struct assessment *device = plot->device;
    int64_t first_ns = INT64_MAX, last_ns = INT64_MIN, launch_ns = INT64_MAX;
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct host_call *call = assessment_call(device, i);
        int64_t skipped_ns = stall_time_before(plot, device->ops[i].start_ns);
        first_ns = MIN(first_ns, device->ops[i].start_ns - device->costs[i].idle_ns - skipped_ns);
        last_ns = MAX(last_ns, device->ops[i].end_ns - skipped_ns);
        if (call)
            launch_ns = MIN(launch_ns, call->start_ns - stall_time_before(plot, call->start_ns));
    }
    bool is_far_ahead = launch_ns < first_ns && first_ns - launch_ns > (last_ns - first_ns) / 8;
    if (is_far_ahead)
        plot->host_shift_ns = first_ns - launch_ns;
    plot->origin_ns = MIN(first_ns, launch_ns + plot->host_shift_ns);
    plot->gpu_start_ns = first_ns - plot->origin_ns;
    plot->span_ns = MAX(
        MAX(last_ns - plot->origin_ns, plot->gpu_start_ns + device->estimate.predicted.high_ns), 1);
}

static void add_call(struct plot *plot, const struct host_call *call, int64_t length_ns,
                     const char *style)
{
    int64_t start_ns = offset_of(plot, call->start_ns);
    length_ns = offset_of(plot, call->start_ns + length_ns) - start_ns;
    plot_add_bar(plot, start_ns + plot->host_shift_ns, length_ns, style,
                 assessment_name(plot->device, call->name));
}

static void put_host(struct plot *plot)
{
    const struct assessment *device = plot->device;
    if (!device->ops_with_calls || !device->process->calls.items)
        return;
    plot_open_lane(plot, "host", plot->host_shift_ns ? "Host (shifted)" : "Host");
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        const struct host_call *call = assessment_call(device, i);
        if (call && op_begins_launch(device, i) && !device->costs[i].is_blocking)
            add_call(plot, call, call->end_ns - call->start_ns, "launch");
    }
    plot_flush(plot);
    // A wait between two steps belongs to the earlier, so the one after this step is drawn.
    uint32_t end = MIN(device->step.end + 1, device->op_count);
    for (uint32_t i = device->costs[device->step.first + 1].first_blocking_call;
         i < device->costs[end].first_blocking_call; i++) {
        const struct blocking_call *blocking = &device->blocking_calls.items[i];
        const struct host_call *call = &device->process->calls.items[blocking->call];
        add_call(plot, call, blocking->host_ns, "blocker");
        double x = plot_x(plot, offset_of(plot, call->start_ns) + plot->host_shift_ns);
        if (x > plot->last_marker_x + 3) {
            buffer_printf(&plot->out, "<path class=blocker d=\"M%.1f %dl-4 -6h8z\"></path>", x,
                          plot->y);
            plot->last_marker_x = x;
        }
    }
    plot_close_lane(plot);
}

// With more than MAX_STREAMS, the last lane shows all the remaining streams.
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
        const char *label = arena_printf(&plot->scratch, "GPU, stream %u", streams[lane]);
        if (lane == MAX_STREAMS - 1 && lanes.count > MAX_STREAMS)
            label = "Other streams";
        plot_open_lane(plot, "gpu", label);
        for (uint32_t i = device->step.first; i < device->step.end; i++) {
            const struct gpu_op *op = &device->ops[i];
            if (MIN(map_get(&lanes, op->stream), MAX_STREAMS - 1) == lane)
                plot_add_bar(plot, offset_of(plot, op->start_ns), op->end_ns - op->start_ns,
                             style_of(device, i), name_of(plot, op));
        }
        plot_close_lane(plot);
    }
    map_free(&lanes);
}

static const char *const idle_styles[IDLE_COUNT] = {"idle-launch", "idle-blocker", "idle-host",
                                                    "idle-device"};

// Gaps under a tenth of a pixel are left out, because MIN_BAR_WIDTH would exaggerate them.
static void put_gaps(struct plot *plot)
{
    const struct assessment *device = plot->device;
    plot_open_lane(plot, "idle", "GPU idle");
    for (uint32_t i = device->step.first; i < device->step.end; i++) {
        struct gap gap = gap_before(device, i);
        int64_t at_ns = offset_of(plot, device->ops[i].start_ns) - device->costs[i].idle_ns;
        for (enum idle_cause cause = 0; cause < IDLE_COUNT; cause++) {
            if (gap.idle_ns[cause] > plot->span_ns / (PLOT_WIDTH * 10))
                plot_add_bar(plot, at_ns, gap.idle_ns[cause], idle_styles[cause],
                             idle_titles[cause]);
            at_ns += gap.idle_ns[cause];
        }
    }
    plot_close_lane(plot);
}

static void put_simulated_ops(struct plot *plot)
{
    const struct assessment *device = plot->device;
    struct slice step = device->step;
    struct graph_simulation simulation = {0};
    // One step that is not drawn lets the host get ahead of the GPU.
    for (uint32_t i = step.first; i < step.end; i++) {
        struct gap gap = gap_before(device, i);
        simulate_op(&simulation, device, i, &gap, i == step.first);
    }
    int64_t origin_ns = simulation.gpu_ns - plot->gpu_start_ns;
    for (uint32_t i = step.first; i < step.end; i++) {
        struct gap gap = gap_before(device, i);
        simulate_op(&simulation, device, i, &gap, i == step.first);
        int64_t busy_ns = device->costs[i].busy_ns;
        const char *style = device->costs[i].is_blocking ? "copy" : "graphed";
        if (busy_ns)
            plot_add_bar(plot, simulation.gpu_ns - busy_ns - origin_ns, busy_ns, style,
                         name_of(plot, &device->ops[i]));
    }
    plot_flush(plot);
}

static void put_replay(struct plot *plot)
{
    plot_open_lane(plot, "replay", "Predicted replay");
    put_simulated_ops(plot);
    struct estimate_range predicted = plot->device->estimate.predicted;
    struct plot_box range = {plot_x(plot, plot->gpu_start_ns + predicted.low_ns),
                             plot_x(plot, plot->gpu_start_ns + predicted.high_ns), "range"};
    const char *label =
        arena_printf(&plot->scratch, "ends after %s", wording_estimate(predicted, &plot->scratch));
    plot_put_box(plot, range, label);
    // The label goes to the right of the range if it fits there, and otherwise below it.
    if (range.right < FIGURE_WIDTH - 220) {
        buffer_printf(&plot->out, "<text x=%.1f y=%d text-anchor=start>%s</text>", range.right + 8,
                      plot->y + 16, label);
    } else {
        buffer_printf(&plot->out, "<text x=%.1f y=%d text-anchor=end>%s</text>", range.right,
                      plot->y + 38, label);
        plot->y += 12;
    }
    plot_close_lane(plot);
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
    int64_t period_ns = MAX(slice_period_ns(device, device->step), device->timing.period_ns);
    if (plot->host_shift_ns)
        plot_put_caption(
            plot,
            arena_printf(arena,
                         "The host runs ahead: it made these calls %s earlier than they are drawn.",
                         quantity_duration(arena, plot->host_shift_ns)));
    if (step_ns > period_ns + period_ns / 10)
        plot_put_caption(
            plot, "Steps overlap. Where all lanes are empty, the GPU is running another step.");
    if (stall_time_before(plot, device->ops[device->step.end - 1].end_ns))
        plot_put_caption(plot,
                         arena_printf(arena, "A stall of %s is cut out.",
                                      quantity_duration(arena, device->stalls.longest.idle_ns)));
}

const char *figure_of_step(const struct assessment *device, int64_t min_span_ns,
                           struct arena *arena)
{
    struct plot plot = {.device = device,
                        .is_dense = slice_length(device->step) > MAX_SEPARATE_OPS};
    choose_scale(&plot);
    int64_t step_ns = plot.span_ns - plot.gpu_start_ns;
    plot.span_ns = MAX(plot.span_ns, min_span_ns);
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
        FIGURE_WIDTH, plot.y, STR_ARG(buffer_str(&plot.out)));
    buffer_free(&plot.out);
    arena_free(&plot.scratch);
    map_free(&plot.names);
    VEC_FREE(&plot.name_texts);
    return svg;
}
