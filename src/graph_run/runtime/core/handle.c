// A handle holds a slot's index in its low 32 bits, and the slot's generation in its high 32 bits.
#include "graph_run/runtime/core/handle.h"

#include "common/base/vec.h"

struct handle_slot {
    void *object;
    enum handle_kind kind;
    uint32_t generation;
};

static VEC(struct handle_slot) slots;
static index_list free_slots;

void *handle_create(enum handle_kind kind, void *object)
{
    if (!free_slots.count) {
        VEC_PUSH(&free_slots, (uint32_t)slots.count);
        VEC_PUSH(&slots, (struct handle_slot){0});
    }
    uint32_t index = *VEC_LAST(&free_slots);
    free_slots.count--;
    struct handle_slot *slot = &slots.items[index];
    *slot = (struct handle_slot){object, kind, slot->generation + 1};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a handle is never dereferenced
    return (void *)((uintptr_t)slot->generation << 32 | index);
}

void handle_destroy(const void *handle)
{
    uint32_t index = (uint32_t)(uintptr_t)handle;
    slots.items[index].object = NULL;
    VEC_PUSH(&free_slots, index);
}

void *handle_find(const void *handle, enum handle_kind kind)
{
    uint32_t index = (uint32_t)(uintptr_t)handle;
    if (index >= slots.count)
        return NULL;
    const struct handle_slot *slot = &slots.items[index];
    if (slot->kind != kind || slot->generation != (uintptr_t)handle >> 32)
        return NULL;
    return slot->object;
}
