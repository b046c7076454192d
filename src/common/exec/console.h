// Joins the user's terminal to one in a container, key for key.
#pragma once

#include <poll.h>
#include <termios.h>

#include "common/base/buffer.h"

// `master` is -1 while there is none.
struct console {
    int master;
    struct termios usual;
    struct buffer typed; // and not yet taken
    bool was_raw;
    bool is_deaf, is_silent; // the user's side has closed; the command's has
};

enum console_event {
    CONSOLE_QUIET,
    CONSOLE_TYPED,
    CONSOLE_INTERRUPT, // the last key was Ctrl-C, and the command's terminal made a signal of it
    CONSOLE_CLOSED,    // the user's terminal has gone
};

// Whether the user is at both ends of this program, and it is in the foreground.
bool console_is_wanted(void);

void console_open(struct console *console, int master);
void console_resize(const struct console *console);

// Fills in two things to poll, and acts on what they then show.
void console_prepare(const struct console *console, struct pollfd *watched);
enum console_event console_pump(struct console *console, const struct pollfd *watched);

// Shows the last of the output, and puts the user's terminal back as it was.
void console_close(struct console *console);
