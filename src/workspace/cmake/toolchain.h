// A build's toolchain file. CMake runs again when it changes, but keeps the compilers and flags
// that it cached.
#pragma once

#include "common/base/buffer.h"

// Appends the text of the file that the folder's cache names, and of those that it includes by an
// absolute path or from ${CMAKE_CURRENT_LIST_DIR}.
void toolchain_append_text(const char *build, struct buffer *text, struct arena *arena);
