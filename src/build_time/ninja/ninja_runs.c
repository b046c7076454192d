// Splits the entries of a ninja log into the runs of ninja that wrote them.
//
// A run appends its commands as they end, so a new run shows as an end that is earlier than the one
// before, or as a repeated output. That test has two gaps. It misses a run whose first command ends
// later than the last command of the previous run. And recompacting, which CMake does whenever it
// configures, rewrites all entries so far in the order of a hash table.
//
// The mtimes close both gaps. Up to ninja 1.11 the logged mtime is the output's, which is about
// when the command ended; later versions log the command's start. Subtracting that end or start
// gives the moment at which the run began: its epoch. The mtime of a command that leaves its output
// untouched is meaningless, so the order of the file is trusted wherever it was not recompacted.
#include "build_time/ninja/ninja_runs.h"

#include "build_time/ninja/schedule.h"
#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/path.h"
#include "common/base/quantity.h"

enum {
    // The file system's clock ticks only every few milliseconds.
    TOLERANCE_NS = 25 * NS_PER_MS,
    LOOKAHEAD = 256,
    FIRST_VERSION_LOGGING_STARTS = 6,
};

// Consecutive entries that seem to come from one run.
struct log_segment {
    size_t first, end;
    int64_t epoch_ns; // 0 if unknown
    int64_t length_ns;
};

typedef VEC(struct log_segment) segment_list;

static int64_t epoch_by_end(const struct log_entry *entry)
{
    return entry->mtime_ns ? entry->mtime_ns - entry->end_ns : 0;
}

static int64_t epoch_by_start(const struct log_entry *entry)
{
    return entry->mtime_ns ? entry->mtime_ns - entry->start_ns : 0;
}

static int64_t epoch_of(const struct ninja_log *log, const struct log_entry *entry)
{
    if (log->version < FIRST_VERSION_LOGGING_STARTS)
        return epoch_by_end(entry);
    return epoch_by_start(entry);
}

// `epochs` has buckets as wide as the tolerance, and maps each to the first entry in it.
static void add_epoch(struct map *epochs, int64_t epoch_ns, size_t index)
{
    if (epoch_ns)
        map_get_or_put(epochs, (uint64_t)epoch_ns / TOLERANCE_NS, index);
}

// The first entry with an epoch near that one, or NO_INDEX.
static uint32_t find_epoch(const struct map *epochs, int64_t epoch_ns)
{
    if (!epoch_ns)
        return NO_INDEX;
    uint64_t bucket = (uint64_t)epoch_ns / TOLERANCE_NS;
    uint32_t below = map_get(epochs, bucket - 1);
    uint32_t same = map_get(epochs, bucket);
    uint32_t above = map_get(epochs, bucket + 1);
    return MIN(MIN(below, same), above);
}

// The run that entries are being added to. Both epochs are tried for each entry, because ninja 1.11
// appends under a later version's header, and later versions log the end of a restat command.
struct open_run {
    struct log_segment segment;
    struct map epochs;
    bool is_confirmed; // two of its entries have the same epoch
};

static bool matches_epoch(const struct open_run *run, const struct log_entry *entry)
{
    return find_epoch(&run->epochs, epoch_by_end(entry)) != NO_INDEX ||
           find_epoch(&run->epochs, epoch_by_start(entry)) != NO_INDEX;
}

static void add_to_run(const struct ninja_log *log, struct open_run *run, size_t index)
{
    const struct log_entry *entry = &log->entries.items[index];
    bool is_match = matches_epoch(run, entry);
    if (entry->mtime_ns && (is_match || !run->segment.epoch_ns)) {
        if (run->is_confirmed)
            run->segment.epoch_ns = MIN(run->segment.epoch_ns, epoch_by_start(entry));
        else
            run->segment.epoch_ns = epoch_of(log, entry);
    }
    run->is_confirmed |= is_match;
    run->segment.end = index + 1;
    run->segment.length_ns = MAX(run->segment.length_ns, entry->end_ns);
    add_epoch(&run->epochs, epoch_by_end(entry), index);
    add_epoch(&run->epochs, epoch_by_start(entry), index);
}

static void begin_run(struct open_run *run, size_t index)
{
    map_free(&run->epochs);
    *run = (struct open_run){.segment.first = index};
}

// Runs do not overlap, so a later run has an epoch after the end of this one.
static bool is_from_later_run(const struct ninja_log *log, const struct open_run *run,
                              const struct log_entry *entry)
{
    const struct log_segment *segment = &run->segment;
    return entry->mtime_ns && segment->epoch_ns && !matches_epoch(run, entry) &&
           epoch_of(log, entry) >=
               segment->epoch_ns + MAX(segment->length_ns - TOLERANCE_NS, TOLERANCE_NS);
}

// The earliest start among the entries from `index` on whose ends are in order.
static int64_t earliest_start_ns(const struct ninja_log *log, size_t index)
{
    const struct log_entry *entries = log->entries.items;
    size_t end = MIN(index + 1 + LOOKAHEAD, log->entries.count);
    int64_t start_ns = entries[index].start_ns;
    for (size_t i = index + 1; i < end && entries[i].end_ns >= entries[i - 1].end_ns; i++)
        start_ns = MIN(start_ns, entries[i].start_ns);
    return start_ns;
}

// A single mtime can mislead, so other evidence may keep the entry in the current run.
static bool starts_new_run(const struct ninja_log *log, const struct open_run *run, size_t index)
{
    const struct log_entry *entry = &log->entries.items[index];
    if (!is_from_later_run(log, run, entry))
        return false;

    const struct log_entry *next = entry + 1;
    if (index + 1 < log->entries.count && next->end_ns >= entry->end_ns && matches_epoch(run, next))
        return false;
    if (entry->start_ns > TOLERANCE_NS && epoch_by_end(entry) <= run->segment.epoch_ns)
        return false;
    // It is unlikely that a new run would sit idle for as long as the current one took.
    return run->is_confirmed || earliest_start_ns(log, index) < run->segment.length_ns - NS_PER_MS;
}

