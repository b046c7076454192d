#include "compile/wall.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/quantity.h"
#include "compile/database.h"
#include "compile/trace_name.h"
#include "schedule/ninja.h"

typedef VEC(const struct launch *) launch_list;

static const char *absolute_output(const struct schedule *schedule, const struct step *step,
                                   struct arena *arena)
{
    return path_normalize(arena, str_from(path_join(arena, schedule->directory, step->output)));
}

// An object without its extension is not to be taken for a program of that name.
static uint64_t stem_key(str object_or_stem)
{
    return database_object_key(object_or_stem) ^ 1;
}

// By where it is, and by its name in the build folder, which holds when that folder has moved.
static struct map index_steps(const struct schedule *schedule)
{
    struct map steps = {0};
    struct arena arena = {0};
    for (size_t i = 0; i < schedule->steps.count; i++) {
        const struct step *step = &schedule->steps.items[i];
        if (step->kind == STEP_PHONY)
            continue;
        str output = str_from(step->output),
            absolute = str_from(absolute_output(schedule, step, &arena));
        map_get_or_put(&steps, hash_key(absolute), i);
        map_get_or_put(&steps, hash_key(output), i);
        if (step->kind == STEP_COMPILE) {
            map_get_or_put(&steps, stem_key(absolute), i);
            map_get_or_put(&steps, stem_key(path_stem(absolute)), i);
        }
    }
    arena_free(&arena);
    return steps;
}

static uint32_t find_output(const struct map *steps, const char *directory, const char *output)
{
    uint32_t step = map_get(steps, hash_key(str_from(output)));
    if (step == NO_INDEX && directory)
        step = map_get(steps, hash_key(path_below(str_from(output), str_from(directory))));
    return step;
}

// --- Reading

// The log may have been added to since the records were made. ninja's clock runs a little longer
// than the launcher's, which leaves out its own start and its questions to the compiler.
static struct step *step_of_record(const struct schedule *schedule, const struct map *steps,
                                   const struct launch *command)
{
    uint32_t index = find_output(steps, command->directory, command->output);
    struct step *step = index == NO_INDEX ? NULL : &schedule->steps.items[index];
    bool fits = step && step->ran && step->duration_ns + 2 * NS_PER_MS >= command->wall_ns;
    return fits ? step : NULL;
}

// A few records may be of commands that a step ran along the way.
static bool adopt_records(struct schedule *schedule, const launch_list *commands)
{
    struct map steps = index_steps(schedule);
    size_t matched = 0;
    VEC_EACH (command, commands)
        matched += step_of_record(schedule, &steps, *command) != NULL;
    bool adopts = matched * 10 >= commands->count * 9;
    VEC_EACH (command, commands) {
        struct step *step = adopts ? step_of_record(schedule, &steps, *command) : NULL;
        if (step) {
            step->cpu_ns = (*command)->cpu_ns;
            step->peak_memory_bytes = (*command)->peak_memory_bytes;
        }
    }
    map_free(&steps);
    return adopts;
}

static struct schedule schedule_from_records(const launch_list *commands, const char *folder)
{
    struct schedule schedule = {
        .source = folder, .directory = "/", .problem = "", .order = ORDER_OBSERVED, .runs = 1};
    VEC_EACH (entry, commands) {
        const struct launch *command = *entry;
        int64_t start_us = command->start_us - commands->items[0]->start_us;
        bool is_named = *command->output || !command->sources.count;
        VEC_PUSH(&schedule.steps,
                 (struct step){
                     .output = is_named ? command->output : command->sources.items[0],
                     .kind = command->is_link ? STEP_LINK : STEP_COMPILE,
                     .ran = true,
                     .start_ns = MIN(start_us, LONGEST_DURATION_NS / NS_PER_US) * NS_PER_US,
                     .duration_ns = command->wall_ns,
                     .cpu_ns = command->cpu_ns,
                     .peak_memory_bytes = command->peak_memory_bytes,
                     .pool = NO_INDEX,
                 });
    }
    schedule_guess_needs(&schedule);
    return schedule;
}

static bool add_log(struct profile *profile, const char *path, struct error *error)
{
    struct schedule schedule;
    bool ok = ninja_read(&schedule, path, profile->names, &profile->arena, error);
    if (ok && schedule.steps.count)
        VEC_PUSH(&profile->schedules, schedule);
    else
        schedule_free(&schedule);
    return ok;
}

static bool has_records(const struct schedule *schedule)
{
    VEC_EACH (step, &schedule->steps)
        if (step->peak_memory_bytes)
            return true;
    return false;
}

// After `kernkit profile -- ninja`, the log is not among the inputs but where the commands ran.
static struct schedule *find_log_of(struct profile *profile, const launch_list *commands)
{
    VEC_EACH (schedule, &profile->schedules)
        if (!has_records(schedule) && adopt_records(schedule, commands))
            return schedule;
    const char *path = path_join(&profile->arena, commands->items[0]->directory, NINJA_LOG_NAME);
    size_t count = profile->schedules.count;
    struct error ignored;
    if (!file_is_regular(path) || !add_log(profile, path, &ignored) ||
        profile->schedules.count == count)
        return NULL;
    if (adopt_records(VEC_LAST(&profile->schedules), commands))
        return VEC_LAST(&profile->schedules);
    schedule_free(&profile->schedules.items[--profile->schedules.count]);
    return NULL;
}

