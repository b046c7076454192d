// Fuzzes the readers of ninja's files, and checks that the schedule's figures agree with each other
// and with a replay.
// The input is a log, a manifest, a dependency list and a dyndep file, with a form feed after each.
#include "build_time/ninja/ninja.h"

#include "build_time/ninja/replay.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "fuzz.h"
#include "scratch_folder.h"

static void check_schedule(struct schedule *schedule)
{
    schedule_finish(schedule);
    int64_t shares_ns = 0;
    VEC_EACH (step, &schedule->steps)
        shares_ns += step->wall_share_ns;
    // Each division rounds down.
    int64_t lost_ns = schedule->wall_ns - schedule->idle_ns - shares_ns;
    CHECK(lost_ns >= 0 && lost_ns <= (int64_t)schedule->intervals.count * schedule->max_running);
    CHECK(schedule->sorted.count == schedule->steps.count);

    struct replay replay = replay_begin(schedule, false);
    replay.jobs = 1;
    CHECK(replay_run(&replay) == schedule->busy_ns + schedule->idle_ns);
    replay.jobs = INT64_MAX;
    CHECK(replay_run(&replay) >= schedule->critical_ns);
    replay_free(&replay);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const files[] = {NINJA_LOG_NAME, "build.ninja", ".ninja_deps", "dd"};
    struct arena arena = {0};
    struct error error;
    str rest = {size ? (const char *)data : "", size};
    const char *folder = scratch_folder(&arena);
    for (size_t i = 0; i < COUNT_OF(files) && (!i || rest.length); i++)
        CHECK(file_write(path_join(&arena, folder, files[i]), str_next(&rest, '\f'), &error));

    struct names *names = names_create();
    struct schedule schedule;
    if (ninja_read(&schedule, path_join(&arena, folder, NINJA_LOG_NAME), 0, names, &arena, &error))
        check_schedule(&schedule);
    CHECK(folder_remove(folder, &error));
    schedule_free(&schedule);
    names_destroy(names);
    arena_free(&arena);
    return 0;
}
