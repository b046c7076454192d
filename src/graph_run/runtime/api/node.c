// API calls that add nodes, and get and set their parameters in a graph or an executable graph.
#include "graph_run/runtime/core/transfer.h"
#include "graph_run/runtime/graph/exec.h"

static hipError_t work_for_copy_node(const struct hiprt_copy *copy, struct work **work)
{
    REQUIRE_VALID(copy && copy->extent.width && copy->extent.height && copy->extent.depth);
    return work_for_copy(copy, work);
}

// `parameters` is the kind's structure from client/neutral.h, or else the event or the pointer
// itself.
static hipError_t make_work(enum hiprt_kind kind, void *parameters, struct work **work)
{
    const struct hiprt_fill *fill = parameters;
    switch (kind) {
    case HIPRT_KERNEL:
        return work_for_kernel(parameters, work);
    case HIPRT_COPY:
        return work_for_copy_node(parameters, work);
    case HIPRT_FILL:
        REQUIRE_VALID(fill && fill->width && fill->height);
        return work_for_fill(fill, 1, 0, work);
    case HIPRT_HOST:
        return work_for_host(parameters, work);
    case HIPRT_RECORD:
    case HIPRT_WAIT:
        return work_for_event(kind, parameters, work);
    case HIPRT_ALLOCATE:
        return work_for_allocation(parameters, work);
    case HIPRT_FREE:
        return work_for_free_node(parameters, work);
    default:
        *work = work_create(kind, 0, NULL);
        return hipSuccess;
    }
}

int hiprt_add_node(const char *call, void *node_out, void *handle, const void *dependencies,
                   size_t count, enum hiprt_kind kind, void *parameters)
{
    API_CALL_NAMED(call);
    struct hip_graph *graph = graph_find(handle);
    const struct hip_graph *child = kind == HIPRT_CHILD ? graph_find(parameters) : NULL;
    struct work *work;
    REQUIRE_VALID(node_out && graph && graph_has_nodes(graph, dependencies, count));
    REQUIRE_VALID(kind != HIPRT_CHILD || child);
    REQUIRE(!child || !graph_has_memory_nodes(child), hipErrorNotSupported);
    TRY(make_work(kind, parameters, &work));
    work_prepare_for_graph(work);
    *(hipGraphNode_t *)node_out = graph_add(graph, work, child, dependencies, count)->handle;
    return hipSuccess;
}

int hiprt_get_node(void *handle, enum hiprt_kind kind, void *parameters)
{
    API_CALL;
    const struct hip_node *node = node_of_kind(handle, kind);
    REQUIRE_VALID(node && parameters);
    const struct work *work = node->work;
    if (kind == HIPRT_KERNEL)
        *(struct hiprt_launch *)parameters = work->kernel.launch;
    else if (kind == HIPRT_COPY)
        *(struct hiprt_copy *)parameters = work->copy.params;
    else if (kind == HIPRT_FILL)
        *(struct hiprt_fill *)parameters = work->fill.params;
    else if (kind == HIPRT_HOST)
        *(struct hiprt_host_call *)parameters = work->host;
    else if (kind == HIPRT_ALLOCATE)
        *(struct hiprt_reservation *)parameters = work->reservation;
    else if (kind == HIPRT_FREE)
        *(void **)parameters = work->allocation->start;
    else if (kind == HIPRT_CHILD)
        *(hipGraph_t *)parameters = node->child->handle;
    else
        *(hipEvent_t *)parameters = work->event;
    return hipSuccess;
}

static void replace_work(struct hip_node *node, struct work *work)
{
    work_release(node->work);
    node->work = work;
}

static hipError_t replace_child(struct hip_node *node, const struct hip_graph *child)
{
    REQUIRE_VALID(child);
    REQUIRE(!graph_has_memory_nodes(child), hipErrorNotSupported);
    node_set_child(node, child);
    return hipSuccess;
}

