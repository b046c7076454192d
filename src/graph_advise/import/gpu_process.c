// Collects a process's records, and links its operations to its calls once all are read.
#include "graph_advise/import/readers.h"

// The year 2096. Below this, the difference of two times cannot overflow.
#define MAX_TIME_NS INT64_C(4000000000000000000)

struct gpu_process *gpu_process_create(const char *path, enum profiler profiler)
{
    struct gpu_process *process = memory_alloc(sizeof *process);
    *process = (struct gpu_process){.path = path,
                                    .profiler = profiler,
                                    .pid = -1,
                                    .rank = -1,
                                    .is_rocm = profiler == PROFILER_ROCPROF ||
                                               profiler == PROFILER_ROCPROF_V1};
    return process;
}

void gpu_process_free(struct gpu_process *process)
{
    VEC_FREE(&process->ops);
    VEC_FREE(&process->calls);
    VEC_FREE(&process->ranges);
    VEC_FREE(&process->models);
    free(process);
}

static bool is_valid_time(int64_t start_ns, int64_t end_ns)
{
    return start_ns > -MAX_DURATION_NS && start_ns < MAX_TIME_NS && end_ns >= start_ns &&
           end_ns <= start_ns + MAX_DURATION_NS;
}

void gpu_process_add_op(struct gpu_process *process, struct gpu_op op)
{
    op.call = NO_INDEX;
    // CUPTI gives 0 for both times of an operation that it could not time.
    if ((op.start_ns || op.end_ns) && is_valid_time(op.start_ns, op.end_ns)) {
        VEC_PUSH(&process->ops, op);
        return;
    }
    process->untimed_records++;
    process->has_unknown_kernels |= op.kind == OP_KERNEL || op.kind == OP_REPLAY;
}

void gpu_process_add_call(struct gpu_process *process, struct host_call call)
{
    if (is_valid_time(call.start_ns, call.end_ns))
        VEC_PUSH(&process->calls, call);
    else
        process->untimed_records++;
}

void gpu_process_add_range(struct gpu_process *process, struct host_range range)
{
    if (is_valid_time(range.start_ns, range.end_ns))
        VEC_PUSH(&process->ranges, range);
    else
        process->untimed_records++;
}

void gpu_process_add(struct gpu_process *process, const struct gpu_record *record)
{
    if (record->kind == RECORD_OP)
        gpu_process_add_op(process, record->op);
    else if (record->kind == RECORD_CALL)
        gpu_process_add_call(process, record->call);
    else if (record->kind == RECORD_RANGE)
        gpu_process_add_range(process, record->range);
}

void gpu_process_add_model(struct gpu_process *process, int64_t device, int64_t node, name_id name)
{
    VEC_PUSH(&process->models, (struct gpu_model){(uint16_t)device, (uint16_t)node, name});
}

void gpu_process_set_pid(struct gpu_process *process, int64_t pid)
{
    if (process->pid >= 0 && process->pid != pid)
        process->is_merged = true;
    process->pid = pid;
}

static int calls_by_start(const void *a, const void *b)
{
    const struct host_call *first = a, *second = b;
    if (first->start_ns != second->start_ns)
        return COMPARE(first->start_ns, second->start_ns);
    return COMPARE(first->correlation, second->correlation);
}

static int ops_by_start(const void *a, const void *b)
{
    const struct gpu_op *first = a, *second = b;
    if (first->start_ns != second->start_ns)
        return COMPARE(first->start_ns, second->start_ns);
    return COMPARE(first->stream, second->stream);
}

static int ops_by_correlation(const void *a, const void *b)
{
    const struct gpu_op *first = a, *second = b;
    if (first->correlation != second->correlation)
        return COMPARE(first->correlation, second->correlation);
    return ops_by_start(a, b);
}

static int ops_by_device_and_start(const void *a, const void *b)
{
    const struct gpu_op *first = a, *second = b;
    if (first->device != second->device)
        return COMPARE(first->device, second->device);
    return ops_by_start(a, b);
}

