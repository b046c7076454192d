#include "build_time/import/profile_cache.h"

#include <inttypes.h>

#include "common/base/path.h"
#include "common/base/walk.h"

static bool may_hold_inputs(str folder)
{
    return !str_is(path_name(folder), ".git");
}

// 0 if the inputs cannot be cached, because one is a pipe or is missing.
static uint64_t stamp_of(const string_list *paths, int64_t cores)
{
    struct arena arena = {0};
    struct walk walk = {0};
    struct error ignored;
    bool is_cacheable = walk_paths(&walk, paths, may_hold_inputs, &arena, &ignored);
    uint64_t stamp = str_checksum(STR_CHECKSUM, arena_printf(&arena, "%" PRId64, cores));
    VEC_EACH (path, paths)
        stamp = str_checksum(stamp, arena_printf(&arena, "%s\n", *path));
    VEC_EACH (file, &walk.files) {
        is_cacheable &= !file->stream;
        stamp = str_checksum(stamp, arena_printf(&arena, "%s %" PRId64 " %" PRId64 "\n", file->path,
                                                 file->size, file->modified_ns));
    }
    walk_free(&walk);
    arena_free(&arena);
    return is_cacheable ? stamp : 0;
}

struct profile *profile_cache_read(struct profile_cache *cache, const string_list *paths,
                                   const struct analyze_options *options, struct error *error)
{
    uint64_t stamp = stamp_of(paths, options->cores);
    if (cache->profile && stamp && stamp == cache->stamp)
        return cache->profile;
    profile_free(cache->profile);
    arena_free(&cache->arena);
    *cache = (struct profile_cache){.stamp = stamp};
    VEC_EACH (path, paths)
        ARENA_PUSH(&cache->arena, &cache->paths, arena_copy(&cache->arena, str_from(*path)));
    const struct analyze_options full_detail = {
        .reading = options->reading, .is_for_saving = true, .cores = options->cores};
    cache->profile = analyze_paths(&cache->paths, &full_detail, error);
    return cache->profile;
}
