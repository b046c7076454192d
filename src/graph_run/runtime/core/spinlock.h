// A spinlock for very short critical sections, and futex wrappers.
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef atomic_bool spinlock;

static inline void spin_lock(spinlock *lock)
{
    while (atomic_exchange_explicit(lock, true, memory_order_acquire)) {
        for (unsigned tries = 0; atomic_load_explicit(lock, memory_order_relaxed); tries++) {
            if (tries < 64)
                __builtin_ia32_pause();
            else
                sched_yield();
        }
    }
}

static inline void spin_unlock(spinlock *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}

// Returns immediately if the word no longer equals `seen`, and may wake spuriously.
static inline void futex_wait(atomic_uint *word, unsigned seen)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
}

static inline void futex_wake(atomic_uint *word, int count)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}
