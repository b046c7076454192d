// Reads one trace file in blocks. Each block goes through three stages, of which only the first and
// the last exclude other threads:
//
//  1. Read the block, cut it where an event seems to end, and give it a sequence number. Of an
//     uncompressed file only the block's tail is read here, to find the cut; stage 2 reads the
//     rest.
//  2. Convert its events speculatively, assuming that it starts between two events. This is most
//     of the work.
//  3. In sequence order, the parser checks that assumption. If it held, the records are delivered.
//     If not, they are discarded and the block is parsed again.
//
// A thread holds one block at a time, so memory does not grow with the file.
#include "common/json_stream/stream.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#include "common/formats/input.h"

enum {
    // Most files in a build tree are not traces, and their first bytes show it.
    FIRST_BLOCK_SIZE = 4 << 10,
    HEAD_SIZE = 1024,
    TAIL_SIZE = 8 << 10,
    // A turn usually comes sooner than a sleeping thread could be woken.
    SPINS_BEFORE_SLEEP = 20000,
};

struct trace_stream {
    const struct trace_client *client;
    const struct walk_file *file;
    size_t block_size;
    atomic_bool finished;

    // Stage 1
    pthread_mutex_t read_lock;
    struct input *input;
    struct buffer carried; // what followed the last cut
    struct buffer head;
    uint64_t offset, blocks_read;
    bool read_failed;
    struct error read_error;

    // Stage 3
    pthread_mutex_t turn_lock;
    pthread_cond_t turn_changed;
    _Atomic uint64_t turn;
    struct trace_parser parser;
    struct buffer unparsed; // the start of an item that goes on in the next block
    size_t retry_length;    // parse `unparsed` again once it is this long
};

// What stage 1 knows of a block.
struct block_ticket {
    uint64_t number, offset; // its sequence number, and its offset in the content
    bool last;
    // What is still to be read into the block.
    uint64_t unread_at;
    size_t unread_length;
};

struct trace_stream *trace_stream_create(const struct trace_client *client,
                                         const struct walk_file *file, size_t index,
                                         size_t block_size)
{
    struct trace_stream *stream = memory_zeroed(1, sizeof *stream);
    stream->client = client;
    stream->file = file;
    stream->block_size = block_size;
    stream->parser.file = client->file_begin(client->context, index);
    pthread_mutex_init(&stream->read_lock, NULL);
    pthread_mutex_init(&stream->turn_lock, NULL);
    pthread_cond_init(&stream->turn_changed, NULL);
    return stream;
}

static str pad_for_lexer(struct buffer *text)
{
    memset(buffer_reserve(text, SCAN_PADDING), 0, SCAN_PADDING + 1);
    return buffer_str(text);
}

// Appends the next bytes to `block`, and returns whether the content ends with them.
static bool read_more(struct trace_stream *stream, struct buffer *block, uint64_t *stored_bytes)
{
    size_t wanted = stream->block_size;
    uint64_t stored_before = 0;
    if (stream->input) {
        stored_before = input_stored_offset(stream->input);
    } else {
        wanted = MIN(wanted, FIRST_BLOCK_SIZE);
        stream->input = input_open(stream->file->path, &stream->read_error);
    }
    if (!stream->input) {
        stream->read_failed = true;
        return true;
    }
    size_t before = block->length;
    stream->read_failed = !input_read(stream->input, block, wanted, &stream->read_error);
    *stored_bytes += input_stored_offset(stream->input) - stored_before;
    str fresh = str_drop(buffer_str(block), before);
    buffer_append(&stream->head, str_take(fresh, HEAD_SIZE - stream->head.length));
    return stream->read_failed || fresh.length < wanted;
}

// Finds the next cut in an uncompressed file, and leaves the block for stage 2 to read. False, with
// the ticket unchanged, if the block must be read now.
static bool reserve_block(struct trace_stream *stream, struct buffer *block,
                          struct block_ticket *ticket)
{
    if (stream->head.length < HEAD_SIZE || !input_is_plain(stream->input))
        return false;
    size_t tail = MIN(TAIL_SIZE, stream->block_size);
    size_t before_tail = stream->block_size - tail;
    uint64_t start = input_stored_offset(stream->input);
    block->length = 0;
    if (!input_read_at(stream->input, start + before_tail, block, tail))
        return false;
    size_t cut = trace_guess_boundary(pad_for_lexer(block));
    if (!cut)
        return false;
    ticket->unread_at = start;
    ticket->unread_length = before_tail + cut;
    input_skip(stream->input, ticket->unread_length);
    return true;
}

