// A handle has a slot's number in its low half, and in its high half how often the slot was used.
#include "graph_run/runtime/core/handle.h"

#include "common/base/vec.h"

struct slot {
    void *object;
    enum handle_kind kind;
    uint32_t generation;
};

static VEC(struct slot) slots;
static index_list unused;

void *handle_create(enum handle_kind kind, void *object)
{
    if (!unused.count) {
        VEC_PUSH(&unused, (uint32_t)slots.count);
        VEC_PUSH(&slots, (struct slot){0});
    }
    uint32_t number = unused.items[--unused.count];
    struct slot *slot = &slots.items[number];
    *slot = (struct slot){object, kind, slot->generation + 1};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed
    return (void *)((uintptr_t)slot->generation << 32 | number);
}

void handle_destroy(const void *handle)
{
    uint32_t number = (uint32_t)(uintptr_t)handle;
    slots.items[number].object = NULL;
    VEC_PUSH(&unused, number);
}

void *handle_find(const void *handle, enum handle_kind kind)
{
    uint32_t number = (uint32_t)(uintptr_t)handle;
    if (number >= slots.count)
        return NULL;
    const struct slot *slot = &slots.items[number];
    return slot->kind == kind && slot->generation == (uintptr_t)handle >> 32 ? slot->object : NULL;
}
