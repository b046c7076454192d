#include "build_time/import/missing_data.h"

#include <inttypes.h>

#include "build_time/import/leftovers.h"
#include "build_time/import/units.h"
#include "build_time/model/trace_name.h"
#include "common/base/argv.h"
#include "common/base/buffer.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/report/prose.h"

enum {
    EXAMPLES_NAMED = 3,
    MIN_OVERLOAD_S = 30, // of waiting for a core, summed over all commands
};

PRINTF_LIKE(4, 5)
static void report(struct profile *profile, enum rule rule, enum severity severity,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(&profile->arena, format, arguments);
    va_end(arguments);
    VEC_PUSH(&profile->findings, (struct finding){rule, severity, .message = message});
}

// "2 units (a.cpp, b.cpp)", or "9 units (a.cpp, b.cpp, c.cpp, …)".
static const char *count_with_examples(struct profile *profile, const string_list *paths,
                                       const char *noun)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s (", quantity_of(&profile->arena, (int64_t)paths->count, noun));
    for (size_t i = 0; i < MIN(paths->count, EXAMPLES_NAMED); i++) {
        if (i > 0)
            buffer_puts(&text, ", ");
        str name = path_name(str_from(paths->items[i]));
        buffer_puts(&text, prose_code(&profile->arena, name));
    }
    if (paths->count > EXAMPLES_NAMED)
        buffer_puts(&text, ", …");
    buffer_putc(&text, ')');
    return buffer_finish(&text, &profile->arena);
}

static void check_build(struct profile *profile)
{
    if (profile->build.interrupted)
        report(
            profile, RULE_BUILD_INTERRUPTED, SEVERITY_WARNING,
            "The build was interrupted, or is still running. The figures cover only the compiles "
            "that finished.");
    else if (profile->build.status)
        report(profile, RULE_BUILD_FAILED, SEVERITY_WARNING,
               "The build failed with status %" PRId64
               ". The figures cover only the compiles that finished.",
               profile->build.status);
    else if (profile->build.up_to_date)
        report(profile, RULE_BUILD_INCREMENTAL, SEVERITY_WARNING,
               "The build was incremental. The figures leave out %s that it did not compile again.",
               quantity_of(&profile->arena, profile->build.up_to_date, "unit"));

    string_list failed = {0};
    VEC_EACH (command, &profile->commands)
        if (command->status)
            VEC_PUSH(&failed, command->sources.count ? command->sources.items[0] : command->output);
    if (failed.count)
        report(profile, RULE_COMMAND_FAILED, SEVERITY_WARNING, "Not counted: %s that failed.",
               count_with_examples(profile, &failed, "command"));
    VEC_FREE(&failed);
}

static void check_unrecorded_time(struct profile *profile)
{
    const struct build *build = &profile->build;
    if (build->unrecorded_cpu_ns < MAX(build->cpu_ns / 4, NS_PER_S))
        return;
    report(profile, RULE_UNRECORDED_TIME, SEVERITY_WARNING,
           "%s of the build's CPU time (%s) is in no recorded compile or link, and so in no other "
           "figure. It may be a configure step, a code generator, or compilers that a static "
           "program or a server runs.",
           quantity_share(&profile->arena, build->unrecorded_cpu_ns, build->cpu_ns),
           quantity_duration(&profile->arena, build->unrecorded_cpu_ns));
}

static void check_mixed_builds(struct profile *profile)
{
    string_list others = {0};
    VEC_EACH (unit, &profile->units)
        if (profile->build.known && unit->command == NO_INDEX)
            VEC_PUSH(&others, unit->path);
    const char *addition = "another profile";
    if (others.count)
        addition = count_with_examples(profile, &others, "other unit");
    if (others.count || profile->builds.count > 1)
        report(
            profile, RULE_MIXED_BUILDS, SEVERITY_WARNING,
            "The figures add up more than one build: the inputs hold a profile and %s. Name just "
            "one folder if that is not what you meant.",
            addition);
    VEC_FREE(&others);
}

static void check_skipped(struct profile *profile)
{
    string_list paths = {0};
    VEC_EACH (skipped, &profile->skipped)
        VEC_PUSH(&paths, skipped->path);
    if (paths.count)
        report(profile, RULE_SKIPPED_FILE, SEVERITY_WARNING,
               "Not counted: %s that could not be used. The reasons are under \"skipped\".",
               count_with_examples(profile, &paths, "file"));
    VEC_FREE(&paths);
}

