// API calls for contexts. On AMD's GPUs a context is only a name for its device, so it is never
// destroyed. Each thread has a stack of them.
#include "graph_run/runtime/core/handle.h"
#include "graph_run/runtime/core/hip.h"

static void *contexts[HIPRT_MAX_DEVICES]; // each handle leads to its own element
static _Thread_local VEC(void *) stack;

static void *context_of(int device)
{
    if (!contexts[device])
        contexts[device] = handle_create(HANDLE_CONTEXT, (void *)&contexts[device]);
    return contexts[device];
}

static void pop(void)
{
    if (stack.count > 1)
        stack.count--;
    else
        VEC_FREE(&stack);
}

EXPORT hipError_t hipCtxPushCurrent(void *context)
{
    API_CALL;
    void **element = (void **)handle_find(context, HANDLE_CONTEXT);
    REQUIRE(element, hipErrorInvalidContext);
    caller.device = (int)(element - contexts);
    VEC_PUSH(&stack, context);
    return hipSuccess;
}

// As in AMD's runtime, the current device stays.
EXPORT hipError_t hipCtxPopCurrent(void **context)
{
    API_CALL;
    REQUIRE(stack.count, hipErrorInvalidContext);
    if (context)
        *context = *VEC_LAST(&stack);
    pop();
    return hipSuccess;
}

EXPORT hipError_t hipCtxCreate(void **context, unsigned flags, int ordinal)
{
    API_CALL;
    (void)flags;
    REQUIRE_VALID(context && is_device(ordinal));
    *context = context_of(ordinal);
    return hipCtxPushCurrent(*context);
}

EXPORT hipError_t hipCtxDestroy(void *context)
{
    API_CALL;
    REQUIRE_VALID(handle_find(context, HANDLE_CONTEXT));
    if (stack.count && *VEC_LAST(&stack) == context)
        pop();
    return hipSuccess;
}

EXPORT hipError_t hipCtxSetCurrent(void *context)
{
    API_CALL;
    REQUIRE(!context || handle_find(context, HANDLE_CONTEXT), hipErrorInvalidContext);
    pop();
    return context ? hipCtxPushCurrent(context) : hipSuccess;
}

EXPORT hipError_t hipCtxGetCurrent(void **context)
{
    API_CALL;
    REQUIRE_VALID(context);
    *context = context_of(caller.device);
    return hipSuccess;
}
