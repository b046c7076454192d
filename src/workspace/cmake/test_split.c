#include "workspace/cmake/test_split.h"

#include "common/base/balance.h"
#include "common/base/hash.h"
#include "common/base/map.h"

// Disjoint sets of tests, fixtures and locks.
struct test_groups {
    struct arena arena;
    struct map members; // by kind and name
    index_list parents;
};

static uint32_t find_group(struct test_groups *groups, const char *kind, const json_t *name)
{
    const char *key =
        arena_printf(&groups->arena, "%s %s", kind, text_or(json_string_value(name), ""));
    uint32_t at = map_get_or_put(&groups->members, hash_key(str_from(key)), groups->parents.count);
    if (at == groups->parents.count)
        VEC_PUSH(&groups->parents, at);
    uint32_t *parents = groups->parents.items;
    while (parents[at] != at) {
        parents[at] = parents[parents[at]];
        at = parents[at];
    }
    return at;
}

// What a property's values name, or null if they tie no tests together.
static const char *kind_named_by(str property)
{
    if (STR_IS_ANY(property, "FIXTURES_SETUP", "FIXTURES_CLEANUP", "FIXTURES_REQUIRED"))
        return "fixture";
    if (str_is(property, "RESOURCE_LOCK"))
        return "lock";
    return str_is(property, "DEPENDS") ? "test" : NULL;
}

static void join_related(struct test_groups *groups, const json_t *test)
{
    const json_t *properties = json_object_get(test, "properties");
    for (size_t i = 0; i < json_array_size(properties); i++) {
        const json_t *property = json_array_get(properties, i);
        const char *kind =
            kind_named_by(str_from(json_member_text(property, "name", &groups->arena)));
        const json_t *values = json_object_get(property, "value");
        for (size_t j = 0; kind && j < json_array_size(values); j++) {
            uint32_t own = find_group(groups, "test", json_object_get(test, "name"));
            uint32_t other = find_group(groups, kind, json_array_get(values, j));
            groups->parents.items[other] = own;
        }
    }
}

static json_t *list_shards(const json_t *chosen, const uint32_t *item_of, const uint32_t *shard_of,
                           size_t shard_count, struct arena *arena)
{
    json_t *shards = json_array();
    for (size_t i = 0; i < shard_count; i++)
        json_array_append_new(shards, json_pack("{s[] s[]}", "names", "numbers"));
    for (size_t i = 0; i < json_array_size(chosen); i++) {
        const json_t *shard = json_array_get(shards, shard_of[item_of[i]]);
        const char *name = json_member_text(json_array_get(chosen, i), "name", arena);
        json_array_append_new(json_object_get(shard, "names"), json_text_or_null(name));
        json_array_append_new(json_object_get(shard, "numbers"), json_integer((json_int_t)i + 1));
    }
    return shards;
}

json_t *test_split(const json_t *all, const json_t *chosen, const json_t *durations,
                   size_t shard_count)
{
    struct test_groups groups = {0};
    struct arena *arena = &groups.arena;
    for (size_t i = 0; i < json_array_size(all); i++)
        join_related(&groups, json_array_get(all, i));

    size_t count = json_array_size(chosen);
    uint32_t *item_of = ARENA_ARRAY(arena, uint32_t, count);
    int64_t *durations_ns = ARENA_ARRAY(arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        durations_ns[i] = json_member_us_as_ns(
            durations, json_member_text(json_array_get(chosen, i), "name", arena));
    balance_fill_unknown(durations_ns, count);

    struct map items = {0}; // to balance, by group
    int64_t *totals_ns = ARENA_ARRAY(arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *name = json_object_get(json_array_get(chosen, i), "name");
        item_of[i] = map_get_or_put(&items, find_group(&groups, "test", name), items.count);
        totals_ns[item_of[i]] += durations_ns[i];
    }
    const uint32_t *shard_of = balance_shards(totals_ns, items.count, shard_count, arena);
    json_t *shards = list_shards(chosen, item_of, shard_of, MIN(shard_count, items.count), arena);
    map_free(&items);
    map_free(&groups.members);
    VEC_FREE(&groups.parents);
    arena_free(arena);
    return shards;
}
