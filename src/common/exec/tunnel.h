// Carries the supervisor's protocol where open files cannot be handed over: through the standard
// input and output of an engine's `exec`. The outer end (workspace/container/remote_exec.c) stands
// in for the supervisor, and the inner end (shim/tunnel_end.c) for kernkit. Each file becomes a
// stream, whose bytes are copied.
//
// A frame is a header and its bytes. A stream has a limited number of bytes under way, so one that
// nobody reads holds up neither the others nor a signal. A change here needs a new RELAY_VERSION.
#pragma once

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "common/base/buffer.h"

enum tunnel_frame_type {
    TUNNEL_MESSAGE, // one of message.h, less its files; `number` is its type
    TUNNEL_FILES,   // before MESSAGE_RUN: a struct tunnel_files
    TUNNEL_RESIZE,  // a struct winsize
    // In these `number` is a stream.
    TUNNEL_DATA,
    TUNNEL_WRITTEN, // a uint32_t: that many bytes have reached their file
    TUNNEL_CLOSE,   // its file has ended, or its reader has gone
};

// Streams 0 to 2 are the standard files.
enum {
    TUNNEL_TERMINAL = 3,
    TUNNEL_STREAMS = 4,
    TUNNEL_MAX_WATCHED = 2,
};

// What the user's standard files are like.
struct tunnel_files {
    struct termios settings;
    struct winsize size;
    uint8_t is_terminal[3]; // and the command's new terminal takes its place
    uint8_t errors_join_output;
};

struct tunnel_frame {
    uint16_t type, number;
    str content;
};

// It is closed while it is neither read nor written.
struct tunnel_stream {
    int fd;
    bool is_read, is_written;
    bool is_closing;       // once `pending` is written
    size_t unwritten;      // sent, but not yet written by the other end
    struct buffer pending; // for `fd`
};

// Set `input` and `output`, which must not block, and zero the rest. SIGPIPE must not end us.
struct tunnel {
    int input, output;
    bool has_ended; // no more frames will arrive
    struct buffer incoming, outgoing;
    size_t taken; // of `incoming`
    struct tunnel_stream streams[TUNNEL_STREAMS];
};

void tunnel_send(struct tunnel *tunnel, enum tunnel_frame_type type, unsigned number, str content);

// Waits for any event, the caller's too, and copies what is ready. False after a timeout.
bool tunnel_wait(struct tunnel *tunnel, struct pollfd *watched, size_t count, int timeout_ms);

// The next frame that has arrived, valid until the next wait. One for a stream has been applied.
bool tunnel_next(struct tunnel *tunnel, struct tunnel_frame *frame);

// Sends what the streams' files hold now. They must not block.
void tunnel_drain(struct tunnel *tunnel);

// Whether any stream has bytes that its file has not taken yet.
bool tunnel_has_pending(const struct tunnel *tunnel);

void tunnel_free(struct tunnel *tunnel);
