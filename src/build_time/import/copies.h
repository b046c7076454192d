// Finds the inputs that repeat another's content, whatever their names and compression.
// No two compiles write the same trace, since it has their times to the microsecond.
#pragma once

#include "build_time/import/inputs.h"

// Sets `digest` and `is_trace` from the first bytes of all files, or else only of those whose sizes
// and names leave open that they are copies.
void copies_identify(struct inputs *inputs, bool all, int threads);

// The same for one file.
void copies_identify_file(struct found_file *found);

// Of the files with the same content, keeps the one that is most likely the original.
void copies_drop(struct inputs *inputs, int threads);

// Drops the files that a snapshot among the inputs holds. Fails if one cannot be read.
bool copies_drop_saved(struct inputs *inputs, struct error *error);
