// How many rows a list shows. A `top` is the user's number, 0 for all, or REPORT_DEFAULT_TOP.
#pragma once

#include "common/base/quantity.h"

#define REPORT_DEFAULT_TOP SIZE_MAX

static inline size_t report_top(size_t top, size_t usual)
{
    return top == REPORT_DEFAULT_TOP ? usual : top;
}

// How many of `count` items are shown under a limit, of which 0 means all.
static inline size_t report_shown(size_t count, size_t limit)
{
    return limit && limit < count ? limit : count;
}

// "Headers (top 10 of 1,234)", or the bare title if all are shown.
static inline const char *report_heading(struct arena *arena, const char *title, size_t shown,
                                         size_t count)
{
    if (shown >= count)
        return title;
    return arena_printf(arena, "%s (top %s of %s)", title, quantity_count(arena, (int64_t)shown),
                        quantity_count(arena, (int64_t)count));
}
