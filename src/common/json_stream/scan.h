// Finds where the plain part of a JSON string ends. Most bytes of a trace are inside strings, so
// this is the one loop that has a version per instruction set.
#pragma once

// A scan may read this far past the byte that stops it.
enum {
    SCAN_PADDING = 64
};

// The first quote, backslash or control character at or after `text`. There must be one.
typedef const char *scan_function(const char *text);

scan_function scan_portable;
scan_function scan_avx2; // only on x86-64, and only when cpu_has_avx2()

// The fastest version that this processor runs.
scan_function *scan_choose(void);
