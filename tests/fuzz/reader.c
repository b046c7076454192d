// The trace reader gives the same events for any block size and thread count, accepts what jansson
// accepts, refuses what it refuses, and reads the same values from it. The cursor does the
// same wherever its window ends.
#include "common/json_stream/reader.h"

#include <math.h>

#include "common/base/buffer.h"
#include "common/formats/json.h"
#include "common/json_stream/cursor.h"
#include "fuzz.h"

struct seen_event {
    uint64_t name, detail; // hashed
    int64_t start_ns, duration_ns;
    int64_t phase;
};

struct read_result {
    VEC(struct seen_event) events;
    enum trace_status status;
    char reason[256];
};

static uint64_t digest(str text)
{
    uint64_t sum = text.length;
    for (size_t i = 0; i < text.length; i++)
        sum = sum * 131 + (uint8_t)text.data[i];
    return sum;
}

static void *same_context(void *context)
{
    return context;
}

static void *begin_file(void *context, size_t index)
{
    (void)index;
    return context;
}

static void ignore(void *context)
{
    (void)context;
}

static void ignore_member(void *file, str key, str value)
{
    (void)file, (void)key, (void)value;
}

static bool convert(void *worker, const struct trace_event *event, void *record)
{
    (void)worker;
    *(struct seen_event *)record =
        (struct seen_event){digest(event->name), digest(event->detail), event->start_ns,
                            event->duration_ns, event->phase};
    return true;
}

static void take_records(void *file, const void *records, size_t count)
{
    struct read_result *result = file;
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(&result->events, ((const struct seen_event *)records)[i]);
}

static void end_file(void *file, const struct trace_outcome *outcome)
{
    struct read_result *result = file;
    result->status = outcome->status;
    snprintf(result->reason, sizeof result->reason, "%s", outcome->reason ? outcome->reason : "");
}

static struct read_result read_with(const struct walk_file *file, int threads, size_t block_size)
{
    struct read_result result = {0};
    const struct trace_client client = {&result,      sizeof(struct seen_event),
                                        same_context, ignore,
                                        convert,      begin_file,
                                        take_records, ignore_member,
                                        ignore,       end_file};
    trace_read(file, 1, &client,
               &(struct trace_options){.threads = threads, .block_size = block_size});
    return result;
}

static str text_of(const json_t *value)
{
    return json_is_string(value) ? (str){json_string_value(value), json_string_length(value)}
                                 : STR("");
}

static void check_time(int64_t time_ns, const json_t *value)
{
    double expected = json_number_value(value) * 1000;
    if (!json_is_number(value) || fabs(expected) > 1e19)
        CHECK(time_ns == TRACE_NO_VALUE);
    else if (fabs(expected) > 1e-300 && fabs(expected) < 9e18)
        CHECK(fabs((double)time_ns - expected) <= 0.5001 + fabs(expected) * 1e-15);
}

static void check_events(const struct read_result *result, const json_t *events)
{
    size_t next = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (!json_is_object(event))
            continue;
        CHECK(next < result->events.count);
        const struct seen_event *seen = &result->events.items[next++];
        str phase = text_of(json_object_get(event, "ph"));
        CHECK(seen->name == digest(text_of(json_object_get(event, "name"))));
        CHECK(seen->detail ==
              digest(text_of(json_object_get(json_object_get(event, "args"), "detail"))));
        CHECK(seen->phase == (phase.length == 1 ? phase.data[0] : 0));
        check_time(seen->start_ns, json_object_get(event, "ts"));
        check_time(seen->duration_ns, json_object_get(event, "dur"));
    }
    CHECK(next == result->events.count);
}

// jansson is stricter about text and numbers, and takes only one document.
static bool is_syntax_error(const json_error_t *parse_error)
{
    enum json_error_code code = json_error_code(parse_error);
    return (code == json_error_invalid_syntax || code == json_error_premature_end_of_input) &&
           !strstr(parse_error->text, "Unicode");
}

