// What the two writers of GitHub-flavoured Markdown share.
#pragma once

#include "common/base/buffer.h"

// The length of the longest run of backticks.
size_t markdown_longest_fence(str text);

// A code span of one line.
void markdown_put_code(struct buffer *out, str text, bool in_table);
