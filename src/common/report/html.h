// The internals of the HTML renderer, and its escaping for other code that writes HTML or SVG.
//
// A page has two layers. Its markup holds all prose and the first rows of each table, and is
// readable without JavaScript. The rest is one JSON document, deflated and in base64, which
// web/data.js unpacks: full names, further rows, and the charts. The explanations of names are a
// second such document, which is unpacked only when a name is clicked.
#pragma once

#include "common/base/map.h"
#include "common/formats/json.h"
#include "common/report/document.h"

struct html_page {
    struct arena arena;
    json_t *pieces;  // deduplicated parts of names; see html_data.c
    json_t *widgets; // what each table and chart needs, in the order of the page
    size_t packed_pieces, packed_widgets; // how many of each html_put_data has written
    struct map piece_ids, name_ids;
    struct map explained; // the hashes of the names that have an explanation
};

// Everything before the body.
void html_put_head(struct buffer *out, const char *title, bool has_script);

// The id by which the script looks up a text. Any bytes may be given.
uint32_t html_name_id(struct html_page *page, str text);

// Escapes any bytes, for an element's content or an attribute value in double quotes.
void html_put_text(struct buffer *out, str text);
void html_put_prose(struct html_page *page, struct buffer *out, str prose);

// A button that shows `shown`, and opens a dialog with the whole text.
void html_put_name(struct html_page *page, struct buffer *out, const char *whole,
                   struct cell shown);

// The class of a signed change in a cost, such as "+1.2 s": "worse" or "better". Null for any
// other text.
const char *html_change_class(str text);

// Opens an element that the script makes interactive with `data`. The page takes ownership of that.
void html_open_widget(struct html_page *page, struct buffer *out, const char *kind, json_t *data);

// A table of facts: as tiles, or as the lines of a card.
void html_put_facts(struct html_page *page, struct buffer *out, const struct table *facts,
                    bool are_tiles);
void html_put_table(struct html_page *page, struct buffer *out, const struct table *table);
void html_put_gantt(struct html_page *page, struct buffer *out, const struct gantt *gantt);
void html_put_flame(struct html_page *page, struct buffer *out, const struct flame *flame);
void html_put_treemap(struct html_page *page, struct buffer *out, const struct treemap *treemap);

void html_put_base64(struct buffer *out, const unsigned char *bytes, size_t length);

// Writes `data`, and the pieces and widgets that were added since the last call, as the element
// `id`. Takes ownership of `data`.
void html_put_data(struct html_page *page, struct buffer *out, const char *id, json_t *data);
