// The formats of a kernel's printf.
#pragma once

#include "common/base/buffer.h"

enum {
    FORMAT_WIDEST = 65536 // a greater width or precision counts as this
};

struct format_argument {
    uint64_t bits;    // of an integer, a double or a pointer
    const char *text; // of a string, else null
};

// A missing argument is 0, and a conversion that is not known prints nothing.
void format_put(const char *format, const struct format_argument *arguments, size_t count,
                struct buffer *out);
