// Period detection. A symbol that occurs once in each step recurs at the step's length. So the
// median distance between a symbol's occurrences is a candidate for the period. Candidates that
// agree are scored together, by how much of the sequence resembles their typical repeat. In case
// every symbol occurs several times in a step, the search is repeated on n-grams of 2, 4, 8 ...
// symbols.
//
// A model's layers repeat too. The step is preferred to a layer because it has kernels that occur
// only once in it, and to a multiple of itself because that has none.
#include "graph_advise/analysis/period.h"

#include <string.h>

#include "common/base/map.h"
#include "common/base/median.h"

enum {
    MAX_NGRAM_LENGTH = 256,
    // Longer n-grams are not tried once a period explains this much of the sequence.
    SUFFICIENT_PERCENT = 97,
};

// The sequence as n-grams. Equal n-grams share an id, which for a length of 1 is the symbol.
struct ngrams {
    const struct sequence *sequence;
    size_t length;
    uint32_t *ids; // of the n-gram that begins at each token
    size_t count, id_count;

    // These exist between build_index and free_index.
    uint32_t *positions;      // the tokens, sorted by id
    uint32_t *first_position; // by id: where its tokens begin in `positions`
    uint32_t *expected;       // by id: its count in the typical repeat
    uint32_t *seen;           // by id: scratch for common_weight
};

struct period_candidate {
    uint32_t id;      // the n-gram whose occurrences are the anchors
    int64_t distance; // the period, as a weight
    int64_t occurrences;
    int64_t regularity; // intervals of exactly `distance`, less those that are far from it
    struct slice typical;
    int64_t explained; // the weight that the repeats have in common with the typical one
    int64_t repeats;
    int64_t unique_kernels; // kernels that recur at this distance: once in each repeat
};

// Visits the occurrences of an n-gram, except the last. interval(at) is from one to the next.
#define EACH_INTERVAL(at, ngrams, id)                                                              \
    for (const uint32_t *at = (ngrams)->positions + (ngrams)->first_position[id];                  \
         at + 1 < (ngrams)->positions + (ngrams)->first_position[(id) + 1]; at++)

static struct slice interval(const uint32_t *at)
{
    return (struct slice){at[0], at[1]};
}

static int64_t weight_of(const struct ngrams *ngrams, struct slice slice)
{
    const uint32_t *starts = ngrams->sequence->starts.items;
    return starts[slice.end] - starts[slice.first];
}

static int64_t total_weight(const struct ngrams *ngrams)
{
    return *VEC_LAST(&ngrams->sequence->starts);
}

static bool is_two_thirds_of(int64_t part, int64_t whole)
{
    return 3 * part >= 2 * whole;
}

static bool are_close(int64_t a, int64_t b)
{
    return is_two_thirds_of(MIN(a, b), MAX(a, b));
}

// The result shares the sequence's symbols.
static struct ngrams unigrams_of(const struct sequence *sequence)
{
    return (struct ngrams){.sequence = sequence,
                           .length = 1,
                           .ids = sequence->symbols.items,
                           .count = sequence->symbols.count,
                           .id_count = sequence->is_kernel.count};
}

// The new ids go to `longer_ids`, which may be the old ones.
static void double_length(struct ngrams *ngrams, uint32_t *longer_ids)
{
    struct map pairs = {0};
    const uint32_t *ids = ngrams->ids;
    ngrams->count -= MIN(ngrams->length, ngrams->count);
    for (size_t i = 0; i < ngrams->count; i++)
        longer_ids[i] =
            map_get_or_put(&pairs, map_pair(ids[i], ids[i + ngrams->length]), pairs.count);
    ngrams->ids = longer_ids;
    ngrams->length *= 2;
    ngrams->id_count = pairs.count;
    map_free(&pairs);
}

