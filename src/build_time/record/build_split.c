#include "build_time/record/build_split.h"

#include <inttypes.h>

#include "common/base/balance.h"
#include "common/base/hash.h"
#include "common/base/path.h"

static uint32_t producer_of(const struct build_split *split, const char *path)
{
    return map_get(&split->producers, hash_key(str_from(path)));
}

static const struct ninja_edge *edge_at(const struct build_split *split, uint32_t index)
{
    return &split->manifest->edges.items[index];
}

static bool is_compile(const struct ninja_edge *edge)
{
    return edge->explicit_inputs && step_kind_of(str_from(edge->outputs.items[0])) == STEP_COMPILE;
}

// Marks the edges that make `paths`, and all that those need.
static void mark_needed(const struct build_split *split, const string_list *paths, bool *marks)
{
    string_list pending = {0};
    VEC_EACH (path, paths)
        VEC_PUSH(&pending, *path);
    while (pending.count) {
        pending.count--;
        uint32_t edge = producer_of(split, pending.items[pending.count]);
        if (edge == NO_INDEX || marks[edge])
            continue;
        marks[edge] = true;
        VEC_EACH (input, &edge_at(split, edge)->inputs)
            VEC_PUSH(&pending, *input);
    }
    VEC_FREE(&pending);
}

// A compile can go to a shard unless another compile needs it.
static bool find_compiles(struct build_split *split, const string_list *targets,
                          struct error *error)
{
    size_t count = split->manifest->edges.count;
    bool *is_wanted = ARENA_ARRAY(split->arena, bool, count);
    bool *comes_first = ARENA_ARRAY(split->arena, bool, count);
    VEC_EACH (target, targets)
        if (producer_of(split, *target) == NO_INDEX)
            return error_set(error, "there is no target '%s'", *target);
    mark_needed(split, targets, is_wanted);
    for (uint32_t i = 0; i < count; i++)
        if (is_wanted[i] && is_compile(edge_at(split, i)))
            mark_needed(split, &edge_at(split, i)->inputs, comes_first);
    for (uint32_t i = 0; i < count; i++) {
        const struct ninja_edge *edge = edge_at(split, i);
        if (!is_wanted[i])
            continue;
        if (str_ends(str_from(edge->outputs.items[0]), ".dd"))
            return error_set(
                error, "--shards cannot divide a build that finds its order as it runs, as "
                       "with modules; if it has none, pass -D CMAKE_CXX_SCAN_FOR_MODULES=OFF");
        split->stages[i] = is_compile(edge) && !comes_first[i] ? STAGE_COMPILE : STAGE_PREPARE;
    }
    return true;
}

static void find_links(struct build_split *split)
{
    size_t count = split->manifest->edges.count;
    index_list *users = ARENA_ARRAY(split->arena, index_list, count);
    index_list pending = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (split->stages[i] == STAGE_COMPILE)
            VEC_PUSH(&pending, i);
        VEC_EACH (input, &edge_at(split, i)->inputs) {
            uint32_t producer = producer_of(split, *input);
            if (producer != NO_INDEX)
                ARENA_PUSH(split->arena, &users[producer], i);
        }
    }
    for (size_t next = 0; next < pending.count; next++) {
        const index_list *reached = &users[pending.items[next]];
        VEC_EACH (user, reached) {
            if (split->stages[*user] != STAGE_PREPARE)
                continue;
            split->stages[*user] = STAGE_LINK;
            VEC_PUSH(&pending, *user);
        }
    }
    VEC_FREE(&pending);
}

static void add_first_targets(struct build_split *split, const string_list *paths, bool *is_listed)
{
    VEC_EACH (path, paths) {
        uint32_t edge = producer_of(split, *path);
        if (edge == NO_INDEX || split->stages[edge] != STAGE_PREPARE || is_listed[edge])
            continue;
        is_listed[edge] = true;
        ARENA_PUSH(split->arena, &split->first_targets, *path);
    }
}

