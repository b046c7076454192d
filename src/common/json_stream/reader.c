// Shares the files out among threads. Each thread takes the largest file that nobody has begun.
// When there is none, it joins the threads on the file with the most left to read, so that one
// huge file keeps the cores as busy as many small ones do.
#include "common/json_stream/reader.h"

#include <pthread.h>

#include "common/base/threads.h"
#include "common/json_stream/stream.h"

enum {
    // Small enough to stay in a core's second-level cache between reading and parsing.
    BLOCK_SIZE = 256 << 10,
    // More would only queue up for the stages that run in order.
    MAX_THREADS_ON_A_FILE = 8,
    STEPS_BETWEEN_REPORTS = 64,
};

struct task {
    size_t index;
    int64_t bytes_left;
    struct trace_stream *stream; // while it is open
    int threads;
    bool drained;
};

struct reader {
    const struct walk_file *files;
    const struct trace_client *client;
    const struct trace_options *options;

    pthread_mutex_t lock;
    VEC(struct task) tasks;
    size_t begun;
    uint64_t bytes_done, bytes_total;
};

static struct task *busiest_task(struct reader *reader)
{
    struct task *best = NULL;
    VEC_EACH (task, &reader->tasks)
        if (task->threads && task->threads < MAX_THREADS_ON_A_FILE && !task->drained &&
            (!best || task->bytes_left / task->threads > best->bytes_left / best->threads))
            best = task;
    return best;
}

static struct task *join_task(struct reader *reader)
{
    pthread_mutex_lock(&reader->lock);
    bool begins = reader->begun < reader->tasks.count;
    struct task *task = begins ? &reader->tasks.items[reader->begun++] : busiest_task(reader);
    if (begins) {
        size_t block_size = reader->options->block_size ? reader->options->block_size : BLOCK_SIZE;
        task->stream = trace_stream_create(reader->client, &reader->files[task->index], task->index,
                                           block_size);
    }
    if (task)
        task->threads++;
    pthread_mutex_unlock(&reader->lock);
    return task;
}

static void report(struct reader *reader, struct task *task, uint64_t bytes)
{
    pthread_mutex_lock(&reader->lock);
    int64_t counted = MIN(task->bytes_left, (int64_t)MIN(bytes, INT64_MAX));
    task->bytes_left -= counted;
    reader->bytes_done += (uint64_t)counted;
    progress_step(&reader->options->progress, "Reading traces", reader->bytes_done,
                  reader->bytes_total);
    pthread_mutex_unlock(&reader->lock);
}

static void leave_task(struct reader *reader, struct task *task)
{
    pthread_mutex_lock(&reader->lock);
    task->drained = true;
    bool last = --task->threads == 0;
    pthread_mutex_unlock(&reader->lock);
    if (last) {
        trace_stream_finish(task->stream);
        report(reader, task, UINT64_MAX);
    }
}

static void work(void *context)
{
    struct reader *reader = context;
    struct buffer block = {0};
    struct trace_worker worker = {
        .client = reader->client,
        .state = reader->client->worker_begin(reader->client->context),
        .lexer.scan = scan_choose(),
    };
    for (struct task *task; (task = join_task(reader)); leave_task(reader, task)) {
        uint64_t bytes = 0;
        for (unsigned steps = 1; trace_stream_step(task->stream, &worker, &block, &bytes);
             steps++) {
            if (steps % STEPS_BETWEEN_REPORTS == 0) {
                report(reader, task, bytes);
                bytes = 0;
            }
        }
    }
    reader->client->worker_end(worker.state);
    buffer_free(&worker.records);
    buffer_free(&block);
}

static int largest_first(const void *a, const void *b)
{
    const struct task *first = a, *second = b;
    int order = COMPARE(second->bytes_left, first->bytes_left);
    return order ? order : COMPARE(first->index, second->index);
}

void trace_read(const struct walk_file *files, size_t count, const struct trace_client *client,
                const struct trace_options *options)
{
    struct reader reader = {.files = files, .client = client, .options = options};
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(&reader.tasks, (struct task){.index = i, .bytes_left = files[i].size});
        reader.bytes_total += (uint64_t)files[i].size;
    }
    VEC_SORT(&reader.tasks, largest_first);

    pthread_mutex_init(&reader.lock, NULL);
    threads_run((int)MIN((size_t)options->threads, count * MAX_THREADS_ON_A_FILE), work, &reader);
    pthread_mutex_destroy(&reader.lock);
    VEC_FREE(&reader.tasks);
}
