// Judges each trial, once the speed of its machine is known.
#include "build_time/diff/noise.h"

#include "common/base/map.h"
#include "common/base/quantity.h"

enum {
    // Trials that ran together met the same noise, so more than this many prove no more.
    MAX_WITNESSES = 4,
    // One pause of the machine can add this to anything.
    MAX_HICCUP_NS = 100 * NS_PER_MS,
};

// The subject of a trial's whole back end.
#define BACKEND (NO_INDEX - 1)

// Shares of a trial's time, or of a count.
#define SAME_WORK 0.0005
#define CLEAR_WORK_CHANGE 0.03
#define CLEAR_COUNT_CHANGE 0.1
#define MIN_COUNTED_CHANGE 0.03
#define MIN_OUTLIER 0.05
#define MIN_UNCOUNTED_CHANGE 0.1
#define MIN_PART_OF_A_TREND 0.02

static double share_changed(const int64_t *pair)
{
    return (double)(pair[AFTER] - pair[BEFORE]) / (double)MAX(MAX(pair[AFTER], pair[BEFORE]), 1);
}

// By clang's own counts: the larger change of the two, with its sign. NAN if it gave none.
static double work_change(const struct trial *trial)
{
    if (!trial->other_work[BEFORE] || !trial->other_work[AFTER])
        return NAN;
    double templates = share_changed(trial->template_work),
           others = share_changed(trial->other_work);
    return fabs(templates) > fabs(others) ? templates : others;
}

// How far an item's time is from what the machine explains, over how far noise could put it. That
// is twice as long on a noisy machine, and less on a steady one.
static double surprise_of(const struct trial *trial, const int64_t *times_ns)
{
    double reach = fmin(0.1 + 15 * trial->doubt, log(2) + 2 * trial->doubt);
    return (noise_log_ratio(times_ns) - log(trial->slowdown)) / reach;
}

// The trials in which one subject is a fair part of the time, and is slower or quicker.
struct trend {
    int64_t trials, slower, quicker;
};

struct trends {
    VEC(struct trend) items;
    struct map by_subject;
};

static void follow(struct trends *trends, const struct trial *trial, uint32_t subject,
                   const int64_t *times_ns)
{
    if ((double)MIN(times_ns[BEFORE], times_ns[AFTER]) <
        MIN_PART_OF_A_TREND * (double)trial->total_ns[BEFORE])
        return;
    uint32_t index = map_get_or_put(&trends->by_subject, subject, trends->items.count);
    if (index == trends->items.count)
        VEC_PUSH(&trends->items, (struct trend){0});
    double surprise = surprise_of(trial, times_ns) * sqrt(MAX_WITNESSES);
    trends->items.items[index].trials++;
    trends->items.items[index].slower += surprise >= 1;
    trends->items.items[index].quicker += surprise <= -1;
}

// What happens in nearly every trial needs to stand out less in each. The time for which the
// compiler stood still may all have gone to one item.
static bool is_outlier(const struct trial *trial, const struct trends *trends, uint32_t subject,
                       const int64_t *times_ns)
{
    double size_ns = (double)trial->total_ns[BEFORE], surprise = surprise_of(trial, times_ns);
    uint32_t index = map_get(&trends->by_subject, subject);
    struct trend trend =
        index < trends->items.count ? trends->items.items[index] : (struct trend){0};
    int64_t alike = surprise > 0 ? trend.slower : trend.quicker;
    double witnesses =
        alike * 4 >= trend.trials * 3 ? (double)MAX(MIN(alike, MAX_WITNESSES), 1) : 1;
    double least_ns = fmax(fmax(MIN_OUTLIER * size_ns / witnesses, (double)trial->paused_ns),
                           fmin(MAX_HICCUP_NS, 50 * trial->doubt * size_ns));
    return fabs((double)noise_corrected_ns(trial, times_ns)) >= least_ns &&
           fabs(surprise) * sqrt(witnesses) >= 1;
}

static double clamp(double value, double one_end, double other_end)
{
    return fmin(fmax(value, fmin(one_end, other_end)), fmax(one_end, other_end));
}

// With few items there is only the whole time to go by, against how the other trials vary.
static bool stands_out_whole(const struct trial *trial, double change_ns, double size_ns)
{
    return !trial->has_own_slowdown &&
           fabs(change_ns) >= size_ns * fmax(MIN_UNCOUNTED_CHANGE, 4 * trial->scatter);
}

// The counts say whether there is a change and bound it; the corrected time says how large it is.
static void judge_trial(struct trial *trial, const struct trends *trends)
{
    double size_ns = (double)trial->total_ns[BEFORE], work = work_change(trial);
    double change_ns = (double)noise_corrected_ns(trial, trial->total_ns);
    bool counts_tell = isnan(work) || fabs(work) > SAME_WORK;
    bool is_backend_odd =
        trial->has_own_slowdown && is_outlier(trial, trends, BACKEND, trial->backend_ns);
    double counted_ns = 0,
           outliers_ns = is_backend_odd ? (double)noise_corrected_ns(trial, trial->backend_ns) : 0;
    VEC_EACH (item, &trial->items) {
        double item_ns = (double)noise_corrected_ns(trial, item->self_ns),
               counts = share_changed(item->count);
        bool is_counted = counts_tell && fabs(counts) >= CLEAR_COUNT_CHANGE && counts * item_ns > 0;
        bool is_included = item->is_backend && is_backend_odd;
        item->has_changed =
            is_included || is_counted || is_outlier(trial, trends, item->subject, item->self_ns);
        *(is_counted ? &counted_ns : &outliers_ns) +=
            item->has_changed && !is_included ? item_ns : 0;
    }

    // A slower machine lifts more spans over the granularity, which looks like more of them.
    double least_ns = size_ns * (MIN_COUNTED_CHANGE + 0.05 * fabs(log(trial->slowdown)));
    double evidence_ns = outliers_ns + (fabs(counted_ns) >= least_ns ? counted_ns : 0);
    double work_ns = fabs(work) >= CLEAR_WORK_CHANGE ? work * size_ns : 0;
    if (stands_out_whole(trial, change_ns, size_ns)) {
        VEC_EACH (item, &trial->items)
            item->has_changed |=
                (double)noise_corrected_ns(trial, item->self_ns) / change_ns >= 0.2;
    } else if (evidence_ns != 0) {
        change_ns = clamp(change_ns, evidence_ns / 2,
                          2 * (work_ns / evidence_ns > 1 ? work_ns : evidence_ns));
    } else {
        change_ns = clamp(change_ns, 0, 2 * work_ns);
    }
    trial->change_ns = (int64_t)change_ns;
}

void noise_judge(struct trial *trials, size_t count)
{
    struct trends trends = {0};
    for (struct trial *trial = trials; trial < trials + count; trial++) {
        follow(&trends, trial, BACKEND, trial->backend_ns);
        VEC_EACH (item, &trial->items)
            follow(&trends, trial, item->subject, item->self_ns);
    }
    for (size_t i = 0; i < count; i++)
        judge_trial(&trials[i], &trends);
    VEC_FREE(&trends.items);
    map_free(&trends.by_subject);
}
