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
#include "schedule/ninja_runs.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/quantity.h"

enum {
    // Files are stamped by a clock that ticks every few milliseconds.
    SLACK_NS = 25 * NS_PER_MS,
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

// The least and the greatest epoch that the entry allows are both tried: ninja 1.11 appends under
// a later version's header, and later versions stamp some commands at their end.
static bool is_of_a_later_run(const struct ninja_log *log, const struct log_entry *entry,
                              const struct streak *streak, const struct log_entry *member)
{
    if (!entry->stamp_ns || !streak->epoch_ns ||
        llabs(epoch_by_end(entry) - streak->epoch_ns) <= SLACK_NS ||
        llabs(epoch_by_end(entry) - epoch_by_end(member)) <= SLACK_NS)
        return false;
    return epoch_of(log, entry) >= streak->epoch_ns + MAX(streak->length_ns - SLACK_NS, SLACK_NS);
}

// Returns the first entry whose output has been seen before. Recompacting leaves none such.
static size_t find_streaks(const struct ninja_log *log, streak_list *streaks)
{
    struct map last_seen = {0};
    size_t first_repeat = log->entries.count;
    for (size_t i = 0; i < log->entries.count; i++) {
        const struct log_entry *entry = &log->entries.items[i];
        uint64_t key = hash_key(str_from(entry->output));
        uint32_t seen = map_get(&last_seen, key);
        map_put(&last_seen, key, i);
        first_repeat = seen == NO_INDEX ? first_repeat : MIN(first_repeat, i);

        if (!streaks->count || entry->end_ns < entry[-1].end_ns ||
            (seen != NO_INDEX && seen >= VEC_LAST(streaks)->first) ||
            is_of_a_later_run(log, entry, VEC_LAST(streaks), entry - 1))
            VEC_PUSH(streaks, (struct streak){.first = i});
        struct streak *streak = VEC_LAST(streaks);
        streak->end = i + 1;
        streak->length_ns = entry->end_ns;
        streak->epoch_ns = MAX(streak->epoch_ns, epoch_of(log, entry));
    }
    map_free(&last_seen);
    return first_repeat;
}

// The entries before the one returned have been shuffled. That shows in a streak with an entry
// whose run has been met before, or had ended before the previous streak's began.
static size_t find_end_of_shuffle(const struct ninja_log *log, const streak_list *streaks,
                                  size_t first_repeat)
{
    struct map epochs = {0}; // in steps of the slack
    size_t end = 0;
    VEC_EACH (streak, streaks) {
        if (streak->end > first_repeat)
            break;
        if (streak != streaks->items && streak->epoch_ns &&
            streak->epoch_ns + streak->length_ns + SLACK_NS < streak[-1].epoch_ns)
            end = streak->end;
        for (size_t i = streak->first; i < streak->end; i++) {
            uint64_t step = (uint64_t)epoch_of(log, &log->entries.items[i]) / SLACK_NS;
            for (uint64_t near = step - 1; step && near <= step + 1; near++)
                end = map_get(&epochs, near) < streak->first ? streak->end : end;
            map_get_or_put(&epochs, step, i);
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

// No run begins before the one before it has ended.
static void assign_by_epoch(struct ninja_log *log, size_t count)
{
    qsort_r(log->entries.items, count, sizeof *log->entries.items, compare_epochs, log);
    struct streak run = {0};
    for (size_t i = 0; i < count; i++) {
        struct log_entry *entry = &log->entries.items[i];
        if (!i || (entry->stamp_ns && !run.epoch_ns) ||
            is_of_a_later_run(log, entry, &run, entry - 1)) {
            run = (struct streak){.epoch_ns = epoch_of(log, entry)};
            log->runs++;
        }
        run.length_ns = MAX(run.length_ns, entry->end_ns);
        entry->run = log->runs - 1;
    }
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
