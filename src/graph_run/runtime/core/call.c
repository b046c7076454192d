// Reads the settings, and implements the entry and exit of an API call that hip.h declares.
#include <pthread.h>
#include <stdio.h>

#include "common/base/cpu.h"
#include "common/base/str.h"
#include "graph_run/runtime/core/journal.h"

_Thread_local struct api_caller caller;
struct runtime_settings settings;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const char *text_setting(const char *variable)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return NULL;
    return strdup(text);
}

static int count_setting(const char *variable, int fallback, int max)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return fallback;
    int64_t count = 0;
    if (!str_to_count(str_from(text), &count) || count < 1 || count > max) {
        fprintf(stderr, "kernkit: error: %s must be a whole number from 1 to %d, not '%s'\n",
                variable, max, text);
        _Exit(EXIT_REFUSED);
    }
    return (int)count;
}

__attribute__((constructor)) static void read_settings(void)
{
    // With only one worker, a kernel that waits for another kernel would deadlock.
    int cores = cpu_count();
    int default_threads = MIN(MAX(cores, 2), HIPRT_MAX_THREADS);
    settings.device_count = count_setting(HIPRT_DEVICES_VARIABLE, 1, HIPRT_MAX_DEVICES);
    settings.thread_count =
        count_setting(HIPRT_THREADS_VARIABLE, default_threads, HIPRT_MAX_THREADS);
    settings.journal_folder = text_setting(HIPRT_JOURNAL_VARIABLE);
    settings.gpu = text_setting(HIPRT_GPU_VARIABLE);
    const char *checks = getenv(HIPRT_CHECK_VARIABLE);
    settings.checks = settings.journal_folder && checks && strcmp(checks, "1") == 0;
    journal_begin();
}

void hiprt_set_version(int version)
{
    settings.version = version;
}

int hiprt_fail(int error)
{
    return fail(error);
}

void call_lock(void)
{
    pthread_mutex_lock(&lock);
}

void call_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

int call_begin(const char *name, void *return_address, void *frame)
{
    caller.depth++;
    if (caller.depth > 1)
        return 0;
    caller.call = name;
    caller.return_address = return_address;
    caller.frame = frame;
    // Before ROCm 7, the last error is the result of the last call, even if that succeeded.
    if (!is_rocm_7())
        caller.last_error = hipSuccess;
    call_lock();
    return 0;
}

void call_end(const int *guard)
{
    (void)guard;
    caller.depth--;
    if (caller.depth)
        return;
    caller.uses_per_thread_stream = false;
    call_unlock();
}

EXPORT void hiprt_use_own_stream(void)
{
    caller.uses_per_thread_stream = true;
}

const char *call_name(void)
{
    str name = str_from(caller.call);
    str_cut_prefix(&name, "hiprt_");
    if (!is_cuda() || !str_cut_prefix(&name, "hip"))
        return name.data;
    static _Thread_local char renamed[64];
    snprintf(renamed, sizeof renamed, "cuda%s", name.data);
    return renamed;
}
