#include "build_time/import/analyze.h"

#include "build_time/import/aggregate.h"
#include "build_time/import/inputs.h"
#include "build_time/import/missing_data.h"
#include "build_time/import/read_files.h"
#include "build_time/import/schedules.h"
#include "build_time/import/units.h"
#include "build_time/ninja/ninja.h"
#include "common/base/buffer.h"
#include "common/base/path.h"

enum {
    SKIPPED_FILES_NAMED = 5
};

static void explain_no_trace(const struct profile *profile, const string_list *paths,
                             struct error *error)
{
    VEC_EACH (input, &profile->inputs) {
        if (!input->origin && snapshot_recognizes(input->path)) {
            error_set(
                error,
                "no trace in %s. To read the snapshot %s, name the file instead of its folder",
                paths->items[0], input->path);
            return;
        }
    }
    struct buffer text = {0};
    buffer_printf(&text, "no usable compile-time trace in %s%s", paths->items[0],
                  paths->count > 1 ? " or the other paths" : "");
    for (size_t i = 0; i < MIN(profile->skipped.count, SKIPPED_FILES_NAMED); i++)
        buffer_printf(&text, "\n  %s: %s", profile->skipped.items[i].path,
                      profile->skipped.items[i].reason);
    if (profile->skipped.count > SKIPPED_FILES_NAMED)
        buffer_printf(&text, "\n  and %zu more", profile->skipped.count - SKIPPED_FILES_NAMED);
    error_set(
        error,
        "%.*s\n"
        "`kernkit profile` builds a project and records every pass. To make traces yourself:\n"
        "  clang, host     -ftime-trace\n"
        "  clang, device   -Xarch_gfx90a -Wp,-ftime-trace=UNIT-gfx90a.json\n"
        "  nvcc            --fdevice-time-trace=- --time nvcc.csv\n"
        "  lld             -Wl,--time-trace",
        STR_ARG(buffer_str(&text)));
    buffer_free(&text);
}

// A log that fails is tried again with the other files, and then listed as skipped.
static void read_logs(struct profile *profile, const struct walk *walk, int64_t cores)
{
    struct error ignored;
    VEC_EACH (file, &walk->files)
        if (str_is(path_name(str_from(file->path)), NINJA_LOG_NAME) && !file->stream)
            schedules_add_log(profile, file->path, cores, &ignored);
}

static bool read_inputs(struct profile *profile, const string_list *paths,
                        const struct analyze_options *options, struct error *error)
{
    struct walk walk = {0};
    string_list snapshots = {0};
    bool ok = inputs_find(paths, &walk, &snapshots, &profile->arena, error);
    if (ok) {
        // A snapshot can be queried for one template's detail; traces give all of it or none.
        profile->keeps_detail = options->is_for_saving || options->snapshots.focus;
        read_logs(profile, &walk, options->cores);
        read_files(profile, &walk, &options->reading);
        profile->keeps_detail = options->is_for_saving;
        ok = snapshot_load(profile, &snapshots, &options->snapshots, error);
    }
    VEC_FREE(&snapshots);
    walk_free(&walk);
    return ok;
}

static bool fill_profile(struct profile *profile, const string_list *paths,
                         const struct analyze_options *options, struct error *error)
{
    if (!read_inputs(profile, paths, options, error))
        return false;
    units_build(profile);
    if (!profile->units.count && !profile->links.count && !profile->schedules.count) {
        explain_no_trace(profile, paths, error);
        return false;
    }
    aggregate_function_families(profile, options->reading.threads);
    VEC_EACH (schedule, &profile->schedules)
        if (options->cores)
            schedule->cores = options->cores;
    schedules_attribute_wall_time(profile);
    missing_data_find(profile);
    return true;
}

struct profile *analyze_paths(const string_list *paths, const struct analyze_options *options,
                              struct error *error)
{
    struct profile *profile = profile_create();
    if (fill_profile(profile, paths, options, error))
        return profile;
    profile_free(profile);
    return NULL;
}
