// What both sides of bench/replay.py measure, and how.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

enum {
    NODES = 1000,
    ROW = 40, // of the wavefront, in which a node waits for those above it and to its left
    STREAMS = 4,
};

struct Shape {
    const char *name;
    std::vector<int> (*after)(int node);
    int (*stream)(int node);
};

static const Shape shapes[] = {
    {"chain", [](int i) { return i ? std::vector<int>{i - 1} : std::vector<int>{}; },
     [](int) { return 0; }},
    {"fork-join",
     [](int i) {
         std::vector<int> after(i == NODES - 1 ? NODES - 2 : i > 0);
         std::iota(after.begin(), after.end(), i == NODES - 1 ? 1 : 0);
         return after;
     },
     [](int i) { return i % STREAMS; }},
    {"wavefront",
     [](int i) {
         std::vector<int> after;
         if (i >= ROW)
             after.push_back(i - ROW);
         if (i % ROW)
             after.push_back(i - 1);
         return after;
     },
     [](int i) { return i / ROW % STREAMS; }},
};

static const int saxpy_counts[] = {1 << 20, 1 << 25};

// Prints the mean over a fifth of a second, after one turn to warm up.
template <typename Turn> void report(const char *way, const std::string &what, int count, Turn turn)
{
    using Clock = std::chrono::steady_clock;
    turn();
    Clock::time_point start = Clock::now();
    std::chrono::duration<double, std::nano> spent;
    int turns = 0;
    do {
        turn();
        turns++;
        spent = Clock::now() - start;
    } while (spent.count() < 2e8);
    std::printf("%s %s %g\n", way, what.c_str(), spent.count() / turns / count);
}
