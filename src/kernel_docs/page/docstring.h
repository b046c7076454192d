// Renders docstrings and comments into a page. Authors mix plain text, Markdown, reStructuredText
// and Google and NumPy sections. Recognized structure becomes paragraphs and lists. Text whose
// layout may matter, such as a formula, becomes a code block.
#pragma once

#include "common/report/article.h"

// Null adds nothing.
void docstring_write(struct article *article, const char *text);

// The first sentence, as prose for a list or a table; or "".
const char *docstring_summary(struct article *article, const char *text);