// Commands for which the launcher could get only times, grouped by the reason that it gives.
static void check_launcher_problems(struct profile *profile)
{
    struct map reported = {0};
    for (size_t i = 0; i < profile->commands.count; i++) {
        const char *problem = profile->commands.items[i].problem;
        if (!*problem || profile->commands.items[i].status)
            continue;
        name_id name = names_intern(profile->names, str_from(problem));
        if (map_get(&reported, name) != MAP_ABSENT)
            continue;
        map_put(&reported, name, 0);
        string_list sources = {0};
        VEC_EACH (command, &profile->commands)
            if (!command->status && command->sources.count &&
                strcmp(command->problem, problem) == 0)
                VEC_PUSH(&sources, command->sources.items[0]);
        report(profile, RULE_NO_DETAIL, SEVERITY_NOTE, "For %s, %s.",
               count_with_examples(profile, &sources, "unit"), problem);
        VEC_FREE(&sources);
    }
    map_free(&reported);
}

static uint64_t name_key(str path)
{
    return object_file_key(path_name(path));
}

// A trace that is not beside an object, as with -ftime-trace=DIR, is matched by file name alone.
static void mark_traced(struct map *traced, const struct map *objects, str absolute)
{
    uint64_t key = object_file_key(absolute);
    if (map_get(objects, key) == MAP_ABSENT)
        key = name_key(absolute);
    map_put(traced, key, 0);
}

static void check_objects(struct profile *profile)
{
    struct map objects = {0}, traced = {0};
    VEC_EACH (file, &profile->inputs)
        if (is_object_file(str_from(file->path)))
            map_put(&objects, object_file_key(str_from(file->absolute)), 0);
    VEC_EACH (unit, &profile->units) {
        if (unit->object)
            mark_traced(&traced, &objects, str_from(unit->object));
        VEC_EACH (file, &unit->files)
            mark_traced(&traced, &objects,
                        trace_name_stem(str_from(profile->inputs.items[*file].absolute)));
    }
    VEC_EACH (link, &profile->links)
        mark_traced(&traced, &objects, str_from(link->name));

    VEC_EACH (file, &profile->inputs) {
        str path = str_from(file->absolute);
        if (is_object_file(path) && map_get(&traced, object_file_key(path)) == MAP_ABSENT &&
            map_get(&traced, name_key(path)) == MAP_ABSENT)
            VEC_PUSH(&profile->untraced_objects, file->path);
    }
    if (profile->untraced_objects.count)
        report(profile, RULE_UNTRACED_OBJECT, SEVERITY_WARNING,
               "No trace for %s, so the figures leave them out. Rebuild them with `-ftime-trace` "
               "and no compiler cache, or use `kernkit profile`.",
               count_with_examples(profile, &profile->untraced_objects, "object"));
    map_free(&objects);
    map_free(&traced);
}

static void find_missing_archs(struct profile *profile, struct unit *unit)
{
    // A pass that is known only by its vendor could be any of those that were asked for.
    bool has_generic = false;
    VEC_EACH (entry, &unit->archs)
        has_generic |= arch_is_generic(profile_text(profile, entry->arch));
    VEC_EACH (arch, &unit->wanted_archs)
        if (!has_generic &&
            !arch_list_find(&unit->archs, names_intern(profile->names, str_from(*arch))))
            VEC_PUSH(&unit->missing_archs, *arch);
    bool host_only = unit->archs.count == 1 && unit->archs.items[0].arch == profile->host;
    unit->lacks_device =
        unit->missing_archs.count || (unit->offloads && host_only && unit->command == NO_INDEX);
}

static void check_devices(struct profile *profile)
{
    string_list units = {0};
    const char *arch = "ARCH";
    VEC_EACH (unit, &profile->units) {
        find_missing_archs(profile, unit);
        if (unit->lacks_device)
            VEC_PUSH(&units, unit->path);
        if (unit->missing_archs.count)
            arch = unit->missing_archs.items[0];
    }
    if (units.count)
        report(
            profile, RULE_MISSING_DEVICE_PASS, SEVERITY_WARNING,
            "Device passes were not recorded for %s, and they often take longer than the host's: "
            "`-ftime-trace` alone misses them before clang 23. Use `kernkit profile`, or add "
            "`-Xarch_%s -Wp,-ftime-trace=UNIT-%s.json` for each unit and architecture.",
            count_with_examples(profile, &units, "unit"), arch, arch);
    VEC_FREE(&units);
}

// A pass that has optimised for this long would have generated code for longer than any usual
// granularity.
static bool stops_at_bitcode(const struct profile *profile, const struct arch_times *entry)
{
    return entry->arch != profile->host && !entry->times.phase_ns[PHASE_CODEGEN] &&
           entry->times.phase_ns[PHASE_OPTIMIZE] > 10 * NS_PER_MS;
}

