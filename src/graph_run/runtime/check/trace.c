#include "graph_run/runtime/check/trace.h"

#include "graph_run/runtime/check/launch_trace.h"
#include "graph_run/runtime/check/stream_race.h"
#include "graph_run/runtime/check/written.h"

enum {
    SHARED_WORDS = HIPRT_SHARED_BYTES / WORD_BYTES,
    MAX_COMPARED_BYTES = 64,
    CACHED_PAGES = 2048,
};

#define NO_BLOCK UINT64_MAX

// A write that races, unless it turns out to change nothing.
struct suspect_write {
    struct located_access access;
    uint64_t earlier;
    const char *start;
    size_t size; // 0 if there is no suspect
    char old[MAX_COMPARED_BYTES];
};

struct cached_page {
    uint64_t serial; // of the launch's trace
    uintptr_t number;
    struct shadow_page *page;
    struct shadow_cell *cells; // null until this worker has seen them
};

struct shared_state {
    struct shadow_cell cells[SHARED_WORDS];
    uint8_t written[SHARED_WORDS]; // a RECORD_BYTES for each word
};

struct access_tracer {
    struct block_runner *block;
    struct share_log *log;
    struct launch_trace *launch; // null until the share's first access

    // The running block. A record's time counts from `first_time` of the worker's clock.
    uint64_t block_number, first_thread, first_time;
    bool has_acquired; // it has observed global memory
    bool has_shared;   // it has accessed shared memory
    uint64_t release_times[MAX_WAVES], acquire_times[MAX_WAVES];

    // The access that is being traced.
    struct access_probe *probe;
    uint64_t thread, record;

    VEC(struct shadow_cell *) pending;
    struct suspect_write suspect;
    VEC(struct access_probe *) run_probes; // those that may have an open run
    struct cached_page pages[CACHED_PAGES];
    struct shared_state shared[2];
};

struct access_tracer *tracer_create(struct block_runner *block, struct share_log *log)
{
    struct access_tracer *tracer = memory_zeroed(1, sizeof *tracer);
    tracer->block = block;
    tracer->log = log;
    tracer->block_number = NO_BLOCK;
    return tracer;
}

static uint64_t load_record(const _Atomic uint64_t *slot)
{
    return atomic_load_explicit(slot, memory_order_acquire);
}

static void store_record(_Atomic uint64_t *slot, uint64_t record)
{
    atomic_store_explicit(slot, record, memory_order_release);
}

static struct located_access locate(const struct access_tracer *tracer, uintptr_t address)
{
    const struct access_probe *probe = tracer->probe;
    if (probe->space != SPACE_GLOBAL)
        address -= probe->start;
    return (struct located_access){tracer->record, probe->space, address};
}

// --- Runs

void trace_end_run(struct access_tracer *tracer, struct access_probe *probe)
{
    struct shadow_page *page = probe->page;
    const struct shadow_claim *claim = &page->claims[probe->claim];
    uintptr_t high = probe->window->next;
    uintptr_t page_start = (high - 1) / BITMAP_PAGE * BITMAP_PAGE, low = page_start + claim->low;
    access_log_add(tracer->log, probe, low, claim->size, (high - low) / claim->size,
                   claim->record >> RECORD_THREAD_SHIFT & tracer->launch->thread_mask);
    if (probe->kind & HIPRT_WRITE)
        written_add(probe->written, low - probe->start, high - probe->start);
    shadow_end_claim(page, probe->claim, high - page_start);
    probe->window->next = HIPRT_NOWHERE;
    probe->page = NULL;
}

static void end_runs(struct access_tracer *tracer)
{
    VEC_EACH (probe, &tracer->run_probes) {
        if ((*probe)->page)
            trace_end_run(tracer, *probe);
        (*probe)->is_listed = false;
    }
    tracer->run_probes.count = 0;
}

