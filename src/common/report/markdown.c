#include "common/report/markdown.h"

size_t markdown_longest_fence(str text)
{
    size_t longest = 0;
    for (size_t i = 0, run = 0; i < text.length; i++) {
        if (text.data[i] == '`')
            run++;
        else
            run = 0;
        longest = MAX(longest, run);
    }
    return longest;
}

// The fence is longer than any run of backticks inside. In a table, '|' must be escaped even in
// code.
void markdown_put_code(struct buffer *out, str text, bool in_table)
{
    size_t longest = markdown_longest_fence(text);
    if (!text.length)
        return;
    const char *padding = longest ? " " : "";
    buffer_repeat(out, "`", longest + 1);
    buffer_puts(out, padding);
    for (size_t i = 0; i < text.length; i++) {
        if (in_table && text.data[i] == '|')
            buffer_putc(out, '\\');
        buffer_putc(out, text.data[i]);
    }
    buffer_puts(out, padding);
    buffer_repeat(out, "`", longest + 1);
}
