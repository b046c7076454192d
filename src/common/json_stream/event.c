// The hot path, in two gears. An event spelt exactly as clang spells it is matched in one straight
// line. Any other is read member by member, where each step still tries the tightest spelling first
// and leaves the rest to the lexer.
#include "common/json_stream/event.h"

#include "common/base/hash.h"
#include "common/base/quantity.h"
#include "common/json_stream/word.h"

#define EVENT_FIELDS(FIELD)                                                                        \
    FIELD(FIELD_PID, "pid")                                                                        \
    FIELD(FIELD_TID, "tid")                                                                        \
    FIELD(FIELD_START, "ts")                                                                       \
    FIELD(FIELD_PHASE, "ph")                                                                       \
    FIELD(FIELD_DURATION, "dur")                                                                   \
    FIELD(FIELD_NAME, "name")                                                                      \
    FIELD(FIELD_ARGS, "args")                                                                      \
    FIELD(FIELD_CATEGORY, "cat")

enum field {
    FIELD_UNKNOWN,
#define DECLARE(field, name) field,
    EVENT_FIELDS(DECLARE)
#undef DECLARE
};

// The padding makes it safe to compare past the end of the text.
#define LOOKING_AT(at, literal) (memcmp(at, literal, sizeof(literal) - 1) == 0)

static enum field field_named(str key)
{
#define MATCH(field, name)                                                                         \
    if (str_is(key, name))                                                                         \
        return field;
    EVENT_FIELDS(MATCH)
#undef MATCH
    return FIELD_UNKNOWN;
}

ALWAYS_INLINE const char *read_field(struct lexer *lexer, const char *at, enum field *found)
{
#define MATCH(field, name)                                                                         \
    if (LOOKING_AT(at, "\"" name "\":")) {                                                         \
        *found = field;                                                                            \
        return at + sizeof(name) + 2;                                                              \
    }
    EVENT_FIELDS(MATCH)
#undef MATCH
    str key;
    at = lexer_key(lexer, at, &key);
    *found = at ? field_named(key) : FIELD_UNKNOWN;
    return at;
}

ALWAYS_INLINE const char *read_text(struct lexer *lexer, const char *at, str *text)
{
    if (*at == '"')
        return lexer_string(lexer, at, text);
    *text = STR("");
    return lexer_skip_value(lexer, at);
}

// A whole number of up to 15 digits, or null (with no fault) for any other value.
ALWAYS_INLINE const char *try_small_number(const char *at, int64_t *number)
{
    uint64_t value = 0;
    unsigned count = word_digits(word_load(at), &value);
    if (count == 8)
        for (; count < 15 && char_is_digit(at[count]); count++)
            value = value * 10 + (uint64_t)(at[count] - '0');
    *number = (int64_t)value;
    bool well_formed = count == 1 || (count > 1 && *at != '0');
    return well_formed && (at[count] == ',' || at[count] == '}') ? at + count : NULL;
}

static const char *read_any_number(struct lexer *lexer, const char *at, int decimals,
                                   int64_t *number)
{
    const char *end = lexer_skip_value(lexer, at);
    if (!end || !str_to_scaled((str){at, (size_t)(end - at)}, decimals, number))
        *number = TRACE_NO_TIME;
    return end;
}

// Profilers write microseconds since the epoch, or with up to three decimals.
static const char *read_fine_time(struct lexer *lexer, const char *start, int64_t *time_ns)
{
    const char *at = start;
    uint64_t value = 0;
    for (; at < start + 16 && char_is_digit(*at); at++)
        value = value * 10 + (uint64_t)(*at - '0');
    bool is_plain = at == start + 1 || (at > start && *start != '0');
    bool has_fraction = *at == '.' && char_is_digit(at[1]);
    at += has_fraction;
    for (int place = 0; place < 3; place++)
        value = value * 10 + (has_fraction && char_is_digit(*at) ? (uint64_t)(*at++ - '0') : 0);
    if (!is_plain || (*at != ',' && *at != '}') || value > INT64_MAX)
        return read_any_number(lexer, start, 3, time_ns);
    *time_ns = (int64_t)value;
    return at;
}

ALWAYS_INLINE const char *read_whole_number(struct lexer *lexer, const char *at, int64_t *number)
{
    const char *end = try_small_number(at, number);
    return end ? end : read_any_number(lexer, at, 0, number);
}

static const char *read_verbatim(struct lexer *lexer, const char *at, str *text)
{
    const char *end = lexer_skip_value(lexer, at);
    *text = (str){at, end ? (size_t)(end - at) : 0};
    return end;
}

