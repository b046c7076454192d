#include "graph_run/runtime/graph/user_object.h"

#include "graph_run/runtime/core/handle.h"

enum {
    NO_DESTRUCTOR_SYNC = 1,
    MOVE_REFERENCES = 1,
};

struct user_object {
    size_t references;
    struct hiprt_host_call call;
    VEC(struct queue_ticket) uses;
};

static struct user_object *find(const void *handle)
{
    return handle_find(handle, HANDLE_USER_OBJECT);
}

static bool is_in_use(const struct user_object *object)
{
    VEC_EACH (use, &object->uses)
        if (!ticket_is_done(*use))
            return true;
    return false;
}

// As in AMD's runtime, the destructor runs at once unless a launch may still use the object.
static void destroy(struct user_object *object)
{
    if (is_in_use(object)) {
        struct work *work = NULL;
        work_for_host(&object->call, &work);
        struct queue_item *item = item_create(work);
        VEC_EACH (use, &object->uses)
            task_wait_for(&item->task, *use);
        device_adopt(caller.device, item);
    } else {
        VEC_EACH (use, &object->uses)
            ticket_wait(*use);
        object->call.function(object->call.data);
    }
    VEC_FREE(&object->uses);
    free(object);
}

// AMD's runtime ignores an object that has ended, and a release of more references than there are.
static void retain(const void *handle, size_t count)
{
    if (find(handle))
        find(handle)->references += count;
}

static void release(const void *handle, size_t count)
{
    struct user_object *object = find(handle);
    if (!object || count > object->references)
        return;
    object->references -= count;
    if (object->references)
        return;
    handle_destroy(handle);
    destroy(object);
}

void user_objects_share(const user_object_list *objects, user_object_list *sharer)
{
    VEC_EACH (reference, objects) {
        retain(reference->handle, reference->count);
        VEC_PUSH(sharer, *reference);
    }
}

void user_objects_release(user_object_list *objects, struct queue_ticket last_use)
{
    VEC_EACH (reference, objects) {
        struct user_object *object = find(reference->handle);
        if (object && ticket_is_done(last_use))
            ticket_wait(last_use); // so that the checks order the destructor after it
        else if (object)
            VEC_PUSH(&object->uses, last_use);
        release(reference->handle, reference->count);
    }
    VEC_FREE(objects);
}

static bool is_count(unsigned count)
{
    return count && count <= INT32_MAX;
}

EXPORT hipError_t hipUserObjectCreate(void **handle, void *data, void (*destructor)(void *),
                                      unsigned count, unsigned flags)
{
    API_CALL;
    REQUIRE_VALID(handle && destructor && is_count(count) && flags == NO_DESTRUCTOR_SYNC);
    struct user_object *object = memory_alloc(sizeof *object);
    *object = (struct user_object){.references = count, .call = {destructor, data}};
    *handle = handle_create(HANDLE_USER_OBJECT, object);
    return hipSuccess;
}

EXPORT hipError_t hipUserObjectRetain(void *handle, unsigned count)
{
    API_CALL;
    REQUIRE_VALID(handle && is_count(count));
    retain(handle, count);
    return hipSuccess;
}

EXPORT hipError_t hipUserObjectRelease(void *handle, unsigned count)
{
    API_CALL;
    REQUIRE_VALID(handle && is_count(count));
    release(handle, count);
    return hipSuccess;
}

// Adds an empty reference if the graph has none.
static struct user_reference *reference_to(void *handle, struct hip_graph *graph)
{
    VEC_EACH (reference, &graph->objects)
        if (reference->handle == handle)
            return reference;
    VEC_PUSH(&graph->objects, (struct user_reference){handle, 0});
    return VEC_LAST(&graph->objects);
}

EXPORT hipError_t hipGraphRetainUserObject(hipGraph_t graph_handle, void *handle, unsigned count,
                                           unsigned flags)
{
    API_CALL;
    struct hip_graph *graph = graph_find(graph_handle);
    REQUIRE_VALID(graph && handle && is_count(count) && flags <= MOVE_REFERENCES);
    if (flags != MOVE_REFERENCES)
        retain(handle, count);
    reference_to(handle, graph)->count += count;
    return hipSuccess;
}

EXPORT hipError_t hipGraphReleaseUserObject(hipGraph_t graph_handle, void *handle, unsigned count)
{
    API_CALL;
    struct hip_graph *graph = graph_find(graph_handle);
    REQUIRE_VALID(graph && handle && is_count(count));
    struct user_reference *reference = reference_to(handle, graph);
    size_t dropped = MIN(count, reference->count);
    reference->count -= dropped;
    release(handle, dropped);
    return hipSuccess;
}
