// What a compiler's command line asks for, as far as it can be told without the compiler.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

struct invocation {
    string_list words;   // the arguments, with response files read in
    string_list sources; // absolute; none for a link
    const char *directory;
    const char *output; // absolute, or ""
    // It compiles or links, and is not a question, preprocessing, or a configure script's probe.
    bool does_work;
};

void invocation_read(struct invocation *invocation, const string_list *command,
                     struct arena *arena);
void invocation_free(struct invocation *invocation);

// Adds `flags` after the command's own options.
void invocation_add_flags(string_list *command, const string_list *flags);
