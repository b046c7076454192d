#include "graph_run/runtime/check/stream_race.h"

#include <pthread.h>

#include "graph_run/runtime/check/describe.h"
#include "graph_run/runtime/check/host_access.h"
#include "graph_run/runtime/check/timeline.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/graph/plan.h"

enum {
    MAX_BACKLOG = 1 << 14,
    MAX_HELD_FINDINGS = 128,
};

// Who made an access.
struct accessor {
    uint64_t serial;              // of its item; 0 for the host
    uint64_t last_serial;         // of the work that had been submitted by then
    struct lane_position at;      // zeroed for the host
    uint64_t host_function_count; // how many had ended
    struct uncaptured_work work;
    struct hiprt_size grid, block;
};

struct kept_access {
    struct access_range range;
    struct accessor by;
    struct kept_access *next; // in its page
};

struct held_finding {
    struct journal_finding finding;
    uint64_t key;
};

atomic_bool stream_race_is_open;
static atomic_bool has_poll;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct timeline timeline;
static uint64_t last_serial, host_function_count;

// What is known until the host has waited for all work.
static struct {
    struct map page_ids;
    VEC(struct kept_access *) pages;
    VEC(struct kept_access) backlog; // not in `pages` yet, while all accesses are of one lane
    bool has_host_access;
    bool has_signal;   // one side polled memory that the other wrote
    vector_clock gate; // the host's when a host function last ended
    VEC(struct held_finding) held;
} period;

static bool is_host(const struct accessor *by)
{
    return !by->at.position;
}

// --- Findings

// Returns the line of the access.
static site_id put_access(const struct kept_access *access, uintptr_t address, struct buffer *out)
{
    const struct access_range *range = &access->range;
    const struct accessor *by = &access->by;
    const char *verb = describe_access(&(struct work){.kind = by->work.kind}, range->kind);
    if (is_host(by)) {
        buffer_printf(out, "the host %s it at " SITE, verb, site_at(range->code));
        return site_at(range->code);
    }
    describe_uncaptured(&by->work, out);
    buffer_puts(out, ", and ");
    if (range->code && (range->thread_bytes || address == range->low)) {
        uint64_t thread = (address - range->origin) / MAX(range->thread_bytes, 1);
        uint32_t block_threads = by->block.x * by->block.y * by->block.z;
        describe_thread(&(struct hiprt_launch){.grid = by->grid, .block = by->block},
                        thread / block_threads, (uint32_t)(thread % block_threads), out);
        buffer_putc(out, ' ');
    }
    buffer_printf(out, "%s it", verb);
    if (!range->code)
        return by->work.site;
    buffer_printf(out, " at " SITE, site_at(range->code));
    return site_at(range->code);
}

static uint64_t key_of(const struct kept_access *access)
{
    return is_host(&access->by) ? 0 : access->by.work.site;
}

static void write_finding(struct held_finding *held)
{
    if (journal_should_report(RULE_STREAM_RACE, held->key))
        journal_write_finding(&held->finding);
}

static void report_race(const struct kept_access *first, const struct kept_access *second,
                        uintptr_t address)
{
    uint64_t key = key_mix(key_mix(0, key_of(first)), key_of(second));
    VEC_EACH (held, &period.held)
        if (held->key == key)
            return;
    if (period.held.count == MAX_HELD_FINDINGS)
        return;
    struct held_finding held = {{.rule = RULE_STREAM_RACE}, key};
    struct buffer *text = &held.finding.text;
    buffer_puts(text, "Nothing orders two accesses to ");
    describe_address(address, text);
    buffer_puts(text, ": ");
    put_access(first, address, text);
    buffer_puts(text, "; ");
    held.finding.site = put_access(second, address, text);
    if (is_host(&second->by))
        buffer_printf(text, ". Wait for the stream first, as with `%sStreamSynchronize`.",
                      api_prefix());
    else
        buffer_printf(text, ". Use one stream, or make the second wait with `%sStreamWaitEvent`.",
                      api_prefix());
    if (!has_poll) {
        write_finding(&held);
        buffer_free(text);
    }
    VEC_PUSH(&period.held, held);
}

static void write_held_findings(void)
{
    VEC_EACH (held, &period.held) {
        if (held->finding.text.length && !period.has_signal)
            write_finding(held);
        buffer_free(&held->finding.text);
    }
    period.held.count = 0;
}

// --- Comparing accesses