// A counting sort of the tokens by id.
static void build_index(struct ngrams *ngrams)
{
    ngrams->expected = memory_zeroed(ngrams->id_count + 1, sizeof(uint32_t));
    ngrams->seen = memory_zeroed(ngrams->id_count + 1, sizeof(uint32_t));
    ngrams->positions = memory_zeroed(ngrams->count + 1, sizeof(uint32_t));
    uint32_t *first = memory_zeroed(ngrams->id_count + 2, sizeof(uint32_t));
    for (size_t i = 0; i < ngrams->count; i++)
        first[ngrams->ids[i] + 2]++;
    for (size_t id = 0; id < ngrams->id_count; id++)
        first[id + 2] += first[id + 1];
    // first[id + 1] is now where id begins. Filling moves it to where id + 1 begins.
    for (uint32_t i = 0; i < ngrams->count; i++) {
        uint32_t *next = &first[ngrams->ids[i] + 1];
        ngrams->positions[*next] = i;
        (*next)++;
    }
    ngrams->first_position = first;
}

static void free_index(struct ngrams *ngrams)
{
    free(ngrams->expected);
    free(ngrams->seen);
    free(ngrams->positions);
    free(ngrams->first_position);
}

static void set_expected(struct ngrams *ngrams, struct slice typical)
{
    for (uint32_t i = typical.first; i < typical.end; i++)
        ngrams->expected[ngrams->ids[i]]++;
}

static void clear_expected(struct ngrams *ngrams, struct slice typical)
{
    for (uint32_t i = typical.first; i < typical.end; i++)
        ngrams->expected[ngrams->ids[i]] = 0;
}

// The weight that a slice has in common with the expected n-grams, in any order.
static int64_t common_weight(struct ngrams *ngrams, struct slice slice)
{
    int64_t sum = 0;
    for (uint32_t i = slice.first; i < slice.end; i++) {
        uint32_t id = ngrams->ids[i];
        if (ngrams->seen[id] < ngrams->expected[id])
            sum += weight_of(ngrams, (struct slice){i, i + 1});
        ngrams->seen[id]++;
    }
    for (uint32_t i = slice.first; i < slice.end; i++)
        ngrams->seen[ngrams->ids[i]] = 0;
    return sum;
}

// False unless intervals of about the median length cover a third of the sequence.
static bool make_candidate(const struct ngrams *ngrams, uint32_t id, sample_list *samples,
                           struct period_candidate *candidate)
{
    EACH_INTERVAL (at, ngrams, id)
        VEC_PUSH(samples, weight_of(ngrams, interval(at)));
    int64_t median = median_take(samples);
    *candidate = (struct period_candidate){.id = id, .occurrences = 1, .distance = median};
    int64_t covered = median;
    EACH_INTERVAL (at, ngrams, id) {
        int64_t distance = weight_of(ngrams, interval(at));
        if (are_close(distance, median))
            covered += distance;
        else
            candidate->regularity--;
        if (distance == median)
            candidate->regularity++;
        candidate->occurrences++;
    }
    return covered && 3 * covered >= total_weight(ngrams);
}

// Of the intervals of about the median length, one with the most frequent content.
static struct slice find_typical(const struct ngrams *ngrams,
                                 const struct period_candidate *candidate)
{
    struct map counts = {0};
    struct slice best = {0};
    uint32_t best_score = 0;
    EACH_INTERVAL (at, ngrams, candidate->id) {
        int64_t distance = weight_of(ngrams, interval(at));
        if (!are_close(distance, candidate->distance))
            continue;
        uint64_t hash = 0;
        for (uint32_t i = at[0]; i < at[1]; i++)
            hash += hash_number(ngrams->ids[i]);
        uint32_t count = map_get_or_put(&counts, hash >> 1, 0) + 1;
        map_put(&counts, hash >> 1, count);
        uint32_t score = 2 * count;
        if (distance == candidate->distance)
            score++; // breaks ties
        if (score >= best_score) {
            best = interval(at);
            best_score = score;
        }
    }
    map_free(&counts);
    return best;
}

