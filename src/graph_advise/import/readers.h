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

typedef bool format_reader(struct recording *recording, const struct walk_file *file,
                           struct error *error);

format_reader database_read, nsight_report_read, rocprof_json_read, rocprof_v1_json_read;
format_reader xla_json_read, xplane_read;

// Each CSV file is read as a process. rocprof_csv_join then merges those of one run, and skips a
// run that has a damaged file.
bool rocprof_csv_recognizes(str head);
format_reader rocprof_csv_read;
void rocprof_csv_join(struct recording *recording);

// Whether a file is named like those of rocprofv3's runs; and its path up to that name's suffix.
bool rocprof_csv_has_run_name(const char *path);
str rocprof_csv_run_prefix(const char *path);

// Lists a file that gives no process.
void recording_skip(struct recording *recording, const char *path, const char *reason);

struct gpu_process *gpu_process_create(const char *path, enum profiler profiler);
void gpu_process_free(struct gpu_process *process);

// Frees the processes from `first` on.
void recording_truncate(struct recording *recording, size_t first);

enum record_kind {
    RECORD_OP,
    RECORD_CALL,
    RECORD_RANGE,
    RECORD_OTHER, // for the reader's own use
};

// What a thread makes of an event or a row, until it is that record's turn to be added.
struct gpu_record {
    enum record_kind kind;
    uint64_t process;
    union {
        struct gpu_op op;
        struct host_call call;
        struct host_range range;
    };
};

typedef VEC(struct gpu_record) record_list;

// A record with an invalid timestamp is only counted, in `untimed_records`.
void gpu_process_add(struct gpu_process *process, const struct gpu_record *record);
void gpu_process_add_op(struct gpu_process *process, struct gpu_op op);
void gpu_process_add_call(struct gpu_process *process, struct host_call call);
void gpu_process_add_range(struct gpu_process *process, struct host_range range);

void gpu_process_add_model(struct gpu_process *process, int64_t device, int64_t node, name_id name);

// Records the process id of a call, and sets `is_merged` if it differs from the previous one.
void gpu_process_set_pid(struct gpu_process *process, int64_t pid);

void gpu_process_sort_calls(struct gpu_process *process);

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

// Makes a call or a range, by its domain, such as "HIP_RUNTIME_API". False for any other domain.
bool rocprof_host_record(struct gpu_record *record, struct host_call call, str domain);

// Sets the kind and name of an operation of the older rocprof. False if it does no work.
bool rocprof_v1_name_op(struct gpu_op *op, str name, struct names *names);

// Adds the GPUs that a file beside the process's own lists, if there is one.
void agents_read_beside(struct gpu_process *process, struct names *names);

// Adds the GPUs in the output of rocminfo, given a field at a time.
struct rocminfo {
    struct gpu_process *process;
    struct names *names;
    name_id model;
    int64_t node;
};

void rocminfo_add(struct rocminfo *info, str field, str value);

// These truncate to the width of a member of struct host_range or struct host_call.
#define NAME_BITS(id) ((id) & 0x3FFFFFFFU)
#define SHAPE_BITS(shape) ((shape) & 0xFFFFFFU)
#define ROLE_BITS(role) ((role) & 0x7FU)

#define SUPPORTED_PROFILES                                                                         \
    "kernkit reads the traces of PyTorch's profiler (`export_chrome_trace`), JAX, Nsight "         \
    "Systems, "                                                                                    \
    "rocprofv3 and rocprof"
