// Turns the LLVM IR of GPU kernels into IR for this CPU, in two passes with the optimiser between
// them. docs/dev/graph-internals.md gives an overview.
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/map.h"

// The first pass prefixes each symbol with its kind, which also keeps it apart from the host's
// symbols.
#define LOWER_KERNEL "kernel."
#define LOWER_DEVICE "device."
#define LOWER_SHARED "shared."

// The prefix of a runtime function for kernels says what it needs.
#define LOWER_PURE "hiprt_pure_"   // nothing
#define LOWER_LANE "hiprt_lane_"   // the calling thread's indexes
#define LOWER_WAVE "hiprt_wave_"   // the other threads of the wavefront
#define LOWER_BLOCK "hiprt_block_" // the other threads of the block

// The function attribute that carries a kernel's launch bounds from one pass to the next.
#define LOWER_MAX_THREADS "\"hiprt-most-threads\"="

struct lower_options {
    const char *id, *gpu;
    unsigned wave_size;
    bool is_relocatable; // -fgpu-rdc: other units may use the symbols
    bool needs_avx2;
    const struct map *runtime_symbols; // by hash_key of the name
    const char *attributes;            // added to every function of the output
};

// Takes unoptimised IR for the GPU. Replaces its target and its builtins, and marks where the
// threads of a wavefront reconverge.
bool lower_retarget(str text, const struct lower_options *options, struct buffer *out,
                    struct error *error);

// Takes the optimised output of lower_retarget. Lays out shared memory, gives each kernel a fast
// and a checked entry, and adds the table of kernels and variables that the runtime reads.
bool lower_finish(str text, const struct lower_options *options, struct buffer *out,
                  struct error *error);

// Takes the optimised IR of the host pass, and makes it tell the runtime when a local variable
// ends, and what memory it accesses.
void lower_host(str text, struct buffer *out);