static void assign_parts(struct build_split *split, const char *build, const json_t *durations,
                         size_t max_shards)
{
    struct arena *arena = split->arena;
    size_t count = split->manifest->edges.count, compiles = 0;
    int64_t *durations_ns = ARENA_ARRAY(arena, int64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        if (split->stages[i] != STAGE_COMPILE)
            continue;
        const char *object = path_join(arena, build, edge_at(split, i)->outputs.items[0]);
        durations_ns[compiles++] = json_member_us_as_ns(durations, object);
    }
    balance_fill_unknown(durations_ns, compiles);
    const uint32_t *next_shard = balance_shards(durations_ns, compiles, max_shards, arena);
    split->shard_count = MIN(max_shards, compiles);
    for (uint32_t i = 0; i < count; i++) {
        if (split->stages[i] == STAGE_COMPILE)
            split->parts[i] = *next_shard++ + 1;
        else if (split->stages[i] == STAGE_LINK)
            split->parts[i] = (uint32_t)split->shard_count + 1;
    }
}

bool build_split_make(struct build_split *split, const string_list *targets, const char *build,
                      const json_t *durations, size_t max_shards, struct error *error)
{
    size_t count = split->manifest->edges.count;
    split->stages = ARENA_ARRAY(split->arena, enum build_stage, count);
    split->parts = ARENA_ARRAY(split->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        VEC_EACH (output, &edge_at(split, i)->outputs)
            map_put(&split->producers, hash_key(str_from(*output)), i);
    if (!find_compiles(split, targets, error))
        return false;
    find_links(split);
    assign_parts(split, build, durations, max_shards);
    bool *is_listed = ARENA_ARRAY(split->arena, bool, count);
    add_first_targets(split, targets, is_listed);
    for (uint32_t i = 0; i < count; i++)
        if (split->parts[i])
            add_first_targets(split, &edge_at(split, i)->inputs, is_listed);
    return true;
}

static void put_escaped(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("$ :", *text))
            buffer_putc(out, '$');
        buffer_putc(out, *text);
    }
}

static void put_edge(const struct build_split *split, uint32_t index, const char *command,
                     struct buffer *out)
{
    const struct ninja_edge *edge = edge_at(split, index);
    buffer_puts(out, "build");
    VEC_EACH (output, &edge->outputs) {
        buffer_putc(out, ' ');
        put_escaped(out, *output);
    }
    buffer_puts(out, *command ? ": run" : ": phony");
    VEC_EACH (input, &edge->inputs) {
        uint32_t producer = producer_of(split, *input);
        if (producer == NO_INDEX || split->parts[producer] != split->parts[index])
            continue;
        buffer_putc(out, ' ');
        put_escaped(out, *input);
    }
    buffer_printf(out, "\n  number = %" PRIu32 "\n  text = ", index);
    put_escaped(out, command);
    if (edge->pool != NO_INDEX)
        buffer_printf(out, "\n  pool = p%" PRIu32, edge->pool);
    buffer_putc(out, '\n');
}

// Each command goes through a file: with its response file expanded, it may be too long for `sh
// -c`.
static void put_rules(const struct build_split *split, const char *state, struct buffer *out)
{
    buffer_puts(out, "builddir = ");
    put_escaped(out, state);
    buffer_puts(out, "\nrule run\n"
                     "  command = /bin/sh $builddir/$number.sh\n"
                     "  rspfile = $builddir/$number.sh\n"
                     "  rspfile_content = $text\n"
                     "  description = $out\n");
    for (size_t i = 0; i < split->manifest->pools.count; i++)
        buffer_printf(out, "pool p%zu\n  depth = %" PRId64 "\n", i,
                      split->manifest->pools.items[i].depth);
}

bool build_split_write(const struct build_split *split, uint32_t part, const json_t *commands,
                       const char *state, struct buffer *out, struct error *error)
{
    put_rules(split, state, out);
    for (uint32_t i = 0; i < split->manifest->edges.count; i++) {
        if (split->parts[i] != part)
            continue;
        const char *output = edge_at(split, i)->outputs.items[0];
        const char *command = json_string_value(json_object_get(commands, output));
        if (!command && split->stages[i] == STAGE_COMPILE)
            return error_set(error, "ninja gave no command for %s", output);
        put_edge(split, i, text_or(command, ""), out);
    }
    return true;
}

void build_split_free(struct build_split *split)
{
    map_free(&split->producers);
}
