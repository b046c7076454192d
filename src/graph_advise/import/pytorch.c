// The traces of PyTorch's profiler (Kineto), from CUDA and ROCm: Chrome traces whose "cat" says
// what an event is. For the GPU's events "pid" is the device and "tid" the stream.
#include "common/base/hash.h"
#include "common/formats/json.h"
#include "graph_advise/import/readers.h"

enum record_kind {
    RECORD_OP,
    RECORD_CALL,
    RECORD_RANGE,
    RECORD_FOREIGN, // a span of no known category
};

// The capitalised names are those of PyTorch 1.
static const struct category {
    str name;
    enum record_kind kind;
    uint8_t detail;
} categories[] = {
#define NAMED(literal) {literal, sizeof(literal) - 1}
    {NAMED("python_function"), RECORD_RANGE, RANGE_FRAME},
    {NAMED("cpu_op"), RECORD_RANGE, RANGE_OPERATOR},
    {NAMED("cuda_runtime"), RECORD_CALL, CALL_OTHER},
    {NAMED("kernel"), RECORD_OP, OP_KERNEL},
    {NAMED("cuda_driver"), RECORD_CALL, CALL_OTHER},
    {NAMED("gpu_memcpy"), RECORD_OP, OP_COPY},
    {NAMED("gpu_memset"), RECORD_OP, OP_FILL},
    {NAMED("user_annotation"), RECORD_RANGE, RANGE_ANNOTATION},
    {NAMED("overhead"), RECORD_CALL, CALL_OVERHEAD},
    {NAMED("Kernel"), RECORD_OP, OP_KERNEL},
    {NAMED("Memcpy"), RECORD_OP, OP_COPY},
    {NAMED("Memset"), RECORD_OP, OP_FILL},
    {NAMED("Runtime"), RECORD_CALL, CALL_OTHER},
    {NAMED("Operator"), RECORD_RANGE, RANGE_OPERATOR},
#undef NAMED
};

struct record {
    enum record_kind kind;
    uint32_t pid;
    union {
        struct gpu_op op;
        struct host_call call;
        struct host_range range;
    };
};

struct job {
    const struct walk_file *files;
    struct names *names;
    struct read_outcome *outcomes;
};

struct file {
    struct names *names;
    struct read_outcome *outcome;
    struct gpu_process *process;
    bool has_foreign_spans, has_own_members;
};

static void *worker_begin(void *context)
{
    return ((struct job *)context)->names;
}

static void do_nothing(void *state)
{
    (void)state;
}

// A call site is worth naming only if the user can change it.
static bool is_own_frame(str name)
{
    static const char *const libraries[] = {"<",       "nn.Module",     "torch/",
                                            "triton/", "contextlib.py", "threading.py"};
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (str_starts(name, libraries[i]))
            return str_starts(name, "<ipython") || str_starts(name, "<stdin>");
    return !str_contains(name, "-packages/torch/");
}

static void fill_record(struct record *record, const struct trace_event *event, uint8_t detail,
                        name_id name)
{
    int64_t start_ns = event->start_ns, end_ns = 0;
    if (event->duration_ns < 0 || __builtin_add_overflow(start_ns, event->duration_ns, &end_ns))
        end_ns = INT64_MIN;
    uint32_t correlation = (uint32_t)event->correlation, tid = (uint32_t)event->tid;
    uint32_t shape = event->extent.length ? (uint32_t)hash_key(event->extent) : 0;
    if (record->kind == RECORD_RANGE)
        record->range = (struct host_range){start_ns, end_ns, tid, NAME_BITS(name), detail & 3U};
    else if (record->kind == RECORD_CALL)
        record->call =
            (struct host_call){start_ns, end_ns, correlation, shape, tid, name, detail, false};
    else
        record->op = (struct gpu_op){
            .start_ns = start_ns,
            .end_ns = end_ns,
            .correlation = correlation,
            .name = name,
            .shape = shape,
            .stream = tid,
            .device = (uint16_t)event->pid,
            .kind = detail,
            .is_in_graph = event->graph > 0,
            .is_pageable = detail == OP_COPY && str_contains(event->name, "Pageable"),
            .is_to_host = detail == OP_COPY && str_contains(event->name, "toH"),
        };
}

