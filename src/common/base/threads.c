#include "common/base/threads.h"

#include <pthread.h>
#include <sys/resource.h>

#include "common/base/vec.h"

enum {
    // The readers' limits on nesting count on this, whatever `ulimit -s` says.
    STACK_BYTES = 8 << 20,
    // What glibc reserves for each thread's allocations.
    HEAP_BYTES = 64 << 20,
};

struct thread_work {
    void (*work)(void *context);
    void *context;
};

static void *start(void *argument)
{
    const struct thread_work *job = argument;
    job->work(job->context);
    return NULL;
}

// Under `ulimit -v` or `-d`, what threads merely reserve may take an eighth of the limit.
static int within_limits(int count)
{
    struct rlimit space, data;
    if (getrlimit(RLIMIT_AS, &space) != 0 || getrlimit(RLIMIT_DATA, &data) != 0)
        return count;
    rlim_t fitting = MIN(space.rlim_cur / (STACK_BYTES + HEAP_BYTES), data.rlim_cur / STACK_BYTES);
    return (int)MIN((rlim_t)count, 1 + fitting / 8);
}

void threads_run(int count, void (*work)(void *context), void *context)
{
    struct thread_work job = {work, context};
    VEC(pthread_t) threads = {0};
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    count = within_limits(count);
    for (int i = 1; i < count && pthread_create(&thread, &attributes, start, &job) == 0; i++)
        VEC_PUSH(&threads, thread);
    pthread_attr_destroy(&attributes);
    work(context);
    VEC_EACH (started, &threads)
        pthread_join(*started, NULL);
    VEC_FREE(&threads);
}
