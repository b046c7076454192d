// A file read as a stream of UTF-8, however it was saved: plain, gzip or zstd (told by content),
// with a byte order mark or as UTF-16. One thread uses an input at a time.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// Null on failure. Errors give the cause without the path.
struct input *input_open(const char *path, struct error *error);
void input_close(struct input *input);

// Appends `wanted` bytes to `out`, and fewer only at the end of the content or on failure.
bool input_read(struct input *input, struct buffer *out, size_t wanted, struct error *error);

// Bytes taken from the file so far, as it is stored.
uint64_t input_stored_offset(const struct input *input);

// The whole content, refused if it has more than `limit` bytes.
bool input_read_file(const char *path, size_t limit, struct buffer *out, struct error *error);
