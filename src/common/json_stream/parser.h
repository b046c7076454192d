// An incremental parser for the outer structure of a trace file:
//
//     file     = document*
//     document = '{' members, among them "traceEvents": events '}'  |  events
//     events   = '[' event, ... ']'
//
// A member or an event is consumed only when it is complete, so little state is kept between calls.
// Text given to these functions must be padded as the lexer needs.
#pragma once

#include "common/base/buffer.h"
#include "common/json_stream/client.h"

// One thread's state, and the records that it has converted but not yet delivered.
struct trace_worker {
    const struct trace_client *client;
    void *state;
    struct lexer lexer;
    struct trace_event_prefix prefix;
    struct buffer records;
};

enum parser_state {
    PARSER_BEFORE_DOCUMENT,
    PARSER_BEFORE_MEMBERS,
    PARSER_AFTER_MEMBER,
    PARSER_BEFORE_EVENTS,
    PARSER_AFTER_EVENT,
};

// At the start of a file, all but `file` is zero.
struct trace_parser {
    void *file; // the client's
    enum parser_state state;
    bool is_bare_array;    // the document is an array
    bool is_trace;         // a "traceEvents" member or an event with "ph" has been seen
    bool stopped_in_event; // the text ended or failed inside an event that has "ph"
    size_t other_elements; // elements of a bare array read before `is_trace` was set
    const char *error;     // once set, the file is finished
    uint64_t error_offset;
};

// Converts the longest run of ", {event}" at the start of `text`, and returns its length. This
// needs no parser, so it can run before the text in front of it has been parsed.
size_t trace_convert_events(struct trace_worker *worker, str text, uint64_t offset);

// Delivers the worker's records, then parses and delivers every complete item of `text`.
// Returns the length consumed. `offset` is that of `text` in the content, and `last` says whether
// the content ends with it.
size_t trace_parse(struct trace_parser *parser, struct trace_worker *worker, str text,
                   uint64_t offset, bool last);

// The last offset in `text` that looks like the end of an event with another after it, or 0.
// Nested values can look the same, so the result is only a guess.
size_t trace_guess_boundary(str text);
