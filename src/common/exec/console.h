// Connects the user's terminal to a pseudo-terminal in a container.
#pragma once

#include <poll.h>
#include <termios.h>

#include "common/base/buffer.h"

// `master` is -1 while there is none.
struct console {
    int master;
    struct termios saved_settings;
    struct buffer pending_input; // not yet written to `master`
    bool has_saved_settings;
    bool input_closed, output_closed; // the user's side; the command's side
};

enum console_event {
    CONSOLE_QUIET,
    CONSOLE_TYPED,
    CONSOLE_INTERRUPT, // the last key was Ctrl-C, and the command's terminal made a signal of it
    CONSOLE_CLOSED,    // the user's terminal has gone
};

// Whether standard input and output are a terminal, and this program is in its foreground.
bool console_is_wanted(void);

void console_open(struct console *console, int master);
void console_resize(const struct console *console);

// What these keys, at least one, mean to the terminal with that master side.
enum console_event console_classify(int master, str keys);

// The first fills in two descriptors to poll, and the second handles their events.
void console_prepare(const struct console *console, struct pollfd *watched);
enum console_event console_pump(struct console *console, const struct pollfd *watched);

// Shows the last of the output, and puts the user's terminal back as it was.
void console_close(struct console *console);
