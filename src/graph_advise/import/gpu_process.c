// Collects a process's records, and links them up once all are there.
#include "graph_advise/import/readers.h"

// Late in this century, counted from 1970. Any two times then have a difference.
#define LATEST_TIME_NS INT64_C(4000000000000000000)

struct gpu_process *gpu_process_create(const char *path, enum profiler profiler)
{
    struct gpu_process *process = memory_alloc(sizeof *process);
    *process = (struct gpu_process){.path = path,
                                    .profiler = profiler,
                                    .pid = -1,
                                    .rank = -1,
                                    .is_rocm = profiler == PROFILER_ROCPROF};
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

static bool admit(struct gpu_process *process, int64_t start_ns, int64_t end_ns)
{
    bool is_possible = start_ns > -MAX_DURATION_NS && start_ns < LATEST_TIME_NS &&
                       end_ns >= start_ns && end_ns <= start_ns + MAX_DURATION_NS;
    process->untimed += !is_possible;
    return is_possible;
}

void gpu_process_add_op(struct gpu_process *process, struct gpu_op op)
{
    op.call = NO_INDEX;
    // CUPTI gives 0 for both times of an operation that it could not time.
    if (admit(process, op.start_ns, op.start_ns || op.end_ns ? op.end_ns : -1))
        VEC_PUSH(&process->ops, op);
}

void gpu_process_add_call(struct gpu_process *process, struct host_call call)
{
    if (admit(process, call.start_ns, call.end_ns))
        VEC_PUSH(&process->calls, call);
}

void gpu_process_add_range(struct gpu_process *process, struct host_range range)
{
    if (admit(process, range.start_ns, range.end_ns))
        VEC_PUSH(&process->ranges, range);
}

static int calls_by_start(const void *a, const void *b)
{
    const struct host_call *first = a, *second = b;
    int order = COMPARE(first->start_ns, second->start_ns);
    return order ? order : COMPARE(first->correlation, second->correlation);
}

static int ops_by_start(const void *a, const void *b)
{
    const struct gpu_op *first = a, *second = b;
    int order = COMPARE(first->start_ns, second->start_ns);
    return order ? order : COMPARE(first->stream, second->stream);
}

static int ops_by_correlation(const void *a, const void *b)
{
    const struct gpu_op *first = a, *second = b;
    int order = COMPARE(first->correlation, second->correlation);
    return order ? order : ops_by_start(a, b);
}

static int ops_by_device_and_start(const void *a, const void *b)
{
    const struct gpu_op *first = a, *second = b;
    return first->device != second->device ? first->device - second->device : ops_by_start(a, b);
}

static int ops_by_device_and_correlation(const void *a, const void *b)
{
    const struct gpu_op *first = a, *second = b;
    return first->device != second->device ? first->device - second->device
                                           : ops_by_correlation(a, b);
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
            process->is_rocm |= str_starts(name, "hip");
        }
        call->role = (uint8_t)role;
    }
    map_free(&roles);
}

static size_t first_op_with(const struct gpu_process *process, uint32_t correlation)
{
    size_t low = 0, high = process->ops.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (process->ops.items[middle].correlation < correlation)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Of two calls with one id, such as the runtime's and the driver's inside it, the first holds.
static void join_call(struct gpu_process *process, uint32_t index)
{
    struct host_call *call = &process->calls.items[index];
    for (size_t i = first_op_with(process, call->correlation); i < process->ops.count; i++) {
        struct gpu_op *op = &process->ops.items[i];
        if (op->correlation != call->correlation)
            break;
        call->has_ops = true;
        if (op->call != NO_INDEX)
            break;
        op->call = index;
        op->shape = op->shape ? op->shape : call->shape;
        op->is_in_graph |= call->role == CALL_GRAPH_LAUNCH;
    }
}

// A copy can be two operations, but three under one id are the nodes of a graph.
static void mark_unseen_graphs(struct gpu_process *process)
{
    struct gpu_op *ops = process->ops.items;
    for (size_t i = 0; i + 2 < process->ops.count; i++)
        if (ops[i].correlation && ops[i].correlation == ops[i + 2].correlation &&
            ops[i].call == NO_INDEX)
            ops[i].is_in_graph = ops[i + 1].is_in_graph = ops[i + 2].is_in_graph = true;
}

// Profilers number the calls as they are made, which also orders operations whose calls they
// missed. Threads can swap neighbours, but no more.
static bool ids_follow_the_host(const struct gpu_process *process)
{
    size_t swaps = 0;
    uint32_t last_call = 0;
    VEC_EACH (op, &process->ops) {
        if (!op->correlation)
            return false;
        swaps += op->call < last_call;
        last_call = op->call == NO_INDEX ? last_call : op->call;
    }
    return swaps * 4 <= process->ops.count;
}

// Most lists come in order, and sorting one takes as much memory again.
static void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
    }
}
#define SORT(vec, compare) sort((vec)->items, (vec)->count, sizeof *(vec)->items, compare)

void gpu_process_link(struct gpu_process *process, const struct names *names)
{
    SORT(&process->calls, calls_by_start);
    SORT(&process->ops, ops_by_correlation);
    assign_roles(process, names);
    for (uint32_t i = 0; i < process->calls.count; i++)
        if (process->calls.items[i].correlation)
            join_call(process, i);
    mark_unseen_graphs(process);
    SORT(&process->ops,
         ids_follow_the_host(process) ? ops_by_device_and_correlation : ops_by_device_and_start);
}
