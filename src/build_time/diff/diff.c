#include "build_time/diff/diff.h"

#include "build_time/diff/caveats.h"
#include "build_time/diff/comparison.h"
#include "common/base/quantity.h"

enum {
    // A change is listed if it is this part of the first build's time.
    LISTED_FRACTION = 200,
};

// A header that has come or gone answers for all that it includes, and those for nothing.
static int64_t blame_of_header(const struct comparison *comparison, const struct trial *trial,
                               const struct item *item, const struct map *items)
{
    enum side side = item->count[BEFORE] ? BEFORE : AFTER;
    if (item->count[!side])
        return item->has_changed ? noise_corrected_ns(trial, item->self_ns) : 0;
    uint32_t includer = comparison->bearings.items[item->subject].includer[side];
    uint32_t index = includer == NO_INDEX ? NO_INDEX : map_get(items, includer);
    bool came_along = index != NO_INDEX && !trial->items.items[index].count[!side];
    return came_along ? 0 : noise_corrected_ns(trial, item->total_ns);
}

static void blame_items(struct comparison *comparison, const struct trial *trial)
{
    struct map items = {0};
    for (size_t i = 0; i < trial->items.count; i++)
        map_put(&items, trial->items.items[i].subject, i);
    VEC_EACH (item, &trial->items) {
        struct subject *subject = &comparison->subjects.items[item->subject];
        int64_t change_ns = subject->kind == SUBJECT_HEADER
                                ? blame_of_header(comparison, trial, item, &items)
                            : item->has_changed ? noise_corrected_ns(trial, item->self_ns)
                                                : 0;
        subject->change_ns += change_ns;
        if (llabs(change_ns) > subject->unit_change_ns) {
            subject->unit_change_ns = llabs(change_ns);
            subject->unit = comparison->subjects.items[trial->subject].name;
            subject->unit_path = comparison->subjects.items[trial->subject].label.path;
        }
    }
    map_free(&items);
}

static void blame(struct comparison *comparison)
{
    struct subject *subjects = comparison->subjects.items;
    VEC_EACH (trial, &comparison->trials) {
        subjects[trial->subject].change_ns += trial->change_ns;
        if (trial->change_ns)
            blame_items(comparison, trial);
    }
    VEC_EACH (lone, &comparison->lone_passes) {
        int64_t change_ns = lone->side == AFTER
                                ? (int64_t)((double)lone->total_ns / comparison->diff->slowdown)
                                : -lone->total_ns;
        subjects[lone->unit].change_ns += change_ns;
        if (lone->arch != NO_INDEX)
            subjects[lone->arch].change_ns += change_ns;
    }
}

static int compare_changes(const void *a, const void *b)
{
    const struct subject *first = a, *second = b;
    int order = COMPARE(llabs(second->change_ns), llabs(first->change_ns));
    order = order ? order : COMPARE(first->kind, second->kind);
    return order ? order : strcmp(first->name, second->name);
}

static void list_changes(const struct comparison *comparison)
{
    struct diff *diff = comparison->diff;
    VEC_EACH (subject, &comparison->subjects) {
        if (subject->kind != SUBJECT_UNIT)
            continue;
        diff->total_ns[BEFORE] += subject->measured_ns[BEFORE];
        diff->total_ns[AFTER] += subject->measured_ns[AFTER];
        diff->change_ns += subject->change_ns;
        diff->matched_units += subject->exists[BEFORE] && subject->exists[AFTER];
        diff->added_units += !subject->exists[BEFORE];
        diff->removed_units += !subject->exists[AFTER];
    }
    // In a large build, what doubles a unit is news though it is little of the whole.
    VEC_EACH (subject, &comparison->subjects) {
        int64_t size_ns = llabs(subject->change_ns);
        bool is_large = size_ns >= diff->total_ns[BEFORE] / LISTED_FRACTION ||
                        (size_ns >= NS_PER_S && size_ns >= subject->measured_ns[BEFORE] / 10);
        if (size_ns && is_large)
            VEC_PUSH(subject->change_ns > 0 ? &diff->regressions : &diff->improvements, *subject);
    }
    VEC_SORT(&diff->regressions, compare_changes);
    VEC_SORT(&diff->improvements, compare_changes);
}

struct diff diff_profiles(const struct profile *before, const struct profile *after)
{
    struct diff diff = {.profiles = {before, after}};
    struct comparison comparison = comparison_make(&diff);
    diff.slowdown = noise_measure_slowdown(comparison.trials.items, comparison.trials.count);
    noise_judge(comparison.trials.items, comparison.trials.count);
    blame(&comparison);
    list_changes(&comparison);
    diff_add_caveats(&diff, comparison.trials.items, comparison.trials.count);
    comparison_free(&comparison);
    return diff;
}

void diff_free(struct diff *diff)
{
    VEC_FREE(&diff->regressions);
    VEC_FREE(&diff->improvements);
    VEC_FREE(&diff->findings);
    arena_free(&diff->arena);
}
