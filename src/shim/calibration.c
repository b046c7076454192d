// Sorting random numbers is, like compiling, mostly branches that cannot be predicted.
//
// Its speed depends on how kernkit was compiled. So the sort calls nothing and has a section to
// itself, and the hash of that section's instructions identifies it.
#include "shim/calibration.h"

#include <time.h>

#include "common/base/hash.h"
#include "common/base/quantity.h"

enum {
    NUMBERS = 3000,
    CACHE_LINE_BYTES = 64,
};

// The linker defines these.
extern const char code_start[] __asm__("__start_kernkit_calibration");
extern const char code_end[] __asm__("__stop_kernkit_calibration");

static int64_t thread_cpu_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

// Fills the array and sorts it, by Shell's method. Returns the next seed.
__attribute__((section("kernkit_calibration"), noinline, aligned(CACHE_LINE_BYTES))) static uint32_t
sort_random_numbers(volatile uint32_t *numbers, uint32_t seed)
{
    for (size_t i = 0; i < NUMBERS; i++) {
        seed = seed * 1664525 + 1013904223;
        numbers[i] = seed;
    }
    for (size_t gap = NUMBERS / 3; gap > 0; gap /= 3) {
        for (size_t i = gap; i < NUMBERS; i++) {
            uint32_t number = numbers[i];
            size_t place = i;
            for (; place >= gap && numbers[place - gap] > number; place -= gap)
                numbers[place] = numbers[place - gap];
            numbers[place] = number;
        }
    }
    return seed;
}

int64_t calibration_measure_ns(void)
{
    // Each run has new numbers, or the processor would learn the branches.
    static uint32_t seed = 1;
    uint32_t numbers[NUMBERS] = {0};
    int64_t start_ns = thread_cpu_ns();
    seed = sort_random_numbers(numbers, seed);
    return thread_cpu_ns() - start_ns;
}

uint32_t calibration_id(void)
{
    size_t length = (uintptr_t)code_end - (uintptr_t)code_start;
    return (uint32_t)hash_key((str){code_start, length});
}