// `clock` is that of `later`. A host function may have waited for the host, so what the host did or
// saw before one ended counts as ordered.
static bool is_ordered(const struct accessor *earlier, const struct accessor *later,
                       const vector_clock *clock)
{
    bool is_newer = is_host(later) || later->serial > earlier->last_serial;
    if (is_host(earlier))
        return is_newer || later->host_function_count != earlier->host_function_count;
    // Newer work on freed memory is `stale-pointer`, unless the addresses were used again.
    if (earlier->work.kind == HIPRT_FREE && is_newer)
        return true;
    return clock_follows(clock, earlier->at) || clock_follows(&period.gate, earlier->at);
}

static bool signals(unsigned writer, unsigned reader)
{
    return writer & HIPRT_WRITE && reader & HIPRT_OBSERVES &&
           (writer & HIPRT_SYNCHRONIZES || !(reader & HIPRT_WRITE));
}

// Whether both synchronize, or one instruction sets a flag on both sides, perhaps after testing it.
static bool is_benign(const struct access_range *a, const struct access_range *b)
{
    if (a->flags & HIPRT_SYNCHRONIZES && b->flags & HIPRT_SYNCHRONIZES)
        return true;
    if (a->flags & b->flags & HIPRT_LITERAL)
        return a->code == b->code;
    return (a->flags | b->flags) & HIPRT_LITERAL && (a->flags | b->flags) & HIPRT_GUESS;
}

static void check_unordered(const struct kept_access *kept, const struct kept_access *access)
{
    unsigned a = kept->range.flags, b = access->range.flags;
    if (!((a | b) & HIPRT_WRITE))
        return;
    uintptr_t address = first_common_byte(&kept->range, &access->range);
    if (!address)
        return;
    bool is_later =
        is_host(&kept->by) || (!is_host(&access->by) && kept->by.serial > access->by.serial);
    if (signals(a, b) || signals(b, a))
        period.has_signal = true;
    else if (!is_benign(&kept->range, &access->range))
        report_race(is_later ? access : kept, is_later ? kept : access, address);
}

// Removes from `old` what a later access of `new` makes needless: whatever would race with the one
// races with the other. Returns whether nothing is left.
static bool supersede(struct access_range *old, const struct access_range *new)
{
    if (new->flags != HIPRT_WRITE &&new->flags != old->flags)
        return false;
    if (!new->bits &&new->low <= old->low && old->high <= new->high)
        return true;
    if (!old->bits)
        return false;
    uintptr_t page = old->low / BITMAP_PAGE * BITMAP_PAGE;
    size_t low = new->low - page, high = new->high - page;
    uint64_t left = 0;
    for (size_t word = low / 64; word * 64 < high; word++)
        old->bits[word] &= ~(new->bits ? new->bits[word] : bitmap_mask(word, low, high));
    for (size_t word = 0; word < BITMAP_WORDS; word++)
        left |= old->bits[word];
    return !left;
}

static void free_access(struct kept_access *access)
{
    free(access->range.bits);
    free(access);
}

// Takes over the bits of an access that lies within one page.
static void add_to_page(const struct kept_access *access, const vector_clock *clock)
{
    uint32_t id =
        map_get_or_put(&period.page_ids, access->range.low / BITMAP_PAGE, period.pages.count);
    if (id == period.pages.count)
        VEC_PUSH(&period.pages, NULL);
    struct kept_access **link = &period.pages.items[id];
    while (*link) {
        struct kept_access *kept = *link;
        bool is_needless = false;
        if (kept->range.low < access->range.high && access->range.low < kept->range.high) {
            if (is_ordered(&kept->by, &access->by, clock))
                is_needless = supersede(&kept->range, &access->range);
            else
                check_unordered(kept, access);
        }
        if (is_needless || access->by.work.kind == HIPRT_FREE) {
            *link = kept->next;
            free_access(kept);
        } else {
            link = &kept->next;
        }
    }
    *link = memory_alloc(sizeof **link);
    **link = *access;
}

// Takes over the access's bits.
static void add_to_pages(struct kept_access access, const vector_clock *clock)
{
    struct access_range *range = &access.range;
    for (uintptr_t high = range->high; range->low < high; range->low = range->high) {
        range->high = MIN(high, range->low / BITMAP_PAGE * BITMAP_PAGE + BITMAP_PAGE);
        add_to_page(&access, clock);
    }
}

static void add_backlog(void)
{
    VEC_EACH (access, &period.backlog)
        add_to_pages(*access, &(vector_clock){&(uint64_t){UINT64_MAX}, 1, 1});
    period.backlog.count = 0;
}

