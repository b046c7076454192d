// A report can be made in each form, and holds nothing that a terminal would obey.
#pragma once

#include "common/formats/json.h"
#include "common/report/document.h"
#include "fuzz.h"

// Frees both.
static inline void check_outputs(struct document *document, json_t *json)
{
    struct buffer text = {0};
    render_text(document, &(struct text_style){.width = 60}, &text);
    render_markdown(document, &text);
    for (size_t i = 0; i < text.length; i++)
        CHECK((uint8_t)text.data[i] >= ' ' || text.data[i] == '\n');
    buffer_free(&text);
    document_free(document);
    char *dump = json_dumps(json, 0);
    CHECK(dump != NULL);
    free(dump);
    json_decref(json);
}
