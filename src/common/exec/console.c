#include "common/exec/console.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/file.h"

enum {
    BLOCK_SIZE = 16 << 10,
    // Something that the command left behind may go on writing.
    MAX_BLOCKS_AT_CLOSE = 256,
};

bool console_is_wanted(void)
{
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

void console_open(struct console *console, int master)
{
    console->master = master;
    fcntl(master, F_SETFL, O_NONBLOCK);
    console->has_saved_settings = tcgetattr(STDIN_FILENO, &console->saved_settings) == 0;
    struct termios raw = console->saved_settings;
    cfmakeraw(&raw);
    if (console->has_saved_settings)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

void console_resize(const struct console *console)
{
    struct winsize size;
    if (console->master >= 0 && ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(console->master, TIOCSWINSZ, &size);
}

void console_prepare(const struct console *console, struct pollfd *watched)
{
    bool takes_keys =
        console->master >= 0 && !console->pending_input.length && !console->input_closed;
    watched[0] = (struct pollfd){takes_keys ? STDIN_FILENO : -1, POLLIN, 0};
    watched[1] =
        (struct pollfd){console->output_closed ? -1 : console->master,
                        (short)(POLLIN | (console->pending_input.length ? POLLOUT : 0)), 0};
}

static bool show_output(struct console *console)
{
    char bytes[BLOCK_SIZE];
    ssize_t got = read(console->master, bytes, sizeof bytes);
    console->output_closed = got == 0 || (got < 0 && errno != EAGAIN);
    return got > 0 && file_write_fd(STDOUT_FILENO, (str){bytes, (size_t)got});
}

enum console_event console_classify(int master, str keys)
{
    struct termios settings;
    if (tcgetattr(master, &settings) == 0 && settings.c_lflag & ISIG &&
        (cc_t)keys.data[keys.length - 1] == settings.c_cc[VINTR])
        return CONSOLE_INTERRUPT;
    return STR_IS_ANY(keys, "\r", "\n") ? CONSOLE_QUIET : CONSOLE_TYPED;
}

static enum console_event read_keys(struct console *console)
{
    char *keys = buffer_reserve(&console->pending_input, BLOCK_SIZE);
    ssize_t got = read(STDIN_FILENO, keys, BLOCK_SIZE);
    if (got < 0 && errno == EAGAIN)
        return CONSOLE_QUIET;
    console->input_closed = got <= 0;
    if (console->input_closed)
        return CONSOLE_CLOSED;
    console->pending_input.length = (size_t)got;
    return console_classify(console->master, buffer_str(&console->pending_input));
}

enum console_event console_pump(struct console *console, const struct pollfd *watched)
{
    if (watched[1].revents & ~POLLOUT)
        show_output(console);
    if (watched[1].revents & POLLOUT) {
        struct buffer *input = &console->pending_input;
        ssize_t written = write(console->master, input->data, input->length);
        if (written > 0)
            buffer_drop(input, (size_t)written);
    }
    if (watched[0].revents)
        return read_keys(console);
    return CONSOLE_QUIET;
}

void console_close(struct console *console)
{
    if (console->master < 0)
        return;
    for (int i = 0; i < MAX_BLOCKS_AT_CLOSE && show_output(console); i++)
        continue;
    if (console->has_saved_settings)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &console->saved_settings);
    close(console->master);
    buffer_free(&console->pending_input);
}
