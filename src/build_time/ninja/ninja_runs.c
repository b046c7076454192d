// Tells which entries of a log were made by one run of ninja.
//
// A run appends its commands as they end, so a new run shows as an end that is earlier than the one
// before, or as an output that comes again. That misses a run whose first command ends later than
// the last of the run before. And recompacting, which CMake does whenever it configures, rewrites
// all entries so far in the order of a hash table.
//
// The stamps settle both. Up to 1.11 a stamp is the time of the output, which is about when the
// command ended; later versions stamp its start. Taking away that end or start gives the moment at
// which the run began: its epoch. A command that leaves its output alone has a stamp that says
// nothing, so the order of the file is trusted wherever it has not been disturbed.
#include "build_time/ninja/ninja_runs.h"

#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/quantity.h"

enum {
    // Files are stamped by a clock that ticks every few milliseconds.
    SLACK_NS = 25 * NS_PER_MS,
    LOOKAHEAD = 256,
    FIRST_VERSION_THAT_STAMPS_STARTS = 6,
};

// Entries that are taken for one run.
struct streak {
    size_t first, end;
    int64_t epoch_ns; // 0 if unknown
    int64_t length_ns;
};

typedef VEC(struct streak) streak_list;

static int64_t epoch_by_end(const struct log_entry *entry)
{
    return entry->stamp_ns ? entry->stamp_ns - entry->end_ns : 0;
}

static int64_t epoch_by_start(const struct log_entry *entry)
{
    return entry->stamp_ns ? entry->stamp_ns - entry->start_ns : 0;
}

static int64_t epoch_of(const struct ninja_log *log, const struct log_entry *entry)
{
    return log->version < FIRST_VERSION_THAT_STAMPS_STARTS ? epoch_by_end(entry)
                                                           : epoch_by_start(entry);
}

// Epochs are kept in steps of the slack, with the first entry that had each.
static void note_epoch(struct map *epochs, int64_t epoch_ns, size_t index)
{
    if (epoch_ns)
        map_get_or_put(epochs, (uint64_t)epoch_ns / SLACK_NS, index);
}

// The first entry with an epoch near that one, or NO_INDEX.
static uint32_t find_epoch(const struct map *epochs, int64_t epoch_ns)
{
    uint64_t step = (uint64_t)epoch_ns / SLACK_NS;
    return epoch_ns ? MIN(MIN(map_get(epochs, step - 1), map_get(epochs, step)),
                          map_get(epochs, step + 1))
                    : NO_INDEX;
}

// A run as it is being gathered. Both ways of reckoning an epoch are tried for each entry: ninja
// 1.11 appends under a later version's header, and later versions stamp some commands at their end.
struct gathering {
    struct streak streak;
    struct map epochs;
    bool is_sure; // two of its entries agree
};

static bool agrees(const struct gathering *run, const struct log_entry *entry)
{
    return find_epoch(&run->epochs, epoch_by_end(entry)) != NO_INDEX ||
           find_epoch(&run->epochs, epoch_by_start(entry)) != NO_INDEX;
}

static void gather(const struct ninja_log *log, struct gathering *run, size_t index)
{
    const struct log_entry *entry = &log->entries.items[index];
    bool is_agreed = agrees(run, entry);
    if (entry->stamp_ns && (is_agreed || !run->streak.epoch_ns))
        run->streak.epoch_ns =
            run->is_sure ? MIN(run->streak.epoch_ns, epoch_by_start(entry)) : epoch_of(log, entry);
    run->is_sure |= is_agreed;
    run->streak.end = index + 1;
    run->streak.length_ns = MAX(run->streak.length_ns, entry->end_ns);
    note_epoch(&run->epochs, epoch_by_end(entry), index);
    note_epoch(&run->epochs, epoch_by_start(entry), index);
}

static void begin_run(struct gathering *run, size_t index)
{
    map_free(&run->epochs);
    *run = (struct gathering){.streak.first = index};
}

// No run begins before the one before it has ended.
static bool is_of_a_later_run(const struct ninja_log *log, const struct gathering *run,
                              const struct log_entry *entry)
{
    const struct streak *streak = &run->streak;
    return entry->stamp_ns && streak->epoch_ns && !agrees(run, entry) &&
           epoch_of(log, entry) >= streak->epoch_ns + MAX(streak->length_ns - SLACK_NS, SLACK_NS);
}

