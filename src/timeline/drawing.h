// Lanes of bars on one axis of time, as SVG. Only the names of bars are escaped.
#pragma once

#include "timeline/assessment.h"

enum {
    WIDTH = 1200,
    LEFT = 124,
    PLOT_WIDTH = WIDTH - LEFT - 16,
    AXIS_HEIGHT = 26,
    LANE_HEIGHT = 24,
    LANE_PITCH = 32,
    MOST_STREAMS = 4,
    // With more operations than this, bars that touch are drawn as one, and have no tooltips.
    MOST_SEPARATE_OPS = 1000,
};

struct box {
    double left, right;
    const char *style;
};

struct drawing {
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

double drawing_x(const struct drawing *drawing, int64_t offset_ns);

void drawing_put_box(struct drawing *drawing, struct box bar, const char *title);

void drawing_flush(struct drawing *drawing);

// In a dense drawing a bar that ends inside the last pixel drawn adds nothing.
void drawing_add_bar(struct drawing *drawing, int64_t start_ns, int64_t length_ns,
                     const char *style, const char *name);

void drawing_open_lane(struct drawing *drawing, const char *kind, const char *label);

void drawing_close_lane(struct drawing *drawing);

void drawing_put_axis(struct drawing *drawing);

void drawing_put_key(struct drawing *drawing, int column, const char *style, const char *text);

void drawing_put_caption(struct drawing *drawing, const char *text);
