#include "graph_run/runtime/check/launch_trace.h"

#include "graph_run/runtime/check/describe.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/graph/order.h"
#include "graph_run/runtime/graph/plan.h"

enum {
    // Instructions are numbered from 1. Any further ones share this number, and have no line.
    OTHER_INSTRUCTION = RECORD_INSTRUCTION >> RECORD_INSTRUCTION_SHIFT,
    MAX_THREAD_BITS = 63 - RECORD_THREAD_SHIFT,
};

static _Atomic uint64_t last_serial;

static struct launch_trace *create_trace(const struct pool_task *task)
{
    const struct kernel_work *kernel = &task->work->kernel;
    struct hiprt_size size = kernel->launch.block;
    struct launch_trace *launch = memory_zeroed(1, sizeof *launch);
    launch->task = task;
    launch->serial = ++last_serial;
    launch->block_threads = size.x * size.y * size.z;
    unsigned bits = 1;
    while (bits < MAX_THREAD_BITS &&
           (UINT64_C(1) << bits) / launch->block_threads < kernel->block_count)
        bits++;
    launch->thread_mask = (UINT64_C(1) << bits) - 1;
    launch->time_shift = RECORD_THREAD_SHIFT + bits;
    if (bits < MAX_THREAD_BITS)
        launch->max_time = MIN(UINT64_MAX >> launch->time_shift, UINT32_MAX);
    return launch;
}

struct launch_trace *launch_trace_of(struct pool_task *task)
{
    struct launch_trace *launch = task->trace;
    if (launch)
        return launch;
    struct launch_trace *created = create_trace(task);
    bool is_first = atomic_compare_exchange_strong(&task->trace, &launch, created);
    if (is_first)
        return created;
    free(created);
    return launch;
}

uint64_t launch_trace_record(struct launch_trace *launch, const struct access_probe *probe)
{
    spin_lock(&launch->lock);
    uint32_t id = map_get_or_put(&launch->instruction_ids, (uintptr_t)probe->code,
                                 launch->instructions.count);
    if (id == launch->instructions.count)
        VEC_PUSH(&launch->instructions, (struct traced_instruction){probe->code, probe->kind});
    spin_unlock(&launch->lock);
    uint64_t record = (uint64_t)MIN(id + 1, OTHER_INSTRUCTION) << RECORD_INSTRUCTION_SHIFT;
    if (probe->kind & HIPRT_SYNCHRONIZES)
        record |= RECORD_SYNCHRONIZES;
    return record;
}

void launch_trace_release(struct launch_trace *launch, uint64_t block, uint32_t time)
{
    if (!launch->release_times) {
        spin_lock(&launch->lock);
        if (!launch->release_times)
            launch->release_times =
                memory_zeroed(launch->task->work->kernel.block_count, sizeof(uint32_t));
        spin_unlock(&launch->lock);
    }
    atomic_store_explicit(&launch->release_times[block], time, memory_order_release);
}

// --- Findings

// Its code is null if the record cannot name it.
static struct traced_instruction instruction_of(struct launch_trace *launch, uint64_t record)
{
    struct traced_instruction instruction = {0};
    size_t number = (record & RECORD_INSTRUCTION) >> RECORD_INSTRUCTION_SHIFT;
    spin_lock(&launch->lock);
    if (number != OTHER_INSTRUCTION)
        instruction = launch->instructions.items[number - 1];
    spin_unlock(&launch->lock);
    return instruction;
}

static struct journal_finding finding_at(struct launch_trace *launch, enum rule rule,
                                         uint64_t record)
{
    void *code = instruction_of(launch, record).code;
    return finding_for_task(rule, launch->task, code ? site_at(code) : launch->task->work->site);
}

static uint64_t thread_of(const struct launch_trace *launch, uint64_t record)
{
    return record >> RECORD_THREAD_SHIFT & launch->thread_mask;
}

static void put_place(struct located_access access, struct buffer *out)
{
    if (access.space == SPACE_GLOBAL)
        describe_address(access.address, out);
    else
        buffer_printf(out, "byte %zu of %s shared memory", (size_t)access.address,
                      access.space == SPACE_STATIC_SHARED ? "static" : "dynamic");
}

static void put_access(struct launch_trace *launch, uint64_t record, struct buffer *out)
{
    struct traced_instruction instruction = instruction_of(launch, record);
    uint64_t thread = thread_of(launch, record);
    describe_thread(&launch->task->work->kernel.launch, thread / launch->block_threads,
                    (uint32_t)(thread % launch->block_threads), out);
    if (instruction.code)
        buffer_printf(out, " %s it at " SITE, describe_access(NULL, instruction.kind),
                      site_at(instruction.code));
    else
        buffer_puts(out, " accesses it");
}

