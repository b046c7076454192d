#include "build_time/record/capture_shards.h"

#include <signal.h>
#include <unistd.h>

#include "build_time/ninja/ninja.h"
#include "build_time/record/build_split.h"
#include "build_time/record/cmake.h"
#include "build_time/record/interposer.h"
#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/secret.h"
#include "common/base/walk.h"
#include "common/cmake/cache.h"
#include "common/cmake/cmake.h"
#include "common/shim_api/shim_protocol.h"

#define MANIFEST "build.ninja"

// --- The kernkit that holds the folder

static void save_build(const struct sharded_capture *sharded, int status, bool is_interrupted)
{
    const struct build build = {
        .command = sharded->capture.command,
        .root = sharded->options->root,
        .status = status,
        .interrupted = is_interrupted,
        .wall_ns = sharded->wall_ns + sharded->shard_wall_ns,
        .cpu_ns = sharded->cpu_ns,
        .unrecorded_cpu_ns = sharded->cpu_ns - sharded->recorded_ns,
        .granularity_us = sharded->options->granularity_us,
    };
    capture_save_build(&build, &sharded->store, sharded->arena);
}

// The shards may need what the configuration wrote among the sources, which has been put back.
static bool check_resumable(const struct sharded_capture *sharded, struct error *error)
{
    const char *folder = sharded->store.folder;
    if (file_exists(path_join(sharded->arena, folder, PROFILE_SAVED_FOLDER)) ||
        file_exists(path_join(sharded->arena, folder, PROFILE_REPLACED_FOLDER)))
        return error_set(error, "this build writes among its sources, so --retry cannot resume it; "
                                "run it again without --retry");
    return true;
}

bool capture_shards_open(struct sharded_capture *sharded, bool resumes, struct error *error)
{
    const struct capture_options *options = sharded->options;
    struct arena *arena = sharded->arena;
    struct store *store = &sharded->store;
    if (!store_open(store, options->folder, &options->secrets, &options->progress, arena, error))
        return false;
    store->is_sharded = true;
    // The number of jobs is each node's own.
    const struct capture_options shown = {.targets = options->targets};
    sharded->capture = (struct capture){
        .results = store->folder,
        .command = arena_printf(arena, "%s, in shards", capture_cmake_describe(&shown, arena)),
    };
    struct interposer interposer = {.folder = store->folder, .arena = arena};
    bool ok;
    if (resumes)
        ok = check_resumable(sharded, error);
    else
        ok = interposer_protect(&interposer, options->root, &options->progress, error) &&
             store_begin(store, error);
    if (!ok) {
        store_close(store);
        return false;
    }
    save_build(sharded, 128 + SIGKILL, true);
    return true;
}

void capture_shards_add(struct sharded_capture *sharded, const json_t *result, bool is_shard)
{
    struct capture *capture = &sharded->capture;
    if (!capture->status)
        capture->status = (int)MIN(json_member_count(result, "status"), UINT8_MAX);
    capture->saw_compile |= json_is_true(json_object_get(result, "saw_compile"));
    capture->trace_bytes += json_member_count(result, "trace_bytes");
    capture->stored_bytes += json_member_count(result, "stored_bytes");
    sharded->cpu_ns += json_member_us_as_ns(result, "cpu_us");
    sharded->recorded_ns += json_member_us_as_ns(result, "recorded_us");
    int64_t wall_ns = json_member_us_as_ns(result, "wall_us");
    if (is_shard)
        sharded->shard_wall_ns = MAX(sharded->shard_wall_ns, wall_ns);
    else
        sharded->wall_ns += wall_ns;
}

void capture_shards_close(struct sharded_capture *sharded)
{
    struct capture *capture = &sharded->capture;
    struct store *store = &sharded->store;
    struct capture_options here = {.runner = process_local_runner};
    struct interposer interposer;
    struct error ignored;
    if (interposer_open(&interposer, &here, store->folder, sharded->arena, &ignored)) {
        interposer.sources = sharded->options->root;
        interposer_close(&interposer, &sharded->options->progress);
    }
    save_build(sharded, capture->status, capture->interrupted);
    store->saw_compile = capture->saw_compile;
    store_commit(store, !capture->status);
    if (!capture->saw_compile)
        folder_remove(store->shards, &ignored);
    if (file_is_folder(store->previous))
        capture->previous = store->previous;
    store_close(store);
}

