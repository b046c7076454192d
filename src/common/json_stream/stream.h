// Reads one trace file in blocks, which several threads can process at once.
#pragma once

#include "common/base/walk.h"
#include "common/json_stream/parser.h"

// One event, or one member of the outermost object, must fit in memory.
enum {
    MAX_JSON_VALUE_SIZE = 64 << 20
};

// Begins the client's file. The file itself is opened by the first step.
struct trace_stream *trace_stream_create(const struct trace_client *client,
                                         const struct walk_file *file, size_t index,
                                         size_t block_size);

// Reads, converts and delivers one block, using `block` as its memory. Safe across threads.
// Adds the stored bytes that it took to `*stored_bytes`, and returns false once none are left.
bool trace_stream_step(struct trace_stream *stream, struct trace_worker *worker,
                       struct buffer *block, uint64_t *stored_bytes);

// Ends the client's file and frees the stream. No step may be running.
void trace_stream_finish(struct trace_stream *stream);

// Describes an offset in a file's content: "byte 70 (line 3, column 9)".
const char *trace_position(const struct walk_file *file, uint64_t offset, struct arena *arena);
