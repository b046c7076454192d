// Runs one command line, and tells of its failure.
#pragma once

#include "common/base/vec.h"

enum caller {
    CALLER_USUAL,
    CALLER_CK,     // kernkit has the name of one of Composable Kernel's scripts
    CALLER_WRITER, // wants the names of the files that are written, as JSON, and no other result
};

// `words` follow the program's name. Returns the exit status.
int dispatch(const string_list *words, enum caller caller);
