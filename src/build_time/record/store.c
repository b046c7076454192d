#include "build_time/record/store.h"

#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "build_time/ninja/ninja.h"
#include "build_time/record/incremental.h"
#include "build_time/record/ninja_copy.h"
#include "build_time/record/pack.h"
#include "common/base/cpu.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/formats/json.h"
#include "common/shim_api/shim_protocol.h"

#define NINJA_LOG PROFILE_BUILD_FOLDER "/" NINJA_LOG_NAME

// The least free space that draws no warning: room for one more large trace.
#define LOW_DISK_BYTES INT64_C(1000000000)

// Nothing may be written or removed through a link in the folder, and kernkit makes none there.
static void remove_links(const char *folder, struct arena *arena)
{
    string_list names = {0};
    struct error ignored;
    folder_list(folder, arena, &names, &ignored);
    VEC_EACH (name, &names)
        if (!file_is_direct(folder, *name))
            unlink(path_join(arena, folder, *name));
    VEC_FREE(&names);
}

// Marks an empty folder as kernkit's. Refuses one that has files but no marker.
static bool claim(const char *folder, const char *marker, struct arena *arena, struct error *error)
{
    string_list names = {0};
    bool listed = folder_create(folder, error) && folder_list(folder, arena, &names, error);
    bool is_empty = names.count == 0;
    VEC_FREE(&names);
    if (!listed || !file_check_direct(folder, PROFILE_FOLDER_MARKER, error))
        return false;
    if (file_exists(marker))
        return true;
    if (!is_empty)
        return error_set(
            error, "%s has files that are not kernkit's; give --dir a new or empty folder", folder);
    return file_write(marker, STR("`kernkit profile` owns this folder. It is safe to delete.\n"),
                      error) &&
           file_write(path_join(arena, folder, ".gitignore"), STR("*\n"), error);
}

static void set_paths(struct store *store, const char *folder, const struct progress *progress,
                      struct arena *arena)
{
    *store = (struct store){.folder = path_absolute(arena, folder),
                            .progress = progress,
                            .cores = cpu_count(),
                            .warned_at_free_bytes = INT64_MAX};
    store->traces = path_join(arena, store->folder, "traces");
    store->previous = path_join(arena, store->folder, PROFILE_PREVIOUS_FOLDER);
    store->incremental = path_join(arena, store->folder, PROFILE_INCREMENTAL_FOLDER);
    store->discarded = path_join(arena, store->folder, "traces" SHIM_UNFINISHED_SUFFIX);
    store->last = store->previous;
    store->ninja_log = path_join(arena, store->folder, NINJA_LOG);
    store->shards = path_join(arena, store->folder, PROFILE_SHARDS_FOLDER);
}

bool store_open_part(struct store *store, const char *folder, const char *name,
                     const struct progress *progress, struct arena *arena, struct error *error)
{
    set_paths(store, folder, progress, arena);
    store->traces = path_join(arena, store->traces, name);
    return file_check_direct(store->folder, "traces", error) &&
           folder_remove(store->traces, error) && folder_create(store->traces, error);
}

bool store_open(struct store *store, const char *folder, const string_list *secrets,
                const struct progress *progress, struct arena *arena, struct error *error)
{
    set_paths(store, folder, progress, arena);
    store->secrets = secrets;
    const char *marker = path_join(arena, store->folder, PROFILE_FOLDER_MARKER);
    if (!file_is_direct_in_own_folder(store->folder))
        return error_set(
            error,
            "cannot write %s: there is a link on the way; give --dir the folder that it leads to",
            store->folder);
    if (!claim(store->folder, marker, arena, error))
        return false;
    if (access(marker, W_OK) != 0)
        return error_system(error, "cannot write in %s", store->folder);
    if (!file_lock(marker, false, &store->lock_fd))
        return error_set(
            error, "another kernkit profile is using %s; wait for it, or give --dir another folder",
            store->folder);
    remove_links(store->folder, arena);
    ninja_copy_keep(store->traces, secrets, arena);
    store->log_modified_ns = file_modified_ns(store->ninja_log);
    return true;
}

// Warns again each time that the free space has halved.
static void warn_if_disk_is_low(struct store *store, struct arena *arena)
{
    struct statvfs disk;
    if (statvfs(store->traces, &disk) != 0 || !disk.f_blocks)
        return;
    int64_t free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize);
    // Each running compiler may be about to write a trace.
    int64_t wanted_bytes = MAX(LOW_DISK_BYTES, store->largest_trace_bytes * store->cores);
    if (free_bytes >= wanted_bytes || free_bytes >= store->warned_at_free_bytes / 2)
        return;
    store->warned_at_free_bytes = free_bytes;
    progress_message(
        store->progress,
        arena_printf(
            arena,
            "warning: only %s of disk is left for %s, and one trace can take 400 MB before it is "
            "compressed. Use --dir for another disk, or a larger --granularity.",
            quantity_bytes(arena, free_bytes), store->traces));
}

static bool set_last_profile_aside(struct store *store, struct error *error)
{
    bool has_last = file_exists(store->traces);
    // After a failed profile, `previous` still holds the one to keep.
    if (has_last && file_exists(store->previous))
        store->last = store->discarded;
    if (!folder_remove(store->discarded, error) || !folder_remove(store->incremental, error) ||
        !folder_remove(store->shards, error))
        return false;
    if (has_last && rename(store->traces, store->last) != 0)
        return error_system(error, "cannot move %s", store->traces);
    return true;
}

bool store_begin(struct store *store, struct error *error)
{
    if (!set_last_profile_aside(store, error) || !folder_create(store->traces, error))
        return false;
    store->start_ns = file_modified_ns(store->traces);
    struct arena arena = {0};
    progress_message(store->progress,
                     arena_printf(&arena, "Building; traces go to %s", store->traces));
    warn_if_disk_is_low(store, &arena);
    arena_free(&arena);
    return true;
}

