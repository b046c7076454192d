#include "build_time/fix/fix.h"

#include "build_time/fix/candidates.h"
#include "build_time/fix/checks.h"
#include "build_time/fix/commands.h"
#include "build_time/fix/container_headers.h"
#include "build_time/fix/jobs.h"
#include "build_time/fix/project_files.h"
#include "build_time/fix/schedule.h"
#include "build_time/fix/user_test.h"
#include "common/base/cpu.h"
#include "common/base/machine.h"
#include "common/base/quantity.h"

enum {
    BUDGET_FACTOR = 3,
    MIN_BUDGET_S = 60,
};

static int64_t choose_parallelism(const struct fix_session *session)
{
    if (session->options->jobs)
        return session->options->jobs;
    int64_t peak_bytes = 1;
    VEC_EACH (command, &session->profile->commands)
        peak_bytes = MAX(peak_bytes, command->peak_memory_bytes);
    return MAX(MIN(cpu_count(), machine_memory_bytes() / peak_bytes), 1);
}

// The build may have had more cores than there are now.
static int64_t choose_budget(const struct fix_session *session)
{
    if (session->options->budget_ns)
        return session->options->budget_ns;
    int64_t sum_ns = 0, wall_ns = session->profile->build.wall_ns;
    VEC_EACH (unit, &session->units) {
        sum_ns += unit->profiled_ns;
        wall_ns = MAX(wall_ns, unit->profiled_ns);
    }
    wall_ns = MAX(wall_ns, sum_ns / session->parallelism);
    return MAX(BUDGET_FACTOR * wall_ns, (int64_t)MIN_BUDGET_S * NS_PER_S);
}

// --- Before the trials

// A static compiler goes past the library that notes what it reads, and would not see the edits.
static const char *find_scan_problem(struct fix_session *session, struct fix_unit *unit,
                                     const struct fix_job *scan)
{
    job_note_reads(scan, unit);
    if (scan->has_failed)
        return arena_printf(session->arena, "%s cannot be compiled again (%s)", unit->name,
                            job_complaint(session, scan));
    if (path_is_within(unit->source, session->options->root) && !fix_unit_reads(unit, unit->source))
        return arena_printf(session->arena, "the compiler of %s is a static program", unit->name);
    return NULL;
}

// Traces leave out small headers, so the compiler itself is asked which files each unit reads.
// Each batch is small, because preprocessed files are large.
static bool scan_units(struct fix_session *session, struct error *error)
{
    size_t failed = 0, step = (size_t)session->parallelism * 16;
    for (size_t first = 0; first < session->units.count; first += step) {
        job_pair_list scans = {0};
        job_queue queue = {0};
        for (size_t i = first; i < MIN(first + step, session->units.count); i++) {
            struct fix_unit *unit = &session->units.items[i];
            ARENA_PUSH(session->arena, &scans,
                       (struct job_pair){unit, NULL, commands_scan(session, unit)});
            jobs_add(session, &queue, VEC_LAST(&scans)->after, 0);
        }
        if (!jobs_run(session, &queue, "Finding includes", session->parallelism, error))
            return false;
        VEC_EACH (scan, &scans) {
            if (!job_has_ended(scan->after))
                return true;
            const char *problem = find_scan_problem(session, scan->unit, scan->after);
            job_discard(scan->after);
            if (problem) {
                session->unknown_units = problem;
                failed++;
            }
        }
    }
    if (failed == session->units.count)
        return error_set(error, "%s. Run `kernkit fix` where the build ran, with the same image",
                         session->unknown_units);
    return true;
}

static bool check_test(struct fix_session *session, struct error *error)
{
    if (!session->options->test)
        return true;
    const struct fix_job *test =
        user_test_run(session, &(struct patch){0}, &(built_file_list){0}, error);
    if (!test || !test->has_failed)
        return test != NULL;
    return error_set(error,
                     "the test fails even with no change: %s. It runs in a copy of the project "
                     "that has no CMake build folder, so it must build what it tests",
                     job_complaint(session, test));
}

// --- After them

static void add_runs(struct fix_job *job, const struct fix_job *more, struct arena *arena)
{
    VEC_EACH (run_ns, &more->cpu_ns)
        ARENA_PUSH(arena, &job->cpu_ns, *run_ns);
    VEC_EACH (run_ns, &more->wall_ns)
        ARENA_PUSH(arena, &job->wall_ns, *run_ns);
}

