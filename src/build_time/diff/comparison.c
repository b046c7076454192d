#include "build_time/diff/comparison.h"

#include "build_time/diff/matching.h"
#include "build_time/model/ranking.h"
#include "common/base/hash.h"

static const struct {
    enum row_kind rows;
    enum subject_kind subject;
} kinds[] = {
    {ROW_HEADER, SUBJECT_HEADER},
    {ROW_FAMILY, SUBJECT_FAMILY},
    {ROW_FUNCTION_FAMILY, SUBJECT_FUNCTION_FAMILY},
};

static uint32_t add_subject(struct comparison *comparison, enum subject_kind kind, uint64_t key)
{
    VEC_PUSH(&comparison->subjects, (struct subject){.kind = kind});
    VEC_PUSH(&comparison->bearings,
             (struct bearing){(uint64_t)kind << 60 | key >> 4, {NO_INDEX, NO_INDEX}});
    return (uint32_t)comparison->subjects.count - 1;
}

// Several rows of one build can be one subject. It has the name that is first in the alphabet.
static void measure(struct subject *subject, enum side side, const char *name, int64_t duration_ns,
                    int64_t count)
{
    if (!subject->exists[side] || strcmp(name, subject->name) < 0)
        subject->name = name;
    subject->exists[side] = true;
    subject->measured_ns[side] += duration_ns;
    subject->count[side] += count;
}

static void match_names(struct comparison *comparison, enum row_kind rows, enum subject_kind kind)
{
    struct map by_key = {0};
    struct buffer scratch = {0};
    for (enum side side = BEFORE; side <= AFTER; side++) {
        const struct profile *profile = comparison->diff->profiles[side];
        uint32_t *subjects = comparison->of_rows[side][rows] =
            ARENA_ARRAY(&comparison->diff->arena, uint32_t, profile->rows[rows].count);
        VEC_EACH (row, &profile->rows[rows]) {
            str name = profile_text(profile, row->name);
            uint64_t key = matching_name_key(name, &scratch);
            *subjects = map_get_or_put(&by_key, key, comparison->subjects.count);
            if (*subjects >= comparison->subjects.count)
                add_subject(comparison, kind, key);
            measure(&comparison->subjects.items[*subjects++], side, name.data, row->self_ns,
                    row->count);
        }
    }
    buffer_free(&scratch);
    map_free(&by_key);
}

// Fills `subjects` with the subject of each path, by side. Frees the paths.
static void match_paths(struct comparison *comparison, enum subject_kind kind, label_list *paths,
                        uint32_t **subjects)
{
    VEC_RESERVE(&comparison->subjects,
                comparison->subjects.count + paths[BEFORE].count + paths[AFTER].count);
    VEC_RESERVE(&comparison->bearings, comparison->subjects.capacity);
    uint32_t *partners = matching_pair_paths(&paths[BEFORE], &paths[AFTER]);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        subjects[side] = ARENA_ARRAY(&comparison->diff->arena, uint32_t, paths[side].count);
        for (size_t i = 0; i < paths[side].count; i++) {
            struct path_label label = paths[side].items[i];
            subjects[side][i] = side == AFTER && partners[i] != NO_INDEX
                                    ? subjects[BEFORE][partners[i]]
                                    : add_subject(comparison, kind, hash_key(str_from(label.text)));
            struct subject *subject = &comparison->subjects.items[subjects[side][i]];
            measure(subject, side, label.text, 0, 0);
            subject->label = label;
        }
        VEC_FREE(&paths[side]);
    }
    free(partners);
}

static void describe_headers(struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->diff->profiles[side];
    const uint32_t *subjects = comparison->of_rows[side][ROW_HEADER];
    const struct include_chains *chains = rank_chains(profile, &comparison->diff->arena);
    for (size_t i = 0; i < profile->headers.count; i++) {
        struct subject *subject = &comparison->subjects.items[subjects[i]];
        const struct branch *commonest = chains[i].best[0];
        subject->measured_ns[side] = profile->headers.items[i].total_ns;
        subject->count[side] = profile->headers.items[i].count;
        if (commonest && commonest->parent != NO_INDEX) {
            uint32_t includer = subjects[profile->include_tree.items[commonest->parent].row];
            comparison->bearings.items[subjects[i]].includer[side] = includer;
            subject->includer = comparison->subjects.items[includer].name;
        } else {
            subject->includer = NULL;
        }
    }
}

