// Lanes of bars on one axis of time, as SVG. Only the names of bars are escaped.
#pragma once

#include "graph_advise/analysis/assessment.h"

enum {
    WIDTH = 1200,
    LEFT = 124,
    PLOT_WIDTH = WIDTH - LEFT - 16,
    AXIS_HEIGHT = 26,
    LANE_HEIGHT = 24,
    LANE_PITCH = 32,
    MAX_STREAMS = 4,
    // With more operations than this, bars that touch are drawn as one, and have no tooltips.
    MAX_SEPARATE_OPS = 1000,
};

struct box {
    double left, right;
    const char *style;
};

struct plot {
    const struct assessment *device;
    struct buffer out;
    struct arena scratch;
    struct map names;
    string_list name_texts;
    int64_t origin_ns, span_ns, gpu_start_ns, host_shift_ns;
    double last_mark;
    int y;
    bool is_dense;
    struct box pending;
};

double plot_x(const struct plot *plot, int64_t offset_ns);

void plot_put_box(struct plot *plot, struct box bar, const char *title);

void plot_flush(struct plot *plot);

// In a dense plot a bar that ends inside the last pixel drawn adds nothing.
void plot_add_bar(struct plot *plot, int64_t start_ns, int64_t length_ns, const char *style,
                  const char *name);

void plot_open_lane(struct plot *plot, const char *kind, const char *label);

void plot_close_lane(struct plot *plot);

void plot_put_axis(struct plot *plot);

void plot_put_key(struct plot *plot, int column, const char *style, const char *text);

void plot_put_caption(struct plot *plot, const char *text);