ALWAYS_INLINE const char *read_time(struct lexer *lexer, const char *at, int64_t *time_ns)
{
    const char *end = try_small_number(at, time_ns);
    if (!end)
        return read_fine_time(lexer, at, time_ns);
    *time_ns *= NS_PER_US;
    return end;
}

static const char *read_any_id(struct lexer *lexer, const char *at, int64_t *id)
{
    if (*at != '"')
        return read_any_number(lexer, at, 0, id);
    str name;
    at = lexer_string(lexer, at, &name);
    if (at && !str_to_count(name, id))
        *id = (int64_t)hash_key(name);
    return at;
}

ALWAYS_INLINE const char *read_id(struct lexer *lexer, const char *at, int64_t *id)
{
    const char *end = try_small_number(at, id);
    return end ? end : read_any_id(lexer, at, id);
}

ALWAYS_INLINE const char *read_phase(struct lexer *lexer, const char *at, char *phase)
{
    if (at[0] == '"' && at[2] == '"' && at[1] >= 'A' && at[1] != '\\') {
        *phase = at[1];
        return at + 3;
    }
    str text;
    at = read_text(lexer, at, &text);
    *phase = (char)(at && text.length == 1 ? text.data[0] : 0);
    return at;
}

// Steps over what follows a member's value, and says whether another member comes.
ALWAYS_INLINE bool next_member(struct lexer *lexer, const char **at)
{
    if (!*at)
        return false;
    const char *mark = lexer_skip_space(*at);
    if (*mark == ',') {
        *at = lexer_skip_space(mark + 1);
        return true;
    }
    *at = *mark == '}' ? mark + 1 : lexer_fail(lexer, mark, "expected ',' or '}'");
    return false;
}

ALWAYS_INLINE void clear_arguments(struct trace_event *event)
{
    event->detail = event->label = event->file = event->extent = STR("");
    event->line = event->count = event->correlation = event->graph = TRACE_NO_TIME;
}

ALWAYS_INLINE const char *read_argument(struct lexer *lexer, const char *at,
                                        struct trace_event *event)
{
    if (LOOKING_AT(at, "\"detail\":\""))
        return lexer_string(lexer, at + strlen("\"detail\":"), &event->detail);
    str key;
    at = lexer_key(lexer, at, &key);
    if (!at)
        return NULL;
    at = lexer_skip_space(at);
    if (str_is(key, "detail"))
        return read_text(lexer, at, &event->detail);
    if (str_is(key, "file"))
        return read_text(lexer, at, &event->file);
    if (str_is(key, "line"))
        return read_whole_number(lexer, at, &event->line);
    if (str_is(key, "count"))
        return read_whole_number(lexer, at, &event->count);
    if (str_is(key, "correlation"))
        return read_whole_number(lexer, at, &event->correlation);
    if (str_is(key, "graph id"))
        return read_whole_number(lexer, at, &event->graph);
    if (str_is(key, "grid") || str_is(key, "bytes"))
        return read_verbatim(lexer, at, &event->extent);
    return str_is(key, "name") ? read_text(lexer, at, &event->label) : lexer_skip_value(lexer, at);
}

ALWAYS_INLINE const char *read_arguments(struct lexer *lexer, const char *at,
                                         struct trace_event *event)
{
    clear_arguments(event);
    if (*at != '{')
        return lexer_skip_value(lexer, at);
    at = lexer_skip_space(at + 1);
    if (*at == '}')
        return at + 1;
    do
        at = read_argument(lexer, at, event);
    while (next_member(lexer, &at));
    return at;
}

ALWAYS_INLINE const char *read_member(struct lexer *lexer, const char *at,
                                      struct trace_event *event)
{
    enum field field = FIELD_UNKNOWN;
    at = read_field(lexer, at, &field);
    if (!at)
        return NULL;
    at = lexer_skip_space(at);
    switch (field) {
    case FIELD_PID:
        return read_id(lexer, at, &event->pid);
    case FIELD_TID:
        return read_id(lexer, at, &event->tid);
    case FIELD_START:
        return read_time(lexer, at, &event->start_ns);
    case FIELD_DURATION:
        return read_time(lexer, at, &event->duration_ns);
    case FIELD_PHASE:
        return read_phase(lexer, at, &event->phase);
    case FIELD_NAME:
        return read_text(lexer, at, &event->name);
    case FIELD_CATEGORY:
        return read_text(lexer, at, &event->category);
    case FIELD_ARGS:
        return read_arguments(lexer, at, event);
    case FIELD_UNKNOWN:
        break;
    }
    return lexer_skip_value(lexer, at);
}

