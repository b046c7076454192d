// CUDA's calls for the attributes of kernels, of their launches and of their nodes.
#include "graph_run/runtime/core/module.h"
#include "graph_run/runtime/cuda/cuda.h"
#include "graph_run/runtime/graph/capture.h"

// --- A kernel's attributes

CUDA_CALL(FuncGetAttributes)(struct cudaFuncAttributes *attributes, const void *function)
{
    API_CALL;
    struct hiprt_function found;
    REQUIRE_VALID(attributes);
    TRY(hiprt_hipFuncGetAttributes(&found, function));
    int version = module_device().major * 10 + module_device().minor;
    *attributes = (struct cudaFuncAttributes){
        .sharedSizeBytes = found.shared_bytes,
        .maxThreadsPerBlock = found.max_threads,
        .ptxVersion = version,
        .binaryVersion = version,
        .maxDynamicSharedSizeBytes =
            (int)module_kernel(function)->shared_limit - (int)found.shared_bytes,
    };
    return hipSuccess;
}

CUDA_CALL(FuncSetAttribute)(const void *function, enum cudaFuncAttribute attribute, int value)
{
    API_CALL;
    struct hiprt_function found;
    TRY(hiprt_hipFuncGetAttributes(&found, function));
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
        REQUIRE_VALID(value >= cudaSharedmemCarveoutDefault &&
                      value <= cudaSharedmemCarveoutMaxShared);
        return hipSuccess;
    }
    REQUIRE_VALID(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0);
    size_t limit = found.shared_bytes + (size_t)value;
    REQUIRE_VALID(limit <= module_shared_limit());
    module_set_shared_limit(function, limit);
    return hipSuccess;
}

// --- Launches

static hipError_t set_attribute(struct hiprt_attributes *attributes, cudaLaunchAttributeID id,
                                const cudaLaunchAttributeValue *value)
{
    const struct cudaAccessPolicyWindow *window = &value->accessPolicyWindow;
    if (id == cudaLaunchAttributeCooperative)
        attributes->cooperative = value->cooperative;
    else if (id == cudaLaunchAttributePriority)
        attributes->priority = value->priority;
    else if (id == cudaLaunchAttributeAccessPolicyWindow)
        attributes->policy =
            (struct hiprt_access_policy){window->base_ptr, window->num_bytes, window->hitRatio,
                                         (int)window->hitProp, (int)window->missProp};
    else
        REQUIRE_VALID(id == cudaLaunchAttributeIgnore);
    return hipSuccess;
}

CUDA_CALL(LaunchKernelExC)(const cudaLaunchConfig_t *config, const void *function, void **arguments)
{
    API_CALL;
    REQUIRE_VALID(config && (config->attrs || !config->numAttrs));
    struct hiprt_launch launch = {.function = function,
                                  .grid = config->gridDim,
                                  .block = config->blockDim,
                                  .shared_bytes = config->dynamicSmemBytes,
                                  .arguments = arguments};
    for (unsigned i = 0; i < config->numAttrs; i++)
        TRY(set_attribute(&launch.attributes, config->attrs[i].id, &config->attrs[i].val));
    struct work *work;
    TRY(work_for_kernel(&launch, &work));
    return capture_or_run(config->stream, work, NULL);
}

CUDA_CALL(LaunchCooperativeKernel)(const void *function, dim3 grid, dim3 block, void **arguments,
                                   size_t shared_bytes, cudaStream_t stream)
{
    API_CALL;
    cudaLaunchAttribute cooperative = {.id = cudaLaunchAttributeCooperative, .val.cooperative = 1};
    cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, &cooperative, 1};
    return hiprt_cudaLaunchKernelExC(&config, function, arguments);
}

// --- Nodes

CUDA_CALL(GraphKernelNodeGetAttribute)(hipGraphNode_t node, cudaLaunchAttributeID id,
                                       cudaLaunchAttributeValue *value)
{
    API_CALL;
    struct hiprt_launch launch;
    REQUIRE_VALID(value);
    TRY(hiprt_get_node(node, HIPRT_KERNEL, &launch));
    const struct hiprt_access_policy *policy = &launch.attributes.policy;
    if (id == cudaLaunchAttributeCooperative)
        value->cooperative = launch.attributes.cooperative;
    else if (id == cudaLaunchAttributePriority)
        value->priority = launch.attributes.priority;
    else if (id == cudaLaunchAttributeAccessPolicyWindow)
        value->accessPolicyWindow = (struct cudaAccessPolicyWindow){
            policy->start, policy->size, policy->hit_ratio, (enum cudaAccessProperty)policy->on_hit,
            (enum cudaAccessProperty)policy->on_miss};
    else
        return fail(hipErrorInvalidValue);
    return hipSuccess;
}

CUDA_CALL(GraphKernelNodeSetAttribute)(hipGraphNode_t node, cudaLaunchAttributeID id,
                                       const cudaLaunchAttributeValue *value)
{
    API_CALL;
    struct hiprt_launch launch;
    REQUIRE_VALID(value);
    TRY(hiprt_get_node(node, HIPRT_KERNEL, &launch));
    TRY(set_attribute(&launch.attributes, id, value));
    return hiprt_hipGraphKernelNodeSetAttribute(node, &launch.attributes);
}

// HIP's call takes the two in the other order.
CUDA_CALL(GraphKernelNodeCopyAttributes)(hipGraphNode_t to, hipGraphNode_t from)
{
    API_CALL;
    struct hiprt_launch launch;
    TRY(hiprt_get_node(from, HIPRT_KERNEL, &launch));
    return hiprt_hipGraphKernelNodeSetAttribute(to, &launch.attributes);
}
