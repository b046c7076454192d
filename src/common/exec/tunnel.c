#include "common/exec/tunnel.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 64 << 10,
    MAX_UNWRITTEN_BYTES = 1 << 20,
    MAX_FRAME_BYTES = 64 << 20,
    // Something that the command left behind may go on writing.
    MAX_BLOCKS_IN_DRAIN = 256,
};

struct frame_header {
    uint16_t type, number;
    uint32_t length;
};

void tunnel_send(struct tunnel *tunnel, enum tunnel_frame_type type, unsigned number, str content)
{
    const struct frame_header header = {(uint16_t)type, (uint16_t)number, (uint32_t)content.length};
    buffer_append(&tunnel->outgoing, (str){(const char *)&header, sizeof header});
    buffer_append(&tunnel->outgoing, content);
}

static bool would_block(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

static void close_stream(struct tunnel_stream *stream)
{
    close(stream->fd);
    buffer_free(&stream->pending);
    *stream = (struct tunnel_stream){0};
}

static void end_stream(struct tunnel *tunnel, unsigned number)
{
    close_stream(&tunnel->streams[number]);
    tunnel_send(tunnel, TUNNEL_CLOSE, number, STR(""));
}

// Returns whether it gave any bytes.
static bool read_stream(struct tunnel *tunnel, unsigned number)
{
    struct tunnel_stream *stream = &tunnel->streams[number];
    char bytes[BLOCK_SIZE];
    ssize_t got = read(stream->fd, bytes, sizeof bytes);
    if (got > 0) {
        stream->unwritten += (size_t)got;
        tunnel_send(tunnel, TUNNEL_DATA, number, (str){bytes, (size_t)got});
    } else if (!would_block(got)) {
        end_stream(tunnel, number);
    }
    return got > 0;
}

// The user's files are shared, and so stay blocking. One that is ready takes PIPE_BUF at once.
static void write_stream(struct tunnel *tunnel, unsigned number)
{
    struct tunnel_stream *stream = &tunnel->streams[number];
    struct pollfd ready = {stream->fd, POLLOUT, 0};
    uint32_t total = 0;
    ssize_t written = 1;
    while (written > 0 && total < stream->pending.length && poll(&ready, 1, 0) > 0) {
        str block = str_take(str_drop(buffer_str(&stream->pending), total), PIPE_BUF);
        written = write(stream->fd, block.data, block.length);
        total += (uint32_t)MAX(written, 0);
    }
    if (written < 0 && !would_block(written)) {
        end_stream(tunnel, number);
        return;
    }
    buffer_drop(&stream->pending, total);
    tunnel_send(tunnel, TUNNEL_WRITTEN, number, (str){(const char *)&total, sizeof total});
    if (stream->is_closing && !stream->pending.length)
        close_stream(stream);
}

static void read_frames(struct tunnel *tunnel)
{
    buffer_drop(&tunnel->incoming, tunnel->taken);
    tunnel->taken = 0;
    ssize_t got = read(tunnel->input, buffer_reserve(&tunnel->incoming, BLOCK_SIZE), BLOCK_SIZE);
    if (got > 0)
        tunnel->incoming.length += (size_t)got;
    else if (!would_block(got))
        tunnel->has_ended = true;
}

// If the other end has gone, its last frames may still be there to read.
static void write_frames(struct tunnel *tunnel)
{
    ssize_t written = write(tunnel->output, tunnel->outgoing.data, tunnel->outgoing.length);
    if (written >= 0)
        buffer_drop(&tunnel->outgoing, (size_t)written);
    else if (!would_block(written))
        tunnel->outgoing.length = 0;
}

static struct pollfd watch(int fd, bool reads, bool writes)
{
    short events = (short)((reads ? POLLIN : 0) | (writes ? POLLOUT : 0));
    return (struct pollfd){events ? fd : -1, events, 0};
}

bool tunnel_wait(struct tunnel *tunnel, struct pollfd *watched, size_t count, int timeout_ms)
{
    enum {
        INPUT = TUNNEL_STREAMS,
        OUTPUT,
        CALLERS,
    };
    struct pollfd all[CALLERS + TUNNEL_MAX_WATCHED];
    for (unsigned i = 0; i < TUNNEL_STREAMS; i++) {
        const struct tunnel_stream *stream = &tunnel->streams[i];
        all[i] = watch(stream->fd, stream->is_read && stream->unwritten < MAX_UNWRITTEN_BYTES,
                       stream->pending.length);
    }
    all[INPUT] = watch(tunnel->input, !tunnel->has_ended, false);
    all[OUTPUT] = watch(tunnel->output, false, tunnel->outgoing.length);
    for (size_t i = 0; i < count; i++)
        all[CALLERS + i] = watched[i];
    int ready = poll(all, CALLERS + count, timeout_ms);
    for (size_t i = 0; i < count; i++)
        watched[i] = all[CALLERS + i];

    if (all[INPUT].revents)
        read_frames(tunnel);
    if (all[OUTPUT].revents)
        write_frames(tunnel);
    for (unsigned i = 0; i < TUNNEL_STREAMS; i++) {
        if (all[i].events & POLLIN && all[i].revents & ~POLLOUT)
            read_stream(tunnel, i);
        if (tunnel->streams[i].pending.length && all[i].revents & ~POLLIN)
            write_stream(tunnel, i);
    }
    return ready != 0;
}

static void apply_to_stream(struct tunnel_stream *stream, const struct tunnel_frame *frame)
{
    uint32_t count = 0;
    if (frame->type == TUNNEL_DATA && stream->is_written) {
        buffer_append(&stream->pending, frame->content);
    } else if (frame->type == TUNNEL_WRITTEN && frame->content.length == sizeof count) {
        memcpy(&count, frame->content.data, sizeof count);
        stream->unwritten -= MIN(stream->unwritten, count);
    } else if (frame->type == TUNNEL_CLOSE && stream->pending.length) {
        stream->is_closing = true;
    } else if (frame->type == TUNNEL_CLOSE && (stream->is_read || stream->is_written)) {
        close_stream(stream);
    }
}

// The text of an error, where frames should be, reads as a header with no known type.
bool tunnel_next(struct tunnel *tunnel, struct tunnel_frame *frame)
{
    struct frame_header header;
    str rest = str_drop(buffer_str(&tunnel->incoming), tunnel->taken);
    if (rest.length < sizeof header)
        return false;
    memcpy(&header, rest.data, sizeof header);
    if (header.type > TUNNEL_CLOSE || header.length > MAX_FRAME_BYTES) {
        tunnel->has_ended = true;
        return false;
    }
    str content = str_take(str_drop(rest, sizeof header), header.length);
    if (content.length < header.length)
        return false;
    tunnel->taken += sizeof header + header.length;
    *frame = (struct tunnel_frame){header.type, header.number, content};
    if (frame->number < TUNNEL_STREAMS)
        apply_to_stream(&tunnel->streams[frame->number], frame);
    return true;
}

void tunnel_drain(struct tunnel *tunnel)
{
    for (unsigned i = 0; i < TUNNEL_STREAMS; i++) {
        bool has_more = tunnel->streams[i].is_read;
        for (int block = 0; has_more && block < MAX_BLOCKS_IN_DRAIN; block++)
            has_more = read_stream(tunnel, i);
        tunnel->streams[i].is_read = false;
    }
}

bool tunnel_has_pending(const struct tunnel *tunnel)
{
    for (unsigned i = 0; i < TUNNEL_STREAMS; i++)
        if (tunnel->streams[i].pending.length)
            return true;
    return false;
}

void tunnel_free(struct tunnel *tunnel)
{
    for (unsigned i = 0; i < TUNNEL_STREAMS; i++)
        buffer_free(&tunnel->streams[i].pending);
    buffer_free(&tunnel->incoming);
    buffer_free(&tunnel->outgoing);
}
