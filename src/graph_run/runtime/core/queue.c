#include "graph_run/runtime/core/queue.h"

#include <pthread.h>

#include "graph_run/runtime/core/clock.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/spinlock.h"

enum {
    ITEMS_PER_BATCH = 4096,
    YIELD_FOR_NS = 50000, // before a waiting thread sleeps
    MAX_DRAIN_MS = 10000,
};

static spinlock lock;
static struct queue_item *free_items;
static size_t item_count;
static uint64_t last_serial;
static atomic_size_t pending_count;
static atomic_uint completions; // a futex: counts completed items that had a sleeper

static void allocate_items(void)
{
    struct queue_item *items = memory_zeroed(ITEMS_PER_BATCH, sizeof *items);
    for (size_t i = ITEMS_PER_BATCH; i--;) {
        items[i].next = free_items;
        free_items = &items[i];
    }
    item_count += ITEMS_PER_BATCH;
}

void queue_prepare(void)
{
    pool_start();
    spin_lock(&lock);
    if (!item_count)
        allocate_items();
    spin_unlock(&lock);
}

static struct pool_task *finish_item(struct pool_task *task)
{
    return item_complete((struct queue_item *)task);
}

struct queue_item *item_create(struct work *work)
{
    pool_start();
    spin_lock(&lock);
    if (!free_items)
        allocate_items();
    struct queue_item *item = free_items;
    free_items = item->next;
    item->serial = ++last_serial;
    spin_unlock(&lock);
    pending_count++;
    item->task = (struct pool_task){.work = work, .waits = 1, .finish = finish_item};
    item->work = work;
    item->plan = NULL;
    item->next = NULL;
    return item;
}

void item_release(struct queue_item *item)
{
    if (--item->task.waits)
        return;
    struct pool_task *task = &item->task;
    if (!item->work && !item->plan)
        task = item_complete(item);
    struct task_list ready = {0};
    if (task) {
        task_list_append(&ready, task);
        pool_push(ready);
    }
}

static void notify(struct pool_task *waiter, struct task_list *ready)
{
    if (waiter && --waiter->waits == 0)
        task_list_append(ready, waiter);
}

struct pool_task *item_complete(struct queue_item *item)
{
    struct task_list ready = {0};
    work_release(item->work);
    spin_lock(&lock);
    if (item->timestamp_ns)
        *item->timestamp_ns = clock_device_ns();
    item->timestamp_ns = NULL;
    item->generation++;
    // The plain load spares most items the atomic exchange.
    bool has_sleeper = item->has_sleeper;
    if (has_sleeper)
        has_sleeper = atomic_exchange(&item->has_sleeper, false);
    notify(item->first_waiter, &ready);
    VEC_EACH (waiter, &item->other_waiters)
        notify(*waiter, &ready);
    item->first_waiter = NULL;
    item->other_waiters.count = 0;
    item->next = free_items;
    free_items = item;
    spin_unlock(&lock);
    pending_count--;
    if (has_sleeper) {
        completions++;
        futex_wake(&completions, INT_MAX);
    }
    return pool_push_others(ready);
}

void task_wait_for(struct pool_task *task, struct queue_ticket ticket)
{
    if (settings.checks && !task->plan)
        stream_race_note_dependency((struct queue_item *)task, ticket);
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

static void block_until_done(struct queue_ticket ticket)
{
    if (pool_is_this_thread())
        journal_refuse(
            site_of_call(true),
            "a host function calls `%s`, which would deadlock; host functions must not call %s",
            call_name(), is_cuda() ? "CUDA" : "HIP");
    call_unlock();
    int64_t end_ns = clock_real_ns() + YIELD_FOR_NS;
    while (!ticket_is_done(ticket) && clock_real_ns() < end_ns)
        sched_yield();
    while (!ticket_is_done(ticket)) {
        unsigned seen = completions;
        ticket.item->has_sleeper = true;
        if (!ticket_is_done(ticket))
            futex_wait(&completions, seen);
    }
    call_lock();
}

void ticket_wait(struct queue_ticket ticket)
{
    if (!ticket_is_done(ticket))
        block_until_done(ticket);
    if (settings.checks)
        stream_race_note_wait(ticket);
}

void ticket_cancel_timestamp(struct queue_ticket ticket)
{
    spin_lock(&lock);
    if (!ticket_is_done(ticket))
        ticket.item->timestamp_ns = NULL;
    spin_unlock(&lock);
}

// A child process has no workers to wait for.
static void forget_pending(void)
{
    pending_count = 0;
}

__attribute__((constructor)) static void register_fork_handler(void)
{
    pthread_atfork(NULL, NULL, forget_pending);
}

bool queue_drain(void)
{
    static atomic_int waited_ms;
    while (pending_count && !pool_is_this_thread() && waited_ms < MAX_DRAIN_MS) {
        usleep(1000);
        waited_ms++;
    }
    return !pending_count;
}
