// The small parsers of src/base. Each gets the whole input or each of its lines, and is held to a
// round trip, or to jansson, zlib, zstd or libc as a reference.
#include <inttypes.h>
#include <math.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "common/base/argv.h"
#include "common/base/escape.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"
#include "common/formats/csv.h"
#include "common/formats/input.h"
#include "common/formats/json.h"
#include "common/formats/source_text.h"
#include "common/formats/toml.h"
#include "common/report/width.h"
#include "common/symbols/cxx_name.h"
#include "fuzz.h"

enum {
    MAX_LINES = 48,
    MAX_CONTENT = 1 << 20,
};

static bool is_utf8(str text)
{
    json_t *string = json_stringn(text.data, text.length);
    json_decref(string);
    return string != NULL;
}

static bool has_byte(str text, char c)
{
    return memchr(text.data, c, text.length) != NULL;
}

// In a block of just its size, so that ASan sees a read past the end.
static str kept(struct buffer *buffer, struct arena *arena)
{
    str text = {arena_copy_bytes(arena, buffer->data, buffer->length), buffer->length};
    buffer_free(buffer);
    return text;
}

static str repaired(str text, struct arena *arena)
{
    struct buffer out = {0};
    utf8_append_repaired(&out, text);
    return kept(&out, arena);
}

static void check_utf8(str text, struct arena *arena)
{
    str valid = repaired(text, arena), printable = str_from(utf8_printable(arena, text));
    CHECK(is_utf8(valid) && is_utf8(text) == str_equal(valid, text) && is_utf8(printable));
    for (str rest = printable; rest.length;) {
        uint32_t c = utf8_next(&rest);
        CHECK(c >= ' ' && (c < 0x7F || c >= 0xA0));
    }
    size_t width = text.length % 23;
    str head = width_head(valid, width), tail = width_tail(valid, width);
    CHECK(is_utf8(head) && width_of(head) <= width && is_utf8(tail) && width_of(tail) <= width);
    CHECK(head.length == valid.length || width_of(head) + 2 > width);
    CHECK(tail.length == valid.length || width_of(tail) + 2 > width);
}

static str as_utf16(str valid, bool is_big, struct arena *arena)
{
    struct buffer out = {0};
    buffer_puts(&out, is_big ? "\xFE\xFF" : "\xFF\xFE");
    while (valid.length) {
        uint32_t c = utf8_next(&valid), above = c - 0x10000;
        uint32_t units[] = {c < 0x10000 ? c : 0xD800 + (above >> 10), 0xDC00 + (above & 0x3FF)};
        for (size_t i = 0; i < (c < 0x10000 ? 2U : 4U); i++)
            buffer_putc(&out, (char)(units[i / 2] >> (i % 2 == is_big ? 0 : 8)));
    }
    return kept(&out, arena);
}

static void append_gzip(struct buffer *out, str content)
{
    z_stream stream = {.next_in = (const Bytef *)content.data, .avail_in = (uInt)content.length};
    CHECK(deflateInit2(&stream, 1, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY) == Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, content.length);
    stream.next_out = (Bytef *)buffer_reserve(out, stream.avail_out);
    CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    out->length += stream.total_out;
    deflateEnd(&stream);
}

static void append_zstd(struct buffer *out, str content)
{
    size_t room = ZSTD_compressBound(content.length);
    size_t size = ZSTD_compress(buffer_reserve(out, room), room, content.data, content.length, 1);
    CHECK(!ZSTD_isError(size));
    out->length += size;
}

static bool read_in_steps(str stored, size_t step, str *content, struct arena *arena)
{
    struct error error;
    struct buffer out = {0};
    struct input *input = input_open(memory_file(stored).path, &error);
    bool ok = input != NULL;
    for (size_t wanted = 0; ok && out.length == wanted && wanted < MAX_CONTENT; wanted += step)
        ok = input_read(input, &out, step, &error);
    input_close(input);
    *content = kept(&out, arena);
    return ok;
}

static bool reads_as(str stored, str expected, struct arena *arena)
{
    str content;
    return read_in_steps(stored, 1 + stored.length % 509, &content, arena) &&
           str_equal(content, expected);
}

// Every way of saving a text gives it back, and a compressed one that lacks its end is refused.
static void check_saving(str valid, struct arena *arena)
{
    struct buffer marked = {0}, packed = {0};
    buffer_puts(&marked, "\xEF\xBB\xBF");
    buffer_append(&marked, valid);
    str ways[] = {kept(&marked, arena), as_utf16(valid, false, arena),
                  as_utf16(valid, true, arena)};
    str saved = ways[valid.length % COUNT_OF(ways)], content;
    CHECK(reads_as(saved, valid, arena));

    void (*append)(struct buffer *, str) = valid.length % 2 ? append_gzip : append_zstd;
    append(&packed, str_take(saved, saved.length / 3));
    append(&packed, str_drop(saved, saved.length / 3));
    str stored = kept(&packed, arena);
    CHECK(reads_as(stored, valid, arena));
    CHECK(!read_in_steps(str_take(stored, stored.length - 1 - valid.length % 8), 4096, &content,
                         arena));
}

