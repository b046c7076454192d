// The readers of the profilers' formats, and their shared helpers. A reader adds processes to the
// recording, or fails with an error that gives the cause without the path.
#pragma once

#include "common/base/quantity.h"
#include "graph_advise/import/recording.h"

struct import_result {
    struct gpu_process *process; // null on failure
    const char *reason;          // which the caller frees
    bool is_unrelated;           // the file is no profile at all
};

// Reads all of PyTorch's traces together, so that they share the threads. The caller adds the
// resulting processes to the recording.
void pytorch_read(const struct walk_file *files, size_t count, struct names *names,
                  const struct trace_options *options, struct import_result *outcomes);

bool nsight_read(struct recording *recording, const struct walk_file *file, struct error *error);
bool rocprof_json_read(struct recording *recording, const struct walk_file *file,
                       struct error *error);

// Each CSV file is read as a process. rocprof_csv_join then merges those of one run.
bool rocprof_csv_recognizes(str head);
bool rocprof_csv_read(struct recording *recording, const struct walk_file *file,
                      struct error *error);
void rocprof_csv_join(struct recording *recording);

struct gpu_process *gpu_process_create(const char *path, enum profiler profiler);
void gpu_process_free(struct gpu_process *process);

// Frees the processes from `first` on.
void recording_truncate(struct recording *recording, size_t first);

// A record with an invalid timestamp is only counted, in `untimed_records`.
void gpu_process_add_op(struct gpu_process *process, struct gpu_op op);
void gpu_process_add_call(struct gpu_process *process, struct host_call call);
void gpu_process_add_range(struct gpu_process *process, struct host_range range);

// Records the process id of a call, and sets `is_merged` if it differs from the previous one.
void gpu_process_set_pid(struct gpu_process *process, int64_t pid);

// Sorts the records, classifies the calls, and links each operation to the call that launched it.
void gpu_process_link(struct gpu_process *process, const struct names *names);

// The `shape` of a grid, or of a size in bytes.
static inline uint32_t hash_shape(int64_t x, int64_t y, int64_t z)
{
    uint64_t factor = UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((((uint64_t)x * factor + (uint64_t)y) * factor + (uint64_t)z) * factor >> 32);
}

// Gives a copy the name that PyTorch would, from rocprofv3's "MEMORY_COPY_HOST_TO_DEVICE".
void rocprof_name_copy(struct gpu_op *op, str direction, struct names *names);

// Truncates an id to the width of `name` in struct host_range.
#define NAME_BITS(id) ((id) & 0x3FFFFFFFU)

#define SUPPORTED_PROFILES                                                                         \
    "kernkit reads the traces of PyTorch's profiler (`export_chrome_trace`), Nsight Systems "      \
    "(`nsys export --type sqlite`) and rocprofv3 (`--output-format json` or `csv`)"
