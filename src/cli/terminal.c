#include "cli/terminal.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/process.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"

enum {
    WIDTH_WITHOUT_TERMINAL = 100,
    MIN_WIDTH = 40,
    MAX_WIDTH = 1000,
    BAR_WIDTH = 20,
    BAR_DELAY_MS = 300,
    BAR_INTERVAL_MS = 100,
};

// The only global: a process has one standard error, and any message must first erase the bar.
static bool is_bar_drawn;

static bool is_capable_terminal(int fd)
{
    const char *type = getenv("TERM");
    return fd >= 0 && isatty(fd) && !(type && strcmp(type, "dumb") == 0);
}

static int64_t terminal_width(int fd)
{
    if (fd < 0)
        return WIDTH_WITHOUT_TERMINAL;
    int64_t columns = 0;
    if (str_to_count(str_from(text_or(getenv("COLUMNS"), "")), &columns) && columns)
        return columns;
    struct winsize size = {0};
    if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col)
        return size.ws_col;
    return WIDTH_WITHOUT_TERMINAL;
}

struct text_style terminal_style(int fd)
{
    int64_t width = terminal_width(fd);
    const char *no_color = text_or(getenv("NO_COLOR"), "");
    return (struct text_style){
        .width = (size_t)MIN(MAX(width, MIN_WIDTH), MAX_WIDTH),
        .color = is_capable_terminal(fd) && !*no_color,
    };
}

void terminal_clear_progress(void)
{
    if (is_bar_drawn)
        fputs("\r\x1b[K", stderr);
    is_bar_drawn = false;
}

void terminal_message(const char *format, ...)
{
    struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    str text = str_from(arena_vprintf(&arena, format, arguments));
    va_end(arguments);

    terminal_clear_progress();
    for (const char *prefix = "kernkit: "; text.length; prefix = "") {
        str line = str_next(&text, '\n');
        fprintf(stderr, "%s%s\n", prefix, utf8_printable(&arena, line));
    }
    arena_free(&arena);
}

static void draw_bar(const char *activity, double fraction)
{
    struct buffer line = {0};
    buffer_printf(&line, "\r%s ", activity);
    size_t filled = (size_t)(fraction * (double)BAR_WIDTH);
    buffer_repeat(&line, "█", filled);
    buffer_repeat(&line, "░", BAR_WIDTH - filled);
    fprintf(stderr, "%.*s %.0f%%\x1b[K", STR_ARG(buffer_str(&line)), fraction * 100);
    buffer_free(&line);
    is_bar_drawn = true;
}

static void show_progress(void *context, const char *activity, uint64_t done, uint64_t total)
{
    struct progress_display *display = context;
    int64_t now_ms = process_clock_ns() / NS_PER_MS;
    if (!display->next_update_ms)
        display->next_update_ms = now_ms + BAR_DELAY_MS;
    if (now_ms < display->next_update_ms || !total)
        return;
    display->next_update_ms = now_ms + BAR_INTERVAL_MS;
    double fraction = (double)done / (double)total;
    if (display->as_lines)
        fprintf(stderr, "[%3.0f%%] %s\n", fraction * 100, activity);
    else
        draw_bar(activity, fraction);
}

static void show_message(void *context, const char *text)
{
    (void)context;
    terminal_message("%s", text);
}

struct progress terminal_progress(struct progress_display *display)
{
    struct progress progress = {.message = show_message, .context = display};
    if (display->as_lines || is_capable_terminal(STDERR_FILENO))
        progress.step = show_progress;
    return progress;
}
