// A worker's state for one load or store instruction of the task that it runs.
#pragma once

#include "graph_run/runtime/check/race.h"
#include "graph_run/runtime/core/allocation.h"

enum traced_space {
    SPACE_NONE, // private or constant
    SPACE_STATIC_SHARED,
    SPACE_DYNAMIC_SHARED,
    SPACE_GLOBAL,
};

struct access_probe {
    void *code;    // the address of the instruction, or null outside a kernel
    unsigned kind; // all flags of enum hiprt_access
    bool is_in_use;

    // The memory that it last accessed.
    uintptr_t start, end;
    enum traced_space space;
    struct written_bytes *written; // or null

    // For trace.c.
    uint64_t record;             // the bits that all its records have; 0 until it is traced
    struct hiprt_window *window; // null if the kernel cannot extend a run
    struct shadow_page *page;    // of the run that its window extends, or null
    uint32_t claim;              // that run's, in the page
    bool is_listed;              // among the probes that have opened a run

    // For access_log.c.
    struct access_run {
        uintptr_t low, high;
        uint64_t thread, next_thread;
        size_t thread_bytes;
    } run;
    uintptr_t bitmap_page;
    uint32_t bitmap_range;
};
