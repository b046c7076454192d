// A command line for hipcc or nvcc, with its arguments sorted by the step that needs them.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

enum invocation_goal {
    GOAL_PROGRAM,
    GOAL_OBJECTS, // -c
    GOAL_OTHER,   // preprocessed text, assembly, a version: the host compiler does it alone
};

// What a source's extension, or -x, says that it is.
enum source_dialect {
    DIALECT_ANY,
    DIALECT_HIP,
    DIALECT_CUDA, // HIP programs are kept in .cu files too
};

struct hipcc_source {
    const char *path;
    const char *language; // as -x takes it; "hip" for CUDA too
    enum source_dialect dialect;
    size_t link_index; // where its object goes in `link`
};

struct hipcc_invocation {
    enum invocation_goal goal;
    const char *output; // null if none is named
    const char *gpu;    // of --offload-arch or -arch, or null
    VEC(struct hipcc_source) sources;
    string_list compile;      // for the host pass and the device pass
    string_list host;         // for the host pass only
    string_list dependencies; // -MD, -MF and so on
    string_list link;         // flags and inputs in their order, including the sources
    string_list hip;          // flags that select the HIP installation
    bool has_other_inputs;    // objects or libraries
    bool has_debug_level, has_optimization_level, is_relocatable, has_wide_wavefronts;
};

// Call hipcc_invocation_free whether or not it succeeds.
bool hipcc_invocation_read(struct hipcc_invocation *invocation, const string_list *args,
                           struct arena *arena, struct error *error);
void hipcc_invocation_free(struct hipcc_invocation *invocation);

// Sets `gpu` if no flag has, as hipcc would.
void hipcc_invocation_choose_amd_gpu(struct hipcc_invocation *invocation, struct arena *arena);

// Whether a file is a source, an object or an archive, going by its name.
bool hipcc_invocation_takes_file(const char *path);
