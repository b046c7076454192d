#include "graph_run/runtime/graph/user_object.h"

#include "graph_run/runtime/core/handle.h"

enum {
    NO_DESTRUCTOR_SYNC = 1,
    MOVE_REFERENCES = 1,
};

struct user_object {
    void *handle;
    size_t references, own_references; // all, and those that no graph holds
    struct hiprt_host_call call;
    VEC(struct queue_ticket) uses;
};

static void release(struct user_object *object, size_t count)
{
    object->references -= count;
    if (object->references)
        return;
    struct work *work = NULL;
    work_for_host(&object->call, &work);
    struct queue_item *item = item_create(work);
    VEC_EACH (use, &object->uses)
        task_wait_for(&item->task, *use);
    device_adopt(caller.device, item);
    handle_destroy(object->handle);
    VEC_FREE(&object->uses);
    free(object);
}

void user_objects_share(const user_object_list *objects, user_object_list *sharer)
{
    VEC_EACH (object, objects) {
        (*object)->references++;
        VEC_PUSH(sharer, *object);
    }
}

void user_objects_release(user_object_list *objects, struct queue_ticket last_use)
{
    VEC_EACH (object, objects) {
        if (!ticket_is_done(last_use))
            VEC_PUSH(&(*object)->uses, last_use);
        release(*object, 1);
    }
    VEC_FREE(objects);
}

EXPORT hipError_t hipUserObjectCreate(void **handle, void *data, void (*destroy)(void *),
                                      unsigned count, unsigned flags)
{
    API_CALL;
    REQUIRE_VALID(handle && destroy && count && count <= INT32_MAX && flags == NO_DESTRUCTOR_SYNC);
    struct user_object *object = memory_alloc(sizeof *object);
    *handle = handle_create(HANDLE_USER_OBJECT, object);
    *object = (struct user_object){
        .handle = *handle, .references = count, .own_references = count, .call = {destroy, data}};
    return hipSuccess;
}

EXPORT hipError_t hipUserObjectRetain(void *handle, unsigned count)
{
    API_CALL;
    struct user_object *object = handle_find(handle, HANDLE_USER_OBJECT);
    REQUIRE_VALID(object && count && count <= INT32_MAX);
    object->references += count;
    object->own_references += count;
    return hipSuccess;
}

EXPORT hipError_t hipUserObjectRelease(void *handle, unsigned count)
{
    API_CALL;
    struct user_object *object = handle_find(handle, HANDLE_USER_OBJECT);
    REQUIRE_VALID(object && count && count <= object->own_references);
    object->own_references -= count;
    release(object, count);
    return hipSuccess;
}

EXPORT hipError_t hipGraphRetainUserObject(hipGraph_t graph_handle, void *handle, unsigned count,
                                           unsigned flags)
{
    API_CALL;
    struct hip_graph *graph = graph_find(graph_handle);
    struct user_object *object = handle_find(handle, HANDLE_USER_OBJECT);
    REQUIRE_VALID(graph && object && count && count <= INT32_MAX);
    REQUIRE_VALID(!flags || (flags == MOVE_REFERENCES && count <= object->own_references));
    if (flags)
        object->own_references -= count;
    else
        object->references += count;
    for (unsigned i = 0; i < count; i++)
        VEC_PUSH(&graph->objects, object);
    return hipSuccess;
}

EXPORT hipError_t hipGraphReleaseUserObject(hipGraph_t graph_handle, void *handle, unsigned count)
{
    API_CALL;
    struct hip_graph *graph = graph_find(graph_handle);
    struct user_object *object = handle_find(handle, HANDLE_USER_OBJECT);
    REQUIRE_VALID(graph && object && count);
    size_t dropped = 0;
    for (size_t i = graph->objects.count; i--;) {
        if (dropped < count && graph->objects.items[i] == object) {
            graph->objects.items[i] = graph->objects.items[--graph->objects.count];
            dropped++;
        }
    }
    release(object, dropped);
    return hipSuccess;
}
