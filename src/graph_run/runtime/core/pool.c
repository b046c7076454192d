// A worker that finishes a task continues with one of the tasks that this made ready, and puts the
// others in a queue that all workers share. An idle worker takes from the queue only when tasks run
// long. Tasks that cost less than a move between cores therefore stay on one core, and longer ones
// spread out.
#include "graph_run/runtime/core/pool.h"

#include <pthread.h>
#include <signal.h>

#include "graph_run/runtime/core/block.h"
#include "graph_run/runtime/core/clock.h"
#include "graph_run/runtime/core/crash.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/spinlock.h"

enum {
    STACK_BYTES = 8 << 20,
    MIN_POLL_NS = 1000,
    MAX_POLL_NS = 16000,
    SLEEP_AFTER_NS = 100000,
    SHORT_TASK_NS = 300,       // idle workers leave shorter tasks to the busy one,
    MAX_QUEUE_WAIT_NS = 50000, // unless the queue's head has waited this long
    SHARES_PER_WORKER = 4,     // a claim is 1 / (this * workers) of the blocks left
};

static struct {
    _Alignas(64) spinlock lock;
    struct pool_task *_Atomic first;
    struct pool_task *last;
    atomic_uint taken;
    _Alignas(64) atomic_uint finished; // approximate: workers may overwrite each other
    _Alignas(64) atomic_uint polling, sleeping, wakeups;
    _Alignas(64) atomic_int worker_count, blocked_count;
} pool;

static _Thread_local bool is_worker;

static void wake_worker(void)
{
    if (!pool.polling && pool.sleeping) {
        pool.wakeups++;
        futex_wake(&pool.wakeups, 1);
    }
}

static struct pool_task *peek(void)
{
    return atomic_load_explicit(&pool.first, memory_order_relaxed);
}

static void push(struct task_list ready, bool at_front)
{
    spin_lock(&pool.lock);
    struct pool_task *first = peek();
    if (!first) {
        ready.last->next = NULL;
        pool.first = ready.first;
        pool.last = ready.last;
    } else if (at_front) {
        ready.last->next = first;
        pool.first = ready.first;
    } else {
        pool.last->next = ready.first;
        pool.last = ready.last;
    }
    spin_unlock(&pool.lock);
    wake_worker();
}

void pool_push(struct task_list ready)
{
    push(ready, false);
}

static struct pool_task *take(void)
{
    if (!peek())
        return NULL;
    spin_lock(&pool.lock);
    struct pool_task *task = peek();
    if (task) {
        atomic_store_explicit(&pool.first, task->next, memory_order_relaxed);
        atomic_store_explicit(&pool.taken, pool.taken + 1, memory_order_relaxed);
    }
    spin_unlock(&pool.lock);
    return task;
}

// Polls the queue for a task. Returns null once no task has finished for SLEEP_AFTER_NS.
static struct pool_task *poll_queue(void)
{
    int64_t now_ns = clock_real_ns();
    int64_t active_ns = now_ns; // when a task last finished
    int64_t moved_ns = now_ns;  // when the queue was last empty or taken from
    int64_t pause_ns = MIN_POLL_NS;
    unsigned taken = pool.taken;
    unsigned finished = pool.finished;
    while (now_ns - active_ns < SLEEP_AFTER_NS) {
        int64_t before_ns = now_ns;
        do {
            sched_yield();
            now_ns = clock_real_ns();
        } while (now_ns - before_ns < pause_ns);
        if (!peek() || pool.taken != taken)
            moved_ns = now_ns;
        taken = pool.taken;
        unsigned progress = pool.finished - finished;
        bool tasks_are_short = progress > (now_ns - before_ns) / SHORT_TASK_NS;
        if (!tasks_are_short || now_ns - moved_ns >= MAX_QUEUE_WAIT_NS) {
            struct pool_task *task = take();
            if (task)
                return task;
        }
        finished += progress;
        if (progress)
            active_ns = now_ns;
        // Each poll costs the busy worker a cache miss, so back off while it keeps up.
        if (tasks_are_short)
            pause_ns = MIN(2 * pause_ns, MAX_POLL_NS);
        else
            pause_ns = MIN_POLL_NS;
    }
    return NULL;
}