static void compare_with_jansson(const struct read_result *result, str content)
{
    json_error_t parse_error;
    json_t *document =
        json_loadb(content.data, content.length,
                   JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &parse_error);
    const json_t *events =
        json_is_array(document) ? document : json_object_get(document, "traceEvents");
    if (!document && is_syntax_error(&parse_error))
        CHECK(result->status != TRACE_READ);
    // jansson overlooks a NUL after a number.
    bool is_comparable =
        !memchr(content.data, 0, content.length) && !strstr(result->reason, "nested more than");
    if (json_is_array(events) && is_comparable) {
        CHECK(result->status == TRACE_READ ||
              (result->status == TRACE_UNRELATED && events == document));
        if (result->status == TRACE_READ)
            check_events(result, events);
    }
    json_decref(document);
}

// Reads one value with the cursor, and checks it against jansson's reading of the same text.
static void check_against(struct cursor *cursor, const json_t *value)
{
    str key;
    size_t count = 0;
    int64_t number = -1;
    if (json_is_object(value)) {
        CHECK(cursor_enter(cursor, '{'));
        for (; cursor_next_member(cursor, &key); count++)
            check_against(cursor, json_object_getn(value, key.data, key.length));
        CHECK(count == json_object_size(value));
    } else if (json_is_array(value)) {
        CHECK(cursor_enter(cursor, '['));
        for (; cursor_next_element(cursor); count++)
            check_against(cursor, json_array_get(value, count));
        CHECK(count == json_array_size(value));
    } else if (json_is_integer(value)) {
        cursor_integer(cursor, &number);
        CHECK(number == MAX(json_integer_value(value), -1) || json_integer_value(value) == 0 ||
              json_integer_value(value) > INT64_MAX / 10);
    } else {
        CHECK(value && str_equal(cursor_text(cursor), text_of(value)));
    }
}

// The first window has 256 KiB, so spaces put its end inside the text.
static void check_cursor(str content)
{
    static char spaces[256 << 10];
    memset(spaces, ' ', sizeof spaces);
    struct buffer text = {0};
    buffer_append(&text, str_drop((str){spaces, sizeof spaces}, digest(content) % content.length));
    buffer_append(&text, content);
    struct walk_file file = memory_file(buffer_str(&text));
    json_error_t parse_error;
    json_t *document =
        json_loadb(content.data, content.length, JSON_REJECT_DUPLICATES, &parse_error);
    struct cursor cursor;
    struct error error;
    cursor_open(&cursor, &file);
    if (document)
        check_against(&cursor, document);
    else
        cursor_skip(&cursor);
    bool is_valid = cursor_close(&cursor, &error);
    CHECK(document ? is_valid : !is_valid || !is_syntax_error(&parse_error));
    json_decref(document);
    buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    str content = {size ? (const char *)data : "", size};
    struct walk_file file = memory_file(content);
    struct read_result whole = read_with(&file, 1, 0), pieces = read_with(&file, 3, 1 + size % 199);
    // A damaged archive gives up a different amount for each size of read.
    if (str_starts(str_trim(content), "{") || str_starts(str_trim(content), "[")) {
        CHECK(whole.status == pieces.status && strcmp(whole.reason, pieces.reason) == 0);
        compare_with_jansson(&whole, content);
    }
    if (whole.status == TRACE_READ) {
        CHECK(pieces.status == TRACE_READ && whole.events.count == pieces.events.count);
        CHECK(!whole.events.count || memcmp(whole.events.items, pieces.events.items,
                                            whole.events.count * sizeof(struct seen_event)) == 0);
    }
    // It is slower than the rest, so only some inputs get it.
    bool is_shallow = size < 2 * MAX_JSON_DEPTH;
    if (size % 4 == 1 && is_shallow && (content.data[0] == '{' || content.data[0] == '[') &&
        !memchr(data, 0, size))
        check_cursor(content);
    VEC_FREE(&whole.events);
    VEC_FREE(&pieces.events);
    return 0;
}
