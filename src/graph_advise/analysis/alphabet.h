// A sequence as the search for its period reads it.
#pragma once

#include "graph_advise/analysis/period.h"

// The symbols, or the runs of them that begin at each token.
struct alphabet {
    const struct sequence *sequence;
    uint32_t *letters;
    size_t count, letter_count, run;
    uint32_t *wanted, *used; // by letter: how many the typical repeat has, and scratch
    uint32_t *places;        // the tokens, sorted by letter
    uint32_t *firsts;        // by letter: where its places begin
};

static inline int64_t alphabet_weight(const struct alphabet *alphabet, struct slice slice)
{
    const uint32_t *starts = alphabet->sequence->starts.items;
    return starts[slice.end] - starts[slice.first];
}

// Whether `part` is two thirds of the larger.
static inline bool is_most_of(int64_t part, int64_t a, int64_t b)
{
    return 3 * part >= 2 * MAX(a, b);
}

struct alphabet alphabet_of(const struct sequence *sequence);

// Sets, or clears, what a repeat should have.
void alphabet_want(struct alphabet *alphabet, struct slice slice, bool is_wanted);

// The weight that a slice has in common with what is wanted.
int64_t alphabet_overlap(struct alphabet *alphabet, struct slice slice);

void alphabet_index(struct alphabet *alphabet);

void alphabet_drop_index(struct alphabet *alphabet);

// Changes `letters` in place. False once too few runs recur to make a period.
bool alphabet_double_runs(struct alphabet *alphabet);
