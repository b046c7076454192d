// Something that happens once in each step marks the steps out. So each symbol proposes the usual
// distance between its occurrences as the period, and proposals that agree are tested together, by
// how much of the sequence looks like their typical repeat. Where every symbol occurs several times
// in a step, runs of 2, 4, 8 ... symbols take their place.
//
// A model's layers repeat too. The step wins over them because it has kernels of its own, and it
// wins over several steps together because those have none.
#include "graph_advise/analysis/period.h"

#include <string.h>

#include "common/base/map.h"
#include "common/base/median.h"
#include "graph_advise/analysis/alphabet.h"

enum {
    MAX_RUN_LENGTH = 256
};

struct proposal {
    uint32_t letter;
    int64_t distance; // in weight
    int64_t occurrences;
    int64_t regularity; // intervals of just that distance, less those that are far from it
    struct slice typical;
    int64_t explained, repeats, own_kernels;
};

#define EACH_INTERVAL(at, alphabet, letter)                                                        \
    for (const uint32_t *at = (alphabet)->places + (alphabet)->firsts[letter];                     \
         at + 1 < (alphabet)->places + (alphabet)->firsts[(letter) + 1]; at++)

static struct slice interval(const uint32_t *at)
{
    return (struct slice){at[0], at[1]};
}

static int64_t total_weight(const struct alphabet *alphabet)
{
    return *VEC_LAST(&alphabet->sequence->starts);
}

static bool propose(const struct alphabet *alphabet, uint32_t letter, sample_list *samples,
                    struct proposal *proposal)
{
    EACH_INTERVAL (at, alphabet, letter)
        VEC_PUSH(samples, alphabet_weight(alphabet, interval(at)));
    *proposal =
        (struct proposal){.letter = letter, .occurrences = 1, .distance = median_take(samples)};
    int64_t covered = proposal->distance;
    EACH_INTERVAL (at, alphabet, letter) {
        int64_t distance = alphabet_weight(alphabet, interval(at));
        bool is_near = is_most_of(MIN(distance, proposal->distance), distance, proposal->distance);
        covered += is_near ? distance : 0;
        proposal->regularity += (distance == proposal->distance) - !is_near;
        proposal->occurrences++;
    }
    return covered && 3 * covered >= total_weight(alphabet);
}

