// A step has three stages, and only the first and the last exclude other threads:
//
//  1. Read a block, cut it where an event seems to end, and take a ticket. Of a plain file only
//     the block's tail is read here, to find the cut, and the rest is left to the next stage.
//  2. Convert its events, on the guess that it starts between two of them. This is the real work.
//  3. When the ticket's turn comes, the parser knows whether the guess was right. If so, the
//     records are delivered; if not, they are dropped and the block is parsed again in order.
//
// A thread holds one block at a time, so memory does not grow with the file.
#include "common/json_stream/stream.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#include "common/formats/input.h"
#include "common/json_stream/position.h"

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
    uint64_t offset, tickets;
    bool read_failed;
    struct error read_error;

    // Stage 3
    pthread_mutex_t turn_lock;
    pthread_cond_t turn_changed;
    _Atomic uint64_t turn;
    struct trace_parser parser;
    struct buffer unparsed; // the start of an item that goes on in the next block
    size_t retry_length;
};

struct ticket {
    uint64_t number, offset;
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

static str padded(struct buffer *text)
{
    memset(buffer_reserve(text, SCAN_PADDING), 0, SCAN_PADDING + 1);
    return buffer_str(text);
}

// Returns whether the content ends with these bytes.
static bool fill(struct trace_stream *stream, struct buffer *block, uint64_t *stored_bytes)
{
    size_t wanted =
        stream->tickets ? stream->block_size : MIN(stream->block_size, FIRST_BLOCK_SIZE);
    size_t before = block->length;
    uint64_t stored_before = stream->input ? input_stored_offset(stream->input) : 0;
    if (!stream->input)
        stream->input = input_open(stream->file->path, &stream->read_error);
    stream->read_failed =
        !stream->input || !input_read(stream->input, block, wanted, &stream->read_error);
    if (stream->input)
        *stored_bytes += input_stored_offset(stream->input) - stored_before;
    str fresh = str_drop(buffer_str(block), before);
    buffer_append(&stream->head, str_take(fresh, HEAD_SIZE - stream->head.length));
    return stream->read_failed || fresh.length < wanted;
}

// Leaves the ticket as it is if the next block must be read in the ordinary way.
static bool reserve_block(struct trace_stream *stream, struct buffer *block, struct ticket *ticket)
{
    if (stream->head.length < HEAD_SIZE || !input_is_plain(stream->input))
        return false;
    size_t tail = MIN(TAIL_SIZE, stream->block_size), before_tail = stream->block_size - tail;
    uint64_t start = input_stored_offset(stream->input);
    block->length = 0;
    size_t cut = input_read_at(stream->input, start + before_tail, block, tail)
                     ? trace_guess_boundary(padded(block))
                     : 0;
    if (!cut)
        return false;
    ticket->unread_at = start;
    ticket->unread_length = before_tail + cut;
    input_skip(stream->input, ticket->unread_length);
    return true;
}

static struct ticket read_block(struct trace_stream *stream, struct buffer *block,
                                uint64_t *stored_bytes)
{
    struct ticket ticket = {.number = stream->tickets, .offset = stream->offset};
    bool reserved = reserve_block(stream, block, &ticket);
    block->length = 0;
    buffer_append(block, buffer_str(&stream->carried));
    stream->carried.length = 0;
    if (!reserved) {
        ticket.last = fill(stream, block, stored_bytes);
        size_t cut = ticket.last ? 0 : trace_guess_boundary(padded(block));
        cut = cut ? cut : block->length;
        buffer_append(&stream->carried, str_drop(buffer_str(block), cut));
        block->length = cut;
    }
    *stored_bytes += ticket.unread_length;
    stream->offset += block->length + ticket.unread_length;
    stream->tickets++;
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

// Parses `text`, which ends the content at `end_offset` so far, and keeps what is not yet whole.
static void parse(struct trace_stream *stream, struct trace_worker *worker, str text,
                  uint64_t end_offset, bool last)
{
    struct trace_parser *parser = &stream->parser;
    str rest = str_drop(text, trace_parse(parser, worker, text, end_offset - text.length, last));
    struct buffer kept = {0};
    if (rest.length)
        buffer_append(&kept, rest);
    buffer_free(&stream->unparsed);
    stream->unparsed = kept;
    // Waiting until it has doubled keeps the repeated attempts at a large item linear.
    stream->retry_length = MIN(kept.length * 2, TRACE_ITEM_LIMIT + 1);
    if (!parser->fault && kept.length > TRACE_ITEM_LIMIT) {
        parser->fault = "one value is larger than 64 MiB";
        parser->fault_offset = end_offset - kept.length;
    }
}

static void deliver(struct trace_stream *stream, struct trace_worker *worker, str block,
                    size_t converted, struct ticket ticket)
{
    uint64_t end_offset = ticket.offset + block.length;
    bool guessed_right = stream->parser.is_trace && stream->parser.place == PARSER_AFTER_EVENT;
    if (!guessed_right || stream->unparsed.length)
        converted = worker->records.length = 0;

    if (!stream->unparsed.length) {
        parse(stream, worker, str_drop(block, converted), end_offset, ticket.last);
        return;
    }
    buffer_append(&stream->unparsed, block);
    if (ticket.last || stream->unparsed.length >= stream->retry_length)
        parse(stream, worker, padded(&stream->unparsed), end_offset, ticket.last);
}

bool trace_stream_step(struct trace_stream *stream, struct trace_worker *worker,
                       struct buffer *block, uint64_t *stored_bytes)
{
    pthread_mutex_lock(&stream->read_lock);
    bool finished = stream->finished;
    struct ticket ticket = finished ? (struct ticket){0} : read_block(stream, block, stored_bytes);
    pthread_mutex_unlock(&stream->read_lock);
    if (finished)
        return false;

    bool whole = !ticket.unread_length ||
                 input_read_at(stream->input, ticket.unread_at, block, ticket.unread_length);
    str text = padded(block);
    size_t converted = trace_convert_events(worker, text, ticket.offset);

    wait_for_turn(stream, ticket.number);
    if (!stream->parser.fault && !whole) {
        stream->parser.fault = "the file changed or failed while it was being read";
        stream->parser.fault_offset = ticket.offset;
    }
    if (!stream->parser.fault)
        deliver(stream, worker, text, converted, ticket);
    if (stream->parser.fault)
        stream->finished = true;
    pass_turn(stream);

    worker->records.length = 0;
    arena_free(&worker->lexer.decoded);
    return true;
}

// Whether a file that broke off this early began as clang's and nvcc's traces do.
static bool begins_like_a_trace(str head)
{
    static const char *const openings[] = {"{\"traceEvents\"", "{\"otherData\""};
    for (size_t i = 0; head.length && i < COUNT_OF(openings); i++)
        if (str_starts(head, openings[i]) ||
            str_equal(head, str_take(str_from(openings[i]), head.length)))
            return true;
    return false;
}

static struct trace_outcome judge(const struct trace_stream *stream, struct arena *arena)
{
    const struct trace_parser *parser = &stream->parser;
    struct trace_outcome outcome = {.status = TRACE_UNRELATED, .head = buffer_str(&stream->head)};
    bool is_trace = parser->is_trace || begins_like_a_trace(outcome.head);
    // A fault in the text before a failed read is reported instead of it: how far reading had got
    // by then depends on the number of threads.
    bool read_failed =
        stream->read_failed && (!parser->fault || parser->fault_offset >= stream->offset);

    if (read_failed && !stream->offset) {
        outcome.status = TRACE_UNREADABLE;
        outcome.reason = stream->read_error.message;
    } else if (read_failed || parser->fault) {
        uint64_t offset = read_failed ? stream->offset : parser->fault_offset;
        const char *fault = read_failed ? stream->read_error.message : parser->fault;
        fault = input_has_changed(stream->input) ? INPUT_CHANGED : fault;
        outcome.status = is_trace ? TRACE_DAMAGED : TRACE_UNRELATED;
        outcome.reason =
            is_trace ? arena_printf(arena, "%s, at %s", fault,
                                    trace_position(stream->file, offset, arena))
                     : arena_printf(arena, "not a trace: %s, at byte %" PRIu64, fault, offset);
    } else if (parser->is_trace) {
        outcome.status = TRACE_READ;
    } else {
        outcome.reason = str_trim(outcome.head).length ? "not a trace: it has no \"traceEvents\""
                                                       : "the file is empty";
    }
    return outcome;
}

void trace_stream_finish(struct trace_stream *stream)
{
    struct arena arena = {0};
    struct trace_outcome outcome = judge(stream, &arena);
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
