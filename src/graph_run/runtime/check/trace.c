#include "graph_run/runtime/check/trace.h"

#include "common/base/map.h"
#include "graph_run/runtime/check/describe.h"
#include "graph_run/runtime/check/written.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/spinlock.h"

enum {
    WORD_BYTES = 4,
    LINE_WORDS = 16,
    SHARD_COUNT = 64,
    SHARED_WORDS = HIPRT_SHARED_BYTES / WORD_BYTES,
    MAX_COMPARED_BYTES = 64,

    // The budget is in accesses of a word. These costs bound the time and the memory.
    BUDGET = 1 << 23,
    LINE_COST = 32,
    LAUNCH_COST = 256,
    COST_PER_UPDATE = 4096, // a worker adds this much to the shared count at once

    SYNCHRONIZING = HIPRT_ATOMIC | HIPRT_VOLATILE,
};

struct access_record {
    int32_t code;   // relative to the kernel's entry
    uint32_t block; // its linear index
    uint32_t time;  // by its worker's trace_clock; 0 if the record is empty
    uint32_t thread : 10, kind : 8;
    uint32_t bytes : 4, written : 4; // masks: those accessed, and all that the block has written
    uint32_t is_repeat : 1;          // several threads wrote this value, so any of them may read it
    uint32_t is_locked : 1;          // a write that was complete before another worker could see it
};

struct word_state {
    struct access_record write, read;
};

struct line_state {
    struct word_state words[LINE_WORDS];
};

struct trace_shard {
    spinlock lock;
    struct map line_ids;
    VEC(struct line_state) lines;
};

// An access and where it went.
struct located_access {
    struct access_record record;
    enum traced_space space;
    uintptr_t address; // in shared memory, the offset
};

struct launch_trace {
    struct trace_shard shards[SHARD_COUNT]; // of global memory
    atomic_bool has_race;
    spinlock lock;
    struct map release_times;        // by block: its last synchronizing write to global memory
    struct located_access unwritten; // the first uninitialized read
};

// A write that races, unless it turns out to change nothing.
struct suspect_write {
    struct located_access access;
    struct access_record earlier;
    const char *start;
    size_t size; // 0 if there is no suspect
    char old[MAX_COMPARED_BYTES];
};

struct access_tracer {
    struct block_runner *block;
    struct launch_trace *launch; // null until the share's first access
    int64_t cost;                // not yet added to the kernel's count
    struct trace_shard *locked;
    struct suspect_write suspect;

    uint32_t release_times[MAX_WAVES], acquire_times[MAX_WAVES];
    uint64_t acquiring_block; // the last that observed global memory, plus 1
    struct word_state shared[2][SHARED_WORDS];
};

struct access_tracer *tracer_create(struct block_runner *block)
{
    struct access_tracer *tracer = memory_zeroed(1, sizeof *tracer);
    tracer->block = block;
    return tracer;
}

bool trace_is_on(const struct kernel_work *kernel)
{
    return *kernel->traced_count < BUDGET;
}

// --- Findings

static site_id site_of(const struct pool_task *task, struct access_record record)
{
    uintptr_t entry = (uintptr_t)task->work->kernel.code->checked;
    return site_at(address_pointer(entry + (uintptr_t)record.code));
}

static void put_place(const struct located_access *access, struct buffer *out)
{
    if (access->space == SPACE_GLOBAL)
        describe_address(access->address, out);
    else
        buffer_printf(out, "byte %zu of %s shared memory", (size_t)access->address,
                      access->space == SPACE_STATIC_SHARED ? "static" : "dynamic");
}

static void put_access(const struct pool_task *task, struct access_record record,
                       struct buffer *out)
{
    describe_thread(&task->work->kernel.launch, record.block, record.thread, out);
    buffer_printf(out, " %s it at " SITE, describe_access(NULL, record.kind),
                  site_of(task, record));
}

// One launch site gets one finding of a rule: an unrolled loop would repeat it otherwise.
static bool should_report(enum rule rule, const struct work *work)
{
    return journal_should_report(rule, key_mix((uintptr_t)work->kernel.code, work->site));
}

