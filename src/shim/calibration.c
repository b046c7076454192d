// Sorting random numbers is, like compiling, mostly calls and branches that cannot be predicted.
// The work is libc's, so the options with which kernkit was built matter little.
#include "shim/calibration.h"

#include <stdlib.h>
#include <time.h>

#include "common/base/quantity.h"

enum {
    NUMBERS = 3000
};

static int64_t thread_cpu_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

int64_t calibration_measure_ns(void)
{
    // Each run has new numbers, or the processor would learn the branches.
    static uint64_t random = 1;
    uint32_t numbers[NUMBERS];
    for (size_t i = 0; i < NUMBERS; i++) {
        random = random * 48271 % INT32_MAX;
        numbers[i] = (uint32_t)random;
    }
    int64_t start_ns = thread_cpu_ns();
    qsort(numbers, NUMBERS, sizeof *numbers, compare_numbers);
    return thread_cpu_ns() - start_ns;
}
