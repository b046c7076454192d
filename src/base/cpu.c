#include "base/cpu.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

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
    static atomic_int answer = -1;
    if (answer < 0)
        answer = detect_avx2();
    return answer;
}

int cpu_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return (int)MAX(online, 1);
}
