// A file read as a stream of UTF-8, however it was saved: plain, gzip or zstd (told by content),
// with a byte order mark or as UTF-16. One thread uses an input at a time.
// A file that is written to meanwhile fails, at the latest when its end is reached.
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

// Null on failure. Errors give the cause without the path.
struct input *input_open(const char *path, struct error *error);
void input_close(struct input *input);

// Appends `wanted` bytes to `out`, and fewer only at the end of the content or on failure.
bool input_read(struct input *input, struct buffer *out, size_t wanted, struct error *error);

// Whether the file has been written to since it was opened, which may explain a fault in it.
bool input_has_changed(const struct input *input);
#define INPUT_CHANGED "changed while it was being read"

// Bytes taken from the file so far, as it is stored.
uint64_t input_stored_offset(const struct input *input);

// Whether the content from here on is the file's own bytes, from input_stored_offset, so that the
// next two may be used. A pipe is not told apart: input_read_at just fails on it.
bool input_is_plain(const struct input *input);

// Appends `wanted` bytes from a stored offset, or fails. Any thread may call it at any time.
bool input_read_at(const struct input *input, uint64_t offset, struct buffer *out, size_t wanted);

void input_skip(struct input *input, size_t length);

// The whole content, refused if it has more than `limit` bytes or may never end. A file that
// changes meanwhile is read again.
bool input_read_file(const char *path, size_t limit, struct buffer *out, struct error *error);