// New parameters leave a kernel node's attributes as they are.
static void keep_attributes(const struct work *old, void *parameters)
{
    if (old->kind == HIPRT_KERNEL && parameters)
        ((struct hiprt_launch *)parameters)->attributes = old->kernel.launch.attributes;
}

int hiprt_set_node(const char *call, void *handle, enum hiprt_kind kind, void *parameters)
{
    API_CALL_NAMED(call);
    struct hip_node *node = node_of_kind(handle, kind);
    struct work *work;
    REQUIRE_VALID(node);
    if (kind == HIPRT_CHILD)
        return replace_child(node, graph_find(parameters));
    keep_attributes(node->work, parameters);
    TRY(make_work(kind, parameters, &work));
    work_prepare_for_graph(work);
    replace_work(node, work);
    return hipSuccess;
}

int hiprt_hipGraphKernelNodeSetAttribute(void *handle, const struct hiprt_attributes *attributes)
{
    API_CALL;
    struct hip_node *node = node_of_kind(handle, HIPRT_KERNEL);
    struct work *work;
    REQUIRE_VALID(node);
    struct hiprt_launch launch = node->work->kernel.launch;
    launch.attributes = *attributes;
    TRY(work_for_kernel(&launch, &work));
    work->site = node->work->site;
    work->device = node->work->device;
    replace_work(node, work);
    return hipSuccess;
}

EXPORT hipError_t hipGraphKernelNodeCopyAttributes(hipGraphNode_t from, hipGraphNode_t to)
{
    API_CALL;
    struct hiprt_launch launch = {0};
    TRY(hiprt_get_node(from, HIPRT_KERNEL, &launch));
    return hiprt_hipGraphKernelNodeSetAttribute(to, &launch.attributes);
}

int hiprt_set_exec_node(const char *call, void *exec, void *node, enum hiprt_kind kind,
                        void *parameters)
{
    API_CALL_NAMED(call);
    struct work *work;
    uint32_t step = exec_step(exec_find(exec), node, kind);
    REQUIRE_VALID(step != NO_INDEX);
    keep_attributes(exec_find(exec)->plan->steps[step].work, parameters);
    hipError_t error = make_work(kind, parameters, &work);
    // AMD's runtime has one code here for all that can be wrong with a copy.
    REQUIRE_VALID(!error || kind != HIPRT_COPY || is_cuda());
    TRY(error);
    return exec_set_work(exec_find(exec), step, work);
}

int hiprt_hipGraphNodeGetType(void *handle, enum hiprt_kind *kind)
{
    API_CALL;
    REQUIRE_VALID(node_find(handle) && kind);
    *kind = node_find(handle)->work->kind;
    return hipSuccess;
}

EXPORT hipError_t hipGraphDestroyNode(hipGraphNode_t handle)
{
    API_CALL;
    struct hip_node *node = node_find(handle);
    REQUIRE_VALID(node);
    REQUIRE(node->work->kind < HIPRT_ALLOCATE, hipErrorNotSupported);
    node_destroy(node);
    return hipSuccess;
}

// --- Nodes whose parameter is one handle or pointer

#define ADD_PARAMETERS                                                                             \
    hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *dependencies,                    \
        size_t dependency_count
#define ADD(kind, parameters)                                                                      \
    hiprt_add_node(__func__, (void *)node, graph, (const void *)dependencies, dependency_count,    \
                   kind, parameters)

EXPORT hipError_t hipGraphAddEmptyNode(ADD_PARAMETERS)
{
    API_CALL;
    return ADD(HIPRT_EMPTY, NULL);
}

#define SIMPLE_NODE(Name, Getter, kind)                                                            \
    EXPORT hipError_t hipGraphAdd##Name##Node(ADD_PARAMETERS, void *parameter)                     \
    {                                                                                              \
        API_CALL;                                                                                  \
        return ADD(kind, parameter);                                                               \
    }                                                                                              \
    EXPORT hipError_t hipGraph##Name##Node##Getter(hipGraphNode_t node, void *parameter)           \
    {                                                                                              \
        return hiprt_get_node(node, kind, parameter);                                              \
    }
