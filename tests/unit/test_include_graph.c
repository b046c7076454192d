#include "testing.h"

#include "build_time/model/include_graph.h"

static uint32_t next_below(uint64_t *state, size_t bound)
{
    *state = *state * 48271 % 2147483647;
    return (uint32_t)(*state % bound);
}

// It may have cycles, repeated edges, forced includes, and nodes that nothing reaches.
static struct include_graph random_graph(uint64_t *state, struct arena *arena)
{
    struct include_graph graph = {0};
    uint32_t count = 1 + next_below(state, 25);
    for (uint32_t i = 0; i < count; i++)
        ARENA_PUSH(arena, &graph.nodes, (struct include_node){i + 1, INT64_C(1) << i});
    for (uint32_t left = next_below(state, (size_t)count * 3); left > 0; left--) {
        struct include_edge edge = {.from = next_below(state, count)};
        edge.to = next_below(state, count);
        edge.is_forced = edge.from == 0 && next_below(state, 4) == 0;
        ARENA_PUSH(arena, &graph.edges, edge);
    }
    return graph;
}

TEST(the_savings_of_all_headers_equal_those_of_removing_each)
{
    uint64_t state = 1;
    for (int round = 0; round < 2000; round++) {
        const struct include_graph graph = random_graph(&state, arena);
        int64_t *saved_ns = include_graph_savings(&graph);
        for (size_t i = 0; i < graph.nodes.count; i++) {
            struct include_ref removed = {.to = graph.nodes.items[i].file};
            const struct include_change change = {.removed = {.items = &removed, .count = 1}};
            assert_int_equal(saved_ns[i], include_graph_saved_ns(&graph, &change));
        }
        free(saved_ns);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_savings_of_all_headers_equal_those_of_removing_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
