// A command line for hipcc, sorted by which step needs each word.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

enum invocation_goal {
    GOAL_PROGRAM,
    GOAL_OBJECTS, // -c
    GOAL_OTHER,   // preprocessed text, assembly, a version: the host's compiler does it alone
};

struct source {
    const char *path;
    const char *language; // as -x takes it
    size_t place;         // in `link`
};

struct invocation {
    enum invocation_goal goal;
    const char *output; // null if none is named
    const char *gpu;    // of --offload-arch, or null
    VEC(struct source) sources;
    string_list compile;      // for the host and the device
    string_list host;         // for the host's compile alone
    string_list dependencies; // -MD and its kin
    string_list link;         // flags and inputs in their order, the sources among them
    string_list hip;          // what picks the HIP to use
    bool has_other_inputs;    // objects or libraries
    bool has_debug_level, has_optimization_level, is_relocatable, has_wide_wavefronts;
};

// Call invocation_free whether or not it succeeds.
bool invocation_read(struct invocation *invocation, const string_list *words, struct arena *arena,
                     struct error *error);
void invocation_free(struct invocation *invocation);

// Whether a compiler or a linker would take the file, going by its name.
bool invocation_takes_file(const char *path);
