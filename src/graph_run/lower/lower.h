// Turns the LLVM IR of a GPU's kernels into IR for this CPU, in two passes with the optimiser
// between them. docs/graph-internals.md explains the whole.
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/map.h"

// The first pass names each symbol for what it is, which also keeps it apart from the host's.
#define LOWER_KERNEL "kernel."
#define LOWER_DEVICE "device."
#define LOWER_SHARED "shared."

// The runtime's functions for kernels are named for what they need.
#define LOWER_PURE "hiprt_pure_"   // nothing
#define LOWER_LANE "hiprt_lane_"   // to know which thread calls
#define LOWER_WAVE "hiprt_wave_"   // the other threads of the wavefront
#define LOWER_BLOCK "hiprt_block_" // those of the block

#define LOWER_MOST_THREADS "\"hiprt-most-threads\"="

struct lower_options {
    const char *id, *gpu;
    unsigned wave_size;
    bool is_relocatable; // -fgpu-rdc: other units may use the symbols
    bool needs_avx2;
    const struct map *runtime_symbols; // by hash_key of the name
    const char *attributes;            // for each function of the result
};

// Takes unoptimised IR for the GPU. Replaces its target and its builtins, and marks where the
// threads of a wavefront come together.
bool lower_retarget(str text, const struct lower_options *options, struct buffer *out,
                    struct error *error);

// Takes that, optimised. Lays out shared memory, gives each kernel a fast and a checked entry, and
// adds the table of kernels and variables that the runtime reads.
bool lower_finish(str text, const struct lower_options *options, struct buffer *out,
                  struct error *error);