// One launch site gets one finding of a rule: an unrolled loop would repeat it otherwise.
static uint64_t key_of(const struct launch_trace *launch)
{
    const struct work *work = launch->task->work;
    return key_mix((uintptr_t)work->kernel.code, work->site);
}

void launch_trace_report_race(struct launch_trace *launch, uint64_t earlier,
                              struct located_access access)
{
    if (launch->has_race)
        return;
    bool had_race = atomic_exchange(&launch->has_race, true);
    if (had_race || !journal_should_report(RULE_KERNEL_RACE, key_of(launch)))
        return;
    struct journal_finding finding = finding_at(launch, RULE_KERNEL_RACE, access.record);
    buffer_puts(&finding.text, " has a race on ");
    put_place(access, &finding.text);
    buffer_puts(&finding.text, ": ");
    put_access(launch, earlier, &finding.text);
    buffer_puts(&finding.text, ", and ");
    put_access(launch, access.record, &finding.text);
    if (thread_of(launch, earlier) / launch->block_threads ==
        thread_of(launch, access.record) / launch->block_threads)
        buffer_puts(&finding.text, ". Put a `__syncthreads` between them, or use atomics.");
    else
        buffer_puts(&finding.text, ". Blocks run in any order: use atomics, or two kernels.");
    journal_write_finding(&finding);
}

void launch_trace_report_gap(struct launch_trace *launch, const char *reason)
{
    if (launch->has_gap)
        return;
    launch->has_gap = true;
    if (!journal_should_report(RULE_UNCHECKED, key_of(launch)))
        return;
    struct journal_finding finding = {
        .rule = RULE_UNCHECKED, .is_warning = true, .site = launch->task->work->site};
    describe_task(launch->task, &finding.text);
    buffer_printf(&finding.text,
                  " was only partly checked for `kernel-race`, because it %s. Run it on a smaller "
                  "input too.",
                  reason);
    journal_write_finding(&finding);
}

void launch_trace_note_unwritten(struct launch_trace *launch, struct located_access access)
{
    spin_lock(&launch->lock);
    if (!launch->unwritten.record)
        launch->unwritten = access;
    spin_unlock(&launch->lock);
}

struct unwritten_read {
    struct journal_finding finding;
    uint64_t key;
};

static void end_unwritten(struct unwritten_read *read, bool has_race)
{
    if (!has_race && journal_should_report(RULE_UNINITIALIZED_READ, read->key))
        journal_write_finding(&read->finding);
    buffer_free(&read->finding.text);
}

// A node that runs beside others may only have read too early, which is reported as a race.
static void report_unwritten(struct launch_trace *launch)
{
    const struct pool_task *task = launch->task;
    struct unwritten_read read = {
        finding_at(launch, RULE_UNINITIALIZED_READ, launch->unwritten.record), key_of(launch)};
    struct buffer *text = &read.finding.text;
    buffer_puts(text, " uses ");
    put_place(launch->unwritten, text);
    buffer_puts(text, " before anything has written it: ");
    put_access(launch, launch->unwritten.record, text);
    buffer_puts(text, ". On a GPU it holds whatever was there before.");
    if (launch->unwritten.space != SPACE_GLOBAL || !task->plan ||
        !order_is_concurrent(task->plan->topology->order, task->step)) {
        end_unwritten(&read, false);
        return;
    }
    struct access_log *log = &task->plan->access_log;
    spin_lock(&log->lock);
    VEC_PUSH(&log->unwritten_reads, read);
    spin_unlock(&log->lock);
}

void launch_trace_end_graph(struct launch_plan *plan, bool has_race)
{
    VEC_EACH (read, &plan->access_log.unwritten_reads)
        end_unwritten(read, has_race);
    VEC_FREE(&plan->access_log.unwritten_reads);
}

// Nothing before the barrier can race with anything after it.
void trace_open_grid_barrier(struct pool_task *task)
{
    struct launch_trace *launch = task->trace;
    shadow_clear(&launch->shadow);
    launch->serial = ++last_serial;
}

void trace_end_launch(struct pool_task *task)
{
    struct launch_trace *launch = task->trace;
    task->trace = NULL;
    if (launch->unwritten.record && !launch->has_race)
        report_unwritten(launch);
    shadow_clear(&launch->shadow);
    VEC_FREE(&launch->instructions);
    map_free(&launch->instruction_ids);
    free((void *)launch->release_times);
    free(launch);
}
