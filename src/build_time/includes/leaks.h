// What reaches from one file into another of the same unit, besides what it declares. Unlike
// declarations.h, this looks inside functions and macros too.
#pragma once

#include "common/base/map.h"
#include "common/base/str.h"
#include "common/base/vec.h"

// "extern __shared__ TYPE name[];" has one type in a whole unit, whichever kernels declare it.
struct shared_array {
    str name;
    uint64_t type; // a hash, or 0 if it may depend on a template's arguments
};

struct file_leaks {
    struct map words;             // the set of its identifiers, by hash_key
    VEC(uint64_t) instantiations; // a hash of each explicit one
    VEC(str) undefined_macros;
    VEC(struct shared_array) shared_arrays;
    bool has_lasting_pragma; // one that changes the layout or the code of what follows the file
};

// `text` must suit the lexer. The result points into it.
struct file_leaks file_leaks_read(str text);
void file_leaks_free(struct file_leaks *leaks);