static int ops_by_device_and_correlation(const void *a, const void *b)
{
    const struct gpu_op *first = a, *second = b;
    if (first->device != second->device)
        return COMPARE(first->device, second->device);
    return ops_by_correlation(a, b);
}

// The role of a call to CUDA's runtime or driver, or to HIP. The first row whose `part` is in the
// function's name applies.
static const struct {
    const char *part;
    enum call_role role, role_if_async;
} call_roles[] = {
    {"GraphLaunch", CALL_GRAPH_LAUNCH, CALL_GRAPH_LAUNCH},
    {"GraphInstantiate", CALL_INSTANTIATE, CALL_INSTANTIATE},
    {"BeginCapture", CALL_BEGIN_CAPTURE, CALL_BEGIN_CAPTURE},
    {"EndCapture", CALL_END_CAPTURE, CALL_END_CAPTURE},
    {"Graph", CALL_OTHER, CALL_OTHER}, // such as cudaGraphAddMemcpyNode
    {"LaunchHostFunc", CALL_OTHER, CALL_OTHER},
    {"Launch", CALL_LAUNCH, CALL_LAUNCH},
    {"Synchronize", CALL_SYNCHRONIZE, CALL_SYNCHRONIZE},
    {"StreamQuery", CALL_SYNCHRONIZE, CALL_SYNCHRONIZE},
    {"Memset", CALL_BLOCKING_COPY, CALL_OTHER},
    {"Memcpy", CALL_BLOCKING_COPY, CALL_ASYNC_COPY},
    {"Malloc", CALL_ALLOCATE, CALL_OTHER}, // allocation in stream order can be captured
    {"MemAlloc", CALL_ALLOCATE, CALL_OTHER},
    {"MemCreate", CALL_ALLOCATE, CALL_OTHER},
    {"MemMap", CALL_ALLOCATE, CALL_OTHER},
    {"MemSetAccess", CALL_ALLOCATE, CALL_OTHER},
    {"MemUnmap", CALL_ALLOCATE, CALL_OTHER},
    {"MemRelease", CALL_ALLOCATE, CALL_OTHER},
    {"HostAlloc", CALL_ALLOCATE, CALL_OTHER},
    {"HostRegister", CALL_ALLOCATE, CALL_OTHER},
    {"HostUnregister", CALL_ALLOCATE, CALL_OTHER},
    {"Free", CALL_ALLOCATE, CALL_OTHER},
};

static enum call_role call_role_of(str name)
{
    for (size_t i = 0; i < COUNT_OF(call_roles); i++)
        if (str_contains(name, call_roles[i].part))
            return str_contains(name, "Async") ? call_roles[i].role_if_async : call_roles[i].role;
    return CALL_OTHER;
}

static void assign_roles(struct gpu_process *process, const struct names *names)
{
    struct map roles = {0};
    VEC_EACH (call, &process->calls) {
        if (call->role == CALL_OVERHEAD)
            continue;
        uint32_t role = map_get(&roles, call->name);
        if (role == MAP_ABSENT) {
            str name = names_text(names, call->name);
            role = map_get_or_put(&roles, call->name, call_role_of(name));
            if (str_starts(name, "hip"))
                process->is_rocm = true;
        }
        call->role = ROLE_BITS(role);
    }
    map_free(&roles);
}