static bool has_kernel(const struct sequence *sequence, struct slice slice)
{
    for (uint32_t i = slice.first; i < slice.end; i++)
        if (sequence->is_kernel.items[sequence->symbols.items[i]])
            return true;
    return false;
}

// The tokens before the first anchor and after the last can together make one more repeat.
static int64_t common_weight_of_ends(struct ngrams *ngrams,
                                     const struct period_candidate *candidate)
{
    uint32_t length = slice_length(candidate->typical);
    uint32_t first = ngrams->positions[ngrams->first_position[candidate->id]];
    uint32_t last = ngrams->positions[ngrams->first_position[candidate->id + 1] - 1];
    struct slice head = {first - MIN(first, length), first};
    struct slice tail = {last, (uint32_t)MIN(ngrams->count, last + length)};
    int64_t tokens_without_ngram = (int64_t)ngrams->length - 1;
    return common_weight(ngrams, head) + common_weight(ngrams, tail) + tokens_without_ngram;
}

// Sets `typical`, `explained` and `repeats`.
static void score_candidate(struct ngrams *ngrams, struct period_candidate *candidate)
{
    candidate->typical = find_typical(ngrams, candidate);
    candidate->distance = weight_of(ngrams, candidate->typical);
    set_expected(ngrams, candidate->typical);
    EACH_INTERVAL (at, ngrams, candidate->id) {
        int64_t common = common_weight(ngrams, interval(at));
        int64_t weight = weight_of(ngrams, interval(at));
        if (is_two_thirds_of(common, MAX(weight, candidate->distance))) {
            candidate->explained += common;
            candidate->repeats++;
        }
    }
    int64_t ends = common_weight_of_ends(ngrams, candidate);
    candidate->explained += ends;
    if (is_two_thirds_of(ends, candidate->distance))
        candidate->repeats++;
    clear_expected(ngrams, candidate->typical);
}

static bool is_plausible(const struct ngrams *ngrams, const struct period_candidate *candidate)
{
    return candidate->repeats >= 2 && 3 * candidate->explained >= total_weight(ngrams) &&
           has_kernel(ngrams->sequence, candidate->typical);
}

// A hash of the last `window` symbols; `window` must divide 64. Earlier symbols are shifted out.
static uint64_t roll_hash(uint64_t hash, uint32_t symbol, uint32_t window)
{
    return (hash << 64 / window) + hash_number(symbol);
}

// A longer repeat needs a longer window, or it would contain most windows by chance.
static uint32_t window_for(uint32_t length)
{
    if (length < 256)
        return 4;
    if (length < 65536)
        return 8;
    return 16;
}

// Two long random sequences also have similar counts of each symbol. So the short windows of the
// typical repeat must recur elsewhere, for a third of the weight that the other repeats explain.
static bool has_consistent_order(const struct ngrams *ngrams,
                                 const struct period_candidate *candidate)
{
    const index_list *symbols = &ngrams->sequence->symbols;
    struct slice typical = candidate->typical;
    uint32_t length = slice_length(typical);
    uint32_t window = window_for(length);
    struct map known = {0};
    uint64_t hash = 0;
    for (uint32_t i = 0; i + 1 < length + window; i++) {
        hash = roll_hash(hash, symbols->items[typical.first + i % length], window);
        if (i + 1 >= window)
            map_put(&known, hash >> 1, 0);
    }
    struct slice before_first_window = {0, (uint32_t)MIN(symbols->count, window - 1)};
    int64_t matched = weight_of(ngrams, before_first_window);
    hash = 0;
    for (uint32_t i = 0; i < symbols->count; i++) {
        hash = roll_hash(hash, symbols->items[i], window);
        bool is_typical = i >= typical.first && i < typical.end;
        if (!is_typical && map_get(&known, hash >> 1) != MAP_ABSENT)
            matched += weight_of(ngrams, (struct slice){i, i + 1});
    }
    map_free(&known);
    return 3 * matched >= candidate->explained - candidate->distance;
}

