// Docstrings and comments as parts of a page. Their authors write plain text, Markdown,
// reStructuredText, Google's sections and NumPy's, often mixed. What has a known shape becomes a
// paragraph or a list. What may owe its meaning to its layout, such as a formula, stays as code.
#pragma once

#include "common/report/article.h"

// Null adds nothing.
void docstring_write(struct article *article, const char *text);

// The first sentence, as prose for a list or a table; or "".
const char *docstring_summary(struct article *article, const char *text);
