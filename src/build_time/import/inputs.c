#include "build_time/import/inputs.h"

#include "build_time/model/trace_name.h"
#include "build_time/ninja/ninja.h"
#include "build_time/snapshot/snapshot.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/shim_api/shim_protocol.h"

static bool is_part_of_the_build(str folder)
{
    return !STR_IS_ANY(path_name(folder), ".git", PROFILE_PREVIOUS_FOLDER) &&
           !str_ends(folder, SHIM_UNFINISHED_SUFFIX) && !shim_is_cmake_probe(folder);
}

static bool is_log(const struct walk_file *file)
{
    return str_is(path_name(str_from(file->path)), NINJA_LOG_NAME);
}

// A project that passes -ftime-trace itself also leaves traces in the build folder of `kernkit
// profile`, where they would count twice. Only the objects and ninja's log matter there.
// `gzip -k` leaves a duplicate too.
static void drop_duplicates(struct walk *walk, struct arena *arena)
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
        if (!is_copy || file->named || is_object_file(str_from(file->path)) || is_log(file))
            walk->files.items[kept++] = *file;
    }
    walk->files.count = kept;
    VEC_FREE(&builds);
    map_free(&listed);
}

// Whether `log` is in a folder below that of `outer`.
static bool is_below_log(const char *log, const char *outer)
{
    if (log == outer)
        return false;
    size_t folder_length = strlen(outer) - strlen(NINJA_LOG_NAME);
    if (folder_length == 0)
        return log[0] != '/' && !str_starts(str_from(log), "../");
    return strncmp(log, outer, folder_length) == 0;
}

static bool is_inner_log(const struct walk_file *file, const string_list *logs)
{
    if (!is_log(file))
        return false;
    VEC_EACH (outer, logs)
        if (is_below_log(file->path, *outer))
            return true;
    return str_ends(str_from(file->path), "-subbuild/" NINJA_LOG_NAME);
}

// A build inside a build folder is a download or a subproject, which the outer log has as one step.
static void drop_inner_logs(struct walk *walk)
{
    string_list logs = {0};
    VEC_EACH (file, &walk->files)
        if (is_log(file))
            VEC_PUSH(&logs, file->path);
    size_t kept = 0;
    VEC_EACH (file, &walk->files)
        if (file->named || !is_inner_log(file, &logs))
            walk->files.items[kept++] = *file;
    walk->files.count = kept;
    VEC_FREE(&logs);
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

// While a profile runs, the previous one is set aside and there is no build record yet. The traces
// are then incomplete, and nothing else would say so.
static void note_unfinished_profiles(struct walk *walk, const string_list *paths,
                                     struct arena *arena)
{
    VEC_EACH (path, paths) {
        const char *previous = path_join(arena, *path, PROFILE_PREVIOUS_FOLDER);
        if (file_is_folder(previous) &&
            !file_exists(path_join(arena, *path, "traces/" PROFILE_BUILD_RECORD)))
            VEC_PUSH(
                &walk->problems,
                (struct walk_problem){
                    previous, "an earlier profile; a newer one is still running, or was killed"});
    }
}

bool inputs_find(const string_list *paths, struct walk *walk, string_list *snapshots,
                 struct arena *arena, struct error *error)
{
    if (!walk_paths(walk, paths, is_part_of_the_build, arena, error))
        return false;
    note_unfinished_profiles(walk, paths, arena);
    take_snapshots(walk, snapshots);
    drop_duplicates(walk, arena);
    drop_inner_logs(walk);
    return true;
}