// Lets the kernel go on from this access to the end of the page by itself, if that cannot race.
static bool begin_run(struct access_tracer *tracer, struct shadow_page *page, uintptr_t address,
                      size_t size)
{
    struct access_probe *probe = tracer->probe;
    uintptr_t page_start = address / BITMAP_PAGE * BITMAP_PAGE;
    uintptr_t end = MIN(page_start + BITMAP_PAGE, probe->end);
    if (!probe->window || probe->kind & HIPRT_SYNCHRONIZES || page->is_expanded ||
        tracer->record >> tracer->launch->time_shift != 1)
        return false;
    if (!(probe->kind & (HIPRT_WRITE | HIPRT_BULK)) &&
        !written_has_all(probe->written, address - probe->start, end - probe->start))
        return false;
    probe->claim =
        shadow_claim(page, (struct shadow_claim){tracer->record, (uint16_t)(address - page_start),
                                                 (uint16_t)(end - page_start), (uint16_t)size,
                                                 (uint16_t)probe->kind});
    if (probe->claim == NO_INDEX)
        return false;
    probe->page = page;
    *probe->window = (struct hiprt_window){
        .next = address + size, .last = end - size, .origin = address - tracer->thread * size};
    if (!probe->is_listed)
        VEC_PUSH(&tracer->run_probes, probe);
    probe->is_listed = true;
    return true;
}

// Other workers end their runs at their next call. None of them waits while it has one open.
static struct shadow_cell *expand(struct access_tracer *tracer, struct shadow_page *page)
{
    if (!page->is_expanded && !shadow_expand(page)) {
        end_runs(tracer);
        tracer->launch->waiter_count++;
        while (!shadow_expand(page))
            sched_yield();
        tracer->launch->waiter_count--;
    }
    if (!page->cells)
        launch_trace_report_gap(tracer->launch, "accesses too much memory");
    return page->cells;
}

static struct cached_page *cache_slot(struct access_tracer *tracer, uintptr_t number)
{
    return &tracer->pages[(number ^ number / CACHED_PAGES) % CACHED_PAGES];
}

static struct cached_page *page_at(struct access_tracer *tracer, uintptr_t address)
{
    uintptr_t number = address / BITMAP_PAGE;
    struct cached_page *cached = cache_slot(tracer, number);
    struct launch_trace *launch = tracer->launch;
    if (cached->number != number || cached->serial != launch->serial)
        *cached = (struct cached_page){launch->serial, number,
                                       shadow_page_at(&launch->shadow, number), NULL};
    return cached;
}

// --- Races

static bool is_released(const struct launch_trace *launch, uint64_t thread, uint64_t time)
{
    return launch->release_times && launch->release_times[thread / launch->block_threads] >= time;
}

// Whether the earlier access happens before the one that is being traced.
static inline bool is_ordered(const struct access_tracer *tracer, uint64_t earlier)
{
    const struct launch_trace *launch = tracer->launch;
    const struct block_runner *block = tracer->block;
    uint64_t thread = earlier >> RECORD_THREAD_SHIFT & launch->thread_mask;
    uint64_t time = earlier >> launch->time_shift;
    if (thread == tracer->thread)
        return true;
    if (thread - tracer->first_thread >= launch->block_threads)
        return tracer->has_acquired && is_released(launch, thread, time);
    time += tracer->first_time;
    if (time <= block->trace_clock.at_barrier)
        return true;
    unsigned wave_shift = (unsigned)__builtin_ctz(block->kernel->wave_size);
    uint64_t from = (thread - tracer->first_thread) >> wave_shift;
    uint64_t to = (tracer->thread - tracer->first_thread) >> wave_shift;
    const uint64_t *heard = block->trace_clock.at_masked_op[tracer->thread - tracer->first_thread];
    if (from == to && (time <= block->trace_clock.at_wave_op[to] ||
                       time <= heard[(thread - tracer->first_thread) % WARP_SIZE]))
        return true;
    return tracer->release_times[from] >= time && tracer->acquire_times[to] > time;
}

static inline bool races(const struct access_tracer *tracer, uint64_t earlier, uint64_t record)
{
    uint64_t common = earlier & record;
    return common & RECORD_BYTES && !(common & RECORD_SYNCHRONIZES) && !is_ordered(tracer, earlier);
}

