// Under -ftime-report, gcc before 15 calls `times` whenever it changes timers: millions of system
// calls, which can triple a compile's time. The shim reads only the table's wall times, so when it
// asked for the table, they come from a clock that needs no system call.
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "common/base/quantity.h"
#include "common/shim_api/shim_protocol.h"
#include "preload/libc.h"
#include "preload/settings.h"

// 0 if libc is to answer.
static long ticks_per_second;

__attribute__((constructor)) static void choose_clock(void)
{
    if (settings_find(environ, PRELOAD_WALL_TIMES_VARIABLE))
        ticks_per_second = sysconf(_SC_CLK_TCK);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORTED clock_t times(struct tms *usage)
{
    if (!ticks_per_second)
        return LIBC(times)(usage);
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    if (usage)
        *usage = (struct tms){0};
    return now.tv_sec * ticks_per_second + now.tv_nsec / ((long)NS_PER_S / ticks_per_second);
}
