// Finds the fastest variant of a kernel, and remembers it in a file. It runs on the host only.
#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <future>
#include <hip/hip_runtime.h>
#include <iomanip>
#include <iostream>
#include <map>
#include <random>
#include <regex>
#include <valarray>
#include <vector>

namespace tiled
{

// The shortest of a few runs, in seconds.
template <typename Run> double best_time(Run run)
{
    std::valarray<double> seconds(5);
    for (double &time : seconds) {
        const auto start = std::chrono::steady_clock::now();
        run();
        (void)hipDeviceSynchronize();
        time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    return seconds.min();
}

// Times the variants whose names match `filter`, in a random order, while the caller goes on.
template <typename Variants, typename Problem, typename Filter = std::regex>
auto tune(Variants variants, Problem problem, std::filesystem::path cache, Filter filter)
{
    return std::async(std::launch::async, [=] {
        std::vector<typename Variants::key_type> names;
        for (const auto &variant : variants)
            if (std::regex_match(variant.first, filter))
                names.push_back(variant.first);
        std::shuffle(names.begin(), names.end(), std::mt19937{});

        std::map<double, typename Variants::key_type> by_time;
        for (const auto &name : names)
            by_time[best_time([&] { variants.at(name)(problem); })] = name;
        const auto best = by_time.empty() ? "" : by_time.begin()->second;
        std::ofstream(cache) << best;
        std::clog << "fastest: " << std::quoted(best) << '\n';
        return best;
    });
}

} // namespace tiled
