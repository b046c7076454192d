// The peers of bench/replay.py: oneTBB's flow graph, and a plain loop on threads that stay alive.
#include <pthread.h>
#include <tbb/flow_graph.h>
#include <tbb/info.h>

#include <deque>
#include <thread>

#include "replay.h"

static void time_flow_graph(const Shape &shape)
{
    using tbb::flow::continue_msg;
    tbb::flow::graph graph;
    std::deque<tbb::flow::continue_node<continue_msg>> nodes;
    for (int i = 0; i < NODES; i++) {
        nodes.emplace_back(graph, [](const continue_msg &) {});
        for (int earlier : shape.after(i))
            make_edge(nodes[earlier], nodes[i]);
    }
    report("tbb", shape.name, NODES, [&] {
        nodes[0].try_put(continue_msg());
        graph.wait_for_all();
    });
}

__attribute__((noinline)) static void saxpy(size_t count, float a, const float *x, float *y)
{
    for (size_t i = 0; i < count; i++)
        y[i] += a * x[i];
}

static void time_loop(size_t count)
{
    size_t parts = tbb::info::default_concurrency();
    std::vector<float> x(count), y(count);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, parts);
    bool is_over = false;
    auto take_turn = [&](size_t part) {
        pthread_barrier_wait(&barrier);
        if (is_over)
            return false;
        size_t first = count * part / parts;
        saxpy(count * (part + 1) / parts - first, 2, &x[first], &y[first]);
        pthread_barrier_wait(&barrier);
        return true;
    };
    std::vector<std::thread> threads;
    for (size_t part = 1; part < parts; part++)
        threads.emplace_back([&, part] {
            while (take_turn(part)) {
            }
        });
    report("loop", std::to_string(count), count, [&] { take_turn(0); });
    is_over = true;
    take_turn(0);
    for (std::thread &thread : threads)
        thread.join();
}

int main()
{
    for (int count : saxpy_counts)
        time_loop(count);
    for (const Shape &shape : shapes)
        time_flow_graph(shape);
}
