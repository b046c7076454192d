// Reads the traces of PyTorch's profiler (Kineto), from CUDA and ROCm. They are Chrome traces whose
// "cat" gives an event's kind. For the GPU's events, "pid" is the device and "tid" the stream.
#include "common/base/hash.h"
#include "common/formats/json.h"
#include "graph_advise/import/readers.h"

// The capitalised names are those of PyTorch 1.
static const struct event_category {
    str name;
    enum record_kind kind;
    uint8_t subkind; // an op_kind, call_role or range_kind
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

enum {
    // A record of RECORD_OTHER is a span of no known category, or else an allocation on the GPU
    // that its `process` numbers.
    UNKNOWN_SPAN = UINT16_MAX + 1,
    ON_HOST,
};

struct pytorch_job {
    const struct walk_file *files;
    struct names *names;
    struct import_result *outcomes;
};

struct pytorch_file {
    struct names *names;
    struct import_result *outcome;
    struct gpu_process *process;
    bool has_unknown_spans, has_pytorch_members;
    bool has_real_numbers;     // for its GPUs, from rocprofiler-sdk
    struct map memory_devices; // the GPUs on which it allocates
    uint16_t memory_device;    // one of them
};

static void *worker_begin(void *context)
{
    return ((struct pytorch_job *)context)->names;
}

static void do_nothing(void *state)
{
    (void)state;
}

// A call site is worth naming only if the user can change it.
static bool is_user_frame(str name)
{
    static const char *const libraries[] = {"<",       "nn.Module",     "torch/",      "torch\\",
                                            "triton/", "contextlib.py", "threading.py"};
    if (str_starts(name, "<ipython") || str_starts(name, "<stdin>"))
        return true;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (str_starts(name, libraries[i]))
            return false;
    str package = str_drop(name, str_find(name, "-packages"));
    return !str_starts(package, "-packages/torch/") && !str_starts(package, "-packages\\torch\\");
}

static void fill_record(struct gpu_record *record, const struct trace_event *event, uint8_t subkind,
                        name_id name)
{
    int64_t start_ns = event->start_ns, end_ns = 0;
    if (event->duration_ns < 0 || __builtin_add_overflow(start_ns, event->duration_ns, &end_ns))
        end_ns = INT64_MIN;
    uint32_t correlation = (uint32_t)event->correlation, tid = (uint32_t)event->tid;
    uint32_t shape = 0;
    if (event->extent.length)
        shape = (uint32_t)hash_key(event->extent);
    if (record->kind == RECORD_RANGE)
        record->range = (struct host_range){start_ns, end_ns, tid, NAME_BITS(name), subkind & 3U};
    else if (record->kind == RECORD_CALL)
        record->call = (struct host_call){
            start_ns, end_ns, correlation, tid, name, SHAPE_BITS(shape), ROLE_BITS(subkind), false};
    else
        record->op = (struct gpu_op){
            .start_ns = start_ns,
            .end_ns = end_ns,
            .correlation = correlation,
            .name = name,
            .shape = SHAPE_BITS(shape),
            .stream = tid,
            .device = (uint16_t)event->pid,
            .kind = subkind,
            .is_in_graph = event->graph > 0,
            .is_pageable = subkind == OP_COPY && str_contains(event->name, "Pageable"),
            .is_to_host = subkind == OP_COPY && str_contains(event->name, "toH"),
        };
}

static const struct event_category *find_category(str name)
{
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (str_equal(categories[i].name, name))
            return &categories[i];
    return NULL;
}

// A path such as C:\temp\run.py is valid JSON even unescaped. No frame has the control characters
// that it then decodes to.
static name_id intern_frame(struct names *names, str name)
{
    static const char controls[] = "\b\f\n\r\t", letters[] = "bfnrt";
    size_t plain = 0;
    while (plain < name.length && (uint8_t)name.data[plain] >= ' ')
        plain++;
    if (plain == name.length)
        return names_intern(names, name);
    struct buffer path = {0};
    for (size_t i = 0; i < name.length; i++) {
        const char *control = memchr(controls, name.data[i], strlen(controls));
        if (control)
            buffer_printf(&path, "\\%c", letters[control - controls]);
        else
            buffer_putc(&path, name.data[i]);
    }
    name_id id = names_intern(names, buffer_str(&path));
    buffer_free(&path);
    return id;
}

static bool convert_allocation(const struct trace_event *event, struct gpu_record *record)
{
    record->kind = RECORD_OTHER;
    record->process = ON_HOST;
    if (event->device >= 0)
        record->process = (uint16_t)event->device;
    record->range = (struct host_range){event->start_ns, event->start_ns, (uint32_t)event->tid,
                                        NAME_NONE, RANGE_OPERATOR};
    return str_is(event->name, "[memory]");
}

static bool convert(void *worker, const struct trace_event *event, void *result)
{
    struct gpu_record *record = result;
    if (event->phase == 'i')
        return convert_allocation(event, record);
    if (event->phase != 'X')
        return false;
    const struct event_category *category = find_category(event->category);
    if (!category) {
        record->kind = RECORD_OTHER;
        record->process = UNKNOWN_SPAN;
        return !str_is(event->category, "Trace"); // the span of the profiler's whole session
    }
    record->kind = category->kind;
    record->process = (uint32_t)event->pid;
    name_id name = NAME_NONE;
    if (category->kind != RECORD_RANGE || category->subkind != RANGE_FRAME)
        name = names_intern(worker, event->name);
    else if (is_user_frame(event->name))
        name = intern_frame(worker, event->name);
    fill_record(record, event, category->subkind, name);
    return true;
}

static void *file_begin(void *context, size_t index)
{
    struct pytorch_job *job = context;
    struct pytorch_file *file = memory_alloc(sizeof *file);
    *file = (struct pytorch_file){.names = job->names,
                                  .outcome = &job->outcomes[index],
                                  .process =
                                      gpu_process_create(job->files[index].path, PROFILER_PYTORCH)};
    return file;
}

static void add_other_record(struct pytorch_file *file, const struct gpu_record *record)
{
    if (record->process == UNKNOWN_SPAN) {
        file->has_unknown_spans = true;
        return;
    }
    gpu_process_add_range(file->process, record->range);
    if (record->process != ON_HOST) {
        file->memory_device = (uint16_t)record->process;
        map_put(&file->memory_devices, file->memory_device, 0);
    }
}

static void add_records(void *state, const void *records, size_t count)
{
    struct pytorch_file *file = state;
    struct gpu_process *process = file->process;
    for (size_t i = 0; i < count; i++) {
        const struct gpu_record *record = (const struct gpu_record *)records + i;
        gpu_process_add(process, record);
        if (record->kind == RECORD_CALL && record->call.role != CALL_OVERHEAD)
            gpu_process_set_pid(process, (int64_t)record->process);
        else if (record->kind == RECORD_RANGE && record->range.kind == RANGE_FRAME)
            process->has_stacks = true;
        else if (record->kind == RECORD_OTHER)
            add_other_record(file, record);
    }
}

static void read_devices(struct pytorch_file *file, const json_t *devices)
{
    struct arena arena = {0};
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        str name = str_from(json_member_text(device, "name", &arena));
        if (str_starts(name, "AMD"))
            file->process->is_rocm = true;
        gpu_process_add_model(file->process, json_member_count(device, "id"), 0,
                              names_intern(file->names, name));
    }
    arena_free(&arena);
}

