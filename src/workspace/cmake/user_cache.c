#include "workspace/cmake/user_cache.h"

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/path.h"
#include "workspace/container/stored.h"

struct indexed_cache {
    cache_entry_list entries;
    struct map by_name;
};

// A file that is absent has no entries.
static bool read_cache(const struct builder *builder, const char *name, struct indexed_cache *cache,
                       struct error *error)
{
    struct arena *arena = builder->workspace->arena;
    const char *path = path_join(arena, builder->folder, name);
    if (file_exists(path) && !cmake_cache_read_file(path, &cache->entries, arena, error))
        return false;
    for (size_t i = 0; i < cache->entries.count; i++)
        map_put(&cache->by_name, hash_key(str_from(cache->entries.items[i].name)), i);
    return true;
}

static void free_cache(struct indexed_cache *cache)
{
    VEC_FREE(&cache->entries);
    map_free(&cache->by_name);
}

static const struct cache_entry *find_entry(const struct indexed_cache *cache, const char *name)
{
    uint32_t index = map_get(&cache->by_name, hash_key(str_from(name)));
    return index == MAP_ABSENT ? NULL : &cache->entries.items[index];
}

// CMake works out its own entries again, except for the generator and the folders.
static bool is_choice(const struct cache_entry *entry)
{
    return !STR_IS_ANY(str_from(entry->type), "INTERNAL", "STATIC") ||
           STR_IS_ANY(str_from(entry->name), "CMAKE_GENERATOR", "CMAKE_EXTRA_GENERATOR",
                      "CMAKE_HOME_DIRECTORY", "CMAKE_CACHEFILE_DIR");
}

static void add_user_entries(const struct indexed_cache *current, const struct indexed_cache *copy,
                             const struct indexed_cache *earlier, cache_entry_list *entries)
{
    VEC_EACH (entry, &current->entries) {
        if (!is_choice(entry) || !find_entry(current, entry->name))
            continue;
        const struct cache_entry *copied = find_entry(copy, entry->name);
        const struct cache_entry *users = find_entry(earlier, entry->name);
        if (!copied || strcmp(copied->value, entry->value) != 0)
            users = entry;
        if (users)
            VEC_PUSH(entries, *users);
    }
}

bool user_cache_read(const struct builder *builder, const string_list *forgotten,
                     cache_entry_list *entries, struct error *error)
{
    struct indexed_cache current = {0}, copy = {0}, earlier = {0};
    bool ok = read_cache(builder, CMAKE_CACHE_FILE, &current, error) &&
              read_cache(builder, STORED_CACHE_COPY_FILE, &copy, error) &&
              read_cache(builder, STORED_USER_CACHE_FILE, &earlier, error);
    if (!copy.entries.count)
        VEC_EACH (definition, forgotten)
            map_put(&current.by_name, hash_key((str){*definition, strcspn(*definition, ":=")}),
                    MAP_ABSENT);
    add_user_entries(&current, &copy, &earlier, entries);
    free_cache(&current);
    free_cache(&copy);
    free_cache(&earlier);
    return ok;
}

bool user_cache_reset(const struct builder *builder, const cache_entry_list *entries,
                      struct error *error)
{
    const struct workspace_runner *runner = builder->workspace->runner;
    struct buffer text = {0};
    VEC_EACH (entry, entries)
        buffer_printf(&text, "%s%s:%s=%s\n\n", entry->help, entry->name, entry->type, entry->value);
    bool ok =
        runner->write_file(builder->folder, STORED_USER_CACHE_FILE, buffer_str(&text), error) &&
        runner->write_file(builder->folder, CMAKE_CACHE_FILE, buffer_str(&text), error);
    buffer_free(&text);
    return ok;
}

bool user_cache_copy(const struct builder *builder, struct error *error)
{
    const struct workspace *workspace = builder->workspace;
    str text;
    struct error ignored;
    file_read(path_join(workspace->arena, builder->folder, CMAKE_CACHE_FILE), workspace->arena,
              &text, &ignored);
    return workspace->runner->write_file(builder->folder, STORED_CACHE_COPY_FILE, text, error);
}