static struct pool_task *wait_for_task(void)
{
    for (;;) {
        pool.polling++;
        struct pool_task *task = poll_queue();
        unsigned wakeups = pool.wakeups;
        if (!task)
            pool.sleeping++;
        pool.polling--;
        if (task) {
            if (pool.first)
                wake_worker();
            return task;
        }
        if (!pool.first)
            futex_wait(&pool.wakeups, wakeups);
        pool.sleeping--;
    }
}

// --- Running

// Claims the next range of blocks. Ranges shrink as fewer blocks are left, to balance the load.
static bool claim_blocks(struct pool_task *task, uint64_t *first, uint64_t *count)
{
    uint64_t total = task->work->kernel.block_count;
    for (*first = task->next_block; *first < total;) {
        *count = MAX((total - *first) / (SHARES_PER_WORKER * (uint64_t)settings.thread_count), 1);
        if (task->work->kernel.launch.attributes.cooperative)
            *count = 1;
        if (atomic_compare_exchange_weak(&task->next_block, first, *first + *count))
            return true;
    }
    return false;
}

// Runs blocks of a kernel until none is left. The task goes back into the queue so that another
// worker can join, and that queue entry counts as a sharer. Returns whether this worker was the
// last sharer to leave.
static bool share_blocks(struct block_runner *block, struct pool_task *task)
{
    uint64_t first = 0, count = 0;
    if (!task->sharers)
        task->sharers = 1;
    if (claim_blocks(task, &first, &count)) {
        if (first + count < task->work->kernel.block_count) {
            task->sharers++;
            push((struct task_list){task, task}, true);
        }
        block_begin(block, task);
        do
            block_run(block, first, count);
        while (claim_blocks(task, &first, &count));
        block_end(block);
    }
    if (--task->sharers)
        return false;
    task->next_block = 0;
    task->grid_barrier.phase = 0;
    return true;
}

static void add_worker(void);

void pool_begin_blocking(void)
{
    int blocked_count = ++pool.blocked_count;
    if (blocked_count >= pool.worker_count)
        add_worker();
}

void pool_end_blocking(void)
{
    pool.blocked_count--;
}

static void run_host_function(const struct pool_task *task)
{
    if (settings.checks)
        stream_race_begin_host_function(task);
    pool_begin_blocking();
    work_run(task->work);
    pool_end_blocking();
    if (settings.checks)
        stream_race_end_host_function();
}

// Returns whether the task is complete.
static bool run_task(struct block_runner *block, struct pool_task *task)
{
    const struct work *work = task->work;
    if (work->kind == HIPRT_KERNEL && work->kernel.block_count > 1)
        return share_blocks(block, task);
    if (work->kind == HIPRT_KERNEL) {
        block_begin(block, task);
        block_run(block, 0, 1);
        block_end(block);
    } else if (settings.checks && !access_checker_allows(block->checker, task)) {
        return true;
    } else if (work->kind == HIPRT_HOST) {
        run_host_function(task);
    } else {
        work_run(work);
    }
    return true;
}

static void *worker_loop(void *started_count)
{
    is_worker = true;
    crash_prepare_thread();
    struct block_runner *block = block_create();
    atomic_fetch_add((atomic_int *)started_count, 1);
    struct pool_task *task = NULL;
    for (;;) {
        if (!task)
            task = take();
        if (!task)
            task = wait_for_task();
        bool is_complete = !task->work || run_task(block, task);
        if (is_complete && task->trace)
            trace_end_launch(task);
        if (is_complete)
            task = task->finish(task);
        else
            task = NULL;
        atomic_store_explicit(&pool.finished, pool.finished + 1, memory_order_relaxed);
    }
    return NULL;
}

static atomic_int started_count;

// Workers block asynchronous signals, so that those reach the program's own threads.
static void add_worker(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF};
    sigset_t blocked, saved;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    int error = pthread_create(&thread, &attributes, worker_loop, &started_count);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    pthread_attr_destroy(&attributes);
    if (!error)
        pool.worker_count++;
    else if (!pool.worker_count)
        journal_refuse(NO_SITE, "cannot start a worker thread: %s", strerror(error));
}

static void start_workers(void)
{
    crash_install_handler();
    for (int i = 0; i < settings.thread_count; i++)
        add_worker();
    while (started_count < pool.worker_count)
        sched_yield();
}

void pool_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_workers);
}

bool pool_is_this_thread(void)
{
    return is_worker;
}
