#include "common/base/cpu.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"

static bool detect_avx2(void)
{
#ifdef __x86_64__
    const char *choice = getenv("KERNKIT_SIMD");
    return __builtin_cpu_supports("avx2") && !(choice && strcmp(choice, "portable") == 0);
#else
    return false;
#endif
}

bool cpu_has_avx2(void)
{
    static atomic_int cached = -1;
    if (cached < 0)
        cached = detect_avx2();
    return cached;
}

// A container limited with --cpus sees all of the machine's cores, and "QUOTA PERIOD" here.
static int64_t quota_in_cores(void)
{
    struct arena arena = {0};
    struct error ignored;
    str text;
    int64_t quota = 0, period = 0;
    bool limited = file_read("/sys/fs/cgroup/cpu.max", &arena, &text, &ignored) &&
                   str_to_count(str_next(&text, ' '), &quota) &&
                   str_to_count(str_trim(text), &period) && period;
    arena_free(&arena);
    return limited ? (quota + period - 1) / period : INT64_MAX;
}

int cpu_count(void)
{
    cpu_set_t allowed;
    int64_t cores = 0;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = CPU_COUNT(&allowed);
    else
        cores = sysconf(_SC_NPROCESSORS_ONLN);
    // Slurm binds a job to its share of a node only where it is set up to.
    int64_t allocated = 0;
    if (str_to_count(str_from(text_or(getenv("SLURM_CPUS_ON_NODE"), "")), &allocated))
        cores = MIN(cores, allocated);
    int64_t quota = quota_in_cores();
    return (int)MAX(MIN(cores, quota), 1);
}
