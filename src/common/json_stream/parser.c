#include "common/json_stream/parser.h"

// An array that has this many elements and no "ph" is something else, such as a compilation
// database, and is not read to its end.
enum {
    UNRELATED_AFTER_ELEMENTS = 64
};

struct piece {
    struct trace_parser *parser;
    struct trace_worker *worker;
    struct lexer *lexer;
    str text;
    uint64_t offset;
};

static void convert(struct trace_worker *worker, const struct trace_event *event)
{
    struct buffer *records = &worker->records;
    size_t size = worker->client->record_size;
    if (records->capacity - records->length < size)
        buffer_reserve(records, size);
    if (worker->client->convert(worker->state, event, records->data + records->length))
        records->length += size;
}

size_t trace_convert_events(struct trace_worker *worker, str text, uint64_t offset)
{
    struct trace_event event;
    const char *taken = text.data;
    for (;;) {
        const char *at = lexer_skip_space(taken);
        if (*at != ',')
            break;
        at = lexer_skip_space(at + 1);
        event.offset = offset + (uint64_t)(at - text.data);
        at = *at == '{' ? trace_event_parse(&worker->lexer, &worker->opening, at, &event) : NULL;
        if (!at)
            break;
        convert(worker, &event);
        taken = at;
    }
    return (size_t)(taken - text.data);
}

static void deliver_records(const struct piece *piece)
{
    const struct trace_client *client = piece->worker->client;
    struct buffer *records = &piece->worker->records;
    if (records->length)
        client->records(piece->parser->file, records->data, records->length / client->record_size);
    records->length = 0;
}

static void end_document(const struct piece *piece)
{
    deliver_records(piece);
    piece->worker->client->document_end(piece->parser->file);
    piece->parser->place = PARSER_BEFORE_DOCUMENT;
}

// A number that touches the end of the text may go on in the next piece.
static const char *skip_whole_value(const struct piece *piece, const char *at)
{
    at = lexer_skip_value(piece->lexer, at);
    bool touches_end = at == piece->text.data + piece->text.length;
    return touches_end ? lexer_fail(piece->lexer, at, "") : at;
}

static const char *take_document_start(const struct piece *piece, const char *at)
{
    if (*at != '{' && *at != '[')
        return lexer_fail(piece->lexer, at, "expected '{' or '['");
    piece->parser->bare = *at == '[';
    piece->parser->place = *at == '[' ? PARSER_BEFORE_EVENTS : PARSER_BEFORE_MEMBERS;
    return at + 1;
}

static const char *take_member(const struct piece *piece, const char *at)
{
    struct trace_parser *parser = piece->parser;
    if (*at == '}') {
        end_document(piece);
        return at + 1;
    }
    if (parser->place == PARSER_AFTER_MEMBER) {
        if (*at != ',')
            return lexer_fail(piece->lexer, at, "expected ',' or '}'");
        at = lexer_skip_space(at + 1);
    }
    str key;
    at = lexer_key(piece->lexer, at, &key);
    if (!at)
        return NULL;
    at = lexer_skip_space(at);
    if (str_is(key, "traceEvents") && *at == '[') {
        parser->is_trace = true;
        parser->place = PARSER_BEFORE_EVENTS;
        return at + 1;
    }
    const char *end = skip_whole_value(piece, at);
    if (end) {
        deliver_records(piece);
        piece->worker->client->member(parser->file, key, (str){at, (size_t)(end - at)});
        parser->place = PARSER_AFTER_MEMBER;
    }
    return end;
}

static const char *take_element(const struct piece *piece, const char *at)
{
    struct trace_parser *parser = piece->parser;
    if (parser->other_elements == UNRELATED_AFTER_ELEMENTS)
        return lexer_fail(piece->lexer, at, "its elements are not trace events");
    struct trace_event event = {.offset = piece->offset + (uint64_t)(at - piece->text.data)};
    bool is_object = *at == '{';
    at = is_object ? trace_event_parse(piece->lexer, &piece->worker->opening, at, &event)
                   : skip_whole_value(piece, at);
    parser->broke_off_in_event = !at && event.phase;
    if (!at)
        return NULL;
    parser->is_trace |= event.phase != 0;
    if (is_object)
        convert(piece->worker, &event);
    parser->other_elements += !parser->is_trace;
    parser->place = PARSER_AFTER_EVENT;
    return at;
}

static const char *take_events(const struct piece *piece, const char *at)
{
    struct trace_parser *parser = piece->parser;
    if (*at == ']') {
        parser->place = PARSER_AFTER_MEMBER;
        if (parser->bare)
            end_document(piece);
        return at + 1;
    }
    if (parser->place == PARSER_BEFORE_EVENTS)
        return take_element(piece, at);
    if (*at != ',')
        return lexer_fail(piece->lexer, at, "expected ',' or ']'");

    size_t done = (size_t)(at - piece->text.data);
    size_t run = parser->is_trace ? trace_convert_events(piece->worker, str_drop(piece->text, done),
                                                         piece->offset + done)
                                  : 0;
    return run ? at + run : take_element(piece, lexer_skip_space(at + 1));
}

size_t trace_parse(struct trace_parser *parser, struct trace_worker *worker, str text,
                   uint64_t offset, bool last)
{
    static const char *(*const steps[])(const struct piece *, const char *) = {
        [PARSER_BEFORE_DOCUMENT] = take_document_start,
        [PARSER_BEFORE_MEMBERS] = take_member,
        [PARSER_AFTER_MEMBER] = take_member,
        [PARSER_BEFORE_EVENTS] = take_events,
        [PARSER_AFTER_EVENT] = take_events,
    };
    const struct piece piece = {parser, worker, &worker->lexer, text, offset};
    const char *end = text.data + text.length, *taken = text.data;
    for (const char *at = taken; at; at = steps[parser->place](&piece, taken))
        taken = lexer_skip_space(at);
    deliver_records(&piece);

    bool ran_out = worker->lexer.fault_at >= end;
    if (!ran_out || (last && parser->place != PARSER_BEFORE_DOCUMENT)) {
        parser->is_trace |= parser->broke_off_in_event;
        parser->fault = ran_out ? "the file ends before the trace does" : worker->lexer.fault;
        parser->fault_offset = offset + (uint64_t)(MIN(worker->lexer.fault_at, end) - text.data);
    }
    return (size_t)(taken - text.data);
}

size_t trace_guess_boundary(str text)
{
    for (const char *brace = text.data + text.length;
         (brace = memrchr(text.data, '}', (size_t)(brace - text.data)));) {
        const char *at = lexer_skip_space(brace + 1);
        if (*at != ',')
            continue;
        at = lexer_skip_space(at + 1);
        if (*at == '{' && *lexer_skip_space(at + 1) == '"')
            return (size_t)(brace + 1 - text.data);
    }
    return 0;
}
