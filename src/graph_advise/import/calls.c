// What a call to CUDA's runtime or driver, or to HIP, means for a capture, by its name.
#include "graph_advise/import/readers.h"

// The first row whose part is in the name decides.
static const struct {
    const char *part;
    enum call_role role, role_if_async;
} roles[] = {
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

enum call_role call_role_of(str name)
{
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (str_contains(name, roles[i].part))
            return str_contains(name, "Async") ? roles[i].role_if_async : roles[i].role;
    return CALL_OTHER;
}
