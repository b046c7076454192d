#include "graph_advise/analysis/alphabet.h"

#include "common/base/map.h"

struct alphabet alphabet_of(const struct sequence *sequence)
{
    return (struct alphabet){.sequence = sequence,
                             .letters = sequence->symbols.items,
                             .count = sequence->symbols.count,
                             .letter_count = sequence->is_kernel.count,
                             .run = 1};
}

void alphabet_want(struct alphabet *alphabet, struct slice slice, bool is_wanted)
{
    for (uint32_t i = slice.first; i < slice.end; i++) {
        uint32_t *wanted = &alphabet->wanted[alphabet->letters[i]];
        *wanted = is_wanted ? *wanted + 1 : 0;
    }
}

int64_t alphabet_overlap(struct alphabet *alphabet, struct slice slice)
{
    int64_t sum = 0;
    for (uint32_t i = slice.first; i < slice.end; i++)
        if (alphabet->used[alphabet->letters[i]]++ < alphabet->wanted[alphabet->letters[i]])
            sum += alphabet_weight(alphabet, (struct slice){i, i + 1});
    for (uint32_t i = slice.first; i < slice.end; i++)
        alphabet->used[alphabet->letters[i]] = 0;
    return sum;
}

void alphabet_index(struct alphabet *alphabet)
{
    size_t letters = alphabet->letter_count;
    alphabet->wanted = memory_zeroed(letters + 1, sizeof(uint32_t));
    alphabet->used = memory_zeroed(letters + 1, sizeof(uint32_t));
    alphabet->firsts = memory_zeroed(letters + 2, sizeof(uint32_t));
    alphabet->places = memory_zeroed(alphabet->count + 1, sizeof(uint32_t));
    for (size_t i = 0; i < alphabet->count; i++)
        alphabet->firsts[alphabet->letters[i] + 2]++;
    for (size_t i = 0; i < letters; i++)
        alphabet->firsts[i + 2] += alphabet->firsts[i + 1];
    for (uint32_t i = 0; i < alphabet->count; i++)
        alphabet->places[alphabet->firsts[alphabet->letters[i] + 1]++] = i;
}

void alphabet_drop_index(struct alphabet *alphabet)
{
    free(alphabet->wanted);
    free(alphabet->used);
    free(alphabet->firsts);
    free(alphabet->places);
}

bool alphabet_double_runs(struct alphabet *alphabet)
{
    struct map pairs = {0};
    uint32_t *letters = alphabet->letters;
    alphabet->count -= MIN(alphabet->run, alphabet->count);
    for (size_t i = 0; i < alphabet->count; i++)
        letters[i] =
            map_get_or_put(&pairs, map_pair(letters[i], letters[i + alphabet->run]), pairs.count);
    alphabet->run *= 2;
    alphabet->letter_count = pairs.count;
    map_free(&pairs);
    // Two repeats that make up a third of the sequence have about a sixth of its runs twice.
    return alphabet->count > alphabet->letter_count + alphabet->count / 8;
}
