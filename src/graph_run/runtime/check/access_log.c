#include "graph_run/runtime/check/access_log.h"

#include "graph_run/runtime/core/journal.h"

enum {
    // A range knows the thread of each byte and a bitmap does not, so the first runs stay ranges.
    FIRST_RANGES = 32,
    LONG_RUN_BYTES = BITMAP_PAGE,
};

static struct access_range *add_range(struct share_log *log, const struct access_probe *probe)
{
    VEC_PUSH(&log->ranges, (struct access_range){.low = UINTPTR_MAX,
                                                 .code = probe->code,
                                                 .kind = probe->kind & HIPRT_ACCESS_KIND,
                                                 .flags = probe->kind,
                                                 .is_pageable = probe->space == SPACE_NONE});
    return VEC_LAST(&log->ranges);
}

static struct access_range *bitmap_for_page(struct share_log *log, struct access_probe *probe,
                                            uintptr_t page)
{
    if (probe->bitmap_page != page) {
        uint64_t key = key_mix(key_mix(0, page + probe->kind), (uintptr_t)probe->code);
        probe->bitmap_page = page;
        probe->bitmap_range = map_get_or_put(&log->bitmap_ids, key, log->ranges.count);
    }
    if (probe->bitmap_range == log->ranges.count)
        add_range(log, probe)->bits = memory_zeroed(BITMAP_WORDS, sizeof(uint64_t));
    return &log->ranges.items[probe->bitmap_range];
}

void access_log_flush(struct share_log *log, struct access_probe *probe)
{
    struct access_run run = probe->run;
    probe->run.low = probe->run.high = 0;
    if (run.low == run.high)
        return;
    if (run.high - run.low >= LONG_RUN_BYTES || log->ranges.count < FIRST_RANGES) {
        struct access_range *range = add_range(log, probe);
        range->low = run.low;
        range->high = run.high;
        range->origin = run.low - run.thread * run.thread_bytes;
        range->thread_bytes = run.thread_bytes;
        return;
    }
    for (uintptr_t low = run.low; low < run.high;) {
        uintptr_t page = low / BITMAP_PAGE * BITMAP_PAGE, end = MIN(run.high, page + BITMAP_PAGE);
        struct access_range *range = bitmap_for_page(log, probe, page);
        if (low < range->low) {
            range->low = low;
            range->origin = low - run.thread - (low - run.low) / run.thread_bytes;
        }
        range->high = MAX(range->high, end);
        bitmap_add(range->bits, low - page, end - page);
        low = end;
    }
}

void access_log_add(struct share_log *log, struct access_probe *probe, uintptr_t low, size_t size,
                    size_t count, uint64_t thread)
{
    struct access_run *run = &probe->run;
    if (low != run->high || thread != run->next_thread || size != run->thread_bytes) {
        access_log_flush(log, probe);
        run->low = low;
        run->thread = thread;
        run->thread_bytes = size;
    }
    run->high = low + size * count;
    run->next_thread = thread + count;
}