static void note_synchronization(struct access_tracer *tracer)
{
    const struct access_probe *probe = tracer->probe;
    uint64_t wave = (tracer->thread - tracer->first_thread) / tracer->block->kernel->wave_size;
    uint64_t now = tracer->block->trace_clock.now++;
    bool is_global = probe->space == SPACE_GLOBAL;
    end_runs(tracer); // they stand for the time before this
    if (probe->kind & HIPRT_OBSERVES)
        tracer->acquire_times[wave] = now;
    if (probe->kind & HIPRT_OBSERVES && is_global && !tracer->has_acquired) {
        tracer->has_acquired = true;
        stream_race_note_poll();
    }
    if (probe->kind & HIPRT_WRITE)
        tracer->release_times[wave] = now;
    if (probe->kind & HIPRT_WRITE && is_global)
        launch_trace_release(tracer->launch, tracer->block_number,
                             (uint32_t)MIN(now - tracer->first_time, UINT32_MAX));
}

// Keeps the bytes at `word` that both accesses cover, if they continue those kept so far.
static void suspect_word(struct access_tracer *tracer, uint64_t earlier, uint64_t record,
                         uintptr_t word)
{
    struct suspect_write *suspect = &tracer->suspect;
    uint64_t common = earlier & record & RECORD_BYTES;
    size_t size = (size_t)__builtin_popcountll(common);
    uintptr_t first = word + (uintptr_t)__builtin_ctzll(common);
    const char *start = address_pointer(first);
    if (!suspect->size) {
        suspect->access = locate(tracer, first);
        suspect->earlier = earlier;
        suspect->start = start;
    }
    if (suspect->start + suspect->size != start || suspect->size + size > MAX_COMPARED_BYTES)
        return;
    memcpy(suspect->old + suspect->size, start, size);
    suspect->size += size;
}

// Keeps other workers from writing the word, so that neither compares its bytes with a write that
// is still to come.
static void lock_cell(struct access_tracer *tracer, struct shadow_cell *cell)
{
    VEC_PUSH(&tracer->pending, cell);
    for (;;) {
        uint64_t earlier = load_record(&cell->write) & ~(uint64_t)RECORD_PENDING;
        bool is_locked =
            atomic_compare_exchange_strong(&cell->write, &earlier, earlier | RECORD_PENDING);
        if (is_locked)
            return;
        end_runs(tracer);
        sched_yield();
    }
}

// Whether the write was since the last barrier of the running block.
static bool is_recent(const struct access_tracer *tracer, uint64_t record)
{
    const struct launch_trace *launch = tracer->launch;
    uint64_t thread = record >> RECORD_THREAD_SHIFT & launch->thread_mask;
    return thread - tracer->first_thread < launch->block_threads &&
           (record >> launch->time_shift) + tracer->first_time >
               tracer->block->trace_clock.at_barrier;
}

// This and check_read return the record that the word had of that kind.
static inline uint64_t check_write(struct access_tracer *tracer, struct shadow_cell *cell,
                                   uint64_t record, uintptr_t word)
{
    if (tracer->probe->space == SPACE_GLOBAL)
        lock_cell(tracer, cell);
    uint64_t earlier = load_record(&cell->write);
    bool is_race = races(tracer, earlier, record);
    // A thread that writes the value once more does not make it its own.
    if (is_race || (earlier & RECORD_REPEAT && is_recent(tracer, earlier)))
        record |= RECORD_REPEAT;
    store_record(&cell->write, record | (earlier & RECORD_PENDING));
    uint64_t read = load_record(&cell->read);
    if (is_race)
        suspect_word(tracer, earlier, record, word);
    else if (races(tracer, read, record))
        suspect_word(tracer, read, record, word);
    return earlier;
}

static inline uint64_t check_read(struct access_tracer *tracer, struct shadow_cell *cell,
                                  uint64_t record, uintptr_t word)
{
    // If the kept read is ordered before this one, whatever races with it races with this too.
    uint64_t earlier = load_record(&cell->read);
    if (!earlier || is_ordered(tracer, earlier))
        store_record(&cell->read, record);
    uint64_t write = load_record(&cell->write);
    if (!(write & RECORD_REPEAT) && races(tracer, write, record))
        launch_trace_report_race(tracer->launch, write,
                                 locate(tracer, word + (uintptr_t)__builtin_ctzll(write & record)));
    return earlier;
}

