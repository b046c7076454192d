#include "base/threads.h"

#include <pthread.h>

#include "base/vec.h"

struct job {
    void (*work)(void *context);
    void *context;
};

static void *start(void *argument)
{
    const struct job *job = argument;
    job->work(job->context);
    return NULL;
}

void threads_run(int count, void (*work)(void *context), void *context)
{
    struct job job = {work, context};
    VEC(pthread_t) threads = {0};
    pthread_t thread;
    for (int i = 1; i < count && pthread_create(&thread, NULL, start, &job) == 0; i++)
        VEC_PUSH(&threads, thread);
    work(context);
    VEC_EACH (started, &threads)
        pthread_join(*started, NULL);
    VEC_FREE(&threads);
}
