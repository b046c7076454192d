// The interface between kernkit, the programs that it compiles, and hiprt, its HIP runtime for the
// CPU. docs/dev/graph-internals.md gives an overview.
#pragma once

#include <stdint.h>

// Environment variables that the runtime reads.
#define HIPRT_DEVICES_VARIABLE "KERNKIT_DEVICES"
#define HIPRT_THREADS_VARIABLE "KERNKIT_THREADS"
#define HIPRT_CHECK_VARIABLE "KERNKIT_GRAPH_CHECK"     // "1" turns the checks on
#define HIPRT_GPU_VARIABLE "KERNKIT_GRAPH_GPU"         // the GPU that kernels must target
#define HIPRT_JOURNAL_VARIABLE "KERNKIT_GRAPH_JOURNAL" // a folder, with a file per process

#define HIPRT_DEFAULT_GPU "gfx90a"
#define HIPRT_DEFAULT_NVIDIA_GPU "sm_75" // as for nvcc 13

// In place of GPU code, the host half of an object holds this prefix and the module's id.
#define HIPRT_MODULE_PREFIX "kernkit-module-"

// In a finding's text, these marks enclose a site's id and a mangled name.
#define HIPRT_SITE_MARK "\001"
#define HIPRT_NAME_MARK "\002"
// After a site's id, this asks for the line that called the site's function as well.
#define HIPRT_CALLER_MARK "+"

enum {
    HIPRT_ABI = 3, // the version of the layouts below
    HIPRT_MAX_DEVICES = 64,
    HIPRT_MAX_THREADS = 256,
    HIPRT_SHARED_BYTES = 160 * 1024, // each for a block's static and dynamic part
    HIPRT_INLINE_WINDOWS = 1024,
    HIPRT_MAX_INLINE_ACCESS = 256, // larger accesses always call the runtime
    HIPRT_VARIABLE_GAP = 256,      // unused bytes after a device variable
};

// Offsets of the x coordinates in hiprt_lane.index. y and z follow each.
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

// Flags that describe a memory access. A plain read has none.
enum hiprt_access {
    HIPRT_WRITE = 1,
    HIPRT_ATOMIC = 2,
    HIPRT_ACCESS_KIND = HIPRT_WRITE | HIPRT_ATOMIC, // the others matter only to races

    HIPRT_VOLATILE = 4,
    HIPRT_SYNCHRONIZES = HIPRT_ATOMIC | HIPRT_VOLATILE,
    HIPRT_OBSERVES = 8, // an atomic or volatile access whose result the thread uses
    HIPRT_UPDATES = 16, // a write that depends on the old value
    HIPRT_GUESS = 32, // a plain read that only spares the thread a write, so it may be out of date
    HIPRT_BULK = 64,  // a copy of a whole object, whose padding has no value
    HIPRT_LITERAL = 128, // a write of the same number each time, as in `found = true`
};

// What one load or store instruction may do without calling the runtime. It may access the `count`
// addresses from `low` on. And in a kernel without fibers it may extend a run: access `next` and
// advance it by its size, if next <= last and next == origin + size * the thread's index in the
// grid.
struct hiprt_window {
    uintptr_t next, origin, last, low, count;
};

// A non-canonical address, for a window that has no run.
#define HIPRT_NOWHERE ((uintptr_t)0x5A5A << 48)

// Runs all threads of a block, or only the thread in `lane` if the kernel uses fibers.
typedef void hiprt_entry(const void *arguments, struct hiprt_lane *lane,
                         struct hiprt_window *windows);

struct hiprt_parameter {
    uint32_t offset, size;
};

struct hiprt_kernel {
    const char *name;
    hiprt_entry *fast, *checked;
    const struct hiprt_parameter *parameters;
    uint32_t parameter_count, argument_bytes, shared_bytes, max_threads, uses_fibers;
};

struct hiprt_variable {
    const char *name;
    void *address; // on the first device
    uint64_t size;
    uint32_t is_constant;     // compiler-generated, so the host cannot name it
    uint32_t holds_addresses; // its initial value does
};

// The device code of one translation unit.
struct hiprt_module {
    uint32_t abi, wave_size, kernel_count, variable_count, needs_avx2;
    const char *id, *gpu;
    const struct hiprt_kernel *kernels;
    const struct hiprt_variable *variables;
};
