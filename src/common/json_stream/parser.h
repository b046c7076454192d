// The outline of a trace file, parsed a piece at a time:
//
//     file     = document*
//     document = '{' members, among them "traceEvents": events '}'  |  events
//     events   = '[' event, ... ']'
//
// A member or an event is taken only when it is whole, so the state between pieces is tiny.
// Text given to these functions must be padded as the lexer needs.
#pragma once

#include "common/base/buffer.h"
#include "common/json_stream/client.h"

// One thread's tools, and the records that it has converted but not yet delivered.
struct trace_worker {
    const struct trace_client *client;
    void *state;
    struct lexer lexer;
    struct trace_event_opening opening;
    struct buffer records;
};

enum parser_place {
    PARSER_BEFORE_DOCUMENT,
    PARSER_BEFORE_MEMBERS,
    PARSER_AFTER_MEMBER,
    PARSER_BEFORE_EVENTS,
    PARSER_AFTER_EVENT,
};

// Zeroed but for `file` at the start of a file.
struct trace_parser {
    void *file; // the client's
    enum parser_place place;
    bool bare;               // the document is an array
    bool is_trace;           // there has been a sign of it
    bool broke_off_in_event; // a sign too, but only once no more text can change it
    size_t other_elements;   // those of a bare array before that sign
    const char *fault;       // once set, the file is finished
    uint64_t fault_offset;
};

// Converts the longest run of ", {event}" at the start of `text`, and returns its length. This
// needs no parser, so it can run before the text in front of it has been parsed.
size_t trace_convert_events(struct trace_worker *worker, str text, uint64_t offset);

// Delivers the worker's records, then parses and delivers as much of `text` as is whole.
// Returns the length taken. `offset` is that of `text` in the content; `last` says that it ends.
size_t trace_parse(struct trace_parser *parser, struct trace_worker *worker, str text,
                   uint64_t offset, bool last);

// Where in `text` one event seems to end and the next to follow, as late as possible, or 0.
// Nested values can look the same, so the answer is only a guess.
size_t trace_guess_boundary(str text);
