// Gives each unit, header and family one subject for both builds, and collects the compiles that
// both builds have.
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

static uint32_t add_subject(struct build_comparison *comparison, enum subject_kind kind,
                            uint64_t key)
{
    VEC_PUSH(&comparison->subjects, (struct subject){.kind = kind});
    uint64_t order = (uint64_t)kind << 60 | key >> 4; // by kind, and then by key
    VEC_PUSH(&comparison->extras, (struct subject_extra){order, {NO_INDEX, NO_INDEX}});
    return (uint32_t)comparison->subjects.count - 1;
}

// Several rows of one build can be one subject. It has the name that is first in the alphabet.
static void add_measurement(struct subject *subject, enum side side, const char *name,
                            int64_t duration_ns, int64_t count)
{
    if (!subject->exists[side] || strcmp(name, subject->name) < 0)
        subject->name = name;
    subject->exists[side] = true;
    subject->measured_ns[side] += duration_ns;
    subject->count[side] += count;
}

static void match_names(struct build_comparison *comparison, enum row_kind rows,
                        enum subject_kind kind)
{
    struct map by_key = {0};
    struct buffer scratch = {0};
    for (enum side side = BEFORE; side <= AFTER; side++) {
        const struct profile *profile = comparison->diff->profiles[side];
        size_t count = profile->rows[rows].count;
        uint32_t *subjects = ARENA_ARRAY(&comparison->diff->arena, uint32_t, count);
        comparison->row_subjects[side][rows] = subjects;
        for (size_t i = 0; i < count; i++) {
            const struct profile_row *row = &profile->rows[rows].items[i];
            str name = profile_text(profile, row->name);
            uint64_t key = matching_name_key(name, &scratch);
            subjects[i] = map_get_or_put(&by_key, key, comparison->subjects.count);
            if (subjects[i] >= comparison->subjects.count)
                add_subject(comparison, kind, key);
            add_measurement(&comparison->subjects.items[subjects[i]], side, name.data, row->self_ns,
                            row->count);
        }
    }
    buffer_free(&scratch);
    map_free(&by_key);
}

// Fills `subjects` with the subject of each path, by side. Frees the paths.
static void match_paths(struct build_comparison *comparison, enum subject_kind kind,
                        label_list *paths, uint32_t **subjects)
{
    VEC_RESERVE(&comparison->subjects,
                comparison->subjects.count + paths[BEFORE].count + paths[AFTER].count);
    VEC_RESERVE(&comparison->extras, comparison->subjects.capacity);
    uint32_t *partners = matching_pair_paths(&paths[BEFORE], &paths[AFTER]);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        subjects[side] = ARENA_ARRAY(&comparison->diff->arena, uint32_t, paths[side].count);
        for (size_t i = 0; i < paths[side].count; i++) {
            struct path_label label = paths[side].items[i];
            if (side == AFTER && partners[i] != NO_INDEX)
                subjects[side][i] = subjects[BEFORE][partners[i]];
            else
                subjects[side][i] = add_subject(comparison, kind, hash_key(str_from(label.text)));
            struct subject *subject = &comparison->subjects.items[subjects[side][i]];
            add_measurement(subject, side, label.text, 0, 0);
            subject->label = label;
        }
        VEC_FREE(&paths[side]);
    }
    free(partners);
}

static void measure_headers(struct build_comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->diff->profiles[side];
    const uint32_t *subjects = comparison->row_subjects[side][ROW_HEADER];
    const struct include_chains *chains = rank_chains(profile, &comparison->diff->arena);
    for (size_t i = 0; i < profile->headers.count; i++) {
        struct subject *subject = &comparison->subjects.items[subjects[i]];
        const struct branch *commonest = chains[i].best[0];
        subject->measured_ns[side] = profile->headers.items[i].total_ns;
        subject->count[side] = profile->headers.items[i].count;
        if (commonest && commonest->parent != NO_INDEX) {
            uint32_t includer = subjects[profile->include_tree.items[commonest->parent].row];
            comparison->extras.items[subjects[i]].includer[side] = includer;
            subject->includer = comparison->subjects.items[includer].name;
        } else {
            subject->includer = NULL;
        }
    }
}

static void match_headers(struct build_comparison *comparison)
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
        comparison->row_subjects[side][ROW_HEADER] = subjects[side];
        measure_headers(comparison, side);
    }
}

static void add_pass(const struct build_comparison *comparison, struct compile_pair *compile,
                     struct map *items, enum side side, const struct compiler_pass *pass)
{
    compile->template_work[side] += pass->template_work;
    compile->other_work[side] += pass->other_work;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        VEC_EACH (cost, &pass->costs[kinds[i].rows]) {
            uint32_t subject = comparison->row_subjects[side][kinds[i].rows][cost->row];
            uint32_t index = map_get_or_put(items, subject, compile->items.count);
            if (index >= compile->items.count)
                VEC_PUSH(&compile->items,
                         (struct item_pair){.subject = subject,
                                            .order = comparison->extras.items[subject].order,
                                            .is_backend = kinds[i].rows == ROW_FUNCTION_FAMILY});
            struct item_pair *item = &compile->items.items[index];
            item->self_ns[side] += cost->self_ns;
            item->total_ns[side] += cost->total_ns;
            item->count[side] += cost->count;
        }
    }
}

static void add_cpu_usage(struct compile_pair *compile, enum side side,
                          const struct compile_command *command)
{
    if (!command->cpu_ns)
        return;
    compile->stalled_ns = MAX(compile->stalled_ns, command->wall_ns - command->cpu_ns);
    compile->wall_per_cpu[side] = MAX((double)command->wall_ns / (double)command->cpu_ns, 1);
}