// The commonest content among the intervals of about the usual length.
static struct slice find_typical(const struct alphabet *alphabet, const struct proposal *proposal)
{
    struct map counts = {0};
    struct slice best = {0};
    uint32_t best_score = 0;
    EACH_INTERVAL (at, alphabet, proposal->letter) {
        int64_t distance = alphabet_weight(alphabet, interval(at));
        if (!is_most_of(MIN(distance, proposal->distance), distance, proposal->distance))
            continue;
        uint64_t content = 0;
        for (uint32_t i = at[0]; i < at[1]; i++)
            content += period_mix(alphabet->letters[i]);
        uint32_t count = map_get_or_put(&counts, content >> 1, 0) + 1;
        map_put(&counts, content >> 1, count);
        uint32_t score = 2 * count + (distance == proposal->distance);
        best = score >= best_score ? interval(at) : best;
        best_score = MAX(best_score, score);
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

// What lies before the first anchor and after the last makes one more repeat between them.
static bool test(struct alphabet *alphabet, struct proposal *proposal)
{
    proposal->typical = find_typical(alphabet, proposal);
    proposal->distance = alphabet_weight(alphabet, proposal->typical);
    alphabet_want(alphabet, proposal->typical, true);
    EACH_INTERVAL (at, alphabet, proposal->letter) {
        int64_t common = alphabet_overlap(alphabet, interval(at));
        bool is_alike =
            is_most_of(common, alphabet_weight(alphabet, interval(at)), proposal->distance);
        proposal->explained += is_alike ? common : 0;
        proposal->repeats += is_alike;
    }
    uint32_t length = slice_length(proposal->typical),
             first = alphabet->places[alphabet->firsts[proposal->letter]],
             last = alphabet->places[alphabet->firsts[proposal->letter + 1] - 1];
    int64_t ends =
        alphabet_overlap(alphabet, (struct slice){first - MIN(first, length), first}) +
        alphabet_overlap(alphabet,
                         (struct slice){last, (uint32_t)MIN(alphabet->count, last + length)});
    alphabet_want(alphabet, proposal->typical, false);
    proposal->explained += ends + (int64_t)alphabet->run - 1;
    proposal->repeats += is_most_of(ends + (int64_t)alphabet->run - 1, 0, proposal->distance);
    return proposal->repeats >= 2 && 3 * proposal->explained >= total_weight(alphabet) &&
           has_kernel(alphabet->sequence, proposal->typical);
}

// A hash of the last `window` symbols, which must divide 64. Earlier ones are shifted out.
static uint64_t roll(uint64_t recent, uint32_t symbol, uint32_t window)
{
    return (recent << 64 / window) + period_mix(symbol);
}

// Long stretches of chance have much the same symbols too, but not in the same order.
static bool keeps_order(const struct alphabet *alphabet, const struct proposal *proposal)
{
    const index_list *symbols = &alphabet->sequence->symbols;
    uint32_t length = slice_length(proposal->typical);
    uint32_t window = length < 256 ? 4 : length < 65536 ? 8 : 16;
    struct map known = {0};
    uint64_t recent = 0;
    for (uint32_t i = 0; i + 1 < length + window; i++) {
        recent = roll(recent, symbols->items[proposal->typical.first + i % length], window);
        if (i + 1 >= window)
            map_put(&known, recent >> 1, 0);
    }
    int64_t kept =
        alphabet_weight(alphabet, (struct slice){0, (uint32_t)MIN(symbols->count, window - 1)});
    recent = 0;
    for (uint32_t i = 0; i < symbols->count; i++) {
        recent = roll(recent, symbols->items[i], window);
        bool is_typical = i >= proposal->typical.first && i < proposal->typical.end;
        if (!is_typical && map_get(&known, recent >> 1) != MAP_ABSENT)
            kept += alphabet_weight(alphabet, (struct slice){i, i + 1});
    }
    map_free(&known);
    return 3 * kept >= proposal->explained - proposal->distance;
}

// Two stray occurrences of one kernel can make any two halves look like repeats.
static bool is_better(const struct alphabet *alphabet, const struct proposal *longer,
                      const struct proposal *best)
{
    int64_t gain_percent = 100 * (longer->explained - best->explained) / total_weight(alphabet);
    if (!best->explained || gain_percent >= 25)
        return true;
    if (alphabet->run > 1 && longer->repeats >= 3)
        return gain_percent >= 3;
    if (longer->own_kernels >= 3 || (longer->own_kernels == 2 && longer->occurrences >= 3))
        return gain_percent > -10;
    return (longer->own_kernels == 2 || longer->repeats >= 3) && gain_percent >= 10;
}

static int shortest_first(const void *a, const void *b)
{
    const struct proposal *first = a, *second = b;
    int order = COMPARE(first->distance, second->distance);
    return order ? order : COMPARE(first->letter, second->letter);
}

// Takes the proposals within a tenth of the first, and returns the most regular.
static struct proposal take_group(const struct alphabet *alphabet, const struct proposal **next,
                                  const struct proposal *end)
{
    const struct proposal *first = *next;
    while (*next < end && (*next)->distance <= first->distance + first->distance / 10)
        (*next)++;
    struct proposal leader = first[(*next - first) / 2];
    for (const struct proposal *other = first; other < *next; other++)
        leader = other->regularity > leader.regularity ? *other : leader;
    for (const struct proposal *other = first; alphabet->run == 1 && other < *next; other++)
        leader.own_kernels += alphabet->sequence->is_kernel.items[other->letter] &&
                              llabs(other->distance - leader.distance) <= leader.distance / 50;
    return leader;
}

static void adopt(const struct alphabet *alphabet, const struct proposal *proposal,
                  struct period *period)
{
    period->typical = proposal->typical;
    period->anchors.count = 0;
    for (uint32_t i = alphabet->firsts[proposal->letter];
         i < alphabet->firsts[proposal->letter + 1]; i++)
        VEC_PUSH(&period->anchors, alphabet->places[i]);
}

static void search(struct alphabet *alphabet, struct proposal *best, struct period *period)
{
    VEC(struct proposal) proposals = {0};
    sample_list samples = {0};
    alphabet_index(alphabet);
    for (uint32_t letter = 0; letter < alphabet->letter_count; letter++) {
        struct proposal proposal;
        if (propose(alphabet, letter, &samples, &proposal))
            VEC_PUSH(&proposals, proposal);
    }
    VEC_SORT(&proposals, shortest_first);
    for (const struct proposal *next = proposals.items;
         next && next < proposals.items + proposals.count;) {
        struct proposal leader = take_group(alphabet, &next, proposals.items + proposals.count);
        if (test(alphabet, &leader) && is_better(alphabet, &leader, best) &&
            keeps_order(alphabet, &leader)) {
            *best = leader;
            adopt(alphabet, best, period);
        }
    }
    alphabet_drop_index(alphabet);
    VEC_FREE(&samples);
    VEC_FREE(&proposals);
}

bool period_find(const struct sequence *sequence, struct period *period)
{
    *period = (struct period){0};
    struct alphabet alphabet = alphabet_of(sequence);
    if (alphabet.count < 2)
        return false;
    alphabet.letters = memory_zeroed(alphabet.count, sizeof *alphabet.letters);
    memcpy(alphabet.letters, sequence->symbols.items, alphabet.count * sizeof *alphabet.letters);
    struct proposal best = {0};
    do
        search(&alphabet, &best, period);
    while (100 * best.explained < 97 * total_weight(&alphabet) && alphabet.run < MAX_RUN_LENGTH &&
           alphabet_double_runs(&alphabet));
    free(alphabet.letters);
    return best.explained;
}
