#include "common/base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *_Atomic oom_message;
static _Atomic pid_t oom_message_owner; // a forked child must not print it

void memory_set_oom_message(const char *text)
{
    oom_message = text;
    oom_message_owner = getpid();
}

static void write_text(int descriptor, const char *text)
{
    for (size_t left = strlen(text); left;) {
        ssize_t written = write(descriptor, text, left);
        if (written <= 0)
            return;
        text += written;
        left -= (size_t)written;
    }
}

void memory_exhausted(void)
{
    // Several threads may run out together. The first reports it; the others wait for the exit.
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending))
        pause();
    write_text(STDERR_FILENO, "kernkit: error: out of memory\n");
    const char *text = oom_message;
    if (text && oom_message_owner == getpid())
        write_text(STDOUT_FILENO, text);
    quick_exit(2);
}

static void *checked(void *block)
{
    if (!block)
        memory_exhausted();
    return block;
}

void *memory_alloc(size_t size)
{
    return checked(malloc(MAX(size, 1)));
}

void *memory_zeroed(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), size));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, MAX(count, 1), size));
}