// The first operation whose correlation id is at least that. Calls mostly come in the order of
// their ids, so `hint`, the previous result, is tried first, and then the one after it.
static size_t first_op_with(const struct gpu_process *process, uint32_t correlation, size_t hint)
{
    const struct gpu_op *ops = process->ops.items;
    size_t low = 0, high = process->ops.count;
    for (size_t i = hint - MIN(hint, 1); i < MIN(hint + 2, high); i++) {
        if (ops[i].correlation < correlation)
            low = i + 1;
        else
            high = i;
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ops[middle].correlation < correlation)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// If two calls share a correlation id, such as the runtime's and the driver's inside it, the
// operations are linked to the first.
static void link_call(struct gpu_process *process, uint32_t index, size_t first_op)
{
    struct host_call *call = &process->calls.items[index];
    for (size_t i = first_op; i < process->ops.count; i++) {
        struct gpu_op *op = &process->ops.items[i];
        if (op->correlation != call->correlation)
            break;
        call->has_ops = true;
        if (op->call != NO_INDEX)
            break;
        op->call = index;
        if (!op->shape)
            op->shape = call->shape;
        if (call->role == CALL_GRAPH_LAUNCH)
            op->is_in_graph = true;
    }
}

// A copy can be two operations, but three with one correlation id are the nodes of a graph.
static void mark_graphs_without_calls(struct gpu_process *process)
{
    struct gpu_op *ops = process->ops.items;
    for (size_t i = 0; i + 2 < process->ops.count; i++)
        if (ops[i].correlation && ops[i].correlation == ops[i + 2].correlation &&
            ops[i].call == NO_INDEX)
            ops[i].is_in_graph = ops[i + 1].is_in_graph = ops[i + 2].is_in_graph = true;
}

// Profilers assign correlation ids as calls are made, so the ids also order operations whose calls
// were not recorded. A few inversions are tolerated, because threads race for the next id.
static bool ids_are_in_launch_order(const struct gpu_process *process)
{
    size_t swaps = 0;
    uint32_t last_call = 0;
    VEC_EACH (op, &process->ops) {
        if (!op->correlation)
            return false;
        if (op->call == NO_INDEX)
            continue;
        if (op->call < last_call)
            swaps++;
        last_call = op->call;
    }
    return swaps * 4 <= process->ops.count;
}

// Most lists are already sorted, and qsort would allocate a copy of them.
static inline void sort_if_needed(void *items, size_t count, size_t size,
                                  int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
    }
}
#define SORT_IF_NEEDED(vec, compare)                                                               \
    sort_if_needed((vec)->items, (vec)->count, sizeof *(vec)->items, compare)

void gpu_process_sort_calls(struct gpu_process *process)
{
    SORT_IF_NEEDED(&process->calls, calls_by_start);
}

size_t gpu_process_calls_until(const struct gpu_process *process, int64_t time_ns)
{
    size_t low = 0, high = process->calls.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (process->calls.items[middle].start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Nothing changes unless each kernel's node is a known GPU. A copy between two of the host's nodes
// is dropped.
static void renumber_nodes(struct gpu_process *process)
{
    struct map devices = {0};
    VEC_EACH (model, &process->models)
        map_put(&devices, model->node, model->device);
    bool is_known = devices.count > 0;
    VEC_EACH (op, &process->ops) {
        if (op->kind != OP_KERNEL || map_get(&devices, op->device) != MAP_ABSENT)
            continue;
        is_known = false;
        // Node 0 is a CPU, so these are the GPUs' own numbers.
        if (!op->device)
            process->has_node_numbers = false;
    }
    if (is_known) {
        size_t kept = 0;
        VEC_EACH (op, &process->ops) {
            uint32_t device = map_get(&devices, op->device);
            op->device = (uint16_t)device;
            if (device != MAP_ABSENT)
                process->ops.items[kept++] = *op;
        }
        process->ops.count = kept;
        process->has_node_numbers = false;
    }
    map_free(&devices);
}

void gpu_process_link(struct gpu_process *process, const struct names *names)
{
    if (process->has_node_numbers)
        renumber_nodes(process);
    gpu_process_sort_calls(process);
    SORT_IF_NEEDED(&process->ops, ops_by_correlation);
    assign_roles(process, names);
    size_t first_op = 0;
    for (uint32_t i = 0; i < process->calls.count; i++) {
        uint32_t correlation = process->calls.items[i].correlation;
        if (!correlation)
            continue;
        first_op = first_op_with(process, correlation, first_op);
        link_call(process, i, first_op);
    }
    mark_graphs_without_calls(process);
    if (ids_are_in_launch_order(process))
        SORT_IF_NEEDED(&process->ops, ops_by_device_and_correlation);
    else
        SORT_IF_NEEDED(&process->ops, ops_by_device_and_start);
}
