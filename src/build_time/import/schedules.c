#include "build_time/import/schedules.h"

#include "build_time/import/step_index.h"
#include "build_time/ninja/ninja.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"

typedef VEC(const struct compile_command *) launch_list;

// The log may have been added to since the records were made. ninja's clock runs a little longer
// than the launcher's, which leaves out its own start and its questions to the compiler.
static struct step *step_of_record(const struct schedule *schedule, const struct map *steps,
                                   const struct compile_command *command)
{
    uint32_t index = step_index_find(steps, command->directory, command->output);
    struct step *step = index == NO_INDEX ? NULL : &schedule->steps.items[index];
    bool fits = step && step->ran && step->duration_ns + 2 * NS_PER_MS >= command->wall_ns;
    return fits ? step : NULL;
}

// A few records may be of commands that a step ran along the way.
static bool adopt_records(struct schedule *schedule, const launch_list *commands)
{
    struct map steps = step_index_make(schedule);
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
        const struct compile_command *command = *entry;
        int64_t start_us = command->start_us - commands->items[0]->start_us;
        bool is_named = *command->output || !command->sources.count;
        VEC_PUSH(&schedule.steps,
                 (struct step){
                     .output = is_named ? command->output : command->sources.items[0],
                     .kind = command->is_link ? STEP_LINK : STEP_COMPILE,
                     .ran = true,
                     .start_ns = MIN(start_us, MAX_DURATION_NS / NS_PER_US) * NS_PER_US,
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
// If it was written after `build` had ended, it is that of another.
static struct schedule *find_log_of(struct profile *profile, const launch_list *commands,
                                    const struct build *build)
{
    VEC_EACH (schedule, &profile->schedules)
        if (!has_records(schedule) && adopt_records(schedule, commands))
            return schedule;
    const char *path = path_join(&profile->arena, commands->items[0]->directory, NINJA_LOG_NAME);
    if (build && file_modified_ns(path) > file_modified_ns(profile_path(profile, build->file)))
        return NULL;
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
    const struct compile_command *first = *(const struct compile_command *const *)a,
                                 *second = *(const struct compile_command *const *)b;
    int order = COMPARE(first->start_us, second->start_us);
    return order ? order : COMPARE(first->file, second->file);
}

static str traces_folder_of(const struct profile *profile, const struct compile_command *command)
{
    return path_folder(path_folder(str_from(profile_path(profile, command->file))));
}

static const struct build *build_in(const struct profile *profile, str folder)
{
    VEC_EACH (build, &profile->builds)
        if (str_equal(path_folder(str_from(profile_path(profile, build->file))), folder))
            return build;
    return NULL;
}

static void add_records(struct profile *profile, launch_list *commands, str folder)
{
    VEC_SORT(commands, compare_starts);
    const struct build *build = build_in(profile, folder);
    struct schedule *schedule = find_log_of(profile, commands, build);
    if (!schedule) {
        VEC_PUSH(&profile->schedules,
                 schedule_from_records(commands, arena_copy(&profile->arena, folder)));
        schedule = VEC_LAST(&profile->schedules);
    }
    if (build) {
        schedule->wall_ns = build->wall_ns;
        schedule->jobs = build->jobs ? build->jobs : schedule->jobs;
        schedule->cores = build->cores;
    }
}

void schedules_read(struct profile *profile, const index_list *logs)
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
