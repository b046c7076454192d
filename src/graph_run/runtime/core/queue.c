#include "graph_run/runtime/core/queue.h"

#include <pthread.h>

#include "graph_run/runtime/core/clock.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/spin.h"

enum {
    ITEMS_AT_ONCE = 4096,
    YIELD_FOR_NS = 50000, // before a waiting thread sleeps
    DRAIN_MS = 10000,
};

static spin lock;
static struct item *unused;
static size_t stock;
static atomic_size_t pending_count;
static atomic_uint completions; // of items that a thread sleeps on

static void add_stock(void)
{
    struct item *items = memory_zeroed(ITEMS_AT_ONCE, sizeof *items);
    for (size_t i = ITEMS_AT_ONCE; i--;) {
        items[i].next = unused;
        unused = &items[i];
    }
    stock += ITEMS_AT_ONCE;
}

void queue_prepare(void)
{
    pool_start();
    spin_lock(&lock);
    if (!stock)
        add_stock();
    spin_unlock(&lock);
}

static struct task *finish_item(struct task *task)
{
    return item_complete((struct item *)task);
}

struct item *item_create(struct work *work)
{
    pool_start();
    spin_lock(&lock);
    if (!unused)
        add_stock();
    struct item *item = unused;
    unused = item->next;
    spin_unlock(&lock);
    pending_count++;
    item->task = (struct task){.work = work, .waits = 1, .finish = finish_item};
    item->work = work;
    item->plan = NULL;
    item->next = NULL;
    return item;
}

void item_release(struct item *item)
{
    if (--item->task.waits)
        return;
    struct task *task = item->work || item->plan ? &item->task : item_complete(item);
    struct ready ready = {0};
    if (task) {
        ready_add(&ready, task);
        pool_push(ready);
    }
}

static void notify(struct task *waiter, struct ready *ready)
{
    if (waiter && !--waiter->waits)
        ready_add(ready, waiter);
}

struct task *item_complete(struct item *item)
{
    struct ready ready = {0};
    work_release(item->work);
    spin_lock(&lock);
    if (item->stamp_ns)
        *item->stamp_ns = clock_device_ns();
    item->stamp_ns = NULL;
    item->generation++;
    bool is_slept_on = item->is_slept_on && atomic_exchange(&item->is_slept_on, false);
    notify(item->first_waiter, &ready);
    VEC_EACH (waiter, &item->other_waiters)
        notify(*waiter, &ready);
    item->first_waiter = NULL;
    item->other_waiters.count = 0;
    item->next = unused;
    unused = item;
    spin_unlock(&lock);
    pending_count--;
    if (is_slept_on) {
        completions++;
        word_wake(&completions, INT_MAX);
    }
    return pool_push_others(ready);
}

void task_wait_for(struct task *task, struct ticket ticket)
{
    if (ticket_is_done(ticket))
        return;
    spin_lock(&lock);
    if (!ticket_is_done(ticket) && ticket.item->first_waiter != task) {
        task->waits++;
        if (ticket.item->first_waiter)
            VEC_PUSH(&ticket.item->other_waiters, task);
        else
            ticket.item->first_waiter = task;
    }
    spin_unlock(&lock);
}

void ticket_wait(struct ticket ticket)
{
    if (ticket_is_done(ticket))
        return;
    if (pool_is_this_thread())
        journal_refuse(
            site_of_call(true),
            "a host function calls `%s`, which would wait for ever; it may call nothing of HIP's",
            call_name());
    call_unlock();
    for (int64_t end_ns = clock_real_ns() + YIELD_FOR_NS;
         !ticket_is_done(ticket) && clock_real_ns() < end_ns;)
        sched_yield();
    while (!ticket_is_done(ticket)) {
        unsigned seen = completions;
        ticket.item->is_slept_on = true;
        if (!ticket_is_done(ticket))
            word_sleep(&completions, seen);
    }
    call_lock();
}

void ticket_drop_stamp(struct ticket ticket)
{
    spin_lock(&lock);
    if (!ticket_is_done(ticket))
        ticket.item->stamp_ns = NULL;
    spin_unlock(&lock);
}

// A child process has no workers to wait for.
static void forget_pending(void)
{
    pending_count = 0;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_pending);
}

bool queue_drain(void)
{
    static atomic_int waited_ms;
    while (pending_count && !pool_is_this_thread() && waited_ms++ < DRAIN_MS)
        usleep(1000);
    return !pending_count;
}