static void check_device_code(struct profile *profile)
{
    string_list units = {0};
    VEC_EACH (unit, &profile->units) {
        bool lacks_code = false;
        VEC_EACH (entry, &unit->archs)
            lacks_code |= stops_at_bitcode(profile, entry);
        if (lacks_code && unit->command == NO_INDEX && unit->tools == 1U << TOOL_CLANG)
            VEC_PUSH(&units, unit->path);
    }
    if (units.count)
        report(profile, RULE_NO_DEVICE_CODEGEN, SEVERITY_NOTE,
               "The device passes stop at bitcode for %s, as with `-fgpu-rdc` or from clang 23. "
               "A linker generates their code, and only `kernkit profile` records that time.",
               count_with_examples(profile, &units, "unit"));
    VEC_FREE(&units);
}

static void check_front_ends(struct profile *profile)
{
    string_list units = {0};
    VEC_EACH (unit, &profile->units)
        if (unit_lacks_front_end(profile, unit))
            VEC_PUSH(&units, unit->path);
    if (units.count)
        report(profile, RULE_NO_FRONT_END, SEVERITY_WARNING,
               "The front end is missing for %s. With a C++ module or `-save-temps`, clang "
               "overwrites its trace with the next step's. `kernkit profile` records both.",
               count_with_examples(profile, &units, "unit"));
    VEC_FREE(&units);
}

static void check_nvcc(struct profile *profile)
{
    string_list without_table = {0}, without_trace = {0};
    VEC_EACH (unit, &profile->units) {
        if (unit->tools == 1U << TOOL_NVCC)
            VEC_PUSH(&without_table, unit->path);
        if (unit->tools == 1U << TOOL_NVCC_CSV)
            VEC_PUSH(&without_trace, unit->path);
    }
    if (without_table.count)
        report(profile, RULE_NVCC_NO_TABLE, SEVERITY_NOTE,
               "The times of cicc and ptxas are too low for %s: nvcc's trace leaves part of them "
               "out. Add `--time FILE.csv` to the compile, and that file to the inputs.",
               count_with_examples(profile, &without_table, "unit"));
    if (without_trace.count)
        report(profile, RULE_NVCC_NO_TRACE, SEVERITY_NOTE,
               "Only nvcc's steps are known for %s. Templates, headers and functions need "
               "`--fdevice-time-trace=-` (CUDA 12.8 or later).",
               count_with_examples(profile, &without_trace, "unit"));
    VEC_FREE(&without_table);
    VEC_FREE(&without_trace);
}

static void check_granularity(struct profile *profile)
{
    const struct times *times = &profile->times;
    struct arena *arena = &profile->arena;
    if (times->unseen_instantiation_ns + times->unseen_header_ns <= times->total_ns / 20)
        return;
    report(
        profile, RULE_UNDER_GRANULARITY, SEVERITY_NOTE,
        "At least %s of template time and %s of header time are in events shorter than the trace "
        "granularity (%s). That time is charged to the enclosing event, and the counts leave it "
        "out. To record it, use `kernkit profile --granularity 1` or `-ftime-trace-granularity=1`.",
        quantity_duration(arena, times->unseen_instantiation_ns),
        quantity_duration(arena, times->unseen_header_ns),
        quantity_duration(arena, profile_granularity_ns(profile)));
}

static void report_leftovers(struct profile *profile, const char *reason)
{
    string_list paths = {0};
    VEC_EACH (file, &profile->inputs)
        if (file->left_out && strcmp(file->left_out, reason) == 0)
            VEC_PUSH(&paths, file->path);
    report(profile, RULE_LEFTOVER_TRACE, SEVERITY_NOTE, "Not counted: %s %s.",
           count_with_examples(profile, &paths, "trace"), reason);
    VEC_FREE(&paths);
}

static void check_leftovers(struct profile *profile)
{
    string_list reasons = {0};
    VEC_EACH (file, &profile->inputs)
        if (file->left_out && !argv_contains(&reasons, file->left_out))
            VEC_PUSH(&reasons, file->left_out);
    VEC_EACH (reason, &reasons)
        report_leftovers(profile, *reason);
    VEC_FREE(&reasons);
}

