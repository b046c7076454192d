#include "cli/terminal.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "common/base/quantity.h"
#include "common/base/utf8.h"

enum {
    WIDTH_WITHOUT_TERMINAL = 100,
    NARROWEST = 40,
    WIDEST = 1000,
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

struct text_style terminal_style(int fd)
{
    const char *columns = fd >= 0 ? getenv("COLUMNS") : NULL, *no_color = getenv("NO_COLOR");
    struct winsize size = {0};
    int64_t width = 0;
    if (!columns || !str_to_count(str_from(columns), &width) || !width)
        width = fd >= 0 && ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col
                    ? size.ws_col
                    : WIDTH_WITHOUT_TERMINAL;
    return (struct text_style){
        .width = (size_t)MIN(MAX(width, NARROWEST), WIDEST),
        .color = is_capable_terminal(fd) && !(no_color && *no_color),
    };
}

void terminal_clear_progress(void)
{
    if (is_bar_drawn)
        fputs("\r\x1b[K", stderr);
    is_bar_drawn = false;
}

void terminal_say(const char *format, ...)
{
    struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    str text = str_from(arena_vprintf(&arena, format, arguments));
    va_end(arguments);

    terminal_clear_progress();
    for (const char *lead = "kernkit: "; text.length; lead = "")
        fprintf(stderr, "%s%s\n", lead, utf8_printable(&arena, str_next(&text, '\n')));
    arena_free(&arena);
}

static void draw_bar(void *context, const char *activity, uint64_t done, uint64_t total)
{
    struct progress_display *display = context;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / NS_PER_MS;
    display->next_update_ms =
        display->next_update_ms ? display->next_update_ms : now_ms + BAR_DELAY_MS;
    if (now_ms < display->next_update_ms || !total)
        return;
    display->next_update_ms = now_ms + BAR_INTERVAL_MS;
    double share = (double)done / (double)total;
    if (display->as_lines) {
        fprintf(stderr, "[%3.0f%%] %s\n", share * 100, activity);
        return;
    }
    is_bar_drawn = true;

    struct buffer line = {0};
    buffer_printf(&line, "\r%s ", activity);
    size_t filled = (size_t)(share * (double)BAR_WIDTH);
    buffer_repeat(&line, "█", filled);
    buffer_repeat(&line, "░", BAR_WIDTH - filled);
    fprintf(stderr, "%.*s %.0f%%\x1b[K", STR_ARG(buffer_str(&line)), share * 100);
    buffer_free(&line);
}

static void say(void *context, const char *text)
{
    (void)context;
    terminal_say("%s", text);
}

struct progress terminal_progress(struct progress_display *display)
{
    return (struct progress){
        .step = display->as_lines || is_capable_terminal(STDERR_FILENO) ? draw_bar : NULL,
        .message = say,
        .context = display};
}