// --- The parts

struct capture_part {
    struct capture_options options; // whose runner interposes
    struct interposer interposer;
    struct store store;
    const char *build;
    struct arena *arena;
};

// What the build writes among the sources stays there, until the holder of the folder closes it.
static bool open_part(struct capture_part *part, const struct capture_options *options,
                      const char *name, struct error *error)
{
    struct arena *arena = part->arena;
    if (!store_open_part(&part->store, options->folder, name, &options->progress, arena, error) ||
        !interposer_open(&part->interposer, options, part->store.folder, arena, error))
        return false;
    part->interposer.sources = capture_cmake_sources(options, arena);
    part->options = *options;
    part->options.runner = interposer_runner(&part->interposer);
    part->build = path_join(arena, part->store.folder, PROFILE_BUILD_FOLDER);
    return true;
}

// In the build folder, under names that the importer passes over.
static const char *state_name(size_t number, struct arena *arena)
{
    return arena_printf(arena, "part-%zu" PROFILE_ASIDE_INFIX "ninja", number);
}

static const char *manifest_name(size_t number, struct arena *arena)
{
    return arena_printf(arena, "%s/" MANIFEST, state_name(number, arena));
}

// Runs ninja with those further arguments.
static json_t *run_part(struct capture_part *part, const string_list *arguments,
                        struct error *error)
{
    const struct cmake_build request = {.folder = part->build, .jobs = part->options.jobs};
    string_list command = {0};
    cmake_build_command(&request, &command, part->arena);
    ARGV_ADD(&command, "--");
    argv_add_all(&command, arguments);
    struct process_result result;
    struct cpu_log cpu;
    bool ok =
        capture_record(&part->options, &command, &part->store, &result, &cpu, part->arena, error);
    VEC_FREE(&command);
    map_free(&part->store.compressed);
    if (ok && result.interrupted)
        ok = error_set_interrupted(error, result.interrupted);
    if (!ok)
        return NULL;
    return json_pack("{si sb so so so sI sI}", "status", result.status, "saw_compile",
                     part->store.saw_compile, "wall_us", json_us(result.wall_ns), "cpu_us",
                     json_us(capture_cpu_ns(cpu)), "recorded_us", json_us(cpu.recorded_ns),
                     "trace_bytes", (json_int_t)part->store.trace_bytes, "stored_bytes",
                     (json_int_t)part->store.stored_bytes);
}

static bool enters_any(str folder)
{
    (void)folder;
    return true;
}

// The wall time of each command of the last profile, by its output.
static json_t *read_durations(const struct store *store, struct arena *arena)
{
    json_t *durations = json_object();
    struct walk walk = {0};
    struct error ignored;
    const char *previous = store->previous;
    walk_paths(&walk, &(string_list){&previous, 1, 1}, enters_any, arena, &ignored);
    VEC_EACH (file, &walk.files) {
        if (!str_is(path_name(str_from(file->path)), SHIM_RECORD_FILE))
            continue;
        json_t *record = json_load_file(file->path, 0, NULL);
        const json_t *command = json_object_get(record, SHIM_RECORD_KEY);
        json_object_set(durations, json_member_text(command, "output", arena),
                        json_object_get(command, "wall_us"));
        json_decref(record);
    }
    walk_free(&walk);
    return durations;
}