static void add_compile_pair(struct build_comparison *comparison, uint32_t subject,
                             const struct unit **units, const struct arch_times **archs)
{
    struct compile_pair compile = {.subject = subject};
    struct map items = {0};
    for (enum side side = BEFORE; side <= AFTER; side++) {
        const struct profile *profile = comparison->diff->profiles[side];
        compile.total_ns[side] = archs[side]->times.total_ns;
        compile.backend_ns[side] = archs[side]->times.backend_ns;
        if (units[side]->command != NO_INDEX)
            add_cpu_usage(&compile, side, &profile->commands.items[units[side]->command]);
        VEC_EACH (pass, &units[side]->passes)
            if (profile->passes.items[*pass].arch == archs[side]->arch)
                add_pass(comparison, &compile, &items, side, &profile->passes.items[*pass]);
    }
    map_free(&items);
    VEC_PUSH(&comparison->compiles, compile);
}

static const struct arch_times *find_arch(const struct profile *profile, const struct unit *unit,
                                          str name)
{
    for (size_t i = 0; unit && i < unit->archs.count; i++)
        if (str_equal(profile_text(profile, unit->archs.items[i].arch), name))
            return &unit->archs.items[i];
    return NULL;
}

// `is_arch_change` if the other build has the unit, but not for this architecture.
static void add_unpaired_pass(struct build_comparison *comparison, struct unpaired_pass pass,
                              str arch, bool is_arch_change)
{
    if (is_arch_change) {
        pass.arch = map_get_or_put(&comparison->archs, hash_key(arch), comparison->subjects.count);
        if (pass.arch >= comparison->subjects.count)
            add_subject(comparison, SUBJECT_ARCH, 0);
        add_measurement(&comparison->subjects.items[pass.arch], pass.side, arch.data, pass.total_ns,
                        1);
    }
    VEC_PUSH(&comparison->unpaired_passes, pass);
}

// Either unit may be null.
static void compare_units(struct build_comparison *comparison, uint32_t subject,
                          const struct unit **units)
{
    const struct profile *const *profiles = comparison->diff->profiles;
    for (enum side side = BEFORE; side <= AFTER; side++) {
        if (!units[side])
            continue;
        enum side other = other_side(side);
        VEC_EACH (entry, &units[side]->archs) {
            str name = profile_text(profiles[side], entry->arch);
            const struct arch_times *partner = find_arch(profiles[other], units[other], name);
            if (!partner) {
                struct unpaired_pass pass = {subject, NO_INDEX, side, entry->times.total_ns};
                add_unpaired_pass(comparison, pass, name, units[other] != NULL);
            } else if (side == BEFORE) {
                const struct arch_times *archs[2] = {entry, partner};
                add_compile_pair(comparison, subject, units, archs);
            }
        }
    }
}

static void match_units(struct build_comparison *comparison)
{
    const struct profile *const *profiles = comparison->diff->profiles;
    label_list paths[2] = {0};
    uint32_t *subjects[2];
    uint32_t first = (uint32_t)comparison->subjects.count;
    for (enum side side = BEFORE; side <= AFTER; side++)
        VEC_EACH (unit, &profiles[side]->units)
            VEC_PUSH(&paths[side], unit_label(profiles[side], unit));
    match_paths(comparison, SUBJECT_UNIT, paths, subjects);

    size_t count = comparison->subjects.count - first;
    const struct unit **pairs =
        ARENA_ARRAY(&comparison->diff->arena, const struct unit *, 2 * count);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        for (size_t i = 0; i < profiles[side]->units.count; i++) {
            const struct unit *unit = &profiles[side]->units.items[i];
            struct subject *subject = &comparison->subjects.items[subjects[side][i]];
            pairs[2 * (subjects[side][i] - first) + side] = unit;
            subject->measured_ns[side] = unit->times.total_ns;
            subject->count[side] = unit->times.instantiations;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        compare_units(comparison, first + i, &pairs[2 * i]);
}

// With only ninja's logs, the steps take the place of units.
static void match_steps(struct build_comparison *comparison)
{
    label_list paths[2] = {0};
    VEC(int64_t) durations_ns[2] = {0};
    uint32_t *subjects[2];
    uint32_t first = (uint32_t)comparison->subjects.count;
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
        if (step->exists[other_side(side)])
            VEC_PUSH(&comparison->compiles,
                     (struct compile_pair){
                         .subject = i,
                         .total_ns = {step->measured_ns[BEFORE], step->measured_ns[AFTER]}});
        else
            VEC_PUSH(&comparison->unpaired_passes,
                     (struct unpaired_pass){i, NO_INDEX, side, step->measured_ns[side]});
    }
}

struct build_comparison comparison_make(struct diff *diff)
{
    struct build_comparison comparison = {.diff = diff};
    match_headers(&comparison);
    match_names(&comparison, ROW_FAMILY, SUBJECT_FAMILY);
    match_names(&comparison, ROW_FUNCTION_FAMILY, SUBJECT_FUNCTION_FAMILY);
    if (diff->profiles[BEFORE]->units.count && diff->profiles[AFTER]->units.count)
        match_units(&comparison);
    else
        match_steps(&comparison);
    return comparison;
}

void comparison_free(struct build_comparison *comparison)
{
    VEC_EACH (compile, &comparison->compiles)
        VEC_FREE(&compile->items);
    VEC_FREE(&comparison->compiles);
    VEC_FREE(&comparison->unpaired_passes);
    VEC_FREE(&comparison->subjects);
    VEC_FREE(&comparison->extras);
    map_free(&comparison->archs);
}
