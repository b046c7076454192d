#include "build_time/whatif/whatif.h"

#include "build_time/model/scenario.h"
#include "common/base/buffer.h"
#include "common/base/quantity.h"

enum {
    MAX_JOBS_TRIED = 1024
};

// "gfx908" also means "gfx908:xnack+".
static bool is_called(str arch, const char *name)
{
    return str_is(arch, name) || str_is(str_next(&arch, ':'), name);
}

static bool is_dropped(const struct whatif *whatif, name_id arch)
{
    VEC_EACH (name, &whatif->options->dropped_archs)
        if (is_called(profile_text(whatif->profile, arch), *name))
            return true;
    return false;
}

static bool check_arch(struct whatif *whatif, const char *name, struct error *error)
{
    const struct profile *profile = whatif->profile;
    struct buffer list = {0};
    bool is_known = false;
    VEC_EACH (entry, &profile->archs) {
        if (entry->arch != profile->host) {
            is_known |= is_called(profile_text(profile, entry->arch), name);
            buffer_printf(&list, "%s%s", list.length ? ", " : "",
                          profile_text(profile, entry->arch).data);
        }
    }
    const char *known = buffer_finish(&list, &whatif->arena);
    if (!*known)
        return error_set(error,
                         "--drop-arch needs the traces of the device passes, and there are none; "
                         "`kernkit profile` records them");
    return is_known ||
           error_set(error, "the build has no device architecture '%s', only %s", name, known);
}

static bool check_question(struct whatif *whatif, struct error *error)
{
    const struct schedule *schedule = profile_schedule(whatif->profile);
    if (!schedule)
        return error_set(
            error, "traces alone do not say when each compile ran. Name the build folder that has "
                   ".ninja_log too, or record the build with `kernkit profile`");
    if (whatif->options->memory_bytes && !schedule->peak_memory_bytes)
        return error_set(error,
                         "--memory needs each command's peak memory, which ninja does not log; "
                         "`kernkit profile` records it");
    VEC_EACH (name, &whatif->options->dropped_archs)
        if (!check_arch(whatif, *name, error))
            return false;
    return true;
}

// `cores` is -1 to leave them as they were, and `jobs` 0.
static struct outcome try_with(struct scenario *scenario, int64_t jobs, int64_t cores)
{
    VEC_EACH (replay, &scenario->replays) {
        replay->jobs = jobs ? jobs : replay->schedule->jobs;
        replay->cores = cores < 0 ? replay->schedule->cores : cores;
    }
    scenario_run(scenario);
    const struct replay *slowest = scenario_slowest(scenario);
    return (struct outcome){slowest->jobs, slowest->cores, slowest->wall_ns,
                            slowest->peak_memory_bytes};
}

// ninja knows nothing of memory, so the way to stay within it is fewer jobs.
static int64_t choose_jobs(struct whatif *whatif)
{
    const struct whatif_options *options = whatif->options;
    if (!options->memory_bytes)
        return options->jobs;
    VEC_EACH (schedule, &whatif->profile->schedules)
        whatif->safe_jobs =
            MIN(whatif->safe_jobs, schedule_safe_jobs(schedule, options->memory_bytes));
    if (!whatif->safe_jobs)
        VEC_PUSH(&whatif->findings,
                 (struct finding){RULE_OUT_OF_MEMORY, SEVERITY_WARNING,
                                  .message = "One command alone needs more memory than that."});
    int64_t wanted = options->jobs ? options->jobs : profile_schedule(whatif->profile)->jobs;
    return MAX(MIN(wanted, whatif->safe_jobs), 1);
}

static void add_findings(struct whatif *whatif)
{
    const struct profile *profile = whatif->profile;
    VEC_EACH (finding, &profile->findings)
        if ((finding->rule == RULE_BUILD_FAILED || finding->rule == RULE_BUILD_INTERRUPTED ||
             finding->rule == RULE_SEVERAL_SCHEDULES || finding->rule == RULE_NO_GRAPH ||
             finding->rule == RULE_CROWDED_MACHINE) ||
            (!whatif->options->clean && finding->rule == RULE_PARTIAL_BUILD) ||
            (whatif->options->dropped_archs.count &&
             (finding->rule == RULE_MISSING_DEVICE_PASS || finding->rule == RULE_UNTRACED_OBJECT ||
              finding->rule == RULE_STALE_TRACE)))
            VEC_PUSH(&whatif->findings, *finding);
    int64_t loose = 0;
    VEC_EACH (unit, &profile->units)
        loose += unit->step == NO_INDEX;
    if (loose && whatif->options->dropped_archs.count)
        VEC_PUSH(&whatif->findings,
                 (struct finding){RULE_UNIT_WITHOUT_STEP, SEVERITY_WARNING,
                                  .message = arena_printf(
                                      &whatif->arena,
                                      "No step of the schedule was found for %s, so what they "
                                      "save is not in the wall time.",
                                      quantity_of(&whatif->arena, loose, "unit"))});
}

bool whatif_run(struct whatif *whatif, const struct profile *profile,
                const struct whatif_options *options, struct error *error)
{
    *whatif = (struct whatif){.profile = profile, .options = options, .safe_jobs = INT64_MAX};
    if (!check_question(whatif, error))
        return false;
    struct scenario scenario = scenario_begin(profile, options->clean);
    whatif->unchanged = try_with(&scenario, 0, -1);
    VEC_EACH (entry, &profile->archs)
        if (entry->arch != profile->host && is_dropped(whatif, entry->arch))
            scenario_drop_arch(&scenario, entry->arch);
    whatif->saved_ns = scenario.saved_ns;
    whatif->predicted =
        try_with(&scenario, choose_jobs(whatif), options->cores ? options->cores : -1);

    int64_t shortest_ns = try_with(&scenario, INT64_MAX, 0).wall_ns;
    for (int64_t jobs = 1; jobs <= MAX_JOBS_TRIED; jobs *= 2) {
        VEC_PUSH(&whatif->by_jobs, try_with(&scenario, jobs, 0));
        if (VEC_LAST(&whatif->by_jobs)->wall_ns <= shortest_ns)
            break;
    }
    scenario_free(&scenario);
    add_findings(whatif);
    return true;
}

void whatif_free(struct whatif *whatif)
{
    VEC_FREE(&whatif->by_jobs);
    VEC_FREE(&whatif->findings);
    arena_free(&whatif->arena);
}