// One stamp may mislead. The entry stays if the next one does; or if what is left would be a run
// that did nothing until the others had ended.
static bool begins_a_run(const struct ninja_log *log, const struct gathering *run, size_t index)
{
    const struct log_entry *entry = &log->entries.items[index], *last = VEC_LAST(&log->entries);
    if (!is_of_a_later_run(log, run, entry) ||
        (entry < last && entry[1].end_ns >= entry->end_ns && agrees(run, entry + 1)))
        return false;
    if (entry->start_ns > SLACK_NS && epoch_by_end(entry) <= run->streak.epoch_ns)
        return false;
    int64_t first_start_ns = entry->start_ns;
    for (size_t i = 0; i < LOOKAHEAD && entry < last && entry[1].end_ns >= entry->end_ns;
         i++, entry++)
        first_start_ns = MIN(first_start_ns, entry[1].start_ns);
    return run->is_sure || first_start_ns < run->streak.length_ns - NS_PER_MS;
}

// Returns the first entry whose output has been seen before. Recompacting leaves none such.
static size_t find_streaks(const struct ninja_log *log, streak_list *streaks)
{
    struct map last_seen = {0};
    struct gathering run = {0};
    size_t first_repeat = log->entries.count;
    for (size_t i = 0; i < log->entries.count; i++) {
        const struct log_entry *entry = &log->entries.items[i];
        uint64_t key = hash_key(str_from(entry->output));
        uint32_t seen = map_get(&last_seen, key);
        map_put(&last_seen, key, i);
        first_repeat = seen == NO_INDEX ? first_repeat : MIN(first_repeat, i);

        if (!i || entry->end_ns < entry[-1].end_ns ||
            (seen != NO_INDEX && seen >= run.streak.first) || begins_a_run(log, &run, i)) {
            begin_run(&run, i);
            VEC_PUSH(streaks, run.streak);
        }
        gather(log, &run, i);
        *VEC_LAST(streaks) = run.streak;
    }
    map_free(&last_seen);
    map_free(&run.epochs);
    return first_repeat;
}

// The entries before the one returned have been shuffled. That shows in a streak with an entry
// whose run has been met before, or had ended before the previous streak's began.
static size_t find_end_of_shuffle(const struct ninja_log *log, const streak_list *streaks,
                                  size_t first_repeat)
{
    struct map epochs = {0};
    size_t end = 0;
    VEC_EACH (streak, streaks) {
        if (streak->end > first_repeat)
            break;
        if (streak != streaks->items && streak->epoch_ns &&
            streak->epoch_ns + streak->length_ns + SLACK_NS < streak[-1].epoch_ns)
            end = streak->end;
        for (size_t i = streak->first; i < streak->end; i++) {
            int64_t epoch_ns = epoch_of(log, &log->entries.items[i]);
            end = find_epoch(&epochs, epoch_ns) < streak->first ? streak->end : end;
            note_epoch(&epochs, epoch_ns, i);
        }
    }
    map_free(&epochs);
    return end;
}

static int compare_epochs(const void *a, const void *b, void *log)
{
    const struct log_entry *first = a, *second = b;
    int order = COMPARE(epoch_of(log, first), epoch_of(log, second));
    return order ? order : strcmp(first->output, second->output);
}

static void assign_by_epoch(struct ninja_log *log, size_t count)
{
    qsort_r(log->entries.items, count, sizeof *log->entries.items, compare_epochs, log);
    struct gathering run = {0};
    for (size_t i = 0; i < count; i++) {
        struct log_entry *entry = &log->entries.items[i];
        if (!i || (entry->stamp_ns && !run.streak.epoch_ns) ||
            is_of_a_later_run(log, &run, entry)) {
            begin_run(&run, i);
            log->runs++;
        }
        gather(log, &run, i);
        entry->run = log->runs - 1;
    }
    map_free(&run.epochs);
}

// The epochs of a run agree only if they are reckoned in the way that its ninja stamps.
static bool last_run_stamps_ends(const struct ninja_log *log)
{
    int64_t votes = 0;
    const struct log_entry *previous = NULL;
    VEC_EACH (entry, &log->entries) {
        if (entry->run != log->runs - 1 || entry->stamp_ns == 0)
            continue;
        if (previous && previous->stamp_ns != entry->stamp_ns)
            votes += (llabs(epoch_by_end(entry) - epoch_by_end(previous)) <= SLACK_NS) -
                     (llabs(epoch_by_start(entry) - epoch_by_start(previous)) <= SLACK_NS);
        previous = entry;
    }
    return votes > 0;
}

void ninja_runs_assign(struct ninja_log *log)
{
    streak_list streaks = {0};
    size_t first_repeat = find_streaks(log, &streaks);
    size_t shuffled = find_end_of_shuffle(log, &streaks, first_repeat);
    if (shuffled)
        assign_by_epoch(log, shuffled);
    VEC_EACH (streak, &streaks) {
        if (streak->first < shuffled)
            continue;
        for (size_t i = streak->first; i < streak->end; i++)
            log->entries.items[i].run = log->runs;
        log->runs++;
    }
    log->last_run_is_old =
        log->version < FIRST_VERSION_THAT_STAMPS_STARTS || last_run_stamps_ends(log);
    VEC_FREE(&streaks);
}