SIMPLE_NODE(ChildGraph, GetGraph, HIPRT_CHILD)
SIMPLE_NODE(MemFree, GetParams, HIPRT_FREE)
SIMPLE_NODE(EventRecord, GetEvent, HIPRT_RECORD)
SIMPLE_NODE(EventWait, GetEvent, HIPRT_WAIT)

ALIAS(hipDrvGraphAddMemFreeNode, hipGraphAddMemFreeNode);

#define EVENT_SETTERS(Name, kind)                                                                  \
    EXPORT hipError_t hipGraph##Name##NodeSetEvent(hipGraphNode_t node, hipEvent_t event)          \
    {                                                                                              \
        API_CALL;                                                                                  \
        return hiprt_set_node(__func__, node, kind, event);                                        \
    }                                                                                              \
    EXPORT hipError_t hipGraphExec##Name##NodeSetEvent(hipGraphExec_t exec, hipGraphNode_t node,   \
                                                       hipEvent_t event)                           \
    {                                                                                              \
        API_CALL;                                                                                  \
        return hiprt_set_exec_node(__func__, exec, node, kind, event);                             \
    }
EVENT_SETTERS(EventRecord, HIPRT_RECORD)
EVENT_SETTERS(EventWait, HIPRT_WAIT)

// --- The short forms of a copy node

// AMD's runtime is stricter here than in hipMemcpy: it rejects overlapping ranges.
static hipError_t plain_copy(void *to, const void *from, size_t size, hipMemcpyKind kind,
                             struct hiprt_copy *copy)
{
    uintptr_t a = (uintptr_t)to, b = (uintptr_t)from;
    REQUIRE_VALID(to && from);
    *copy = copy_of_bytes(to, from, size, kind);
    REQUIRE_VALID(is_cuda() || MAX(a, b) - MIN(a, b) >= size || !allocation_at(to).self ||
                  allocation_at(to).self != allocation_at(from).self);
    return hipSuccess;
}

// Defines the add, set and exec-set calls of one form. `conversion` fills `copy` from the
// parameters that follow it.
#define COPY_FORM(Form, conversion, ...)                                                           \
    EXPORT hipError_t hipGraphAddMemcpyNode##Form(ADD_PARAMETERS, __VA_ARGS__)                     \
    {                                                                                              \
        API_CALL;                                                                                  \
        struct hiprt_copy copy;                                                                    \
        TRY(conversion);                                                                           \
        return ADD(HIPRT_COPY, &copy);                                                             \
    }                                                                                              \
    EXPORT hipError_t hipGraphMemcpyNodeSetParams##Form(hipGraphNode_t node, __VA_ARGS__)          \
    {                                                                                              \
        API_CALL;                                                                                  \
        struct hiprt_copy copy;                                                                    \
        TRY(conversion);                                                                           \
        return hiprt_set_node(__func__, node, HIPRT_COPY, &copy);                                  \
    }                                                                                              \
    EXPORT hipError_t hipGraphExecMemcpyNodeSetParams##Form(hipGraphExec_t exec,                   \
                                                            hipGraphNode_t node, __VA_ARGS__)      \
    {                                                                                              \
        API_CALL;                                                                                  \
        struct hiprt_copy copy;                                                                    \
        TRY(conversion);                                                                           \
        return hiprt_set_exec_node(__func__, exec, node, HIPRT_COPY, &copy);                       \
    }
COPY_FORM(1D, plain_copy(to, from, size, kind, &copy), void *to, const void *from, size_t size,
          hipMemcpyKind kind)
COPY_FORM(ToSymbol, copy_of_symbol(true, symbol, offset, from, size, kind, &copy),
          const void *symbol, const void *from, size_t size, size_t offset, hipMemcpyKind kind)
COPY_FORM(FromSymbol, copy_of_symbol(false, symbol, offset, to, size, kind, &copy), void *to,
          const void *symbol, size_t size, size_t offset, hipMemcpyKind kind)
