#include "common/report/width.h"

#include <utf8proc.h>

#include "common/base/utf8.h"

// Takes one character from a text that is not empty, and returns its width.
static size_t take_character(str *text)
{
    return (size_t)utf8proc_charwidth((utf8proc_int32_t)utf8_next(text));
}

size_t width_of(str text)
{
    size_t width = 0;
    while (text.length)
        width += take_character(&text);
    return width;
}

str width_head(str text, size_t width)
{
    size_t length = 0, used = 0;
    for (str rest = text; rest.length;) {
        used += take_character(&rest);
        if (used > width)
            break;
        length = text.length - rest.length;
    }
    return str_take(text, length);
}

str width_tail(str text, size_t width)
{
    size_t used = width_of(text);
    while (used > width)
        used -= take_character(&text);
    return text;
}
