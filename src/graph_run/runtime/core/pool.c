// A worker that finishes a task goes straight on to one that this made ready, and puts any others
// in a queue that all workers share. An idle worker takes from the queue only if tasks are not
// ending briskly. So tasks that are shorter than a move between cores all stay on one, and longer
// ones spread.
#include "graph_run/runtime/core/pool.h"

#include <pthread.h>
#include <signal.h>

#include "graph_run/runtime/core/block.h"
#include "graph_run/runtime/core/clock.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/spin.h"

enum {
    STACK_BYTES = 8 << 20,
    LOOK_EVERY_NS = 1000,
    SLOWEST_LOOK_NS = 16000,
    SLEEP_AFTER_NS = 100000,
    BRISK_TASK_NS = 300,   // tasks that end faster need no help
    PATIENCE_NS = 50000,   // unless one has waited this long
    SHARES_PER_WORKER = 4, // of the blocks that are left
};

static struct {
    _Alignas(64) spin lock;
    struct task *_Atomic first;
    struct task *last;
    atomic_uint taken;
    _Alignas(64) atomic_uint finished; // roughly: workers may overwrite each other
    _Alignas(64) atomic_uint looking, sleeping, alarm;
    _Alignas(64) atomic_int worker_count, in_host_functions;
} pool;

static _Thread_local bool is_worker;

static void rouse(void)
{
    if (!pool.looking && pool.sleeping) {
        pool.alarm++;
        word_wake(&pool.alarm, 1);
    }
}

static struct task *peek(void)
{
    return atomic_load_explicit(&pool.first, memory_order_relaxed);
}

static void push(struct ready ready, bool is_urgent)
{
    spin_lock(&pool.lock);
    struct task *first = peek();
    if (is_urgent)
        ready.last->next = first;
    if (is_urgent || !first)
        pool.first = ready.first;
    else
        pool.last->next = ready.first;
    if (!is_urgent || !first)
        pool.last = ready.last;
    spin_unlock(&pool.lock);
    rouse();
}

void pool_push(struct ready ready)
{
    push(ready, false);
}

static struct task *take(void)
{
    if (!peek())
        return NULL;
    spin_lock(&pool.lock);
    struct task *task = peek();
    if (task) {
        atomic_store_explicit(&pool.first, task->next, memory_order_relaxed);
        atomic_store_explicit(&pool.taken, pool.taken + 1, memory_order_relaxed);
    }
    spin_unlock(&pool.lock);
    return task;
}

// Returns null when nothing has happened for a while.
static struct task *look(void)
{
    int64_t now_ns = clock_real_ns(), active_ns = now_ns, moved_ns = now_ns;
    int64_t pause_ns = LOOK_EVERY_NS;
    for (unsigned taken = pool.taken, finished = pool.finished;
         now_ns - active_ns < SLEEP_AFTER_NS;) {
        int64_t before_ns = now_ns;
        do {
            sched_yield();
            now_ns = clock_real_ns();
        } while (now_ns - before_ns < pause_ns);
        moved_ns = !peek() || pool.taken != taken ? now_ns : moved_ns;
        taken = pool.taken;
        unsigned progress = pool.finished - finished;
        bool is_brisk = progress > (now_ns - before_ns) / BRISK_TASK_NS;
        struct task *task = is_brisk && now_ns - moved_ns < PATIENCE_NS ? NULL : take();
        if (task)
            return task;
        finished += progress;
        active_ns = progress ? now_ns : active_ns;
        // Each look costs the busy worker a cache miss.
        pause_ns = is_brisk ? MIN(2 * pause_ns, SLOWEST_LOOK_NS) : LOOK_EVERY_NS;
    }
    return NULL;
}

static struct task *wait_for_task(void)
{
    for (;;) {
        pool.looking++;
        struct task *task = look();
        unsigned alarm = pool.alarm;
        pool.sleeping += !task;
        pool.looking--;
        if (task) {
            if (pool.first)
                rouse();
            return task;
        }
        if (!pool.first)
            word_sleep(&pool.alarm, alarm);
        pool.sleeping--;
    }
}

// --- Running

// Blocks go out in order, in runs that shrink as the end comes near.
static bool claim_blocks(struct task *task, uint64_t *first, uint64_t *count)
{
    uint64_t total = task->work->kernel.block_count;
    for (*first = task->next_block; *first < total;) {
        *count = MAX((total - *first) / (SHARES_PER_WORKER * (uint64_t)settings.thread_count), 1);
        if (atomic_compare_exchange_weak(&task->next_block, first, *first + *count))
            return true;
    }
    return false;
}

// The task goes back into the queue for the next worker to join, and that entry counts as a sharer.
// Returns whether this worker was the last to leave.
static bool share_blocks(struct block *block, struct task *task)
{
    uint64_t first = 0, count = 0;
    if (!task->sharers)
        task->sharers = 1;
    if (claim_blocks(task, &first, &count)) {
        if (first + count < task->work->kernel.block_count) {
            task->sharers++;
            push((struct ready){task, task}, true);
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
    return true;
}

static void add_worker(void);

// A host function may block, so it must leave a worker for the rest.
static void run_host_function(const struct work *work)
{
    if (++pool.in_host_functions >= pool.worker_count)
        add_worker();
    work_run(work);
    pool.in_host_functions--;
}

// Returns whether the task is complete.
static bool run(struct block *block, struct task *task)
{
    const struct work *work = task->work;
    if (work->kind == HIPRT_KERNEL && work->kernel.block_count > 1)
        return share_blocks(block, task);
    if (work->kind == HIPRT_KERNEL) {
        block_begin(block, task);
        block_run(block, 0, 1);
        block_end(block);
    } else if (work->kind == HIPRT_HOST) {
        run_host_function(work);
    } else if (!settings.checks || access_checker_allows(block->checker, task)) {
        work_run(work);
    }
    return true;
}

static void *serve(void *context)
{
    is_worker = true;
    struct block *block = block_create();
    (*(atomic_int *)context)++;
    for (struct task *task = NULL;;) {
        task = task ? task : take();
        task = task ? task : wait_for_task();
        task = !task->work || run(block, task) ? task->finish(task) : NULL;
        atomic_store_explicit(&pool.finished, pool.finished + 1, memory_order_relaxed);
    }
    return NULL;
}

static atomic_int started_count;

// The program's signals are for its own threads.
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
    int failure = pthread_create(&thread, &attributes, serve, &started_count);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    pthread_attr_destroy(&attributes);
    if (!failure)
        pool.worker_count++;
    else if (!pool.worker_count)
        journal_refuse(NO_SITE, "cannot start a thread: %s", strerror(failure));
}

static void start(void)
{
    for (int i = 0; i < settings.thread_count; i++)
        add_worker();
    while (started_count < pool.worker_count)
        sched_yield();
}

void pool_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

bool pool_is_this_thread(void)
{
    return is_worker;
}