static void check_stale_traces(struct profile *profile)
{
    string_list units = {0};
    VEC_EACH (unit, &profile->units) {
        struct stat source;
        bool has_source = leftovers_stat_source(profile, unit, &source);
        VEC_EACH (file, &unit->files) {
            struct input_file *trace = &profile->inputs.items[*file];
            trace->is_stale |= has_source && !trace->origin && !trace->stream &&
                               trace->modified_ns < file_status_modified_ns(&source);
            unit->is_stale |= trace->is_stale;
        }
        if (unit->is_stale)
            VEC_PUSH(&units, unit->path);
    }
    if (units.count)
        report(profile, RULE_STALE_TRACE, SEVERITY_WARNING,
               "The trace is older than the source for %s. It is still counted; rebuild for "
               "current figures.",
               count_with_examples(profile, &units, "unit"));
    VEC_FREE(&units);
}

// Compilers measure wall time, which includes any time spent waiting for a core. The launcher
// records when that was, and then it is taken out. Its first version did not.
static void check_stalls(struct profile *profile)
{
    int64_t wall_ns = 0, stalled_ns = 0;
    VEC_EACH (command, &profile->commands) {
        wall_ns += command->wall_ns;
        stalled_ns += command->stalled_ns;
    }
    if (stalled_ns >= MAX(wall_ns / 4, (int64_t)MIN_OVERLOAD_S * NS_PER_S))
        report(profile, RULE_CROWDED_MACHINE, SEVERITY_NOTE,
               "The machine was busy, and kept the compilers waiting for %s of their time. The "
               "compile times and savings leave that out. The schedule is as measured.",
               quantity_share(&profile->arena, stalled_ns, wall_ns));
}

static void check_overload(struct profile *profile)
{
    int64_t wall_ns = 0, waited_ns = 0;
    VEC_EACH (command, &profile->commands) {
        if (!command->cpu_ns || command->calibration_ns)
            continue;
        wall_ns += command->wall_ns;
        waited_ns += MAX(command->wall_ns - command->cpu_ns, 0);
    }
    if (waited_ns >= MAX(wall_ns / 4, (int64_t)MIN_OVERLOAD_S * NS_PER_S))
        report(profile, RULE_CROWDED_MACHINE, SEVERITY_WARNING,
               "The machine was overloaded: the compilers waited for %s of their time, and used %s "
               "of CPU in %s. That inflates the times in this report unevenly. Profile on an "
               "idle machine, with no more jobs than cores.",
               quantity_share(&profile->arena, waited_ns, wall_ns),
               quantity_duration(&profile->arena, wall_ns - waited_ns),
               quantity_duration(&profile->arena, wall_ns));
}

static void check_schedule(struct profile *profile)
{
    const struct schedule *schedule = profile_schedule(profile);
    struct arena *arena = &profile->arena;
    if (!schedule)
        return;
    const char *source = prose_code(arena, profile_short_path(profile, str_from(schedule->source)));
    if (!profile->units.count)
        report(profile, RULE_NO_TRACES, SEVERITY_NOTE,
               "There are no traces, so this report is based only on %s. `kernkit profile` adds "
               "architectures, templates, headers and memory.",
               source);
    if (profile->schedules.count > 1)
        report(profile, RULE_SEVERAL_SCHEDULES, SEVERITY_NOTE,
               "The inputs hold the schedules of %zu builds, which are assumed to run in parallel. "
               "The wall times are those of the longest, from %s.",
               profile->schedules.count, source);
    if (schedule->earlier_count)
        report(profile, RULE_PARTIAL_BUILD, SEVERITY_NOTE,
               "The schedule shows the last of %" PRId64
               " builds in ninja's log, which ran %s and left "
               "%s up to date. The advice and `kernkit whatif --clean` replay them all.",
               schedule->runs, quantity_of(arena, schedule->ran_count, "step"),
               quantity_count(arena, schedule->earlier_count));
    VEC_EACH (other, &profile->schedules)
        if (other->damage)
            report(profile, RULE_DAMAGED_LOG, SEVERITY_WARNING,
                   "The schedule lacks what could not be read of ninja's records: %s.",
                   other->damage);
    if (*schedule->problem)
        report(profile, RULE_NO_GRAPH, SEVERITY_WARNING,
               "The dependencies between steps are guessed, because the ninja manifest could not "
               "be used: %s.",
               schedule->problem);
}

void missing_data_find(struct profile *profile)
{
    static void (*const checks[])(struct profile *) = {
        check_build,
        check_unrecorded_time,
        check_mixed_builds,
        check_skipped,
        check_devices,
        check_device_code,
        check_objects,
        check_stale_traces,
        check_launcher_problems,
        check_front_ends,
        check_nvcc,
        check_granularity,
        check_stalls,
        check_overload,
        check_schedule,
        check_leftovers,
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        checks[i](profile);
}
