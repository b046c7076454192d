#include "graph_run/runtime/check/describe.h"

void describe_task(const struct pool_task *task, struct buffer *out)
{
    const struct work *work = task->work;
    if (task->plan)
        buffer_printf(out, "Node %u (the %s", task->step - 1, work_kind_name(work->kind));
    else
        buffer_printf(out, "The %s", work_kind_name(work->kind));
    if (work->kind == HIPRT_KERNEL)
        buffer_printf(out, " " NAME, work->kernel.code->name);
    buffer_printf(out, " from " SITE, work->site);
    if (task->plan)
        buffer_putc(out, ')');
}

void describe_allocation(const struct allocation *allocation, struct buffer *out)
{
    buffer_printf(out, "the %zu-byte ", allocation->size);
    if (allocation->origin == ORIGIN_CONSTANT)
        buffer_puts(out, "constant");
    else if (allocation->name)
        buffer_printf(out, "variable " NAME, allocation->name);
    else
        buffer_printf(out, "%sbuffer %s at " SITE_AND_CALLER,
                      allocation->memory == HIPRT_MEMORY_PINNED ? "host " : "",
                      allocation->origin == ORIGIN_REGISTERED ? "registered" : "allocated",
                      allocation->created_at);
}

void describe_address(uintptr_t address, struct buffer *out)
{
    struct allocation allocation = allocation_at(address_pointer(address));
    if (!allocation.self) {
        buffer_puts(out, "the same pageable host memory");
        return;
    }
    buffer_printf(out, "byte %zu of ", address - (uintptr_t)allocation.start);
    describe_allocation(&allocation, out);
}

const char *describe_access(const struct work *work, unsigned kind)
{
    static const char *const verbs[] = {"reads", "writes", "atomically reads", "atomically writes"};
    if (work && work->kind == HIPRT_ALLOCATE)
        return "allocates";
    if (work && work->kind == HIPRT_FREE)
        return "frees";
    return verbs[kind];
}
