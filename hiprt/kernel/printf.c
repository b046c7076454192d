// printf in a kernel arrives in pieces: the format, then each argument as a string or as 64 bits.
// Nothing makes a thread wait between them.
#include <stdio.h>

#include "kernel/block.h"

struct argument {
    uint64_t bits;
    const char *text;
};

static _Thread_local struct {
    FILE *file;
    VEC(struct argument) arguments;
    size_t next;
    struct buffer text;
} message;

static struct argument take_argument(void)
{
    return message.next < message.arguments.count ? message.arguments.items[message.next++]
                                                  : (struct argument){0};
}

static uint64_t narrowed(uint64_t bits, str length, bool is_signed)
{
    int width = str_is(length, "hh") ? 8 : str_is(length, "h") ? 16 : length.length ? 64 : 32;
    bits <<= 64 - width;
    return is_signed ? (uint64_t)((int64_t)bits >> (64 - width)) : bits >> (64 - width);
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

// `specification` has the flags, the width and the precision, and room for the rest.
static void put_conversion(struct buffer *specification, str length, char conversion)
{
    struct argument argument = take_argument();
    double real;
    memcpy(&real, &argument.bits, sizeof real);
    bool is_integer = strchr("diouxX", conversion);
    buffer_printf(specification, "%s%c", is_integer ? "ll" : "", conversion);
    buffer_putc(specification, '\0');
    const char *format = specification->data;
    if (is_integer)
        buffer_printf(&message.text, format,
                      narrowed(argument.bits, length, conversion == 'd' || conversion == 'i'));
    else if (strchr("fFeEgGaA", conversion))
        buffer_printf(&message.text, format, real);
    else if (conversion == 's')
        buffer_printf(&message.text, format, argument.text ? argument.text : "(null)");
    else if (conversion == 'c')
        buffer_printf(&message.text, format, (int)argument.bits);
    else if (conversion == 'p')
        buffer_printf(&message.text, format, argument.bits);
}

// Returns what follows the specification, which `at` is just inside.
static const char *put_specified(const char *at)
{
    struct buffer specification = {0};
    buffer_putc(&specification, '%');
    for (; *at && strchr("-+ #.*0123456789", *at); at++) {
        int value = *at == '*' ? (int)take_argument().bits : 0;
        if (*at != '*')
            buffer_putc(&specification, *at);
        else if (value < 0 && at[-1] == '.') // as if there were no precision
            specification.length--;
        else
            buffer_printf(&specification, "%d", value);
    }
    str length = {at, strspn(at, "hljztL")};
    at += length.length;
    if (*at == '%')
        buffer_putc(&message.text, '%');
    else if (*at)
        put_conversion(&specification, length, *at);
    buffer_free(&specification);
    return *at ? at + 1 : at;
}

static int64_t finish_if(int is_last)
{
    if (!is_last)
        return 0;
    message.next = message.text.length = 0;
    const char *at = take_argument().text;
    if (!at)
        return -1;
    while (*at) {
        size_t plain = strcspn(at, "%");
        buffer_append(&message.text, (str){at, plain});
        at = at[plain] ? put_specified(at + plain + 1) : at + plain;
    }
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
    VEC_PUSH(&message.arguments, (struct argument){(uintptr_t)text, length ? text : NULL});
    return finish_if(is_last);
}

EXPORT int64_t hiprt_pure_ockl_printf_append_args(int64_t state, uint32_t count, uint64_t a,
                                                  uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                                                  uint64_t f, uint64_t g, int is_last)
{
    (void)state;
    const uint64_t values[] = {a, b, c, d, e, f, g};
    for (size_t i = 0; i < MIN(count, COUNT_OF(values)); i++)
        VEC_PUSH(&message.arguments, (struct argument){values[i], NULL});
    return finish_if(is_last);
}

ALIAS(hiprt_pure_ockl_fprintf_append_string_n, hiprt_pure_ockl_printf_append_string_n);
ALIAS(hiprt_pure_ockl_fprintf_append_args, hiprt_pure_ockl_printf_append_args);