// Most programs wait before any of their accesses could race, so those are not compared at once.
static void add_access(struct access_range range, struct accessor by, const vector_clock *clock)
{
    if (range.bits)
        range.bits = memcpy(memory_alloc(BITMAP_PAGE / 8), range.bits, BITMAP_PAGE / 8);
    bool may_race = timeline.ends.count > 1 || period.has_host_access;
    if (may_race || period.backlog.count == MAX_BACKLOG)
        add_backlog();
    if (may_race)
        add_to_pages((struct kept_access){range, by, NULL}, clock);
    else
        VEC_PUSH(&period.backlog, (struct kept_access){range, by, NULL});
}

static uint64_t serial_of(const struct pool_task *task)
{
    return task->plan ? task->plan->launch->serial : ((const struct queue_item *)task)->serial;
}

static struct accessor accessor_of(const struct work *work, const struct timeline_item *item)
{
    struct accessor by = {.serial = item->serial,
                          .last_serial = last_serial,
                          .at = item->at,
                          .host_function_count = host_function_count,
                          .work = {.kind = work->kind,
                                   .kernel = work_kernel_name(work),
                                   .site = work->site,
                                   .stream_site = item->stream_site,
                                   .is_on_null_stream = item->is_on_null_stream}};
    if (work->kind == HIPRT_KERNEL) {
        by.grid = work->kernel.launch.grid;
        by.block = work->kernel.launch.block;
    }
    return by;
}

void stream_race_add_task(const struct pool_task *task, const access_range_list *ranges)
{
    pthread_mutex_lock(&lock);
    const struct timeline_item *item = timeline_find(&timeline, serial_of(task));
    if (item) {
        struct accessor by = accessor_of(task->work, item);
        VEC_EACH (range, ranges)
            if (!range->is_pageable)
                add_access(*range, by, &item->clock);
    }
    pthread_mutex_unlock(&lock);
}

void stream_race_add_host(struct access_range range)
{
    pthread_mutex_lock(&lock);
    if (stream_race_is_open) {
        period.has_host_access = true;
        add_access(range,
                   (struct accessor){.last_serial = last_serial,
                                     .host_function_count = host_function_count,
                                     .work.kind = HIPRT_HOST},
                   &timeline.host);
    }
    pthread_mutex_unlock(&lock);
}

void stream_race_note_poll(void)
{
    if (!has_poll)
        has_poll = true;
}

// --- What orders work. The host's accesses so far are added before its clock changes.

static void end_period(void)
{
    write_held_findings();
    VEC_EACH (page, &period.pages) {
        for (struct kept_access *access = *page, *next; access; access = next) {
            next = access->next;
            free_access(access);
        }
    }
    VEC_EACH (access, &period.backlog)
        free(access->range.bits);
    map_free(&period.page_ids);
    period.pages.count = period.backlog.count = period.gate.count = 0;
    period.has_host_access = period.has_signal = false;
    has_poll = false;
    stream_race_is_open = false;
}

void stream_race_note_dependency(const struct queue_item *item, struct queue_ticket ticket)
{
    pthread_mutex_lock(&lock);
    timeline_add_dependency(&timeline, item->serial, ticket.serial);
    pthread_mutex_unlock(&lock);
}

void stream_race_note_submit(const struct queue_item *item, const struct hip_stream *stream)
{
    host_access_flush();
    pthread_mutex_lock(&lock);
    timeline_submit(&timeline, item->serial, stream);
    last_serial = item->serial;
    stream_race_is_open = true;
    pthread_mutex_unlock(&lock);
}

void stream_race_note_wait(struct queue_ticket ticket)
{
    host_access_flush();
    pthread_mutex_lock(&lock);
    bool is_settled = timeline_observe(&timeline, ticket.serial);
    if (is_settled)
        end_period();
    pthread_mutex_unlock(&lock);
}

void stream_race_begin_host_function(const struct pool_task *task)
{
    host_access_flush();
    pthread_mutex_lock(&lock);
    const struct timeline_item *item = timeline_find(&timeline, serial_of(task));
    if (item)
        clock_join(&timeline.host, &item->clock);
    pthread_mutex_unlock(&lock);
}

void stream_race_end_host_function(void)
{
    host_access_flush();
    pthread_mutex_lock(&lock);
    host_function_count++;
    clock_join(&period.gate, &timeline.host);
    pthread_mutex_unlock(&lock);
}

// A child process has no work, and may have been forked while another thread held the lock.
static void close_in_child(void)
{
    stream_race_is_open = false;
}

__attribute__((constructor)) static void register_fork_handler(void)
{
    pthread_atfork(NULL, NULL, close_in_child);
}

__attribute__((destructor)) static void write_last_findings(void)
{
    if (!stream_race_is_open)
        return;
    host_access_flush();
    queue_drain();
    pthread_mutex_lock(&lock);
    write_held_findings();
    pthread_mutex_unlock(&lock);
}
