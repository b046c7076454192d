#include "graph_advise/report/plot.h"

#include <math.h>

#include "common/base/quantity.h"
#include "common/report/html.h"

double plot_x(const struct plot *plot, int64_t offset_ns)
{
    double share = (double)offset_ns / (double)plot->span_ns;
    return (double)LEFT + (double)PLOT_WIDTH * fmin(fmax(share, 0), 1);
}

void plot_put_box(struct plot *plot, struct box bar, const char *title)
{
    buffer_printf(&plot->out, "<rect class=%s x=%.2f y=%d width=%.2f height=%d>", bar.style,
                  bar.left, plot->y, fmax(bar.right - bar.left, 0.7), LANE_HEIGHT);
    if (title) {
        buffer_puts(&plot->out, "<title>");
        html_put_text(&plot->out, str_from(title));
        buffer_puts(&plot->out, "</title>");
    }
    buffer_puts(&plot->out, "</rect>");
}

void plot_flush(struct plot *plot)
{
    if (plot->pending.style)
        plot_put_box(plot, plot->pending, NULL);
    plot->pending.style = NULL;
}

void plot_add_bar(struct plot *plot, int64_t start_ns, int64_t length_ns, const char *style,
                  const char *name)
{
    struct box bar = {plot_x(plot, start_ns), plot_x(plot, start_ns + length_ns), style};
    struct box *pending = &plot->pending;
    if (!plot->is_dense || bar.right - bar.left > 4) {
        plot_put_box(plot, bar,
                     arena_printf(&plot->scratch, "%s: %s", name,
                                  quantity_fine_duration(&plot->scratch, length_ns)));
    } else if (pending->style && bar.left >= pending->left - 1 &&
               (pending->style == style ? bar.left : bar.right) <= pending->right + 0.7) {
        pending->right = pending->style == style ? fmax(pending->right, bar.right) : pending->right;
    } else {
        plot_flush(plot);
        *pending = bar;
    }
}

void plot_open_lane(struct plot *plot, const char *kind, const char *label)
{
    buffer_printf(&plot->out,
                  "<g data-lane=%s><text x=%d y=%d text-anchor=end>%s</text>"
                  "<rect class=lane x=%d y=%d width=%d height=%d></rect>",
                  kind, LEFT - 10, plot->y + 16, label, LEFT, plot->y, PLOT_WIDTH, LANE_HEIGHT);
}

void plot_close_lane(struct plot *plot)
{
    plot_flush(plot);
    buffer_puts(&plot->out, "</g>");
    plot->y += LANE_PITCH;
}

void plot_put_axis(struct plot *plot)
{
    double rough = (double)plot->span_ns / 8, power = pow(10, floor(log10(fmax(rough, 100))));
    int64_t tick_ns = (int64_t)(power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2));
    for (int64_t time_ns = 0; time_ns <= plot->span_ns; time_ns += tick_ns) {
        double x = plot_x(plot, time_ns);
        bool is_last = x > (double)(WIDTH - 80);
        buffer_printf(&plot->out,
                      "<path class=tick d=\"M%.1f 8v14\"></path><text class=faint x=%.1f y=17 "
                      "text-anchor=%s>%s</text>",
                      x, is_last ? x - 4 : x + 4, is_last ? "end" : "start",
                      quantity_fine_duration(&plot->scratch, time_ns));
    }
    plot->y = AXIS_HEIGHT;
}

void plot_put_key(struct plot *plot, int column, const char *style, const char *text)
{
    int x = LEFT + column * 212;
    buffer_printf(&plot->out,
                  "<rect class=%s x=%d y=%d width=12 height=12></rect>"
                  "<text class=faint x=%d y=%d>%s</text>",
                  style, x, plot->y + 6, x + 18, plot->y + 16, text);
}

void plot_put_caption(struct plot *plot, const char *text)
{
    buffer_printf(&plot->out, "<text class=faint x=%d y=%d>%s</text>", LEFT, plot->y + 14, text);
    plot->y += 20;
}
