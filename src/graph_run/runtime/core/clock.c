#include "graph_run/runtime/core/clock.h"

#include <stdatomic.h>
#include <time.h>

static _Atomic int64_t origin_ns;
static _Atomic int64_t lead_ns; // how far the device clock is ahead of the real one

int64_t clock_real_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec - origin_ns;
}

__attribute__((constructor)) static void set_origin(void)
{
    origin_ns = clock_real_ns();
}

int64_t clock_device_ns(void)
{
    return clock_real_ns() + lead_ns;
}

void clock_reach(int64_t time_ns)
{
    int64_t needed = time_ns - clock_real_ns();
    int64_t lead = lead_ns;
    while (lead < needed)
        if (atomic_compare_exchange_weak(&lead_ns, &lead, needed))
            break;
}
