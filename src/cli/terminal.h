// Messages and progress on standard error, and what the terminal can show.
#pragma once

#include "common/base/error.h"
#include "common/base/progress.h"
#include "common/report/document.h"

// The width and colour for text that goes to `fd`. Pass -1 for a file.
struct text_style terminal_style(int fd);

// "kernkit: TEXT", on a line of its own. Control characters but newlines are made harmless.
PRINTF_LIKE(1, 2) void terminal_say(const char *format, ...);

// Shows a bar, if standard error is a terminal and the job lasts long enough to need one.
struct progress terminal_progress(void);
void terminal_clear_progress(void);

// From now on, progress is lines such as "[ 30%] Reading traces", for a program to follow.
void terminal_count_in_lines(void);
