// printf in a kernel. It arrives as a series of calls: the format, then each argument as a string
// or as 64 bits. A lane never yields between them, so one message per worker is enough.
#include <stdio.h>

#include "graph_run/runtime/core/hip.h"
#include "graph_run/runtime/kernel/format.h"

static _Thread_local struct {
    FILE *file;
    VEC(struct format_argument) arguments;
    struct buffer text;
} message;

static int64_t print_if_last(int is_last)
{
    if (!is_last)
        return 0;
    if (!message.arguments.count || !message.arguments.items[0].text)
        return -1;
    message.text.length = 0;
    format_put(message.arguments.items[0].text, message.arguments.items + 1,
               message.arguments.count - 1, &message.text);
    fwrite(buffer_str(&message.text).data, 1, message.text.length, message.file);
    return (int64_t)message.text.length;
}

static int64_t begin(FILE *file)
{
    message.file = file;
    message.arguments.count = 0;
    return 0;
}

EXPORT int64_t hiprt_pure_ockl_printf_begin(void)
{
    return begin(stdout);
}

EXPORT int64_t hiprt_pure_ockl_fprintf_stderr_begin(void)
{
    return begin(stderr);
}

EXPORT int64_t hiprt_pure_ockl_printf_append_string_n(int64_t state, const char *text,
                                                      uint64_t length, int is_last)
{
    (void)state;
    VEC_PUSH(&message.arguments, (struct format_argument){(uintptr_t)text, length ? text : NULL});
    return print_if_last(is_last);
}

EXPORT int64_t hiprt_pure_ockl_printf_append_args(int64_t state, uint32_t count, uint64_t a,
                                                  uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                                                  uint64_t f, uint64_t g, int is_last)
{
    (void)state;
    const uint64_t values[] = {a, b, c, d, e, f, g};
    for (size_t i = 0; i < MIN(count, COUNT_OF(values)); i++)
        VEC_PUSH(&message.arguments, (struct format_argument){values[i], NULL});
    return print_if_last(is_last);
}

ALIAS(hiprt_pure_ockl_fprintf_append_string_n, hiprt_pure_ockl_printf_append_string_n);
ALIAS(hiprt_pure_ockl_fprintf_append_args, hiprt_pure_ockl_printf_append_args);