static void match_headers(struct comparison *comparison)
{
    label_list paths[2] = {0};
    uint32_t *subjects[2];
    for (enum side side = BEFORE; side <= AFTER; side++) {
        const struct profile *profile = comparison->diff->profiles[side];
        VEC_EACH (row, &profile->headers)
            VEC_PUSH(&paths[side],
                     path_label_plain(
                         profile_short_path(profile, profile_text(profile, row->name)).data));
    }
    match_paths(comparison, SUBJECT_HEADER, paths, subjects);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        comparison->of_rows[side][ROW_HEADER] = subjects[side];
        describe_headers(comparison, side);
    }
}

static void add_pass(const struct comparison *comparison, struct trial *trial, struct map *items,
                     enum side side, const struct compiler_pass *pass)
{
    trial->template_work[side] += pass->template_work;
    trial->other_work[side] += pass->other_work;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        VEC_EACH (cost, &pass->costs[kinds[i].rows]) {
            uint32_t subject = comparison->of_rows[side][kinds[i].rows][cost->row];
            uint32_t index = map_get_or_put(items, subject, trial->items.count);
            if (index >= trial->items.count)
                VEC_PUSH(&trial->items,
                         (struct item){.subject = subject,
                                       .order = comparison->bearings.items[subject].order,
                                       .is_backend = kinds[i].rows == ROW_FUNCTION_FAMILY});
            struct item *item = &trial->items.items[index];
            item->self_ns[side] += cost->self_ns;
            item->total_ns[side] += cost->total_ns;
            item->count[side] += cost->count;
        }
    }
}

static void add_trial(struct comparison *comparison, uint32_t subject, const struct unit **units,
                      const struct arch_times **archs)
{
    struct trial trial = {.subject = subject};
    struct map items = {0};
    for (enum side side = BEFORE; side <= AFTER; side++) {
        const struct profile *profile = comparison->diff->profiles[side];
        trial.total_ns[side] = archs[side]->times.total_ns;
        trial.backend_ns[side] = archs[side]->times.backend_ns;
        if (units[side]->command != NO_INDEX) {
            const struct compile_command *command = &profile->commands.items[units[side]->command];
            trial.paused_ns =
                MAX(trial.paused_ns, command->cpu_ns ? command->wall_ns - command->cpu_ns : 0);
            trial.crowding[side] =
                command->cpu_ns ? MAX((double)command->wall_ns / (double)command->cpu_ns, 1) : 0;
        }
        VEC_EACH (pass, &units[side]->passes)
            if (profile->passes.items[*pass].arch == archs[side]->arch)
                add_pass(comparison, &trial, &items, side, &profile->passes.items[*pass]);
    }
    map_free(&items);
    VEC_PUSH(&comparison->trials, trial);
}

static const struct arch_times *find_arch(const struct profile *profile, const struct unit *unit,
                                          str name)
{
    for (size_t i = 0; unit && i < unit->archs.count; i++)
        if (str_equal(profile_text(profile, unit->archs.items[i].arch), name))
            return &unit->archs.items[i];
    return NULL;
}

// Either unit may be null.
static void compare_units(struct comparison *comparison, uint32_t subject,
                          const struct unit **units)
{
    const struct profile *const *profiles = comparison->diff->profiles;
    for (enum side side = BEFORE; side <= AFTER; side++) {
        for (size_t i = 0; units[side] && i < units[side]->archs.count; i++) {
            const struct arch_times *archs[2];
            archs[side] = &units[side]->archs.items[i];
            str name = profile_text(profiles[side], archs[side]->arch);
            archs[!side] = find_arch(profiles[!side], units[!side], name);
            if (archs[!side] && side == BEFORE)
                add_trial(comparison, subject, units, archs);
            if (archs[!side])
                continue;
            struct lone_pass lone = {subject, NO_INDEX, side, archs[side]->times.total_ns};
            if (units[!side]) {
                lone.arch =
                    map_get_or_put(&comparison->archs, hash_key(name), comparison->subjects.count);
                if (lone.arch >= comparison->subjects.count)
                    add_subject(comparison, SUBJECT_ARCH, 0);
                measure(&comparison->subjects.items[lone.arch], side, name.data, lone.total_ns, 1);
            }
            VEC_PUSH(&comparison->lone_passes, lone);
        }
    }
}