// The input itself may be compressed, or damaged UTF-16. The size of the steps changes nothing.
static void check_decoding(str stored, struct arena *arena)
{
    str content;
    if (!read_in_steps(stored, 1 << 16, &content, arena) || content.length >= MAX_CONTENT)
        return;
    CHECK(reads_as(stored, content, arena));
    if (str_starts(stored, "\xFF\xFE") || str_starts(stored, "\xFE\xFF"))
        CHECK(is_utf8(content));
}

static void check_source_text(str saved, struct arena *arena)
{
    str clean = source_text_normalize(arena, saved);
    CHECK(is_utf8(clean) && !has_byte(clean, '\r') && strlen(clean.data) == clean.length);
    struct buffer windows = {0};
    buffer_puts(&windows, "\xEF\xBB\xBF");
    for (size_t i = 0; i < clean.length; i++)
        buffer_append(&windows, clean.data[i] == '\n' ? STR("\r\n") : (str){clean.data + i, 1});
    CHECK(str_equal(source_text_normalize(arena, kept(&windows, arena)), clean));

    // The reader of tables finds the same lines.
    str_cut_prefix(&saved, "\xEF\xBB\xBF");
    while (saved.length) {
        str line = csv_next_line(&saved), cleaned = str_next(&clean, '\n');
        CHECK(!is_utf8(line) || has_byte(line, '\0') || str_equal(line, cleaned));
    }
    CHECK(!clean.length);
}

static void check_csv(str line, struct arena *arena)
{
    char separator = csv_detect_separator(line);
    csv_row row = {0}, again = {0};
    struct buffer quoted = {0};
    csv_split(line, separator, arena, &row);
    VEC_EACH (field, &row) {
        buffer_putc(&quoted, '"');
        for (size_t i = 0; i < field->length; i++)
            buffer_append(&quoted, field->data[i] == '"' ? STR("\"\"") : (str){field->data + i, 1});
        buffer_printf(&quoted, "\"%c", separator);
        CHECK(csv_normalize_header(*field, arena).length == field->length);
        int64_t value = 0, plain = 0;
        if (csv_number(*field, separator, 3, &value) && !has_byte(*field, ','))
            CHECK(str_to_scaled(*field, 3, &plain) && plain == value);
    }
    csv_split(kept(&quoted, arena), separator, arena, &again);
    CHECK(row.count == again.count);
    for (size_t i = 0; i < row.count; i++)
        CHECK(str_equal(csv_field(&row, i), csv_field(&again, i)));
    csv_split_padded(line, &row);
    VEC_EACH (field, &row)
        CHECK(!str_contains(*field, " ,"));
    VEC_FREE(&row);
    VEC_FREE(&again);
}

static void check_words(str line, struct arena *arena)
{
    string_list words = {0}, again = {0};
    argv_split(line, arena, &words);
    VEC_PUSH(&words, arena_copy(arena, line));
    argv_split(str_from(argv_join(&words, arena)), arena, &again);
    CHECK(words.count == again.count);
    for (size_t i = 0; i < words.count; i++)
        CHECK(strcmp(words.items[i], again.items[i]) == 0);
    VEC_FREE(&words);
    VEC_FREE(&again);
}

static void check_number(str text, struct arena *arena)
{
    const char *copy = arena_copy(arena, text);
    char *end = NULL;
    long double expected = strtold(copy, &end);
    int64_t value = 0, again = 0;
    if (str_to_count(text, &value))
        CHECK(end == copy + text.length && value == strtoll(copy, NULL, 10));
    if (str_to_scaled(text, 3, &value)) {
        CHECK(end == copy + text.length);
        CHECK(fabsl((long double)value - expected * 1000) <= 0.5L + fabsl(expected) * 1e-12L);
    } else {
        json_t *number = json_loadb(text.data, text.length, JSON_DECODE_ANY, NULL);
        CHECK(!json_is_integer(number) || fabsl(expected) > 9e15L || has_byte(text, '\0') ||
              str_trim(text).length != text.length);
        json_decref(number);
    }
    // A size that was read is printed to three digits, and reads as that again.
    if (quantity_read_bytes(text, &value) && value >= 1000)
        CHECK(quantity_read_bytes(str_from(quantity_bytes(arena, value)), &again) &&
              llabs(again - value) <= value / 199);
}

static void check_printed_count(str bytes, struct arena *arena)
{
    int64_t count = 0;
    memcpy(&count, bytes.data, MIN(bytes.length, sizeof count));
    struct buffer digits = {0};
    str groups = str_from(quantity_count(arena, count));
    for (bool is_first = true; groups.length; is_first = false) {
        str group = str_next(&groups, ',');
        CHECK(is_first ? group.length <= 3U + (count < 0) : group.length == 3);
        buffer_append(&digits, group);
    }
    CHECK(str_is(kept(&digits, arena), arena_printf(arena, "%" PRId64, count)));
    CHECK(strlen(quantity_fine_duration(arena, count / 2)) <= 12);
}