static void read_member(void *state, str key, str text)
{
    struct pytorch_file *file = state;
    if (str_is(key, "record_shapes"))
        file->process->has_shapes = !str_is(text, "0");
    else if (str_is(key, "roctracer_version"))
        file->process->is_rocm = true;
    else if (str_starts(key, "rocprofiler"))
        file->has_real_numbers = true;
    if (!STR_IS_ANY(key, "schemaVersion", "deviceProperties", "distributedInfo"))
        return;
    file->has_pytorch_members = true;
    json_t *value = json_loadb(text.data, text.length, 0, NULL);
    if (str_is(key, "deviceProperties"))
        read_devices(file, value);
    else if (json_is_integer(json_object_get(value, "rank")))
        file->process->rank = json_member_count(value, "rank");
    json_decref(value);
}

// Whether a valid Chrome trace has spans, but no sign of PyTorch.
static bool is_from_another_tool(const struct pytorch_file *file)
{
    const struct gpu_process *process = file->process;
    bool has_records = process->ops.count || process->calls.count || process->ranges.count ||
                       process->untimed_records;
    return file->has_unknown_spans && !file->has_pytorch_members && !has_records;
}

// With roctracer, "pid" is a ROCm node, and node 0 is a CPU. The trace tells which GPU that is only
// if the process uses all that it sees, or allocates on a single one.
static void number_gpus(struct pytorch_file *file)
{
    struct gpu_process *process = file->process;
    uint16_t first = UINT16_MAX, last = 0;
    VEC_EACH (op, &process->ops) {
        first = MIN(first, op->device);
        last = MAX(last, op->device);
    }
    if (!process->is_rocm || file->has_real_numbers || !first || first > last ||
        !process->models.count)
        return;
    process->has_node_numbers = true;
    VEC_EACH (model, &process->models) {
        if (process->models.count == last - first + 1U)
            model->node = (uint16_t)(first + model->device);
        else if (first == last && file->memory_devices.count == 1 &&
                 model->device == file->memory_device)
            model->node = first;
    }
}

static void file_end(void *state, const struct trace_outcome *outcome)
{
    struct pytorch_file *file = state;
    struct import_result result = {0};
    struct buffer reason = {0};
    if (outcome->status == TRACE_UNRELATED) {
        buffer_printf(&reason, "%s; " SUPPORTED_PROFILES, outcome->reason);
        result.is_unrelated = !file->has_pytorch_members;
    } else if (outcome->status != TRACE_READ) {
        buffer_puts(&reason, outcome->reason);
    } else if (is_from_another_tool(file)) {
        buffer_puts(&reason, "this Chrome trace has no events of PyTorch's profiler. For "
                             "a compiler's trace, use `kernkit analyze`. " SUPPORTED_PROFILES);
        result.is_unrelated = true;
    }
    if (reason.length) {
        result.reason = strndup(reason.data, reason.length);
        gpu_process_free(file->process);
    } else {
        number_gpus(file);
        result.process = file->process;
    }
    *file->outcome = result;
    buffer_free(&reason);
    map_free(&file->memory_devices);
    free(file);
}

void pytorch_read(const struct walk_file *files, size_t count, struct names *names,
                  const struct trace_options *options, struct import_result *outcomes)
{
    struct pytorch_job job = {files, names, outcomes};
    const struct trace_client client = {
        .context = &job,
        .record_size = sizeof(struct gpu_record),
        .worker_begin = worker_begin,
        .worker_end = do_nothing,
        .convert = convert,
        .file_begin = file_begin,
        .records = add_records,
        .member = read_member,
        .document_end = do_nothing,
        .file_end = file_end,
    };
    trace_read(files, count, &client, options);
}