static void report_race(struct access_tracer *tracer, struct access_record earlier,
                        const struct located_access *access)
{
    const struct pool_task *task = tracer->block->task;
    // A worker that has stopped tracing may have ordered the two.
    if (!trace_is_on(&task->work->kernel))
        return;
    bool had_race = atomic_exchange(&tracer->launch->has_race, true);
    if (had_race || !should_report(RULE_KERNEL_RACE, task->work))
        return;
    struct journal_finding finding =
        finding_for_task(RULE_KERNEL_RACE, task, site_of(task, access->record));
    buffer_puts(&finding.text, " has a race on ");
    put_place(access, &finding.text);
    buffer_puts(&finding.text, ": ");
    put_access(task, earlier, &finding.text);
    buffer_puts(&finding.text, ", and ");
    put_access(task, access->record, &finding.text);
    if (earlier.block == access->record.block)
        buffer_puts(&finding.text, ". Put a `__syncthreads` between them, or use atomics.");
    else
        buffer_puts(&finding.text, ". Blocks run in any order: use atomics, or two kernels.");
    journal_write_finding(&finding);
}

static void report_unwritten(const struct pool_task *task, const struct located_access *access)
{
    if (!should_report(RULE_UNINITIALIZED_READ, task->work))
        return;
    struct journal_finding finding =
        finding_for_task(RULE_UNINITIALIZED_READ, task, site_of(task, access->record));
    buffer_puts(&finding.text, " uses ");
    put_place(access, &finding.text);
    buffer_puts(&finding.text, " before anything has written it: ");
    put_access(task, access->record, &finding.text);
    buffer_puts(&finding.text, ". On a GPU it holds whatever was there before.");
    journal_write_finding(&finding);
}

// --- Races

static bool is_ordered(const struct access_tracer *tracer, struct access_record earlier,
                       struct access_record later)
{
    const struct block_runner *block = tracer->block;
    if (earlier.block != later.block) {
        if (tracer->acquiring_block != block->number + 1)
            return false;
        spin_lock(&tracer->launch->lock);
        uint32_t released = map_get(&tracer->launch->release_times, earlier.block);
        spin_unlock(&tracer->launch->lock);
        return released != MAP_ABSENT && released >= earlier.time;
    }
    if (earlier.thread == later.thread || earlier.time <= block->trace_clock.at_barrier)
        return true;
    uint32_t from = earlier.thread / block->kernel->wave_size;
    uint32_t to = later.thread / block->kernel->wave_size;
    if (from == to && earlier.time <= block->trace_clock.at_wave_op[to])
        return true;
    return tracer->release_times[from] >= earlier.time && tracer->acquire_times[to] > earlier.time;
}

static bool races(const struct access_tracer *tracer, struct access_record earlier,
                  struct access_record later)
{
    if (!(earlier.bytes & later.bytes) ||
        (earlier.kind & SYNCHRONIZING && later.kind & SYNCHRONIZING))
        return false;
    return !is_ordered(tracer, earlier, later);
}

static void note_synchronization(struct access_tracer *tracer, const struct traced_access *access,
                                 struct access_record record)
{
    uint32_t wave = record.thread / tracer->block->kernel->wave_size;
    bool is_global = access->space == SPACE_GLOBAL;
    if (access->kind & HIPRT_OBSERVES)
        tracer->acquire_times[wave] = record.time;
    if (access->kind & HIPRT_OBSERVES && is_global)
        tracer->acquiring_block = tracer->block->number + 1;
    if (access->kind & HIPRT_WRITE)
        tracer->release_times[wave] = record.time;
    if (access->kind & HIPRT_WRITE && is_global) {
        spin_lock(&tracer->launch->lock);
        map_put(&tracer->launch->release_times, record.block, record.time);
        spin_unlock(&tracer->launch->lock);
    }
}

// Keeps the bytes at `word` that both accesses cover, if they continue those kept so far.
static void suspect_word(struct access_tracer *tracer, struct access_record earlier,
                         struct located_access access, const char *word)
{
    struct suspect_write *suspect = &tracer->suspect;
    unsigned common = earlier.bytes & access.record.bytes;
    size_t first = (size_t)__builtin_ctz(common), size = (size_t)__builtin_popcount(common);
    if (!suspect->size) {
        access.address += first;
        suspect->access = access;
        suspect->earlier = earlier;
        suspect->start = word + first;
    }
    if (suspect->start + suspect->size != word + first || suspect->size + size > MAX_COMPARED_BYTES)
        return;
    memcpy(suspect->old + suspect->size, word + first, size);
    suspect->size += size;
}

