#include "graph_run/runtime/check/fault.h"

#include "graph_run/runtime/check/describe.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/graph/plan.h"

// One instruction's mistake is one finding, however many threads and launches make it.
static bool begin(struct entry *entry, enum rule rule, const struct fault *fault, uint64_t what)
{
    const struct task *task = fault->task;
    *entry = (struct entry){.rule = rule};
    uint64_t key = key_mix(key_mix(task->work->site, (uintptr_t)fault->code), what);
    if (!journal_wants(rule, key_mix(key, task->plan ? task->plan->number : 0)))
        return false;
    entry->site = fault->code ? site_at(fault->code) : task->work->site;
    if (task->plan) {
        entry->graph = task->plan->number;
        entry->steps[entry->step_count++] = task->step;
    }
    describe_task(task, &entry->text);
    buffer_printf(&entry->text, " %s ", describe_deed(NULL, fault->kind));
    return true;
}

static void end(struct entry *entry, const struct fault *fault, const char *advice)
{
    if (fault->lane) {
        const uint32_t *thread = fault->lane->index, *block = thread + HIPRT_BLOCK_INDEX;
        buffer_printf(&entry->text,
                      ". The access is at " SITE ", in thread (%u, %u, %u) of block (%u, %u, %u)",
                      entry->site, thread[0], thread[1], thread[2], block[0], block[1], block[2]);
    }
    buffer_printf(&entry->text, ".%s", advice);
    journal_write_finding(entry);
}

static void put_misuse(const struct allocation *allocation, uintptr_t address, size_t size,
                       struct buffer *out)
{
    if (!allocation->self) {
        buffer_printf(out, "%zu bytes at %p, which is not memory that a device can reach", size,
                      address_pointer(address));
        return;
    }
    buffer_printf(out, "%zu byte%s at offset %td of ", size, size == 1 ? "" : "s",
                  (ptrdiff_t)(address - (uintptr_t)allocation->start));
    describe_allocation(allocation, out);
    if (!allocation_holds(allocation, address_pointer(address), size))
        return;
    if (allocation->freed_at)
        buffer_printf(out, ", which was freed at " SITE_AND_CALLER, allocation->freed_at);
    else
        buffer_puts(out, allocation->origin == ORIGIN_GRAPH ? ", whose allocation node has not run"
                                                            : ", which was freed");
}

void fault_in_task(const struct fault *fault, const struct allocation *allocation)
{
    bool is_stale = allocation->self &&
                    allocation_holds(allocation, address_pointer(fault->address), fault->size);
    struct entry entry;
    if (!begin(&entry, is_stale ? RULE_STALE_POINTER : RULE_OUT_OF_BOUNDS, fault,
               key_mix(allocation->made_at, fault->kind)))
        return;
    put_misuse(allocation, fault->address, fault->size, &entry.text);
    end(&entry, fault,
        is_stale && fault->task->plan
            ? " A graph keeps the addresses that it was made with: keep the buffer, or update the "
              "graph."
            : "");
}

void fault_in_shared_memory(const struct fault *fault, bool is_dynamic, size_t offset, size_t size)
{
    struct entry entry;
    if (!begin(&entry, RULE_OUT_OF_BOUNDS, fault, is_dynamic))
        return;
    buffer_printf(&entry.text,
                  "%zu bytes at offset %zu of the block's %zu bytes of %s shared memory",
                  fault->size, offset, size, is_dynamic ? "dynamic" : "static");
    end(&entry, fault, "");
}

void fault_in_host_memory(const struct task *task, bool is_written, site_id freed_at)
{
    struct fault fault = {.task = task, .kind = is_written ? HIPRT_WRITE : 0};
    struct entry entry;
    if (!begin(&entry, RULE_STALE_POINTER, &fault, is_written))
        return;
    if (freed_at)
        buffer_printf(&entry.text, "host memory that was freed at " SITE, freed_at);
    else
        buffer_puts(&entry.text, "a local variable of a function that has returned");
    end(&entry, &fault,
        " A graph keeps the address and not the data, so the memory must outlive it.");
}

void fault_in_shared_variable(const struct task *task, const struct allocation *variable)
{
    struct entry entry = {RULE_UNSUPPORTED, true, .site = task->work->site};
    if (!journal_wants(entry.rule, (uintptr_t)variable->start))
        return;
    describe_task(task, &entry.text);
    buffer_printf(&entry.text,
                  " uses the variable " NAME
                  " from a second device. Here all devices share one copy "
                  "of it, where GPUs have one each, so the results may differ.",
                  variable->name);
    journal_write_finding(&entry);
}

void report_call_fault(const struct allocation *allocation, uintptr_t address, size_t size,
                       bool is_written)
{
    bool is_stale = allocation_holds(allocation, address_pointer(address), size);
    struct entry entry = {is_stale ? RULE_STALE_POINTER : RULE_OUT_OF_BOUNDS,
                          .site = site_of_call(true)};
    if (!journal_wants(entry.rule, entry.site))
        return;
    buffer_printf(&entry.text, "`%s` at " SITE " failed, because it would %s ", call_name(),
                  entry.site, is_written ? "write" : "read");
    put_misuse(allocation, address, size, &entry.text);
    buffer_putc(&entry.text, '.');
    journal_write_finding(&entry);
}
