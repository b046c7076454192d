// The compressed data of a page: its names, and the data of its tables and charts.
#include <zlib.h>

#include "common/base/hash.h"
#include "common/base/utf8.h"
#include "common/report/html.h"

// --- Names
//
// The names of a build repeat the same template arguments over and over, too far apart for
// deflate's 32 KB window to notice. So each `Name<...>` becomes a piece of its own, which the text
// around it refers to by its number between tabs:
//
//     0: ck::Sequence<4, 64>        1: ck::Tuple<\t0\t, \t0\t>
//
// A text has no tabs of its own, since control characters are escaped first. Any split restores the
// same text, so a '<' that is not a bracket costs only space.

enum {
    MIN_PIECE_LENGTH = 16,
    MAX_DEPTH = 200, // the script recurses this deep
};

static uint32_t piece_id(struct html_page *page, str piece)
{
    size_t next = json_array_size(page->pieces);
    uint32_t id = map_get_or_put(&page->piece_ids, hash_key(piece), next);
    if (id == next)
        json_array_append_new(page->pieces, json_text(piece));
    return id;
}

static size_t start_of_last_word(str text)
{
    size_t start = text.length;
    while (start && (char_is_word(text.data[start - 1]) || text.data[start - 1] == ':'))
        start--;
    return start;
}

// Replaces the text from `start` on with a reference to a piece, if that saves space.
static void extract_piece(struct html_page *page, struct buffer *text, size_t start)
{
    if (text->length - start < MIN_PIECE_LENGTH)
        return;
    uint32_t id = piece_id(page, str_drop(buffer_str(text), start));
    text->length = start;
    buffer_printf(text, "\t%u\t", id);
}

static uint32_t store_name(struct html_page *page, const char *name)
{
    struct buffer text = {0};
    size_t starts[MAX_DEPTH]; // of the templates that are open
    size_t depth = 0;
    for (const char *next = strpbrk(name, "<>"); next; next = strpbrk(name, "<>")) {
        char bracket = *next;
        buffer_append(&text, (str){name, (size_t)(next - name)});
        name = next + 1;
        if (bracket == '<' && depth < MAX_DEPTH)
            starts[depth] = start_of_last_word(buffer_str(&text));
        buffer_putc(&text, bracket);
        if (bracket == '<') {
            depth++;
        } else if (depth) {
            depth--;
            if (depth < MAX_DEPTH && *name)
                extract_piece(page, &text, starts[depth]);
        }
    }
    buffer_puts(&text, name);
    uint32_t id = piece_id(page, buffer_str(&text));
    buffer_free(&text);
    return id;
}

uint32_t html_name_id(struct html_page *page, str text)
{
    uint64_t key = hash_key(text);
    uint32_t id = map_get(&page->name_ids, key);
    if (id == MAP_ABSENT) {
        struct arena scratch = {0};
        id = store_name(page, utf8_printable(&scratch, text));
        map_put(&page->name_ids, key, id);
        arena_free(&scratch);
    }
    return id;
}

// --- Packing

void html_open_widget(struct html_page *page, struct buffer *out, const char *kind, json_t *data)
{
    buffer_printf(out, "<div class=%s data-widget=%zu>", kind, json_array_size(page->widgets));
    json_array_append_new(page->widgets, data);
}

void html_put_base64(struct buffer *out, const unsigned char *bytes, size_t length)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < length; at += 3) {
        size_t count = MIN(length - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i <= count; i++)
            buffer_putc(out, digits[group >> (18 - 6 * i) & 63]);
        buffer_repeat(out, "=", 3 - count);
    }
}

// The items after the first `taken`, which then counts them all.
static json_t *take_rest(const json_t *array, size_t *taken)
{
    json_t *rest = json_array();
    for (; *taken < json_array_size(array); ++*taken)
        json_array_append(rest, json_array_get(array, *taken));
    return rest;
}

// Base64 has no character that could close the <script> element.
void html_put_data(struct html_page *page, struct buffer *out, const char *id, json_t *data)
{
    json_object_set_new(data, "pieces", take_rest(page->pieces, &page->packed_pieces));
    json_object_set_new(data, "widgets", take_rest(page->widgets, &page->packed_widgets));
    char *text = json_dumps(data, JSON_COMPACT);
    uLong length = strlen(text);
    uLong packed_length = compressBound(length);
    unsigned char *packed = memory_alloc(packed_length);
    if (compress(packed, &packed_length, (const unsigned char *)text, length) != Z_OK)
        memory_exhausted();
    buffer_printf(out, "<script id=%s type=application/octet-stream>", id);
    html_put_base64(out, packed, packed_length);
    buffer_puts(out, "</script>\n");
    free(packed);
    free(text);
    json_decref(data);
}
