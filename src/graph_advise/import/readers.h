// What the readers share. Each adds processes to the recording, or else nothing, and then gives the
// cause without the path.
#pragma once

#include "common/base/quantity.h"
#include "graph_advise/import/recording.h"

struct read_outcome {
    struct gpu_process *process; // null on failure
    const char *reason;          // which the caller frees
    bool is_unrelated;           // the file is no profile at all
};

// PyTorch's traces, all at once, so that they share the threads. The processes are not yet added.
void pytorch_read(const struct walk_file *files, size_t count, struct names *names,
                  const struct trace_options *options, struct read_outcome *outcomes);

bool nsight_read(struct recording *recording, const struct walk_file *file, struct error *error);
bool rocprof_json_read(struct recording *recording, const struct walk_file *file,
                       struct error *error);

// A process for each file, until rocprof_csv_join puts together those of one run.
bool rocprof_csv_recognizes(str head);
bool rocprof_csv_read(struct recording *recording, const struct walk_file *file,
                      struct error *error);
void rocprof_csv_join(struct recording *recording);

struct gpu_process *gpu_process_create(const char *path, enum profiler profiler);
void gpu_process_free(struct gpu_process *process);

// Frees the processes from `first` on.
void recording_truncate(struct recording *recording, size_t first);

// Each only counts a record whose times are impossible.
void gpu_process_add_op(struct gpu_process *process, struct gpu_op op);
void gpu_process_add_call(struct gpu_process *process, struct host_call call);
void gpu_process_add_range(struct gpu_process *process, struct host_range range);

// The order of the lists, the roles of the calls, and which call launched which operation.
void gpu_process_link(struct gpu_process *process, const struct names *names);

enum call_role call_role_of(str name);

// For `shape`.
static inline uint32_t shape_of(int64_t x, int64_t y, int64_t z)
{
    uint64_t factor = UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((((uint64_t)x * factor + (uint64_t)y) * factor + (uint64_t)z) * factor >> 32);
}

// Gives a copy the name that PyTorch would, from rocprofv3's "MEMORY_COPY_HOST_TO_DEVICE".
void rocprof_name_copy(struct gpu_op *op, str direction, struct names *names);

#define NAME_BITS(id) ((id) & 0x3FFFFFFFU)

#define PROFILES_READ                                                                              \
    "kernkit reads the traces of PyTorch's profiler (`export_chrome_trace`), Nsight Systems "      \
    "(`nsys export --type sqlite`) and rocprofv3 (`--output-format json` or `csv`)"
