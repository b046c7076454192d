// A common model of what GPU profilers record: for each process, the operations that its GPUs ran,
// its calls to the runtime, and the ranges of host code around those calls.
#pragma once

#include "common/base/map.h"
#include "common/base/names.h"
#include "common/json_stream/reader.h"

// For a kernel or call that has no name in the profile.
#define UNNAMED "(unnamed)"

enum profiler {
    PROFILER_PYTORCH,
    PROFILER_NSIGHT,
    PROFILER_ROCPROF,
    PROFILER_ROCPROF_V1,
    PROFILER_XLA,
};

enum op_kind {
    OP_KERNEL,
    OP_COPY,
    OP_FILL,
    OP_REPLAY, // a whole graph, where the profiler does not show its nodes
};

struct gpu_op {
    int64_t start_ns, end_ns;
    uint32_t correlation; // shared with its call, and with the rest of its graph; 0 if none
    uint32_t call;        // that launched it, or NO_INDEX
    name_id name;
    uint32_t shape; // a hash of its grid or size; 0 if unknown
    uint32_t stream;
    uint16_t device;
    uint8_t kind; // an enum op_kind
    bool is_in_graph : 1, is_pageable : 1, is_to_host : 1;
};

enum call_role {
    CALL_OTHER,
    CALL_LAUNCH,
    CALL_ASYNC_COPY,
    CALL_BLOCKING_COPY,
    CALL_SYNCHRONIZE,
    CALL_ALLOCATE, // or free
    CALL_GRAPH_LAUNCH,
    CALL_INSTANTIATE,
    CALL_BEGIN_CAPTURE,
    CALL_END_CAPTURE,
    CALL_OVERHEAD, // the profiler's own work
};

struct host_call {
    int64_t start_ns, end_ns;
    uint32_t correlation, thread;
    name_id name;
    uint32_t shape : 24;
    uint32_t role : 7; // an enum call_role
    bool has_ops : 1;
};

enum range_kind {
    RANGE_FRAME, // a Python function outside PyTorch: "train.py(12): step"
    RANGE_OPERATOR,
    RANGE_ANNOTATION,
    RANGE_KIND_COUNT,
};

// A range with no name is kept only because recording it took time: a library's Python function, or
// as an operator, an allocation that PyTorch's `profile_memory` saw.
struct host_range {
    int64_t start_ns, end_ns;
    uint32_t thread;
    name_id name : 30;
    uint32_t kind : 2;
};

struct gpu_model {
    uint16_t device;
    uint16_t node; // ROCm's number for it, which counts the CPUs too
    name_id name;
};

struct gpu_process {
    const char *path;
    enum profiler profiler;
    int64_t pid, rank; // -1 if unknown
    uint64_t key;      // tells the processes of one database apart
    bool is_rocm, has_stacks, has_shapes;
    bool has_node_numbers;       // its operations' devices are ROCm's nodes, not GPUs' numbers
    bool is_merged;              // its file also has other processes' calls
    bool is_csv;                 // other files may hold the rest of its records
    VEC(struct gpu_op) ops;      // by device, then in launch order
    VEC(struct host_call) calls; // by start
    VEC(struct host_range) ranges;
    VEC(struct gpu_model) models;
    bool has_unknown_kernels; // one was skipped, or has only a number for a name
    size_t untimed_records;   // skipped for a missing or invalid timestamp
};

struct recording {
    struct arena arena;
    struct names *names;
    int threads; // that a reader may use
    VEC(struct gpu_process *) processes;
    VEC(struct walk_problem) skipped;
    string_list separate_runs; // CSV files with one run's prefix, but over an hour apart
};

// How many of the process's calls begin by that time.
size_t gpu_process_calls_until(const struct gpu_process *process, int64_t time_ns);

// Reads files, and folders of them. Null if nothing could be read.
struct recording *recording_read(const string_list *paths, const struct trace_options *options,
                                 struct error *error);
void recording_free(struct recording *recording);
