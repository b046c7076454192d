// Each conversion is parsed and rebuilt, so that the C library sees only valid ones.
#include "graph_run/runtime/kernel/format.h"

struct printf_formatter {
    const char *at;
    const struct format_argument *next, *end;
    struct buffer *out;
};

static struct format_argument take_argument(struct printf_formatter *formatter)
{
    if (formatter->next == formatter->end)
        return (struct format_argument){0};
    return *formatter->next++;
}

static str take_any_of(struct printf_formatter *formatter, const char *characters)
{
    str taken = {formatter->at, strspn(formatter->at, characters)};
    formatter->at += taken.length;
    return taken;
}

// A width or a precision: digits, or a star for the next argument.
static int take_number(struct printf_formatter *formatter)
{
    int number = 0;
    if (*formatter->at == '*') {
        formatter->at++;
        number = (int)take_argument(formatter).bits;
        return MAX(MIN(number, FORMAT_MAX_WIDTH), -FORMAT_MAX_WIDTH);
    }
    for (; char_is_digit(*formatter->at); formatter->at++)
        number = MIN(number * 10 + (*formatter->at - '0'), FORMAT_MAX_WIDTH);
    return number;
}

// The size of the integer that a length modifier such as "hh" or "l" selects.
static int integer_bits(str length)
{
    if (str_is(length, "hh"))
        return 8;
    if (str_is(length, "h"))
        return 16;
    return length.length ? 64 : 32;
}

static uint64_t narrowed(uint64_t bits, str length, bool is_signed)
{
    int width = integer_bits(length);
    bits <<= 64 - width;
    if (is_signed)
        return (uint64_t)((int64_t)bits >> (64 - width));
    return bits >> (64 - width);
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

// `format` already holds the flags, the width and the precision. This completes it and prints the
// argument.
static void put_conversion(struct buffer *format, str length, char conversion,
                           struct format_argument argument, struct buffer *out)
{
    double real;
    memcpy(&real, &argument.bits, sizeof real);
    bool is_integer = strchr("diouxX", conversion);
    buffer_printf(format, "%s%c", is_integer ? "ll" : "", conversion);
    buffer_putc(format, '\0');
    if (is_integer)
        buffer_printf(out, format->data,
                      narrowed(argument.bits, length, conversion == 'd' || conversion == 'i'));
    else if (strchr("fFeEgGaA", conversion))
        buffer_printf(out, format->data, real);
    else if (conversion == 's')
        buffer_printf(out, format->data, text_or(argument.text, "(null)"));
    else if (conversion == 'c')
        buffer_printf(out, format->data, (int)argument.bits);
    else if (conversion == 'p')
        buffer_printf(out, format->data, argument.bits);
}

// The formatter is just past a percent sign.
static void put_specifier(struct printf_formatter *formatter)
{
    struct buffer format = {0};
    buffer_putc(&format, '%');
    buffer_append(&format, take_any_of(formatter, "-+ #0"));
    int width = take_number(formatter);
    int precision = -1;
    if (*formatter->at == '.') {
        formatter->at++;
        precision = take_number(formatter);
    }
    if (width)
        buffer_printf(&format, "%d", width);
    if (precision >= 0)
        buffer_printf(&format, ".%d", precision);
    str length = take_any_of(formatter, "hljztL");
    char conversion = *formatter->at;
    if (conversion)
        formatter->at++;
    if (conversion == '%')
        buffer_putc(formatter->out, '%');
    else if (conversion)
        put_conversion(&format, length, conversion, take_argument(formatter), formatter->out);
    buffer_free(&format);
}

void format_put(const char *format, const struct format_argument *arguments, size_t count,
                struct buffer *out)
{
    struct printf_formatter formatter = {format, arguments, arguments + count, out};
    while (*formatter.at) {
        size_t plain = strcspn(formatter.at, "%");
        buffer_append(out, (str){formatter.at, plain});
        formatter.at += plain;
        if (*formatter.at) {
            formatter.at++;
            put_specifier(&formatter);
        }
    }
}
