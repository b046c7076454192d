// A project's reference as a page.
#pragma once

#include "common/report/article.h"
#include "kernel_docs/extract/reference.h"

// `way_to_root` leads from the page's folder to the project's.
void page_write(struct article *article, const struct reference *reference,
                const char *way_to_root);