static int compare_starts(const void *a, const void *b)
{
    const struct launch *first = *(const struct launch *const *)a,
                        *second = *(const struct launch *const *)b;
    int order = COMPARE(first->start_us, second->start_us);
    return order ? order : COMPARE(first->file, second->file);
}

static str traces_folder_of(const struct profile *profile, const struct launch *command)
{
    return path_folder(path_folder(str_from(profile_path(profile, command->file))));
}

static void add_records(struct profile *profile, launch_list *commands, str folder)
{
    VEC_SORT(commands, compare_starts);
    struct schedule *schedule = find_log_of(profile, commands);
    if (!schedule) {
        VEC_PUSH(&profile->schedules,
                 schedule_from_records(commands, arena_copy(&profile->arena, folder)));
        schedule = VEC_LAST(&profile->schedules);
    }
    VEC_EACH (build, &profile->builds) {
        if (str_equal(path_folder(str_from(profile_path(profile, build->file))), folder)) {
            schedule->wall_ns = build->wall_ns;
            schedule->jobs = build->jobs ? build->jobs : schedule->jobs;
            schedule->cores = build->cores;
        }
    }
}

void wall_read_schedules(struct profile *profile, const index_list *logs)
{
    struct error error;
    VEC_EACH (log, logs)
        if (!add_log(profile, profile_path(profile, *log), &error))
            profile_skip(profile, profile_path(profile, *log), error.message);

    launch_list commands = {0};
    VEC_EACH (command, &profile->commands) {
        str folder = traces_folder_of(profile, command);
        if (!command->status)
            VEC_PUSH(&commands, command);
        if (commands.count && (command == VEC_LAST(&profile->commands) ||
                               !str_equal(folder, traces_folder_of(profile, command + 1)))) {
            add_records(profile, &commands, folder);
            commands.count = 0;
        }
    }
    VEC_FREE(&commands);
}

// --- Sharing out

static uint32_t step_of_unit(const struct profile *profile, const struct unit *unit,
                             const struct map *steps)
{
    uint32_t step = NO_INDEX;
    if (unit->object)
        step = find_output(steps, unit->directory,
                           *unit->object ? unit->object : profile_text(profile, unit->source).data);
    VEC_EACH (file, &unit->files) {
        str stem = trace_name_stem(str_from(profile->inputs.items[*file].absolute));
        if (step == NO_INDEX)
            step = map_get(steps, stem_key(stem));
    }
    return step;
}

// Shards that were built on different machines can have the same paths.
static void find_steps(struct profile *profile, uint32_t index)
{
    const struct schedule *schedule = &profile->schedules.items[index];
    struct map steps = index_steps(schedule);
    VEC_EACH (unit, &profile->units) {
        uint32_t step = step_of_unit(profile, unit, &steps);
        bool is_its_own = profile->inputs.items[unit->files.items[0]].origin == schedule->origin;
        if (step != NO_INDEX && (unit->step == NO_INDEX || is_its_own)) {
            unit->schedule = index;
            unit->step = step;
        }
    }
    map_free(&steps);
}

// One command may compile several units.
static void share_among_units(struct profile *profile, uint32_t index)
{
    const struct schedule *schedule = &profile->schedules.items[index];
    int64_t *units_ns = memory_zeroed(schedule->steps.count, sizeof *units_ns);
    VEC_EACH (unit, &profile->units)
        if (unit->schedule == index)
            units_ns[unit->step] += unit->times.total_ns;
    VEC_EACH (unit, &profile->units) {
        if (unit->schedule != index)
            continue;
        unit->step_ns = units_ns[unit->step];
        if (index == 0)
            unit->wall_share_ns = quantity_scale(schedule->steps.items[unit->step].wall_share_ns,
                                                 unit->times.total_ns, unit->step_ns);
    }
    free(units_ns);
}

static void share_among_rows(struct profile *profile, const struct pass *pass)
{
    static const enum row_kind kinds[] = {ROW_FAMILY, ROW_HEADER, ROW_FUNCTION_FAMILY};
    const struct unit *unit = &profile->units.items[pass->unit];
    for (size_t i = 0; unit->wall_share_ns && i < COUNT_OF(kinds); i++)
        VEC_EACH (cost, &pass->costs[kinds[i]])
            profile->rows[kinds[i]].items[cost->row].wall_share_ns +=
                quantity_scale(kinds[i] == ROW_HEADER ? cost->total_ns : cost->self_ns,
                               unit->wall_share_ns, unit->times.total_ns);
}

static int compare_schedules(const void *a, const void *b)
{
    const struct schedule *first = a, *second = b;
    int order = COMPARE(second->wall_ns, first->wall_ns);
    order = order ? order : strcmp(first->source, second->source);
    return order ? order : COMPARE(first->origin, second->origin);
}

void wall_share_out(struct profile *profile)
{
    VEC_EACH (schedule, &profile->schedules)
        schedule_finish(schedule);
    VEC_SORT(&profile->schedules, compare_schedules);
    for (uint32_t i = 0; i < profile->schedules.count; i++)
        find_steps(profile, i);
    for (uint32_t i = 0; i < profile->schedules.count; i++)
        share_among_units(profile, i);
    VEC_EACH (pass, &profile->passes)
        if (pass->unit != NO_INDEX)
            share_among_rows(profile, pass);
}
