// How much slower the machine was in the second build, by the work that stayed the same.
#include "build_time/diff/noise.h"
#include "common/base/median.h"

enum {
    // A trial measures the machine by itself if it has this many items with unchanged counts.
    ENOUGH_ITEMS = 12,
    BATCHES = 9,
    MIN_VOTES = 3,
};

// Logarithms of ratios.
typedef VEC(double) vote_list;

struct poll {
    double ratio, scatter;
};

// Of an even number it is the mean of the middle two, so that neither build is favoured.
static double median(const vote_list *votes)
{
    const double fineness = 1e9;
    sample_list samples = {0};
    int64_t sum = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        VEC_EACH (vote, votes)
            VEC_PUSH(&samples, sign * llround(*vote * fineness));
        sum += sign * median_take(&samples);
    }
    VEC_FREE(&samples);
    return (double)sum / 2 / fineness;
}

// The median, and the deviation that the median distance from it stands for. Frees the votes.
static struct poll count_votes(vote_list *votes)
{
    double middle = median(votes);
    VEC_EACH (vote, votes)
        *vote = fabs(*vote - middle);
    struct poll poll = {exp(middle), 1.4826 * median(votes)};
    VEC_FREE(votes);
    return poll;
}

static bool is_steady(const struct item *item)
{
    return item->count[BEFORE] == item->count[AFTER] && item->self_ns[BEFORE] &&
           item->self_ns[AFTER];
}

// A function can become far more work to optimise while its count stays the same.
static int64_t weight_of(const struct item *item)
{
    return is_steady(item) && !item->is_backend ? item->self_ns[BEFORE] + item->self_ns[AFTER] : 0;
}

static int compare_items(const void *a, const void *b)
{
    return COMPARE(((const struct item *)a)->order, ((const struct item *)b)->order);
}

// On a crowded machine most short spans are as quick as ever, and a few take the whole of a pause.
// So short ones vote in batches. A long one has one vote, however long, in case it is the change.
static void measure_machine(struct trial *trial)
{
    int64_t steady = 0, all_ns = 0, short_ns = 0, batch_ns[2] = {0};
    VEC_SORT(&trial->items, compare_items);
    VEC_EACH (item, &trial->items) {
        steady += weight_of(item) > 0;
        all_ns += weight_of(item);
    }
    if (steady < ENOUGH_ITEMS)
        return;
    VEC_EACH (item, &trial->items)
        short_ns += weight_of(item) < all_ns / BATCHES ? weight_of(item) : 0;
    vote_list votes = {0};
    VEC_EACH (item, &trial->items) {
        if (!weight_of(item))
            continue;
        if (weight_of(item) >= all_ns / BATCHES) {
            VEC_PUSH(&votes, noise_log_ratio(item->self_ns));
            continue;
        }
        batch_ns[BEFORE] += item->self_ns[BEFORE];
        batch_ns[AFTER] += item->self_ns[AFTER];
        if (batch_ns[BEFORE] + batch_ns[AFTER] >= short_ns / BATCHES) {
            VEC_PUSH(&votes, noise_log_ratio(batch_ns));
            batch_ns[BEFORE] = batch_ns[AFTER] = 0;
        }
    }
    struct poll poll = count_votes(&votes);
    trial->slowdown = poll.ratio;
    trial->scatter = poll.scatter;
    trial->has_own_slowdown = true;
}

static double crowding_of(const struct trial *trial)
{
    return trial->crowding[BEFORE] > 0 && trial->crowding[AFTER] > 0
               ? trial->crowding[AFTER] / trial->crowding[BEFORE]
               : 1;
}

struct ballot {
    double vote;
    int64_t duration_ns;
};

typedef VEC(struct ballot) ballot_list;

static void cast(ballot_list *ballots, const struct trial *trial, const int64_t *times_ns)
{
    int64_t duration_ns = MIN(times_ns[BEFORE], times_ns[AFTER]);
    if (duration_ns > 0)
        VEC_PUSH(ballots,
                 (struct ballot){noise_log_ratio(times_ns) - log(crowding_of(trial)), duration_ns});
}

// A trial with few items votes with what is left of it without them. The steady ones vote too, so
// that one that is slower in every unit does not pass for the machine.
static void cast_trial(ballot_list *ballots, const struct trial *trial)
{
    int64_t rest_ns[2] = {trial->total_ns[BEFORE], trial->total_ns[AFTER]};
    if (trial->has_own_slowdown) {
        VEC_PUSH(ballots,
                 (struct ballot){log(trial->slowdown / crowding_of(trial)), rest_ns[BEFORE]});
        return;
    }
    VEC_EACH (item, &trial->items) {
        rest_ns[BEFORE] -= item->self_ns[BEFORE];
        rest_ns[AFTER] -= item->self_ns[AFTER];
        if (is_steady(item))
            cast(ballots, trial, item->self_ns);
    }
    cast(ballots, trial, rest_ns);
}

static int compare_ballots(const void *a, const void *b)
{
    return COMPARE(((const struct ballot *)b)->duration_ns,
                   ((const struct ballot *)a)->duration_ns);
}

// What takes a hundredth of the time of the longest says little about the machine that ran that.
static struct poll poll_trials(const struct trial *trials, size_t count)
{
    ballot_list ballots = {0};
    vote_list votes = {0};
    for (size_t i = 0; i < count; i++)
        cast_trial(&ballots, &trials[i]);
    VEC_SORT(&ballots, compare_ballots);
    VEC_EACH (ballot, &ballots)
        if (ballot->duration_ns >= ballots.items[0].duration_ns / 100)
            VEC_PUSH(&votes, ballot->vote);
    VEC_FREE(&ballots);
    if (votes.count < MIN_VOTES)
        votes.count = 0;
    return count_votes(&votes);
}

double noise_measure_slowdown(struct trial *trials, size_t count)
{
    for (size_t i = 0; i < count; i++)
        measure_machine(&trials[i]);
    struct poll poll = poll_trials(trials, count);
    double weighted = 0, weights = 0;
    for (struct trial *trial = trials; trial < trials + count; trial++) {
        if (!trial->has_own_slowdown) {
            trial->slowdown = poll.ratio * crowding_of(trial);
            trial->scatter = poll.scatter;
        }
        trial->slowdown = fmin(fmax(trial->slowdown, 1e-2), 1e2);
        trial->doubt = fmax(trial->scatter, poll.scatter);
        weighted += trial->slowdown * (double)trial->total_ns[BEFORE];
        weights += (double)trial->total_ns[BEFORE];
    }
    return weights > 0 ? weighted / weights : 1;
}
