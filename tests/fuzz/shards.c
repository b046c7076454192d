// Fuzzes what a sharded run reads: squeue's lines, CTest's listing and a ninja manifest. Checks
// that each test and each wanted compile goes to exactly one shard, and that no shard is empty.
#include "build_time/record/build_split.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "fuzz.h"
#include "scratch_folder.h"
#include "workspace/cmake/ctest.h"
#include "workspace/cmake/test_split.h"
#include "workspace/slurm/queue.h"

enum {
    SHARDS = 3
};

static void check_queue(str output, struct arena *arena)
{
    queue_list entries = queue_read(output, arena);
    VEC_EACH (entry, &entries) {
        CHECK(!queue_describe_loss(entry, arena) || queue_has_ended(entry));
        CHECK(!queue_is_pending(entry) || !queue_has_ended(entry));
        CHECK(strstr(queue_describe_wait(entry, arena), entry->id));
    }
}

static void check_tests(str listing, struct arena *arena)
{
    json_t *tests = ctest_read_tests(listing);
    json_t *shards = test_split(tests, tests, NULL, SHARDS);
    size_t count = json_array_size(tests), placed = 0;
    bool *is_placed = ARENA_ARRAY(arena, bool, count + 1);
    CHECK(json_array_size(shards) <= SHARDS);
    for (size_t i = 0; i < json_array_size(shards); i++) {
        const json_t *numbers = json_object_get(json_array_get(shards, i), "numbers");
        CHECK(json_array_size(numbers));
        for (size_t j = 0; j < json_array_size(numbers); j++, placed++) {
            size_t number = (size_t)json_integer_value(json_array_get(numbers, j));
            CHECK(number >= 1 && number <= count && !is_placed[number]);
            is_placed[number] = true;
        }
    }
    CHECK(placed == count);
    json_decref(shards);
    json_decref(tests);
}

// Nothing that an edge needs may come in a later stage, or in another shard.
static void check_split(const struct build_split *split)
{
    bool is_used[SHARDS + 1] = {0};
    for (size_t i = 0; i < split->manifest->edges.count; i++) {
        if (split->stages[i] == STAGE_UNWANTED)
            continue;
        if (split->stages[i] == STAGE_COMPILE) {
            CHECK(split->parts[i] >= 1 && split->parts[i] <= split->shard_count);
            is_used[split->parts[i]] = true;
        }
        VEC_EACH (input, &split->manifest->edges.items[i].inputs) {
            uint32_t need = map_get(&split->producers, hash_key(str_from(*input)));
            if (need == NO_INDEX)
                continue;
            CHECK(split->stages[need] != STAGE_UNWANTED);
            CHECK(split->stages[need] == STAGE_PREPARE || split->stages[i] == STAGE_LINK);
        }
    }
    for (size_t shard = 1; shard <= split->shard_count; shard++)
        CHECK(is_used[shard]);
}

static void check_build(str text, struct arena *arena)
{
    struct ninja_manifest manifest = {0};
    struct build_split split = {.arena = arena, .manifest = &manifest};
    struct error error;
    const char *folder = scratch_folder(arena), *all = "all";
    CHECK(file_write(path_join(arena, folder, "build.ninja"), text, &error));
    if (ninja_manifest_read(&manifest, folder, "build.ninja", arena, &error) &&
        build_split_make(&split, &(string_list){&all, 1, 1}, folder, NULL, SHARDS, &error))
        check_split(&split);
    CHECK(folder_remove(folder, &error));
    build_split_free(&split);
    ninja_manifest_free(&manifest);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    str input = {size ? (const char *)data : "", size};
    check_queue(input, &arena);
    check_tests(input, &arena);
    check_build(input, &arena);
    arena_free(&arena);
    return 0;
}