static void check_paths(str path, str other, struct arena *arena)
{
    if (has_byte(path, '\0') || has_byte(other, '\0'))
        return;
    CHECK(path_stem(path).length + path_extension(path).length == path.length);
    CHECK(!has_byte(path_name(path), '/') && path_extension(path).length <= path_name(path).length);
    str normal = str_from(path_normalize(arena, path));
    CHECK(str_is(normal, path_normalize(arena, normal)));
    CHECK(!str_contains(normal, "//") && !str_contains(normal, "/./"));

    const char *to = path_normalize(arena, str_from(arena_printf(arena, "/%.*s", STR_ARG(path))));
    const char *from =
        path_normalize(arena, str_from(arena_printf(arena, "/%.*s", STR_ARG(other))));
    CHECK(!strstr(to, "/../") && !str_ends(str_from(to), "/.."));
    const char *way = path_relative(arena, to, from);
    CHECK(strcmp(path_normalize(arena, str_from(path_join(arena, from, way))), to) == 0);
    bool goes_up = strcmp(way, "..") == 0 || str_starts(str_from(way), "../");
    CHECK(path_is_within(to, from) == !goes_up);
    str below = path_below(str_from(to), str_from(from));
    CHECK(str_is(below, to) || str_is(below, way));
}

static void check_cxx_name(str name)
{
    for (size_t at = 0; at < name.length; at++)
        CHECK(cxx_name_token_length(name, at) <= name.length - at);
}

static void check_escapes(str valid, struct arena *arena)
{
    struct buffer out = {0}, spelt = {0};
    if (has_byte(valid, '\0'))
        return;
    escape_decode(valid, &out);
    str decoded = kept(&out, arena);
    CHECK(is_utf8(decoded) && !has_byte(decoded, '\0'));
    for (str rest = valid; rest.length;) {
        uint32_t c = utf8_next(&rest);
        if (c > 0xFF)
            buffer_printf(&spelt, c > 0xFFFF ? "\\U%08X" : "\\u%04x", c);
        else if (c < 0x40 && rest.length && !char_is_digit(rest.data[0]))
            buffer_printf(&spelt, "\\%o", c);
        else if (c >= 0x80 || c == '\\' || rest.length % 3 == 0)
            buffer_printf(&spelt, rest.length % 2 ? "\\x%02x" : "\\%03o", c);
        else
            buffer_putc(&spelt, (char)c);
    }
    escape_decode(kept(&spelt, arena), &out);
    CHECK(str_equal(kept(&out, arena), valid));
}

static void check_places(json_t *value, const json_t *place, json_int_t lines)
{
    json_int_t line = json_integer_value(json_array_get(place, 0));
    const json_t *inside = json_array_get(place, 1);
    CHECK(value && line >= 1 && line <= lines);
    CHECK(json_object_size(inside) == json_object_size(value));
    CHECK(json_array_size(inside) == json_array_size(value));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        check_places(
            json_object_iter_value(at),
            json_object_getn(inside, json_object_iter_key(at), json_object_iter_key_len(at)),
            lines);
    for (size_t i = 0; i < json_array_size(value); i++)
        check_places(json_array_get(value, i), json_array_get(inside, i), lines);
}

static void check_toml(str text, struct arena *arena)
{
    char fault[256];
    json_t *places = NULL;
    json_t *document = toml_parse(text.data, text.length, &places, fault, sizeof fault);
    json_int_t lines = 1;
    for (size_t i = 0; i < text.length; i++)
        lines += text.data[i] == '\n';
    if (document)
        check_places(document, places, lines);
    else
        CHECK(char_is_digit(fault[0]) && strtoll(fault, NULL, 10) <= lines + 1);
    json_decref(document);
    json_decref(places);

    // A string of JSON is one of TOML too, but for DEL.
    struct buffer setting = {0};
    json_t *string = json_text(str_take(text, 200));
    buffer_puts(&setting, "a.b = [");
    json_append(&setting, string, JSON_ENCODE_ANY);
    buffer_puts(&setting, "]\n");
    str spelt = kept(&setting, arena);
    document = toml_parse(spelt.data, spelt.length, NULL, fault, sizeof fault);
    json_t *list = json_object_get(json_object_get(document, "a"), "b");
    CHECK(has_byte(spelt, 0x7F) || json_equal(json_array_get(list, 0), string));
    json_decref(document);
    json_decref(string);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    str text = {size ? (const char *)data : "", size}, previous = STR("");
    check_utf8(text, &arena);
    check_saving(repaired(text, &arena), &arena);
    check_decoding(text, &arena);
    check_source_text(text, &arena);
    check_toml(text, &arena);
    for (size_t count = 0; text.length && count < MAX_LINES; count++) {
        str line = str_next(&text, '\n');
        line.data = arena_copy_bytes(&arena, line.data, line.length);
        check_csv(line, &arena);
        check_words(line, &arena);
        check_number(line, &arena);
        check_printed_count(line, &arena);
        check_paths(line, previous, &arena);
        check_cxx_name(line);
        check_escapes(repaired(line, &arena), &arena);
        previous = line;
    }
    arena_free(&arena);
    return 0;
}
