// Stores names so that what they share is stored once.
//
// The names of a build repeat the same template arguments over and over, too far apart for
// deflate's 32 KB window to notice. So each `Name<...>` becomes a piece of its own, which the text
// around it refers to by its number between tabs:
//
//     0: ck::Sequence<4, 64>        1: ck::Tuple<\t0\t, \t0\t>
//
// No text has a tab of its own, since controls are spelt out first. Any cut gives the same text
// back, so a '<' that is no bracket costs only space.
#include "common/base/hash.h"
#include "common/base/utf8.h"
#include "common/report/html.h"

enum {
    MIN_PIECE_LENGTH = 16,
    DEPTH_LIMIT = 200, // the script recurses this deep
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

static void cut_piece(struct html_page *page, struct buffer *text, size_t start)
{
    if (text->length - start < MIN_PIECE_LENGTH)
        return;
    uint32_t id = piece_id(page, str_drop(buffer_str(text), start));
    text->length = start;
    buffer_printf(text, "\t%u\t", id);
}

static uint32_t store(struct html_page *page, const char *name)
{
    struct buffer text = {0};
    size_t starts[DEPTH_LIMIT], depth = 0;
    for (size_t plain; name[plain = strcspn(name, "<>")]; name += plain + 1) {
        char bracket = name[plain];
        buffer_append(&text, (str){name, plain});
        if (bracket == '<' && depth < DEPTH_LIMIT)
            starts[depth] = start_of_last_word(buffer_str(&text));
        buffer_putc(&text, bracket);
        if (bracket == '<') {
            depth++;
        } else if (depth) {
            depth--;
            if (depth < DEPTH_LIMIT && name[plain + 1])
                cut_piece(page, &text, starts[depth]);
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
        id = store(page, utf8_printable(&scratch, text));
        map_put(&page->name_ids, key, id);
        arena_free(&scratch);
    }
    return id;
}
