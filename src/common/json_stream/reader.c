// Distributes the files over threads. Each thread takes the largest file that has not been started.
// When there is none, it joins the threads on the file with the most left to read, so that one
// huge file keeps the cores as busy as many small ones do.
#include "common/json_stream/reader.h"

#include <malloc.h>
#include <pthread.h>

#include "common/base/threads.h"
#include "common/json_stream/stream.h"

enum {
    // Small enough to stay in a core's second-level cache between reading and parsing.
    BLOCK_SIZE = 256 << 10,
    // More would only queue up for the stages that run in order.
    MAX_THREADS_PER_FILE = 8,
    STEPS_BETWEEN_REPORTS = 64,
    // malloc would raise this by itself, and then keep the large arrays of each finished file.
    MIN_MAPPED_BYTES = 2 << 20,
    // It then no longer raises this either, and would shrink its heap after every small file.
    MAX_UNUSED_BYTES = 16 << 20,
};

struct file_task {
    size_t index;
    int64_t bytes_left;
    struct trace_stream *stream; // while it is open
    int threads;
    bool is_exhausted; // no block is left for another thread
};

struct trace_reader {
    const struct walk_file *files;
    const struct trace_client *client;
    const struct trace_options *options;

    pthread_mutex_t lock;
    VEC(struct file_task) tasks;
    size_t started;
    uint64_t bytes_done, bytes_total;
};

static struct file_task *busiest_task(struct trace_reader *reader)
{
    struct file_task *best = NULL;
    VEC_EACH (task, &reader->tasks) {
        if (!task->threads || task->threads >= MAX_THREADS_PER_FILE || task->is_exhausted)
            continue;
        if (!best || task->bytes_left / task->threads > best->bytes_left / best->threads)
            best = task;
    }
    return best;
}

static struct file_task *start_next_task(struct trace_reader *reader)
{
    struct file_task *task = &reader->tasks.items[reader->started++];
    size_t block_size = reader->options->block_size;
    if (!block_size)
        block_size = BLOCK_SIZE;
    task->stream =
        trace_stream_create(reader->client, &reader->files[task->index], task->index, block_size);
    return task;
}

// Null when there is no work left for this thread.
static struct file_task *join_task(struct trace_reader *reader)
{
    pthread_mutex_lock(&reader->lock);
    struct file_task *task = NULL;
    if (reader->started < reader->tasks.count)
        task = start_next_task(reader);
    else
        task = busiest_task(reader);
    if (task)
        task->threads++;
    pthread_mutex_unlock(&reader->lock);
    return task;
}

static void report_progress(struct trace_reader *reader, struct file_task *task, uint64_t bytes)
{
    pthread_mutex_lock(&reader->lock);
    int64_t counted = MIN(task->bytes_left, (int64_t)MIN(bytes, INT64_MAX));
    task->bytes_left -= counted;
    reader->bytes_done += (uint64_t)counted;
    progress_step(&reader->options->progress, "Reading traces", reader->bytes_done,
                  reader->bytes_total);
    pthread_mutex_unlock(&reader->lock);
}

static void leave_task(struct trace_reader *reader, struct file_task *task)
{
    pthread_mutex_lock(&reader->lock);
    task->is_exhausted = true;
    task->threads--;
    bool last = task->threads == 0;
    pthread_mutex_unlock(&reader->lock);
    if (last) {
        trace_stream_finish(task->stream);
        report_progress(reader, task, UINT64_MAX);
    }
}

static void run_worker(void *context)
{
    struct trace_reader *reader = context;
    struct buffer block = {0};
    struct trace_worker worker = {
        .client = reader->client,
        .state = reader->client->worker_begin(reader->client->context),
        .lexer.scan = scan_choose(),
    };
    for (struct file_task *task = join_task(reader); task; task = join_task(reader)) {
        uint64_t bytes = 0;
        for (unsigned steps = 1; trace_stream_step(task->stream, &worker, &block, &bytes);
             steps++) {
            if (steps % STEPS_BETWEEN_REPORTS == 0) {
                report_progress(reader, task, bytes);
                bytes = 0;
            }
        }
        leave_task(reader, task);
    }
    reader->client->worker_end(worker.state);
    buffer_free(&worker.records);
    buffer_free(&block);
}

static int largest_first(const void *a, const void *b)
{
    const struct file_task *first = a, *second = b;
    if (second->bytes_left != first->bytes_left)
        return COMPARE(second->bytes_left, first->bytes_left);
    return COMPARE(first->index, second->index);
}

void trace_read(const struct walk_file *files, size_t count, const struct trace_client *client,
                const struct trace_options *options)
{
    struct trace_reader reader = {.files = files, .client = client, .options = options};
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(&reader.tasks, (struct file_task){.index = i, .bytes_left = files[i].size});
        reader.bytes_total += (uint64_t)files[i].size;
    }
    VEC_SORT(&reader.tasks, largest_first);
    mallopt(M_MMAP_THRESHOLD, MIN_MAPPED_BYTES);
    mallopt(M_TRIM_THRESHOLD, MAX_UNUSED_BYTES);

    pthread_mutex_init(&reader.lock, NULL);
    threads_run((int)MIN((size_t)options->threads, count * MAX_THREADS_PER_FILE), run_worker,
                &reader);
    pthread_mutex_destroy(&reader.lock);
    VEC_FREE(&reader.tasks);
}
