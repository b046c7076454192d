#include "analysis/analyze.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/shim_protocol.h"
#include "compile/database.h"
#include "compile/gaps.h"
#include "compile/intake.h"
#include "compile/tally.h"
#include "compile/trace_name.h"
#include "compile/units.h"
#include "compile/wall.h"
#include "schedule/ninja.h"

enum {
    SKIPPED_FILES_NAMED = 5
};

static bool is_part_of_the_build(str folder)
{
    return !str_is(path_name(folder), ".git") && !str_ends(folder, SHIM_UNFINISHED_SUFFIX) &&
           !shim_is_cmake_probe(folder);
}

static bool is_log(const struct walk_file *file)
{
    return str_is(path_name(str_from(file->path)), NINJA_LOG_NAME);
}

// A project that asks for traces itself leaves them in the build folder of `kernkit profile` too,
// where they would count twice. Only the objects and ninja's log matter there. And `gzip -k` leaves
// a second copy.
static void drop_second_copies(struct walk *walk, struct arena *arena)
{
    string_list builds = {0};
    struct map listed = {0};
    VEC_EACH (file, &walk->files) {
        str folder = str_from(file->path);
        map_put(&listed, hash_key(folder), 0);
        if (str_cut_suffix(&folder, PROFILE_FOLDER_MARKER))
            VEC_PUSH(&builds,
                     arena_printf(arena, "%.*s" PROFILE_BUILD_FOLDER "/", STR_ARG(folder)));
    }
    size_t kept = 0;
    VEC_EACH (file, &walk->files) {
        str plain = trace_name_uncompressed(str_from(file->path));
        bool is_copy =
            !str_is(plain, file->path) && map_get(&listed, hash_key(plain)) != MAP_ABSENT;
        VEC_EACH (build, &builds)
            is_copy |= str_starts(str_from(file->path), *build);
        if (!is_copy || file->named || database_is_object(str_from(file->path)) || is_log(file))
            walk->files.items[kept++] = *file;
    }
    walk->files.count = kept;
    VEC_FREE(&builds);
    map_free(&listed);
}

// A build inside a build folder is a download or a subproject, which the outer log has as one step.
static void drop_inner_logs(struct walk *walk)
{
    string_list logs = {0};
    VEC_EACH (file, &walk->files)
        if (is_log(file))
            VEC_PUSH(&logs, file->path);
    size_t kept = 0;
    VEC_EACH (file, &walk->files) {
        str path = str_from(file->path);
        bool is_inner = str_ends(path, "-subbuild/" NINJA_LOG_NAME);
        for (size_t i = 0; is_log(file) && i < logs.count; i++) {
            size_t folder = strlen(logs.items[i]) - strlen(NINJA_LOG_NAME);
            is_inner |= logs.items[i] != file->path && !strncmp(path.data, logs.items[i], folder) &&
                        (folder || (path.data[0] != '/' && !str_starts(path, "../")));
        }
        if (!is_inner || file->named)
            walk->files.items[kept++] = *file;
    }
    walk->files.count = kept;
    VEC_FREE(&logs);
}

static void explain_no_trace(const struct profile *profile, const string_list *paths,
                             struct error *error)
{
    VEC_EACH (input, &profile->inputs) {
        if (!input->origin && snapshot_recognizes(input->path)) {
            error_set(error, "no trace in %s. A snapshot counts only where it is named: %s is one",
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
        STR_ARG(str_take(buffer_str(&text), sizeof error->message * 3 / 4)));
    buffer_free(&text);
}

static void take_snapshots(struct walk *walk, string_list *snapshots)
{
    size_t kept = 0;
    VEC_EACH (file, &walk->files) {
        if (file->named && snapshot_recognizes(file->path))
            VEC_PUSH(snapshots, file->path);
        else
            walk->files.items[kept++] = *file;
    }
    walk->files.count = kept;
}

static bool read_inputs(struct profile *profile, const string_list *paths,
                        const struct analyze_options *options, struct error *error)
{
    struct walk walk = {0};
    string_list snapshots = {0};
    bool ok = walk_paths(&walk, paths, is_part_of_the_build, &profile->arena, error);
    if (ok) {
        take_snapshots(&walk, &snapshots);
        drop_second_copies(&walk, &profile->arena);
        drop_inner_logs(&walk);
        // A snapshot can be asked for one template's detail; traces give all of it or none.
        profile->keeps_detail = options->is_for_saving || options->snapshots.focus;
        intake_files(profile, &walk, &options->reading);
        profile->keeps_detail = options->is_for_saving;
        ok = snapshot_load(profile, &snapshots, &options->snapshots, error);
    }
    VEC_FREE(&snapshots);
    walk_free(&walk);
    return ok;
}

struct profile *analyze_paths(const string_list *paths, const struct analyze_options *options,
                              struct error *error)
{
    struct profile *profile = profile_create();
    bool ok = read_inputs(profile, paths, options, error);
    if (ok) {
        units_build(profile);
        ok = profile->units.count || profile->links.count || profile->schedules.count;
        if (!ok)
            explain_no_trace(profile, paths, error);
    }
    if (!ok) {
        profile_free(profile);
        return NULL;
    }
    tally_function_families(profile, options->reading.threads);
    VEC_EACH (schedule, &profile->schedules)
        schedule->cores = schedule->cores ? schedule->cores : options->cores;
    wall_share_out(profile);
    gaps_find(profile);
    return profile;
}