// A longer period must have kernels of its own, or explain more. The fewer such kernels and repeats
// it has, the more it must explain: two stray launches of one kernel can make any two halves of a
// sequence look like repeats.
static bool is_better(const struct ngrams *ngrams, const struct period_candidate *longer,
                      const struct period_candidate *best)
{
    int64_t gain_percent = 100 * (longer->explained - best->explained) / total_weight(ngrams);
    if (!best->explained || gain_percent >= 25)
        return true;
    if (ngrams->length > 1 && longer->repeats >= 3)
        return gain_percent >= 3;
    if (longer->unique_kernels >= 3 || (longer->unique_kernels == 2 && longer->occurrences >= 3))
        return gain_percent > -10;
    return (longer->unique_kernels == 2 || longer->repeats >= 3) && gain_percent >= 10;
}

static int shortest_first(const void *a, const void *b)
{
    const struct period_candidate *first = a, *second = b;
    if (first->distance != second->distance)
        return COMPARE(first->distance, second->distance);
    return COMPARE(first->id, second->id);
}

// How many of the sorted candidates are within a tenth of the first one's distance.
static size_t group_size(const struct period_candidate *candidates, size_t count)
{
    int64_t max_distance = candidates[0].distance + candidates[0].distance / 10;
    size_t size = 1;
    while (size < count && candidates[size].distance <= max_distance)
        size++;
    return size;
}

// The most regular candidate of a group, with its `unique_kernels` set.
static struct period_candidate best_of_group(const struct ngrams *ngrams,
                                             const struct period_candidate *group, size_t size)
{
    struct period_candidate best = group[size / 2];
    for (size_t i = 0; i < size; i++)
        if (group[i].regularity > best.regularity)
            best = group[i];
    if (ngrams->length > 1)
        return best;
    for (size_t i = 0; i < size; i++) {
        bool agrees = llabs(group[i].distance - best.distance) <= best.distance / 50;
        if (agrees && ngrams->sequence->is_kernel.items[group[i].id])
            best.unique_kernels++;
    }
    return best;
}

static void set_period(const struct ngrams *ngrams, const struct period_candidate *candidate,
                       struct period *period)
{
    period->typical = candidate->typical;
    period->anchors.count = 0;
    uint32_t end = ngrams->first_position[candidate->id + 1];
    for (uint32_t i = ngrams->first_position[candidate->id]; i < end; i++)
        VEC_PUSH(&period->anchors, ngrams->positions[i]);
}

// Updates `best` and `period` if n-grams of this length give a better candidate.
static void search(struct ngrams *ngrams, struct period_candidate *best, struct period *period)
{
    VEC(struct period_candidate) candidates = {0};
    sample_list samples = {0};
    build_index(ngrams);
    for (uint32_t id = 0; id < ngrams->id_count; id++) {
        struct period_candidate candidate;
        if (make_candidate(ngrams, id, &samples, &candidate))
            VEC_PUSH(&candidates, candidate);
    }
    VEC_SORT(&candidates, shortest_first);
    for (size_t next = 0; next < candidates.count;) {
        size_t size = group_size(candidates.items + next, candidates.count - next);
        struct period_candidate candidate = best_of_group(ngrams, candidates.items + next, size);
        next += size;
        score_candidate(ngrams, &candidate);
        if (is_plausible(ngrams, &candidate) && is_better(ngrams, &candidate, best) &&
            has_consistent_order(ngrams, &candidate)) {
            *best = candidate;
            set_period(ngrams, best, period);
        }
    }
    free_index(ngrams);
    VEC_FREE(&samples);
    VEC_FREE(&candidates);
}

