// The part of the runtime that depends on the user's HIP headers, and is linked into each program:
// the calls of runtime/client/layouts.c, and a stub that reports "unsupported" for each call that
// the headers declare and nothing defines.
#pragma once

#include "common/base/buffer.h"
#include "graph_run/driver/toolchain.h"

// The path of that object in the cache. Null on failure, as with an unsupported version of HIP.
const char *client_object(struct toolchain *toolchain, struct error *error);

// Appends C that defines each call of the preprocessed `declarations` that is not among `defined`.
void client_put_stubs(str declarations, const struct map *defined, struct buffer *out);
