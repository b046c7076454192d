// Cuts a sequence into the repeats of its period.
#include "graph_advise/analysis/alphabet.h"

// Noise between a repeat's start and its anchor moves the start a little. -1 if there is none.
static int64_t find_start(const struct sequence *sequence, const struct period *period,
                          uint32_t offset, int64_t anchor, int64_t least)
{
    const uint32_t *symbols = sequence->symbols.items;
    uint32_t opening = symbols[offset ? period->typical.end - offset : period->typical.first];
    int64_t expected = anchor - offset, reach = (slice_length(period->typical) + 3) / 4;
    for (int64_t i = 0; i <= 2 * reach; i++) {
        int64_t at = expected + (i % 2 ? -(i + 1) / 2 : i / 2);
        if (at >= least && at <= anchor && symbols[at] == opening)
            return at;
        if (i / 2 > anchor - least && expected + i / 2 > anchor)
            break;
    }
    return expected >= least ? expected : -1;
}

static void add_repeat(struct alphabet *alphabet, int64_t typical_weight, struct slice slice,
                       repeat_list *repeats)
{
    int64_t common = alphabet_overlap(alphabet, slice), own = alphabet_weight(alphabet, slice);
    enum likeness likeness = common == own && own == typical_weight    ? LIKENESS_SAME
                             : is_most_of(common, own, typical_weight) ? LIKENESS_SIMILAR
                                                                       : LIKENESS_OTHER;
    if (repeats->count || likeness != LIKENESS_OTHER)
        VEC_PUSH(repeats, (struct repeat){slice, likeness});
}

void period_cut(const struct sequence *sequence, const struct period *period, uint32_t offset,
                repeat_list *repeats)
{
    struct alphabet alphabet = alphabet_of(sequence);
    alphabet.wanted = memory_zeroed(alphabet.letter_count, sizeof(uint32_t));
    alphabet.used = memory_zeroed(alphabet.letter_count, sizeof(uint32_t));
    alphabet_want(&alphabet, period->typical, true);
    int64_t typical_weight = alphabet_weight(&alphabet, period->typical), first = -1, least = 0;
    VEC_EACH (anchor, &period->anchors) {
        int64_t start = find_start(sequence, period, offset, *anchor, least);
        if (start >= 0 && first >= 0)
            add_repeat(&alphabet, typical_weight, (struct slice){(uint32_t)first, (uint32_t)start},
                       repeats);
        first = start >= 0 ? start : first;
        least = *anchor + 1;
    }
    // The last has no successor to end it, and counts only if the trace does not cut it short.
    size_t length = slice_length(period->typical),
           end = MIN((size_t)first + length, alphabet.count);
    if (first >= 0 && end - (size_t)first >= length - length / 16)
        add_repeat(&alphabet, typical_weight, (struct slice){(uint32_t)first, (uint32_t)end},
                   repeats);
    while (repeats->count && VEC_LAST(repeats)->likeness == LIKENESS_OTHER)
        repeats->count--;
    alphabet_drop_index(&alphabet);
}
