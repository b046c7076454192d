// For article.c: prose inside a block.
#pragma once

#include "common/report/article.h"

enum prose_form {
    PROSE_MARKDOWN,
    PROSE_MARKDOWN_CELL,
    PROSE_HTML,
    PROSE_BARE, // with no markup
};

void article_put_prose(struct article *article, struct buffer *out, const char *prose,
                       enum prose_form form);