// Checks and records [low, high), whose first word has `cell`. Returns whether the instruction is
// known to have accessed all of it before.
static inline bool check_cells(struct access_tracer *tracer, struct shadow_cell *cell,
                               uintptr_t low, uintptr_t high)
{
    unsigned kind = tracer->probe->kind;
    if (!tracer->record || kind & HIPRT_GUESS)
        return false;
    uint64_t differences = 0;
    for (uintptr_t word = low / WORD_BYTES * WORD_BYTES; word < high; word += WORD_BYTES, cell++) {
        uint64_t record = tracer->record | record_bytes(word, low, high), earlier = 0;
        if (kind & HIPRT_WRITE)
            earlier = check_write(tracer, cell, record, word);
        else
            earlier = check_read(tracer, cell, record, word);
        differences |= (earlier ^ record) & (RECORD_INSTRUCTION | RECORD_SYNCHRONIZES);
        differences |= ~earlier & record & RECORD_BYTES;
    }
    return !differences;
}

void trace_finish_access(struct access_tracer *tracer)
{
    struct suspect_write *suspect = &tracer->suspect;
    if (suspect->size && memcmp(suspect->old, suspect->start, suspect->size) != 0)
        launch_trace_report_race(tracer->launch, suspect->earlier, suspect->access);
    suspect->size = 0;
    VEC_EACH (cell, &tracer->pending)
        store_record(&(*cell)->write, load_record(&(*cell)->write) & ~(uint64_t)RECORD_PENDING);
    tracer->pending.count = 0;
}

// --- The two kinds of memory

static bool needs_value(unsigned kind)
{
    return (!(kind & HIPRT_WRITE) || kind & HIPRT_UPDATES) && !(kind & HIPRT_BULK);
}

static void note_unwritten(struct access_tracer *tracer, uintptr_t address)
{
    struct located_access access = locate(tracer, address);
    access.record = tracer->probe->record | tracer->thread << RECORD_THREAD_SHIFT;
    launch_trace_note_unwritten(tracer->launch, access);
}

static void clear_shared(struct access_tracer *tracer)
{
    const struct kernel_work *kernel = tracer->block->kernel;
    const size_t sizes[] = {kernel->code->shared_bytes, kernel->launch.shared_bytes};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t words = (sizes[i] + WORD_BYTES - 1) / WORD_BYTES;
        memset((void *)tracer->shared[i].cells, 0, words * sizeof(struct shadow_cell));
        memset(tracer->shared[i].written, 0, words);
    }
    tracer->has_shared = true;
}

static void trace_shared(struct access_tracer *tracer, uintptr_t address, size_t size)
{
    const struct access_probe *probe = tracer->probe;
    struct shared_state *state = &tracer->shared[probe->space == SPACE_DYNAMIC_SHARED];
    if (!tracer->has_shared)
        clear_shared(tracer);
    size_t low = address - probe->start, high = low + size;
    check_cells(tracer, &state->cells[low / WORD_BYTES], address, address + size);
    uint64_t written = 0;
    for (size_t word = low / WORD_BYTES; word * WORD_BYTES < high; word++) {
        uint64_t bytes = record_bytes(word * WORD_BYTES, low, high);
        written |= state->written[word] & bytes;
        if (probe->kind & HIPRT_WRITE)
            state->written[word] |= (uint8_t)bytes;
    }
    if (!written && needs_value(probe->kind))
        note_unwritten(tracer, address);
}

// A host that can reach device memory writes it unseen, but then it is no longer zero.
static bool is_unwritten(const struct access_probe *probe, uintptr_t address, size_t size)
{
    if (written_has_any(probe->written, address - probe->start, address - probe->start + size))
        return false;
    const char *bytes = address_pointer(address);
    for (size_t i = 0; i < size; i++)
        if (bytes[i])
            return false;
    return true;
}

// A block that has polled a flag may fetch the value that goes with it regardless, and then drop
// it, as the look-back of a scan does.
static bool may_be_dropped(const struct access_tracer *tracer)
{
    unsigned kind = tracer->probe->kind;
    return tracer->has_acquired && kind & HIPRT_OBSERVES && !(kind & HIPRT_WRITE);
}