static bool is_successful_compile(const char *folder, struct arena *arena)
{
    json_t *record = json_load_file(path_join(arena, folder, SHIM_RECORD_FILE), 0, NULL);
    const json_t *command = json_object_get(record, SHIM_RECORD_KEY);
    bool succeeded = strcmp(json_member_text(command, "kind", arena), "compile") == 0 &&
                     json_member_count(command, "status") == 0;
    json_decref(record);
    return succeeded;
}

static void add_trace(struct store *store, const char *path, struct arena *arena)
{
    struct pack_sizes sizes;
    struct error error;
    if (!pack_file(path, &sizes, &error)) {
        if (!store->compression_failed)
            progress_message(
                store->progress,
                arena_printf(arena, "warning: %s; the trace stays uncompressed", error.message));
        store->compression_failed = true;
    }
    store->trace_bytes += sizes.plain;
    store->stored_bytes += sizes.stored;
    store->largest_trace_bytes = MAX(store->largest_trace_bytes, sizes.plain);
}

static void add_command(struct store *store, const char *folder, struct arena *arena)
{
    if (!store->saw_compile)
        store->saw_compile = is_successful_compile(folder, arena);
    string_list names = {0};
    struct error ignored;
    folder_list(folder, arena, &names, &ignored);
    VEC_EACH (name, &names)
        if ((str_ends(str_from(*name), ".json") && strcmp(*name, SHIM_RECORD_FILE) != 0) ||
            strcmp(*name, HEADER_LOG_FILE) == 0)
            add_trace(store, path_join(arena, folder, *name), arena);
    VEC_FREE(&names);
}

void store_compress_finished(struct store *store)
{
    struct arena arena = {0};
    string_list names = {0};
    struct error ignored;
    folder_list(store->traces, &arena, &names, &ignored);
    VEC_EACH (name, &names) {
        uint64_t key = hash_key(str_from(*name));
        if (str_ends(str_from(*name), SHIM_UNFINISHED_SUFFIX) ||
            map_get(&store->compressed, key) != MAP_ABSENT)
            continue;
        map_put(&store->compressed, key, 0);
        const char *folder = path_join(&arena, store->traces, *name);
        if (file_is_direct(store->folder,
                           path_below(str_from(folder), str_from(store->folder)).data))
            add_command(store, folder, &arena);
    }
    warn_if_disk_is_low(store, &arena);
    VEC_FREE(&names);
    arena_free(&arena);
}

void store_finish(struct store *store)
{
    // A command that ran twice has replaced its folder since it was compressed.
    if (!store->compression_failed)
        map_free(&store->compressed);
    store_compress_finished(store);
    // The build may have left links too.
    struct arena arena = {0};
    remove_links(store->folder, &arena);
    remove_links(store->traces, &arena);
    arena_free(&arena);
}

static void record_up_to_date(const struct store *store, size_t count, struct arena *arena)
{
    const char *path = path_join(arena, store->traces, PROFILE_BUILD_RECORD);
    json_t *record = json_load_file(path, 0, NULL);
    json_t *build = json_object_get(record, BUILD_RECORD_KEY);
    if (build) {
        json_object_set_new(build, "up_to_date", json_integer((json_int_t)count));
        struct buffer text = {0};
        struct error ignored;
        json_append(&text, record, JSON_INDENT(2));
        buffer_putc(&text, '\n');
        file_write(path, buffer_str(&text), &ignored);
        buffer_free(&text);
    }
    json_decref(record);
}

static void remove_previous(const struct store *store)
{
    struct error ignored;
    if (rename(store->previous, store->discarded) == 0)
        folder_remove(store->discarded, &ignored);
}

// After a build that succeeded. Any earlier profile goes, unless this one is incremental.
static void replace_previous(struct store *store, struct arena *arena)
{
    struct build_outline earlier = outline_of_traces(store->previous, arena);
    struct build_outline later = outline_of_traces(store->traces, arena);
    outline_add_archives(&later, store->start_ns, arena);
    string_list up_to_date = outline_up_to_date(&earlier, &later, arena);
    if (!up_to_date.count)
        up_to_date = outline_older_objects(&later, store->start_ns, arena);
    if (!up_to_date.count) {
        remove_previous(store);
        return;
    }
    record_up_to_date(store, up_to_date.count, arena);
    if (!earlier.is_whole || rename(store->traces, store->incremental) != 0)
        return;
    store->is_incremental = true;
    rename(store->previous, store->traces);
    progress_message(
        store->progress,
        arena_printf(arena,
                     "warning: this build was incremental, so the last whole profile stays in %s. "
                     "To replace it, clean the build first, and remove objects that it no longer "
                     "makes. %s was not compiled again.",
                     store->traces, up_to_date.items[0]));
}

void store_commit(struct store *store, bool build_succeeded)
{
    struct error ignored;
    if (!store->saw_compile) {
        if (folder_remove(store->traces, &ignored))
            rename(store->last, store->traces);
        return;
    }
    struct arena arena = {0};
    ninja_copy_keep(store->traces, store->secrets, &arena);
    folder_remove(store->discarded, &ignored);
    if (build_succeeded && store->is_sharded)
        remove_previous(store);
    else if (build_succeeded)
        replace_previous(store, &arena);
    arena_free(&arena);
}

void store_close(struct store *store)
{
    bool log_is_new = file_modified_ns(store->ninja_log) != store->log_modified_ns;
    if (log_is_new != store->saw_compile && file_is_direct(store->folder, NINJA_LOG))
        unlink(store->ninja_log);
    close(store->lock_fd);
    map_free(&store->compressed);
}