static void check_write(struct access_tracer *tracer, struct word_state *state,
                        const struct located_access *access, const char *word)
{
    struct access_record record = access->record;
    bool has_landed = state->write.is_locked || state->write.block == record.block;
    record.is_repeat = races(tracer, state->write, record);
    if (record.is_repeat && has_landed)
        suspect_word(tracer, state->write, *access, word);
    else if (!record.is_repeat && races(tracer, state->read, record))
        suspect_word(tracer, state->read, *access, word);
    // A thread that writes the value once more does not make it its own.
    if (state->write.is_repeat && state->write.block == record.block &&
        state->write.time > tracer->block->trace_clock.at_barrier)
        record.is_repeat = true;
    record.written = state->write.written | record.bytes;
    state->write = record;
}

static void check_read(struct access_tracer *tracer, struct word_state *state,
                       struct located_access access)
{
    if (!state->write.is_repeat && races(tracer, state->write, access.record)) {
        access.address += (uintptr_t)__builtin_ctz(state->write.bytes & access.record.bytes);
        report_race(tracer, state->write, &access);
    }
    // If the kept read is ordered before this one, whatever races with it races with this too.
    if (!state->read.time || is_ordered(tracer, state->read, access.record))
        state->read = access.record;
}

static void unlock_shard(struct access_tracer *tracer)
{
    if (tracer->locked)
        spin_unlock(&tracer->locked->lock);
    tracer->locked = NULL;
}

void trace_finish_access(struct access_tracer *tracer)
{
    struct suspect_write *suspect = &tracer->suspect;
    if (suspect->size && memcmp(suspect->old, suspect->start, suspect->size) != 0)
        report_race(tracer, suspect->earlier, &suspect->access);
    suspect->size = 0;
    unlock_shard(tracer);
}

// --- The state of memory

// Leaves the word's shard locked.
static struct word_state *global_state(struct access_tracer *tracer, uintptr_t word)
{
    uint64_t line = word / LINE_WORDS;
    struct trace_shard *shard = &tracer->launch->shards[key_mix(0, line) % SHARD_COUNT];
    if (shard != tracer->locked) {
        unlock_shard(tracer);
        spin_lock(&shard->lock);
        tracer->locked = shard;
    }
    uint32_t id = map_get_or_put(&shard->line_ids, line, shard->lines.count);
    if (id == shard->lines.count) {
        VEC_PUSH(&shard->lines, (struct line_state){0});
        tracer->cost += LINE_COST;
    }
    return &shard->lines.items[id].words[word % LINE_WORDS];
}

static struct word_state *shared_state(struct access_tracer *tracer, enum traced_space space,
                                       size_t word)
{
    struct word_state *state = &tracer->shared[space == SPACE_DYNAMIC_SHARED][word];
    uint32_t block = (uint32_t)tracer->block->number;
    if (state->write.block != block)
        *state = (struct word_state){.write.block = block};
    return state;
}

// Checks and records each word of the access. Returns whether the launch has written any byte.
static bool trace_words(struct access_tracer *tracer, const struct traced_access *access,
                        struct access_record record)
{
    bool is_global = access->space == SPACE_GLOBAL, is_written = false;
    uintptr_t low = is_global ? (uintptr_t)access->address : access->offset;
    uintptr_t high = low + access->size;
    for (uintptr_t word = low / WORD_BYTES; word * WORD_BYTES < high; word++) {
        uintptr_t start = word * WORD_BYTES;
        unsigned before = (unsigned)(MAX(low, start) - start);
        unsigned end = (unsigned)MIN(high - start, WORD_BYTES);
        record.bytes = ((1U << end) - (1U << before)) & 0xF;
        record.is_locked = word / LINE_WORDS == (high - 1) / WORD_BYTES / LINE_WORDS;
        struct word_state *state =
            is_global ? global_state(tracer, word) : shared_state(tracer, access->space, word);
        is_written |= (state->write.written & record.bytes) != 0;
        struct located_access located = {record, access->space, start};
        if (access->kind & HIPRT_WRITE)
            check_write(tracer, state, &located, access->address + (ptrdiff_t)(start - low));
        else if (!(access->kind & HIPRT_GUESS))
            check_read(tracer, state, located);
        tracer->cost++;
    }
    return is_written;
}

// A host that can reach device memory writes it unseen, but then it is no longer zero.
static bool is_unwritten_global(const struct traced_access *access)
{
    if (access->may_race ||
        written_has_any(access->written, access->offset, access->offset + access->size))
        return false;
    for (size_t i = 0; i < access->size; i++)
        if (access->address[i])
            return false;
    return true;
}