static void trace_global(struct access_tracer *tracer, uintptr_t address, size_t size)
{
    struct access_probe *probe = tracer->probe;
    bool is_known = true;
    for (uintptr_t low = address, high; low < address + size; low = high) {
        high = MIN(address + size, low / BITMAP_PAGE * BITMAP_PAGE + BITMAP_PAGE);
        struct cached_page *cached = page_at(tracer, low);
        if (!cached->cells) {
            bool is_run = high - low == size && begin_run(tracer, cached->page, address, size);
            if (is_run)
                return;
            cached->cells = expand(tracer, cached->page);
        }
        if (cached->cells)
            is_known &=
                check_cells(tracer, &cached->cells[low % BITMAP_PAGE / WORD_BYTES], low, high);
        else
            is_known = false;
    }
    if (is_known)
        return;
    if (needs_value(probe->kind) && !may_be_dropped(tracer) && is_unwritten(probe, address, size))
        note_unwritten(tracer, address);
    if (probe->kind & HIPRT_WRITE)
        written_add(probe->written, address - probe->start, address - probe->start + size);
    access_log_add(tracer->log, probe, address, size, 1, tracer->thread);
}

// --- Blocks and shares

static void begin_block(struct access_tracer *tracer)
{
    struct block_runner *block = tracer->block;
    if (!tracer->launch)
        tracer->launch = launch_trace_of(block->task);
    tracer->block_number = block->number;
    tracer->first_thread = block->number * tracer->launch->block_threads;
    tracer->first_time = block->trace_clock.now++;
    tracer->has_acquired = false;
    tracer->has_shared = false;
}

__attribute__((noinline)) static void *
trace_in_full(void *pointer, size_t size, struct access_tracer *tracer, struct access_probe *probe)
{
    uintptr_t address = (uintptr_t)pointer;
    const struct block_runner *block = tracer->block;
    if (tracer->pending.count || tracer->suspect.size)
        trace_finish_access(tracer);
    if (block->number != tracer->block_number)
        begin_block(tracer);
    struct launch_trace *launch = tracer->launch;
    if (tracer->run_probes.count && launch->waiter_count)
        end_runs(tracer);
    if (!probe->record)
        probe->record = launch_trace_record(launch, probe);

    const uint32_t *index = block->lane->ids.index, *width = index + HIPRT_BLOCK_SIZE;
    uint64_t time = block->trace_clock.now - tracer->first_time;
    tracer->probe = probe;
    tracer->thread =
        tracer->first_thread + (index[0] + width[0] * (index[1] + width[1] * index[2]));
    tracer->record =
        probe->record | tracer->thread << RECORD_THREAD_SHIFT | time << launch->time_shift;
    if (time > launch->max_time) {
        tracer->record = 0;
        launch_trace_report_gap(launch, "synchronizes too often for the size of its grid");
    }
    if (probe->space == SPACE_GLOBAL)
        trace_global(tracer, address, size);
    else
        trace_shared(tracer, address, size);
    if (probe->kind & HIPRT_SYNCHRONIZES)
        note_synchronization(tracer);
    return pointer;
}

// Whether this reads whole words again that the instruction has read, and nothing has written.
// Without fibers no barrier lies between the two, so the earlier read stands for both.
static bool is_repeated_read(struct access_tracer *tracer, const struct access_probe *probe,
                             uintptr_t address, size_t size)
{
    const struct cached_page *cached = cache_slot(tracer, address / BITMAP_PAGE);
    size_t offset = address % BITMAP_PAGE;
    if (cached->number != address / BITMAP_PAGE || cached->serial != tracer->launch->serial ||
        !cached->cells || offset + size > BITMAP_PAGE)
        return false;
    for (size_t word = offset / WORD_BYTES; word * WORD_BYTES < offset + size; word++) {
        const struct shadow_cell *cell = &cached->cells[word];
        uint64_t read = load_record(&cell->read) & (RECORD_INSTRUCTION | RECORD_BYTES);
        if (read != (probe->record | RECORD_BYTES) || load_record(&cell->write))
            return false;
    }
    return true;
}

void *trace_access(void *pointer, size_t size, struct access_tracer *tracer,
                   struct access_probe *probe)
{
    // The general way also lets go of what other workers may be waiting for.
    if (probe->window && probe->record && !probe->kind && !tracer->pending.count &&
        !tracer->launch->waiter_count && is_repeated_read(tracer, probe, (uintptr_t)pointer, size))
        return pointer;
    return trace_in_full(pointer, size, tracer, probe);
}

void trace_end_share(struct access_tracer *tracer)
{
    if (!tracer->launch)
        return;
    trace_finish_access(tracer);
    end_runs(tracer);
    tracer->launch = NULL;
    tracer->block_number = NO_BLOCK;
}
