#include "timeline/drawing.h"

#include <math.h>

#include "base/quantity.h"
#include "report/html.h"

double drawing_x(const struct drawing *drawing, int64_t offset_ns)
{
    double share = (double)offset_ns / (double)drawing->span_ns;
    return (double)LEFT + (double)PLOT_WIDTH * fmin(fmax(share, 0), 1);
}

void drawing_put_box(struct drawing *drawing, struct box bar, const char *title)
{
    buffer_printf(&drawing->out, "<rect class=%s x=%.2f y=%d width=%.2f height=%d>", bar.style,
                  bar.left, drawing->y, fmax(bar.right - bar.left, 0.7), LANE_HEIGHT);
    if (title) {
        buffer_puts(&drawing->out, "<title>");
        html_put_text(&drawing->out, str_from(title));
        buffer_puts(&drawing->out, "</title>");
    }
    buffer_puts(&drawing->out, "</rect>");
}

void drawing_flush(struct drawing *drawing)
{
    if (drawing->pending.style)
        drawing_put_box(drawing, drawing->pending, NULL);
    drawing->pending.style = NULL;
}

void drawing_add_bar(struct drawing *drawing, int64_t start_ns, int64_t length_ns,
                     const char *style, const char *name)
{
    struct box bar = {drawing_x(drawing, start_ns), drawing_x(drawing, start_ns + length_ns),
                      style};
    struct box *pending = &drawing->pending;
    if (!drawing->is_dense || bar.right - bar.left > 4) {
        drawing_put_box(drawing, bar,
                        arena_printf(&drawing->scratch, "%s: %s", name,
                                     quantity_fine_duration(&drawing->scratch, length_ns)));
    } else if (pending->style && bar.left >= pending->left - 1 &&
               (pending->style == style ? bar.left : bar.right) <= pending->right + 0.7) {
        pending->right = pending->style == style ? fmax(pending->right, bar.right) : pending->right;
    } else {
        drawing_flush(drawing);
        *pending = bar;
    }
}

void drawing_open_lane(struct drawing *drawing, const char *kind, const char *label)
{
    buffer_printf(&drawing->out,
                  "<g data-lane=%s><text x=%d y=%d text-anchor=end>%s</text>"
                  "<rect class=lane x=%d y=%d width=%d height=%d></rect>",
                  kind, LEFT - 10, drawing->y + 16, label, LEFT, drawing->y, PLOT_WIDTH,
                  LANE_HEIGHT);
}

void drawing_close_lane(struct drawing *drawing)
{
    drawing_flush(drawing);
    buffer_puts(&drawing->out, "</g>");
    drawing->y += LANE_PITCH;
}

void drawing_put_axis(struct drawing *drawing)
{
    double rough = (double)drawing->span_ns / 8, power = pow(10, floor(log10(fmax(rough, 100))));
    int64_t tick_ns = (int64_t)(power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2));
    for (int64_t time_ns = 0; time_ns <= drawing->span_ns; time_ns += tick_ns) {
        double x = drawing_x(drawing, time_ns);
        bool is_last = x > (double)(WIDTH - 80);
        buffer_printf(&drawing->out,
                      "<path class=tick d=\"M%.1f 8v14\"></path><text class=faint x=%.1f y=17 "
                      "text-anchor=%s>%s</text>",
                      x, is_last ? x - 4 : x + 4, is_last ? "end" : "start",
                      quantity_fine_duration(&drawing->scratch, time_ns));
    }
    drawing->y = AXIS_HEIGHT;
}

void drawing_put_key(struct drawing *drawing, int column, const char *style, const char *text)
{
    int x = LEFT + column * 212;
    buffer_printf(&drawing->out,
                  "<rect class=%s x=%d y=%d width=12 height=12></rect>"
                  "<text class=faint x=%d y=%d>%s</text>",
                  style, x, drawing->y + 6, x + 18, drawing->y + 16, text);
}

void drawing_put_caption(struct drawing *drawing, const char *text)
{
    buffer_printf(&drawing->out, "<text class=faint x=%d y=%d>%s</text>", LEFT, drawing->y + 14,
                  text);
    drawing->y += 20;
}
