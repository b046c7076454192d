// Reads a file as a stream of UTF-8. It may be compressed with gzip or zstd (detected by content),
// have a byte order mark, or be UTF-16. One thread uses an input at a time.
// Reading fails if the file is modified meanwhile, at the latest when its end is reached.
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

// Null on failure. Errors give the cause without the path.
struct input *input_open(const char *path, struct error *error);
void input_close(struct input *input);

// Appends `wanted` bytes to `out`, and fewer only at the end of the content or on failure.
bool input_read(struct input *input, struct buffer *out, size_t wanted, struct error *error);

// Whether the file has been written to since it was opened, which may explain a syntax error.
bool input_has_changed(const struct input *input);
#define INPUT_CHANGED "changed while it was being read"

// The bytes read from the file so far, before decompression.
uint64_t input_stored_offset(const struct input *input);

// Whether the rest of the content is the file's own bytes from input_stored_offset on, so that the
// next two functions may be used. This may be true of a pipe, on which input_read_at fails.
bool input_is_plain(const struct input *input);

// Appends `wanted` bytes from a stored offset, or fails. Any thread may call it at any time.
bool input_read_at(const struct input *input, uint64_t offset, struct buffer *out, size_t wanted);

void input_skip(struct input *input, size_t length);

// Appends the whole content. Fails if it has more than `limit` bytes or may never end. A file that
// changes meanwhile is read again.
bool input_read_file(const char *path, size_t limit, struct buffer *out, struct error *error);
