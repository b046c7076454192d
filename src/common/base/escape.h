// The backslash escapes that the string literals of C and Python share.
#pragma once

#include "common/base/buffer.h"

// Appends what the text between the quotes stands for, as UTF-8 with no NUL. An escape that is not
// known stays as it is.
void escape_decode(str inside, struct buffer *out);