static const char *parse_any(struct lexer *lexer, const char *at, struct trace_event *event)
{
    clear_arguments(event);
    event->name = event->category = STR("");
    event->pid = event->tid = 0;
    event->start_ns = event->duration_ns = TRACE_NO_TIME;
    event->phase = 0;

    at = lexer_skip_space(at + 1);
    if (*at == '}')
        return at + 1;
    do
        at = read_member(lexer, at, event);
    while (next_member(lexer, &at));
    return at;
}

// Each of these steps over what it expects, and is false if something else is there.
ALWAYS_INLINE bool take(const char **at, str expected)
{
    if (memcmp(*at, expected.data, expected.length) != 0)
        return false;
    *at += expected.length;
    return true;
}
#define TAKE(at, literal) take(at, STR(literal))

ALWAYS_INLINE bool take_number(const char **at, int64_t *number)
{
    *at = try_small_number(*at, number);
    return *at;
}

// `*at` follows the opening quote, and is left at what stopped the scan.
ALWAYS_INLINE bool take_plain_text(const struct lexer *lexer, const char **at, str *text)
{
    const char *start = *at;
    *at = lexer->scan(start);
    *text = (str){start, (size_t)(*at - start)};
    return true;
}

static bool learn_opening(struct trace_event_opening *opening, const char *start)
{
    const char *at = start;
    opening->length = 0;
    if (!TAKE(&at, "{\"pid\":") || !take_number(&at, &opening->pid) || !TAKE(&at, ",\"tid\":") ||
        !take_number(&at, &opening->tid) || !TAKE(&at, ",") || at > start + sizeof opening->words)
        return false;
    opening->length = (size_t)(at - start);
    memset(opening->masks, 0, sizeof opening->masks);
    memset(opening->masks, 0xFF, opening->length);
    memcpy(opening->words, start, sizeof opening->words);
    return true;
}

ALWAYS_INLINE bool take_opening(struct trace_event_opening *opening, const char **at)
{
    uint64_t words[COUNT_OF(opening->words)], differences = 0;
    memcpy(words, *at, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        differences |= (words[i] ^ opening->words[i]) & opening->masks[i];
    if ((differences || !opening->length) && !learn_opening(opening, *at))
        return false;
    *at += opening->length;
    return true;
}

// What follows the detail: the end, or first the place that -ftime-trace-verbose adds.
ALWAYS_INLINE bool take_ending(const struct lexer *lexer, const char **at,
                               struct trace_event *event)
{
    return TAKE(at, "\"}}") ||
           (TAKE(at, "\",\"file\":\"") && take_plain_text(lexer, at, &event->file) &&
            TAKE(at, "\",\"line\":") && take_number(at, &event->line) && TAKE(at, "}}"));
}

// Null, with no fault, for any event but clang's spans. Newer versions put "ts" before "ph".
ALWAYS_INLINE const char *parse_usual(const struct lexer *lexer,
                                      struct trace_event_opening *opening, const char *at,
                                      struct trace_event *event)
{
    if (!take_opening(opening, &at))
        return NULL;
    clear_arguments(event);
    bool has_start = TAKE(&at, "\"ts\":")
                         ? take_number(&at, &event->start_ns) && TAKE(&at, ",\"ph\":\"X\",\"dur\":")
                         : TAKE(&at, "\"ph\":\"X\",\"ts\":") &&
                               take_number(&at, &event->start_ns) && TAKE(&at, ",\"dur\":");
    if (!has_start || !take_number(&at, &event->duration_ns) || !TAKE(&at, ",\"name\":\"") ||
        !take_plain_text(lexer, &at, &event->name) || !TAKE(&at, "\",\"args\":{\"detail\":\"") ||
        !take_plain_text(lexer, &at, &event->detail) || !take_ending(lexer, &at, event))
        return NULL;
    event->category = STR("");
    event->pid = opening->pid;
    event->tid = opening->tid;
    event->start_ns *= NS_PER_US;
    event->duration_ns *= NS_PER_US;
    event->phase = 'X';
    return at;
}

const char *trace_event_parse(struct lexer *lexer, struct trace_event_opening *opening,
                              const char *at, struct trace_event *event)
{
    const char *end = parse_usual(lexer, opening, at, event);
    return end ? end : parse_any(lexer, at, event);
}