// Each edge's command, by its first output. Null on failure.
static json_t *read_commands(const struct capture_part *part, struct error *error)
{
    struct arena *arena = part->arena;
    string_list command = {0};
    ARGV_ADD(&command, "cmake", "--build", part->build, "--", "-t", "compdb", "-x");
    str output;
    bool ok = process_capture(&part->options.query_runner, &command, NULL, arena, &output, error);
    VEC_FREE(&command);
    if (!ok) {
        error_wrap(error, "ninja could not list its commands: %s\n%s", error->message,
                   secrets_mask(&part->options.secrets, output.data, arena));
        return NULL;
    }
    output = str_drop(output, str_find(output, "[\n"));
    json_t *list = json_loadb(output.data, output.length, JSON_DISABLE_EOF_CHECK, NULL);
    json_t *commands = json_object();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        str path = str_from(json_member_text(entry, "output", arena));
        json_object_set(commands, path_normalize(arena, path), json_object_get(entry, "command"));
    }
    json_decref(list);
    return commands;
}

static bool write_manifests(const struct capture_part *part, const struct build_split *split,
                            struct error *error)
{
    struct arena *arena = part->arena;
    json_t *commands = read_commands(part, error);
    bool ok = commands;
    for (uint32_t number = 1; ok && number <= split->shard_count + 1; number++) {
        struct buffer text = {0};
        ok = build_split_write(split, number, commands, state_name(number, arena), &text, error) &&
             file_write_below(part->build, manifest_name(number, arena), buffer_str(&text), error);
        buffer_free(&text);
    }
    json_decref(commands);
    return ok;
}

static json_t *divide_and_prepare(struct capture_part *part, struct build_split *split,
                                  size_t max_shards, struct error *error)
{
    struct arena *arena = part->arena;
    const char *all = "all";
    string_list targets = part->options.targets;
    if (!targets.count)
        targets = (string_list){&all, 1, 1};
    json_t *durations = read_durations(&part->store, arena);
    bool ok = build_split_make(split, &targets, part->build, durations, max_shards, error) &&
              write_manifests(part, split, error);
    json_decref(durations);
    if (!ok)
        return NULL;
    // With no target at all, ninja would build everything.
    ARENA_PUSH(arena, &split->first_targets, MANIFEST);
    json_t *result = run_part(part, &split->first_targets, error);
    // It would pass for the schedule of the whole build.
    unlink(path_join(arena, part->build, NINJA_LOG_NAME));
    json_t *shards = json_array();
    for (size_t i = 0; i < split->shard_count; i++)
        json_array_append_new(shards, json_object());
    json_object_set_new(result, "shards", shards);
    return result;
}

json_t *capture_shards_prepare(const struct capture_options *options, size_t max_shards,
                               struct arena *arena, struct error *error)
{
    struct capture_part part = {.arena = arena};
    string_list whole_build = {0};
    bool ok = open_part(&part, options, "prepare", error) &&
              capture_cmake_prepare(&part.options, part.store.folder, part.interposer.shim,
                                    &whole_build, arena, error);
    VEC_FREE(&whole_build);
    if (!ok)
        return NULL;
    if (!file_exists(path_join(arena, part.build, MANIFEST)) ||
        cmake_cache_configuration(part.build, arena)) {
        error_set(error, "--shards needs CMake's generator Ninja, with one configuration");
        return NULL;
    }
    struct ninja_manifest manifest = {0};
    struct build_split split = {.arena = arena, .manifest = &manifest};
    json_t *result = NULL;
    if (ninja_manifest_read(&manifest, part.build, MANIFEST, arena, error))
        result = divide_and_prepare(&part, &split, max_shards, error);
    build_split_free(&split);
    ninja_manifest_free(&manifest);
    return result;
}

json_t *capture_shards_run(const struct capture_options *options, size_t number, size_t shard_count,
                           struct arena *arena, struct error *error)
{
    struct capture_part part = {.arena = arena};
    const char *name = number > shard_count ? "links" : arena_printf(arena, "shard-%zu", number);
    if (!open_part(&part, options, name, error))
        return NULL;
    // Without a log, ninja runs every command.
    unlink(arena_printf(arena, "%s/%s/" NINJA_LOG_NAME, part.build, state_name(number, arena)));
    const char *arguments[] = {"-f", manifest_name(number, arena)};
    return run_part(&part, &(string_list){arguments, 2, 2}, error);
}
