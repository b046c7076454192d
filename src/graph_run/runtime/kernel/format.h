// Formatting for printf in a kernel.
#pragma once

#include "common/base/buffer.h"

enum {
    FORMAT_MAX_WIDTH = 65536 // a larger width or precision is clamped to this
};

struct format_argument {
    uint64_t bits;    // of an integer, a double or a pointer
    const char *text; // of a string, else null
};

// Appends the formatted text. A missing argument counts as 0, and an unknown conversion prints
// nothing.
void format_put(const char *format, const struct format_argument *arguments, size_t count,
                struct buffer *out);
