// How many terminal columns a UTF-8 text takes, whatever the locale.
#pragma once

#include "common/base/str.h"

size_t width_of(str text);

// The longest start, or end, of `text` that fits in `width` columns.
str width_head(str text, size_t width);
str width_tail(str text, size_t width);