static struct block_ticket read_block(struct trace_stream *stream, struct buffer *block,
                                      uint64_t *stored_bytes)
{
    struct block_ticket ticket = {.number = stream->blocks_read, .offset = stream->offset};
    bool reserved = reserve_block(stream, block, &ticket);
    block->length = 0;
    buffer_append(block, buffer_str(&stream->carried));
    stream->carried.length = 0;
    if (!reserved) {
        ticket.last = read_more(stream, block, stored_bytes);
        size_t cut = 0;
        if (!ticket.last)
            cut = trace_guess_boundary(pad_for_lexer(block));
        if (!cut)
            cut = block->length;
        buffer_append(&stream->carried, str_drop(buffer_str(block), cut));
        block->length = cut;
    }
    *stored_bytes += ticket.unread_length;
    stream->offset += block->length + ticket.unread_length;
    stream->blocks_read++;
    if (ticket.last)
        stream->finished = true;
    return ticket;
}

static void wait_for_turn(struct trace_stream *stream, uint64_t number)
{
    for (int spins = 0; spins < SPINS_BEFORE_SLEEP; spins++)
        if (stream->turn == number)
            return;
    pthread_mutex_lock(&stream->turn_lock);
    while (stream->turn != number)
        pthread_cond_wait(&stream->turn_changed, &stream->turn_lock);
    pthread_mutex_unlock(&stream->turn_lock);
}

static void pass_turn(struct trace_stream *stream)
{
    pthread_mutex_lock(&stream->turn_lock);
    stream->turn++;
    pthread_cond_broadcast(&stream->turn_changed);
    pthread_mutex_unlock(&stream->turn_lock);
}

// Parses `text`, which ends at `end_offset` in the content, and keeps an incomplete last item.
static void parse(struct trace_stream *stream, struct trace_worker *worker, str text,
                  uint64_t end_offset, bool last)
{
    struct trace_parser *parser = &stream->parser;
    size_t consumed = trace_parse(parser, worker, text, end_offset - text.length, last);
    str rest = str_drop(text, consumed);
    struct buffer kept = {0};
    if (rest.length)
        buffer_append(&kept, rest);
    buffer_free(&stream->unparsed);
    stream->unparsed = kept;
    // Waiting until it has doubled keeps the repeated attempts at a large item linear.
    stream->retry_length = MIN(kept.length * 2, MAX_JSON_VALUE_SIZE + 1);
    if (!parser->error && kept.length > MAX_JSON_VALUE_SIZE) {
        parser->error = "one value is larger than 64 MiB";
        parser->error_offset = end_offset - kept.length;
    }
}

static void deliver(struct trace_stream *stream, struct trace_worker *worker, str block,
                    size_t converted, struct block_ticket ticket)
{
    uint64_t end_offset = ticket.offset + block.length;
    bool follows_event = stream->parser.is_trace && stream->parser.state == PARSER_AFTER_EVENT;
    if (!follows_event || stream->unparsed.length) {
        // Stage 2 assumed wrongly.
        converted = 0;
        worker->records.length = 0;
    }

    if (!stream->unparsed.length) {
        parse(stream, worker, str_drop(block, converted), end_offset, ticket.last);
        return;
    }
    buffer_append(&stream->unparsed, block);
    if (ticket.last || stream->unparsed.length >= stream->retry_length)
        parse(stream, worker, pad_for_lexer(&stream->unparsed), end_offset, ticket.last);
}

bool trace_stream_step(struct trace_stream *stream, struct trace_worker *worker,
                       struct buffer *block, uint64_t *stored_bytes)
{
    pthread_mutex_lock(&stream->read_lock);
    if (stream->finished) {
        pthread_mutex_unlock(&stream->read_lock);
        return false;
    }
    struct block_ticket ticket = read_block(stream, block, stored_bytes);
    pthread_mutex_unlock(&stream->read_lock);

    bool is_read = true;
    if (ticket.unread_length)
        is_read = input_read_at(stream->input, ticket.unread_at, block, ticket.unread_length);
    str text = pad_for_lexer(block);
    size_t converted = trace_convert_events(worker, text, ticket.offset);

