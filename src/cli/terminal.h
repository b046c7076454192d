// Messages and progress on standard error, and what the terminal can show.
#pragma once

#include "common/base/error.h"
#include "common/base/progress.h"
#include "common/report/document.h"

// The width and colour for text that goes to `fd`. Pass -1 for a file.
struct text_style terminal_style(int fd);

// Prints "kernkit: TEXT" and a newline. Control characters other than newlines are escaped.
PRINTF_LIKE(1, 2) void terminal_message(const char *format, ...);

struct progress_display {
    bool as_lines; // lines such as "[ 30%] Reading traces", for a program to parse, and no bar
    int64_t next_update_ms;
};

// Shows a bar if standard error is a terminal and the job lasts long enough to need one. `display`
// must outlive the result.
struct progress terminal_progress(struct progress_display *display);
void terminal_clear_progress(void);