static bool convert(void *worker, const struct trace_event *event, void *result)
{
    if (event->phase != 'X')
        return false;
    struct record *record = result;
    const struct category *category = categories;
    while (category < categories + COUNT_OF(categories) &&
           !str_equal(category->name, event->category))
        category++;
    record->kind = category < categories + COUNT_OF(categories) ? category->kind : RECORD_FOREIGN;
    if (record->kind == RECORD_FOREIGN)
        return !str_is(event->category, "Trace");
    bool is_frame = record->kind == RECORD_RANGE && category->detail == RANGE_FRAME;
    record->pid = (uint32_t)event->pid;
    fill_record(record, event, category->detail,
                is_frame && !is_own_frame(event->name) ? NAME_NONE
                                                       : names_intern(worker, event->name));
    return true;
}

static void *file_begin(void *context, size_t index)
{
    struct job *job = context;
    struct file *file = memory_alloc(sizeof *file);
    *file = (struct file){.names = job->names,
                          .outcome = &job->outcomes[index],
                          .process = gpu_process_create(job->files[index].path, PROFILER_PYTORCH)};
    return file;
}

static void take_records(void *state, const void *records, size_t count)
{
    struct file *file = state;
    struct gpu_process *process = file->process;
    for (const struct record *record = records; count--; record++) {
        if (record->kind == RECORD_OP) {
            gpu_process_add_op(process, record->op);
        } else if (record->kind == RECORD_CALL) {
            gpu_process_add_call(process, record->call);
            if (record->call.role != CALL_OVERHEAD) {
                process->is_merged |= process->pid >= 0 && process->pid != record->pid;
                process->pid = record->pid;
            }
        } else if (record->kind == RECORD_RANGE) {
            process->has_stacks |= record->range.kind == RANGE_FRAME;
            if (record->range.name)
                gpu_process_add_range(process, record->range);
        } else {
            file->has_foreign_spans = true;
        }
    }
}

static void take_devices(struct file *file, const json_t *devices)
{
    struct arena arena = {0};
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        str name = str_from(json_member_text(device, "name", &arena));
        file->process->is_rocm |= str_starts(name, "AMD");
        VEC_PUSH(&file->process->models,
                 (struct gpu_model){(uint16_t)json_member_count(device, "id"),
                                    names_intern(file->names, name)});
    }
    arena_free(&arena);
}

static void take_member(void *state, str key, str text)
{
    struct file *file = state;
    if (!STR_IS_ANY(key, "schemaVersion", "deviceProperties", "distributedInfo"))
        return;
    file->has_own_members = true;
    json_t *value = json_loadb(text.data, text.length, 0, NULL);
    if (str_is(key, "deviceProperties"))
        take_devices(file, value);
    else if (json_is_integer(json_object_get(value, "rank")))
        file->process->rank = json_member_count(value, "rank");
    json_decref(value);
}

static void file_end(void *state, const struct trace_outcome *outcome)
{
    struct file *file = state;
    const struct gpu_process *process = file->process;
    struct buffer reason = {0};
    bool is_foreign = file->has_foreign_spans && !file->has_own_members && !process->ops.count &&
                      !process->calls.count && !process->ranges.count && !process->untimed;
    if (outcome->status == TRACE_UNRELATED)
        buffer_printf(&reason, "%s; " PROFILES_READ, outcome->reason);
    else if (outcome->status != TRACE_READ)
        buffer_puts(&reason, outcome->reason);
    else if (is_foreign)
        buffer_puts(&reason, "this Chrome trace has none of the events of PyTorch's profiler. For "
                             "a compiler's trace, use `kernkit analyze`. " PROFILES_READ);
    *file->outcome = (struct read_outcome){
        .process = reason.length ? NULL : file->process,
        .reason = reason.length ? strndup(reason.data, reason.length) : NULL,
        .is_unrelated = (outcome->status == TRACE_READ && is_foreign) ||
                        (outcome->status == TRACE_UNRELATED && !file->has_own_members),
    };
    if (reason.length)
        gpu_process_free(file->process);
    buffer_free(&reason);
    free(file);
}

void pytorch_read(const struct walk_file *files, size_t count, struct names *names,
                  const struct trace_options *options, struct read_outcome *outcomes)
{
    struct job job = {files, names, outcomes};
    const struct trace_client client = {
        .context = &job,
        .record_size = sizeof(struct record),
        .worker_begin = worker_begin,
        .worker_end = do_nothing,
        .convert = convert,
        .file_begin = file_begin,
        .records = take_records,
        .member = take_member,
        .document_end = do_nothing,
        .file_end = file_end,
    };
    trace_read(files, count, &client, options);
}
