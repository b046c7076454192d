// Response files: "@FILE", and nvcc's "--options-file FILE,FILE".
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

enum response_file_use {
    RESPONSE_FILE_PEEK,    // the compiler will read it too, so a pipe is left unread
    RESPONSE_FILE_CONSUME, // the compiler gets only the result
};

// Appends `args` to `expanded`, with each response file replaced by the arguments in it, which live
// in the arena. A file that cannot be read or is past the limits stays as an argument. The result
// is then false and the error is about the first such file, but `expanded` is still complete.
bool response_file_expand(const string_list *args, enum response_file_use use, struct arena *arena,
                          string_list *expanded, struct error *error);