// The trials kept every line's number. What is compiled now is the patch itself, beside the
// original once more if there is time. `lines_matter` becomes false if that changes no kernel.
static bool measure_together(struct fix_session *session, bool *lines_matter, struct error *error)
{
    struct arena *arena = session->arena;
    const char *overlay =
        jobs_make_overlay(session, &session->result->patch, LINES_AS_PATCHED, error);
    if (!overlay)
        return false;
    job_pair_list pairs = {0};
    int64_t sum_ns = 0, longest_ns = 0;
    VEC_EACH (unit, &session->units) {
        if (unit->current == unit->original || unit->current->uses_new_pch)
            continue;
        struct fix_job *patched = commands_compile(session, unit, overlay);
        patched->argv = unit->current->argv;
        ARENA_PUSH(arena, &pairs, (struct job_pair){unit, unit->current, patched});
        sum_ns += job_cpu_ns(unit->original) + job_cpu_ns(unit->current);
        longest_ns = MAX(longest_ns, job_cpu_ns(unit->original));
    }
    int64_t needed_ns = MAX(sum_ns / session->parallelism, longest_ns);
    bool has_time = process_clock_ns() + needed_ns + needed_ns / 2 < session->deadline_ns;
    job_queue queue = {0};
    index_list runs = {0}; // of each original, so far
    VEC_EACH (pair, &pairs) {
        ARENA_PUSH(arena, &runs, (uint32_t)pair->unit->original->cpu_ns.count);
        jobs_add(session, &queue, pair->after, 0);
        if (has_time)
            jobs_add(session, &queue, pair->unit->original, 0);
    }
    if (!jobs_run(session, &queue, "Measuring the patch", session->parallelism, error))
        return false;
    *lines_matter = false;
    VEC_EACH (pair, &pairs) {
        if (pair->after->has_failed) {
            *lines_matter = true;
            return error_set(error, "the whole patch does not compile, though each change did: %s",
                             job_complaint(session, pair->after));
        }
        if (!pair->after->cpu_ns.count || !checks_same_device_code(pair))
            *lines_matter = true;
        // A compile that has the machine to itself is faster, so one side alone would skew the
        // saving.
        if (pair->unit->original->cpu_ns.count > runs.items[pair - pairs.items])
            add_runs(pair->unit->current, pair->after, arena);
    }
    return true;
}

// A kernel has __LINE__ in it if it uses assert.
static void keep_line_numbers(struct fix_session *session)
{
    struct fix_result *result = session->result;
    if (!patch_moves_lines(&result->patch))
        return;
    result->patch = patch_with_blank_lines(&result->patch, session->arena);
    if (!patch_moves_lines(&result->patch))
        return;
    const struct finding finding = {.rule = RULE_LINES_MOVE, .severity = SEVERITY_NOTE};
    finding_add(&result->findings, session->arena, finding,
                "The patch moves lines, so a kernel that uses `__LINE__` or `assert` gets other "
                "line numbers.");
}

static void add_up(struct fix_session *session)
{
    struct fix_result *result = session->result;
    VEC_EACH (unit, &session->units) {
        if (unit->current == unit->original) {
            result->unaffected_ns += unit->profiled_ns;
            continue;
        }
        result->before_ns += job_cpu_ns(unit->original);
        result->after_ns += job_cpu_ns(unit->current);
        result->unit_count++;
    }
    VEC_EACH (candidate, &session->candidates) {
        if (candidate->is_done || candidate->next_edit == candidate->edits.count)
            continue;
        // A kept change may have taken the same lines.
        const struct edit *edit = &candidate->edits.items[candidate->next_edit];
        struct patch patch;
        if (!patch_add(&result->patch, edit, &patch, session->arena))
            continue;
        ARENA_PUSH(session->arena, &result->untried, edit->title);
        if (result->ending == FIX_FINISHED)
            result->ending = FIX_OUT_OF_TIME;
    }
}

static void sort_changes(struct fix_result *result, struct arena *arena)
{
    struct fix_change *all = ARENA_COPY(arena, result->changes.items, result->changes.count);
    size_t count = 0;
    for (enum change_state state = CHANGE_VERIFIED; state <= CHANGE_MANUAL; state++)
        for (size_t i = 0; i < result->changes.count; i++)
            if (all[i].state == state)
                result->changes.items[count++] = all[i];
}

static bool run_trials(struct fix_session *session, struct error *error)
{
    if (!jobs_open(session, error) || !container_headers_fetch(session, error) ||
        !candidates_find(session, error))
        return false;
    VEC_EACH (unit, &session->units) {
        unit->original = commands_compile(session, unit, session->empty_overlay);
        unit->current = unit->original;
    }
    if (session->candidates.count && (!scan_units(session, error) || !check_test(session, error))) {
        session->result->has_started = error->kind == ERROR_INTERRUPTED;
        return false;
    }
    session->result->has_started = true;
    candidates_split(session);
    candidates_sort(session);
    bool lines_matter = true;
    bool ok = schedule_trials(session, error);
    if (ok && session->result->patch.files.count)
        ok = measure_together(session, &lines_matter, error);
    if (lines_matter)
        keep_line_numbers(session);
    return ok;
}

bool fix_find(const struct profile *profile, const struct fix_options *options,
              struct fix_result *result, struct arena *arena, struct error *error)
{
    *result = (struct fix_result){.diff = STR("")};
    struct fix_session session = {
        .profile = profile,
        .options = options,
        .result = result,
        .arena = arena,
        .start_ns = process_clock_ns(),
    };
    if (!commands_read(&session, error))
        return false;
    session.parallelism = choose_parallelism(&session);
    result->budget_ns = choose_budget(&session);
    session.deadline_ns = session.start_ns + result->budget_ns;
    bool ok = run_trials(&session, error);
    container_headers_forget(&session);
    jobs_close(&session);

    if (!ok)
        result->ending = FIX_STOPPED;
    add_up(&session);
    sort_changes(result, arena);
    result->diff = patch_diff(&result->patch, options->root, arena);
    result->spent_ns = process_clock_ns() - session.start_ns;
    VEC_EACH (unit, &session.units)
        map_free(&unit->reads);
    map_free(&session.tried);
    map_free(&session.imports);
    return ok;
}

bool fix_apply(const struct profile *profile, const struct fix_result *result, struct arena *arena,
               struct error *error)
{
    VEC_EACH (file, &result->patch.files)
        if (!project_file_check_unchanged(profile, file->path, error))
            return false;
    if (!patch_apply(&result->patch, arena, error))
        return error_wrap(error, "nothing was applied: %s", error->message);
    return true;
}