    wait_for_turn(stream, ticket.number);
    if (!stream->parser.error && !is_read) {
        stream->parser.error = "the file changed or failed while it was being read";
        stream->parser.error_offset = ticket.offset;
    }
    if (!stream->parser.error)
        deliver(stream, worker, text, converted, ticket);
    if (stream->parser.error)
        stream->finished = true;
    pass_turn(stream);

    worker->records.length = 0;
    arena_free(&worker->lexer.decoded);
    return true;
}

// Recognises a trace of clang or nvcc that is truncated before the parser could tell.
static bool begins_like_a_trace(str head)
{
    static const char *const openings[] = {"{\"traceEvents\"", "{\"otherData\""};
    for (size_t i = 0; head.length && i < COUNT_OF(openings); i++)
        if (str_starts(head, openings[i]) ||
            str_equal(head, str_take(str_from(openings[i]), head.length)))
            return true;
    return false;
}

// Lines are counted by reading the file again, so that valid files do not pay for it.
const char *trace_position(const struct walk_file *file, uint64_t offset, struct arena *arena)
{
    struct error ignored;
    struct input *input = NULL;
    if (!file->stream)
        input = input_open(file->path, &ignored);
    struct buffer chunk = {0};
    uint64_t line = 1, line_start = 0;
    for (uint64_t done = 0; input && done < offset; done += chunk.length) {
        chunk.length = 0;
        bool ok = input_read(input, &chunk, MIN(offset - done, 1U << 20), &ignored);
        const char *end = chunk.data + chunk.length;
        const char *newline = memchr(chunk.data, '\n', chunk.length);
        while (newline) {
            line++;
            line_start = done + (uint64_t)(newline + 1 - chunk.data);
            newline = memchr(newline + 1, '\n', (size_t)(end - newline - 1));
        }
        if (!ok || !chunk.length)
            break;
    }
    input_close(input);
    buffer_free(&chunk);
    if (line == 1)
        return arena_printf(arena, "byte %" PRIu64, offset);
    return arena_printf(arena, "byte %" PRIu64 " (line %" PRIu64 ", column %" PRIu64 ")", offset,
                        line, offset - line_start + 1);
}

static struct trace_outcome failure_at(const struct trace_stream *stream, const char *cause,
                                       uint64_t offset, struct arena *arena)
{
    str head = buffer_str(&stream->head);
    if (input_has_changed(stream->input))
        cause = INPUT_CHANGED;
    if (stream->parser.is_trace || begins_like_a_trace(head)) {
        const char *position = trace_position(stream->file, offset, arena);
        return (struct trace_outcome){TRACE_DAMAGED,
                                      arena_printf(arena, "%s, at %s", cause, position), head};
    }
    const char *reason = arena_printf(arena, "not a trace: %s, at byte %" PRIu64, cause, offset);
    return (struct trace_outcome){TRACE_UNRELATED, reason, head};
}

static struct trace_outcome outcome_of(const struct trace_stream *stream, struct arena *arena)
{
    const struct trace_parser *parser = &stream->parser;
    str head = buffer_str(&stream->head);
    // A syntax error before a failed read takes precedence, because whether the reading got as far
    // as the failure depends on the number of threads.
    bool read_failed =
        stream->read_failed && (!parser->error || parser->error_offset >= stream->offset);
    if (read_failed && !stream->offset)
        return (struct trace_outcome){TRACE_UNREADABLE, stream->read_error.message, head};
    if (read_failed)
        return failure_at(stream, stream->read_error.message, stream->offset, arena);
    if (parser->error)
        return failure_at(stream, parser->error, parser->error_offset, arena);
    if (parser->is_trace)
        return (struct trace_outcome){TRACE_READ, NULL, head};
    if (!str_trim(head).length)
        return (struct trace_outcome){TRACE_UNRELATED, "the file is empty", head};
    return (struct trace_outcome){TRACE_UNRELATED, "not a trace: it has no \"traceEvents\"", head};
}

void trace_stream_finish(struct trace_stream *stream)
{
    struct arena arena = {0};
    struct trace_outcome outcome = outcome_of(stream, &arena);
    input_close(stream->input);
    stream->client->file_end(stream->parser.file, &outcome);

    arena_free(&arena);
    buffer_free(&stream->carried);
    buffer_free(&stream->head);
    buffer_free(&stream->unparsed);
    pthread_mutex_destroy(&stream->read_lock);
    pthread_mutex_destroy(&stream->turn_lock);
    pthread_cond_destroy(&stream->turn_changed);
    free(stream);
}