// The finding waits for the end of the launch, since a race may turn out to be the cause.
static void check_unwritten(struct access_tracer *tracer, const struct traced_access *access,
                            struct access_record record)
{
    bool reads = !(access->kind & HIPRT_WRITE) || access->kind & HIPRT_UPDATES;
    bool is_global = access->space == SPACE_GLOBAL;
    if (!reads || access->kind & HIPRT_BULK || (is_global && !is_unwritten_global(access)))
        return;
    struct launch_trace *launch = tracer->launch;
    spin_lock(&launch->lock);
    if (!launch->unwritten.record.time)
        launch->unwritten = (struct located_access){
            record, access->space, is_global ? (uintptr_t)access->address : access->offset};
    spin_unlock(&launch->lock);
}

// --- Launches

static void begin_share(struct access_tracer *tracer)
{
    struct block_runner *block = tracer->block;
    tracer->launch = block->task->trace;
    if (!tracer->launch) {
        struct launch_trace *created = memory_zeroed(1, sizeof *created);
        if (atomic_compare_exchange_strong(&block->task->trace, &tracer->launch, created))
            tracer->launch = created;
        else
            free(created);
    }
    const size_t sizes[] = {block->kernel->code->shared_bytes, block->kernel->launch.shared_bytes};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t words = (sizes[i] + WORD_BYTES - 1) / WORD_BYTES;
        memset(tracer->shared[i], 0, words * sizeof(struct word_state));
        tracer->cost += (int64_t)(words / LINE_WORDS);
    }
    tracer->cost += LAUNCH_COST;
    block->trace_clock = (struct trace_clock){0};
    memset(tracer->release_times, 0, sizeof tracer->release_times);
    memset(tracer->acquire_times, 0, sizeof tracer->acquire_times);
    tracer->acquiring_block = 0;
}

static void pay(struct access_tracer *tracer)
{
    *tracer->block->kernel->traced_count += tracer->cost;
    tracer->cost = 0;
}

static struct access_record record_of(struct block_runner *block,
                                      const struct traced_access *access)
{
    const uint32_t *index = block->lane->ids.index, *size = index + HIPRT_BLOCK_SIZE;
    block->trace_clock.now++;
    return (struct access_record){
        .code = (int32_t)((uintptr_t)access->code - (uintptr_t)block->kernel->code->checked),
        .block = (uint32_t)block->number,
        .time = block->trace_clock.now,
        .thread = (index[0] + size[0] * (index[1] + size[1] * index[2])) & (MAX_LANES - 1),
        .kind = access->kind & UINT8_MAX,
    };
}

bool trace_access(struct access_tracer *tracer, const struct traced_access *access)
{
    trace_finish_access(tracer);
    // One access may be as large as an allocation.
    if (access->size / WORD_BYTES > BUDGET / LINE_COST)
        tracer->cost += BUDGET;
    if (tracer->cost >= COST_PER_UPDATE) {
        pay(tracer);
        if (!trace_is_on(tracer->block->kernel))
            return false;
    }
    if (!tracer->launch)
        begin_share(tracer);
    struct access_record record = record_of(tracer->block, access);
    bool is_written = trace_words(tracer, access, record);
    if (!is_written)
        check_unwritten(tracer, access, record);
    if (access->kind & SYNCHRONIZING)
        note_synchronization(tracer, access, record);
    if (access->kind & HIPRT_WRITE)
        written_add(access->written, access->offset, access->offset + access->size);
    else
        unlock_shard(tracer);
    return true;
}

void trace_end_share(struct access_tracer *tracer)
{
    if (!tracer->launch)
        return;
    trace_finish_access(tracer);
    pay(tracer);
    tracer->launch = NULL;
}

static void forget_accesses(struct launch_trace *launch)
{
    for (size_t i = 0; i < SHARD_COUNT; i++) {
        map_free(&launch->shards[i].line_ids);
        VEC_FREE(&launch->shards[i].lines);
    }
    map_free(&launch->release_times);
}

// Nothing before the barrier can race with anything after it.
void trace_open_grid_barrier(struct pool_task *task)
{
    forget_accesses(task->trace);
}

void trace_end_launch(struct pool_task *task)
{
    struct launch_trace *launch = task->trace;
    task->trace = NULL;
    if (launch->unwritten.record.time && !launch->has_race)
        report_unwritten(task, &launch->unwritten);
    forget_accesses(launch);
    free(launch);
}
