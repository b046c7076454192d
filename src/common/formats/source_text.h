// Reads files that people edit, and normalises them to UTF-8 with no byte order mark and with
// "\n" as the line end. A byte that is not UTF-8 is taken as Latin-1. A NUL follows the text, and
// there is none in it, so a scanner may look one byte ahead of any other.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

str source_text_normalize(struct arena *arena, str saved);

// Refuses a file of more than `limit` bytes. Errors give the cause without the path.
bool source_text_read(const char *path, size_t limit, struct arena *arena, str *text,
                      struct error *error);

// The same, but faster, for a path that is known to be a regular file.
bool source_text_read_regular(const char *path, size_t limit, struct arena *arena, str *text,
                              struct error *error);
