#include "build_time/model/pass_layout.h"

#include "common/base/heap.h"

enum {
    MAX_JOBS = 64,
    // The step's clock and the compiler's may disagree by this much.
    TOLERANCE_PERCENT = 2,
};

int64_t pass_layout_run(const struct profile *profile, const struct unit *unit,
                        struct pass_layout layout, const struct map *dropped,
                        struct pass_slot *slots)
{
    heap free_jobs = {0};
    for (uint32_t job = 0; job < layout.jobs; job++)
        heap_push(&free_jobs, 0, job);
    int64_t end_ns = 0;
    for (size_t i = 0; i < unit->archs.count; i++) {
        const struct arch_times *entry = unit_arch_in_order(profile, unit, i);
        if (dropped && map_get(dropped, entry->arch) != MAP_ABSENT)
            continue;
        struct heap_item first_free = heap_pop(&free_jobs);
        struct pass_slot slot = {first_free.key, first_free.value};
        if (entry->arch == profile->host && !layout.host_overlaps)
            slot = (struct pass_slot){end_ns, 0};
        heap_push(&free_jobs, slot.start_ns + entry->times.total_ns, slot.job);
        end_ns = MAX(end_ns, slot.start_ns + entry->times.total_ns);
        if (slots)
            slots[i] = slot;
    }
    VEC_FREE(&free_jobs);
    return end_ns;
}

struct pass_layout pass_layout_find(const struct profile *profile, const struct unit *unit)
{
    const struct pass_layout serial = {.jobs = 1};
    if (unit->step == NO_INDEX)
        return serial;
    const struct step *step = &profile->schedules.items[unit->schedule].steps.items[unit->step];
    int64_t limit_ns = step->duration_ns - step->stalled_ns;
    limit_ns += limit_ns / 100 * TOLERANCE_PERCENT;
    if (unit->times.total_ns <= limit_ns)
        return serial;
    for (int host_overlaps = 0; host_overlaps <= 1; host_overlaps++) {
        for (size_t jobs = 2; jobs <= MIN(unit->archs.count, MAX_JOBS); jobs++) {
            const struct pass_layout layout = {jobs, host_overlaps};
            if (pass_layout_run(profile, unit, layout, NULL, NULL) <= limit_ns)
                return layout;
        }
    }
    return serial;
}
