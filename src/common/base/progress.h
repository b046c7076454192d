// How a long job tells its caller how far it is, without printing anything itself.
#pragma once

#include <stdint.h>

// Either callback may be null. They may be called from any thread, but one call at a time.
struct progress {
    void (*step)(void *context, const char *activity, uint64_t done, uint64_t total);
    void (*message)(void *context, const char *text);
    void *context;
};

static inline void progress_step(const struct progress *progress, const char *activity,
                                 uint64_t done, uint64_t total)
{
    if (progress->step)
        progress->step(progress->context, activity, done, total);
}

static inline void progress_message(const struct progress *progress, const char *text)
{
    if (progress->message)
        progress->message(progress->context, text);
}