// Returns the first entry whose output is a repeat. The recompacted part of a log has no repeats.
static size_t find_segments(const struct ninja_log *log, segment_list *segments)
{
    struct map last_seen = {0};
    struct open_run run = {0};
    size_t first_repeat = log->entries.count;
    for (size_t i = 0; i < log->entries.count; i++) {
        const struct log_entry *entry = &log->entries.items[i];
        uint64_t key = hash_key(str_from(entry->output));
        uint32_t seen = map_get(&last_seen, key);
        map_put(&last_seen, key, i);
        if (seen != NO_INDEX)
            first_repeat = MIN(first_repeat, i);

        bool repeats_in_run = seen != NO_INDEX && seen >= run.segment.first;
        if (i == 0 || entry->end_ns < entry[-1].end_ns || repeats_in_run ||
            starts_new_run(log, &run, i)) {
            begin_run(&run, i);
            VEC_PUSH(segments, run.segment);
        }
        add_to_run(log, &run, i);
        *VEC_LAST(segments) = run.segment;
    }
    map_free(&last_seen);
    map_free(&run.epochs);
    return first_repeat;
}

// Returns how many entries were recompacted. A recompacted segment has an entry with the epoch of
// an earlier segment, or it ended before the previous segment began.
static size_t count_recompacted(const struct ninja_log *log, const segment_list *segments,
                                size_t first_repeat)
{
    struct map epochs = {0};
    size_t end = 0;
    VEC_EACH (segment, segments) {
        if (segment->end > first_repeat)
            break;
        if (segment != segments->items && segment->epoch_ns &&
            segment->epoch_ns + segment->length_ns + TOLERANCE_NS < segment[-1].epoch_ns)
            end = segment->end;
        for (size_t i = segment->first; i < segment->end; i++) {
            int64_t epoch_ns = epoch_of(log, &log->entries.items[i]);
            if (find_epoch(&epochs, epoch_ns) < segment->first)
                end = segment->end;
            add_epoch(&epochs, epoch_ns, i);
        }
    }
    map_free(&epochs);
    return end;
}

static int compare_epochs(const void *a, const void *b, void *log)
{
    const struct log_entry *first = a, *second = b;
    int order = COMPARE(epoch_of(log, first), epoch_of(log, second));
    if (order)
        return order;
    return strcmp(first->output, second->output);
}

static void assign_by_epoch(struct ninja_log *log, size_t count)
{
    qsort_r(log->entries.items, count, sizeof *log->entries.items, compare_epochs, log);
    struct open_run run = {0};
    for (size_t i = 0; i < count; i++) {
        struct log_entry *entry = &log->entries.items[i];
        if (i == 0 || (entry->mtime_ns && !run.segment.epoch_ns) ||
            is_from_later_run(log, &run, entry)) {
            begin_run(&run, i);
            log->runs++;
        }
        add_to_run(log, &run, i);
        entry->run = log->runs - 1;
    }
    map_free(&run.epochs);
}

// Whether the mtimes of the last run are the ends of its commands. The epochs of a run agree only
// when they are computed in the way that its ninja logs.
static bool last_run_logs_ends(const struct ninja_log *log)
{
    size_t by_end = 0, by_start = 0;
    const struct log_entry *previous = NULL;
    VEC_EACH (entry, &log->entries) {
        if (entry->run != log->runs - 1 || entry->mtime_ns == 0)
            continue;
        if (previous && previous->mtime_ns != entry->mtime_ns) {
            if (llabs(epoch_by_end(entry) - epoch_by_end(previous)) <= TOLERANCE_NS)
                by_end++;
            if (llabs(epoch_by_start(entry) - epoch_by_start(previous)) <= TOLERANCE_NS)
                by_start++;
        }
        previous = entry;
    }
    return by_end > by_start;
}

// A program has no extension. Nor has the output of a custom target of CMake.
static bool may_be_program(str output)
{
    return !path_extension(output).length && !str_contains(output, "CMakeFiles/");
}

// After a build, a run that only installs, tests, scans or updates a stamp is not another build.
static void drop_runs_after_last_build(struct ninja_log *log)
{
    int64_t last_build = 0;
    bool has_code = false;
    VEC_EACH (entry, &log->entries) {
        bool is_code = step_kind_of(str_from(entry->output)) != STEP_OTHER;
        has_code |= is_code;
        if (is_code || may_be_program(str_from(entry->output)))
            last_build = entry->run;
    }
    if (!has_code)
        return;
    while (VEC_LAST(&log->entries)->run > last_build)
        log->entries.count--;
    log->runs = last_build + 1;
}

void ninja_runs_assign(struct ninja_log *log)
{
    segment_list segments = {0};
    size_t first_repeat = find_segments(log, &segments);
    size_t recompacted = count_recompacted(log, &segments, first_repeat);
    if (recompacted)
        assign_by_epoch(log, recompacted);
    VEC_EACH (segment, &segments) {
        if (segment->first < recompacted)
            continue;
        for (size_t i = segment->first; i < segment->end; i++)
            log->entries.items[i].run = log->runs;
        log->runs++;
    }
    drop_runs_after_last_build(log);
    log->last_run_before_1_12 =
        log->version < FIRST_VERSION_LOGGING_STARTS || last_run_logs_ends(log);
    VEC_FREE(&segments);
}