static void match_units(struct comparison *comparison)
{
    const struct profile *const *profiles = comparison->diff->profiles;
    label_list paths[2] = {0};
    uint32_t *subjects[2], first = (uint32_t)comparison->subjects.count;
    for (enum side side = BEFORE; side <= AFTER; side++)
        VEC_EACH (unit, &profiles[side]->units)
            VEC_PUSH(&paths[side], unit_label(profiles[side], unit));
    match_paths(comparison, SUBJECT_UNIT, paths, subjects);

    size_t count = comparison->subjects.count - first;
    const struct unit **pairs =
        ARENA_ARRAY(&comparison->diff->arena, const struct unit *, 2 * count);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        for (size_t i = 0; i < profiles[side]->units.count; i++) {
            const struct unit *unit = pairs[2 * (subjects[side][i] - first) + side] =
                &profiles[side]->units.items[i];
            comparison->subjects.items[subjects[side][i]].measured_ns[side] = unit->times.total_ns;
            comparison->subjects.items[subjects[side][i]].count[side] = unit->times.instantiations;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        compare_units(comparison, first + i, &pairs[2 * i]);
}

// With only ninja's logs, the steps take the place of units.
static void match_steps(struct comparison *comparison)
{
    label_list paths[2] = {0};
    VEC(int64_t) durations_ns[2] = {0};
    uint32_t *subjects[2], first = (uint32_t)comparison->subjects.count;
    for (enum side side = BEFORE; side <= AFTER; side++) {
        VEC_EACH (schedule, &comparison->diff->profiles[side]->schedules) {
            VEC_EACH (step, &schedule->steps) {
                if (step->kind != STEP_PHONY) {
                    VEC_PUSH(&paths[side], path_label_plain(step->output));
                    VEC_PUSH(&durations_ns[side], step->duration_ns);
                }
            }
        }
    }
    match_paths(comparison, SUBJECT_UNIT, paths, subjects);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        for (size_t i = 0; i < durations_ns[side].count; i++)
            comparison->subjects.items[subjects[side][i]].measured_ns[side] =
                durations_ns[side].items[i];
        VEC_FREE(&durations_ns[side]);
    }
    for (uint32_t i = first; i < comparison->subjects.count; i++) {
        const struct subject *step = &comparison->subjects.items[i];
        enum side side = step->exists[BEFORE] ? BEFORE : AFTER;
        if (step->exists[!side])
            VEC_PUSH(&comparison->trials, (struct trial){.subject = i,
                                                         .total_ns = {step->measured_ns[BEFORE],
                                                                      step->measured_ns[AFTER]}});
        else
            VEC_PUSH(&comparison->lone_passes,
                     (struct lone_pass){i, NO_INDEX, side, step->measured_ns[side]});
    }
}

struct comparison comparison_make(struct diff *diff)
{
    struct comparison comparison = {.diff = diff};
    match_headers(&comparison);
    match_names(&comparison, ROW_FAMILY, SUBJECT_FAMILY);
    match_names(&comparison, ROW_FUNCTION_FAMILY, SUBJECT_FUNCTION_FAMILY);
    bool has_units = diff->profiles[BEFORE]->units.count && diff->profiles[AFTER]->units.count;
    (has_units ? match_units : match_steps)(&comparison);
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    VEC_EACH (trial, &comparison->trials)
        VEC_FREE(&trial->items);
    VEC_FREE(&comparison->trials);
    VEC_FREE(&comparison->lone_passes);
    VEC_FREE(&comparison->subjects);
    VEC_FREE(&comparison->bearings);
    map_free(&comparison->archs);
}
