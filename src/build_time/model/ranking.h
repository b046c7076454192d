// Rankings and statistics that reports derive from a profile. Results live in the given arena.
#pragma once

#include "build_time/model/profile.h"

enum measure {
    MEASURE_SELF,
    MEASURE_TOTAL,
    MEASURE_COUNT,
};

struct ranking {
    const struct profile_row **rows;
    size_t count;
};

// The `limit` rows with the highest `measure`, in order; all of them if `limit` is 0.
// Ties are broken by the other measures and then by name.
struct ranking rank_rows(const struct profile *profile, const struct profile_rows *rows,
                         enum measure measure, size_t limit, struct arena *arena);

// A template continues a chain if it takes three quarters or more of the instantiation that caused
// it.
bool template_starts_a_chain(const struct profile_rows *templates, const struct profile_row *row);

// As rank_rows by total time, but with only the first template of each chain.
struct ranking rank_template_chains(const struct profile *profile, size_t limit,
                                    struct arena *arena);

// All units, costliest first.
const struct unit **rank_units(const struct profile *profile, struct arena *arena);

enum {
    CHAINS_KEPT = 3
};

// The most common include paths to one header. Unused slots are null.
struct include_chains {
    const struct branch *best[CHAINS_KEPT];
};

// One entry for each row of the profile's headers.
struct include_chains *rank_chains(const struct profile *profile, struct arena *arena);

// The headers that lead to `inclusion`, outermost first, without its own.
void chain_headers(const struct profile *profile, const struct branch *inclusion,
                   string_list *headers);

// The branches of a tree of `rows`, each before its children, and the costlier of two siblings
// first.
uint32_t *rank_branches(const struct profile *profile, const struct branches *tree,
                        const struct profile_rows *rows, struct arena *arena);

struct statistics {
    int64_t passes;
    int64_t link_ns;
    int64_t mean_instantiation_ns;
    double median_family_count;
    int64_t repeated_ns; // saved if each template were instantiated in only one pass
    const struct compile_command *peak_memory_command; // null if no command was recorded
};

struct statistics profile_statistics(const struct profile *profile);
