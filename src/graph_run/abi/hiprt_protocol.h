// What kernkit and hiprt, its HIP runtime for the CPU, agree on. docs/graph-internals.md explains
// it.
#pragma once

#include <stdint.h>

// Settings, as variables of the program's environment.
#define HIPRT_DEVICES_VARIABLE "KERNKIT_DEVICES"
#define HIPRT_THREADS_VARIABLE "KERNKIT_THREADS"
#define HIPRT_CHECK_VARIABLE "KERNKIT_GRAPH_CHECK"     // "1" turns the checks on
#define HIPRT_GPU_VARIABLE "KERNKIT_GRAPH_GPU"         // what the kernels must be compiled for
#define HIPRT_JOURNAL_VARIABLE "KERNKIT_GRAPH_JOURNAL" // a folder that gets a file per process

#define HIPRT_DEFAULT_GPU "gfx90a"

// The host's half of an object holds this and a module's id where its GPU code would be.
#define HIPRT_MODULE_PREFIX "kernkit-module-"

// In a journal's text, these enclose the number of a site and a mangled name.
#define HIPRT_SITE_MARK "\001"
#define HIPRT_NAME_MARK "\002"
// After the number, this asks for the line that called the site's function too.
#define HIPRT_CALLER_MARK "+"

enum {
    HIPRT_ABI = 1, // of all that follows
    HIPRT_MAX_DEVICES = 64,
    HIPRT_MAX_THREADS = 256,
    HIPRT_SHARED_BYTES = 160 * 1024, // room for a block's static part, and again for its dynamic
    HIPRT_INLINE_WINDOWS = 1024,
    HIPRT_WIDEST_INLINE_ACCESS = 256, // no window is narrower than its access
    HIPRT_VARIABLE_GAP = 256,         // unused bytes after a device variable
};

// Places of the x coordinates in a lane's indexes. y and z follow each.
enum {
    HIPRT_THREAD_INDEX = 0,
    HIPRT_BLOCK_INDEX = 3,
    HIPRT_BLOCK_SIZE = 6,
    HIPRT_GRID_SIZE = 9,
    HIPRT_INDEX_COUNT = 12,
};

// One GPU thread, as its kernel sees it.
struct hiprt_lane {
    uint32_t index[HIPRT_INDEX_COUNT];
};

// Bits. A plain read has none.
enum hiprt_access {
    HIPRT_WRITE = 1,
    HIPRT_ATOMIC = 2,
};

// What one load or store of a kernel may touch without asking the runtime: bytes from `low` up to
// `high`, or those that start at `high` if that is not past `last`. It then moves `high` to their
// end.
struct hiprt_window {
    uintptr_t low, high, last;
};

// Runs all threads of a block, or the one that `lane` names if the kernel uses fibers.
typedef void hiprt_entry(const void *arguments, struct hiprt_lane *lane,
                         struct hiprt_window *windows);

struct hiprt_parameter {
    uint32_t offset, size;
};

struct hiprt_kernel {
    const char *name;
    hiprt_entry *fast, *checked;
    const struct hiprt_parameter *parameters;
    uint32_t parameter_count, argument_bytes, shared_bytes, most_threads, uses_fibers;
};

struct hiprt_variable {
    const char *name;
    void *address;
    uint64_t size;
    uint32_t is_constant; // the compiler's own, which the host cannot name
};

// The device code of one translation unit.
struct hiprt_module {
    uint32_t abi, wave_size, kernel_count, variable_count, needs_avx2;
    const char *id, *gpu;
    const struct hiprt_kernel *kernels;
    const struct hiprt_variable *variables;
};