bool period_find(const struct sequence *sequence, struct period *period)
{
    *period = (struct period){0};
    struct ngrams ngrams = unigrams_of(sequence);
    if (ngrams.count < 2)
        return false;
    uint32_t *longer_ids = memory_resize(NULL, ngrams.count, sizeof *longer_ids);
    struct period_candidate best = {0};
    search(&ngrams, &best, period);
    while (100 * best.explained < SUFFICIENT_PERCENT * total_weight(&ngrams) &&
           ngrams.length < MAX_NGRAM_LENGTH) {
        double_length(&ngrams, longer_ids);
        // Even two repeats that make up only a third of the sequence duplicate a sixth of it.
        size_t duplicates = ngrams.count - ngrams.id_count;
        if (duplicates <= ngrams.count / 8)
            break;
        search(&ngrams, &best, period);
    }
    free(longer_ids);
    return best.explained > 0;
}

// Where the repeat of an anchor starts: at `min_start` or later, or -1 if it has no room. Noise
// before the anchor shifts the start, so this looks for the first symbol on both sides of where it
// is expected.
static int64_t find_start(const struct sequence *sequence, const struct period *period,
                          uint32_t offset, int64_t anchor, int64_t min_start)
{
    const uint32_t *symbols = sequence->symbols.items;
    uint32_t first_symbol = symbols[period->typical.first];
    if (offset)
        first_symbol = symbols[period->typical.end - offset];
    int64_t expected = anchor - offset;
    int64_t max_shift = (slice_length(period->typical) + 3) / 4;
    for (int64_t shift = 0; shift <= max_shift; shift++) {
        int64_t earlier = expected - shift, later = expected + shift;
        if (earlier >= min_start && symbols[earlier] == first_symbol)
            return earlier;
        if (later >= min_start && later <= anchor && symbols[later] == first_symbol)
            return later;
        if (earlier < min_start && later > anchor)
            break;
    }
    return expected >= min_start ? expected : -1;
}

static void add_repeat(struct ngrams *ngrams, const struct period *period, struct slice slice,
                       repeat_list *repeats)
{
    int64_t common = common_weight(ngrams, slice);
    int64_t weight = weight_of(ngrams, slice);
    int64_t typical_weight = weight_of(ngrams, period->typical);
    enum similarity similarity = SIMILARITY_NONE;
    if (common == weight && weight == typical_weight)
        similarity = SIMILARITY_SAME;
    else if (is_two_thirds_of(common, MAX(weight, typical_weight)))
        similarity = SIMILARITY_PARTIAL;
    if (repeats->count || similarity != SIMILARITY_NONE)
        VEC_PUSH(repeats, (struct sequence_repeat){slice, similarity});
}

void period_split(const struct sequence *sequence, const struct period *period, uint32_t offset,
                  repeat_list *repeats)
{
    struct ngrams ngrams = unigrams_of(sequence);
    ngrams.expected = memory_zeroed(ngrams.id_count, sizeof(uint32_t));
    ngrams.seen = memory_zeroed(ngrams.id_count, sizeof(uint32_t));
    set_expected(&ngrams, period->typical);
    uint32_t first = NO_INDEX; // of the repeat whose end is not known yet
    int64_t min_start = 0;
    VEC_EACH (anchor, &period->anchors) {
        int64_t start = find_start(sequence, period, offset, *anchor, min_start);
        min_start = *anchor + 1;
        if (start < 0)
            continue;
        if (first != NO_INDEX)
            add_repeat(&ngrams, period, (struct slice){first, (uint32_t)start}, repeats);
        first = (uint32_t)start;
    }
    // The last repeat has no successor to end it, and counts only if it is nearly complete.
    if (first != NO_INDEX) {
        size_t length = slice_length(period->typical);
        struct slice last = {first, (uint32_t)MIN(first + length, ngrams.count)};
        if (slice_length(last) >= length - length / 16)
            add_repeat(&ngrams, period, last, repeats);
    }
    while (repeats->count && VEC_LAST(repeats)->similarity == SIMILARITY_NONE)
        repeats->count--;
    free_index(&ngrams);
}
