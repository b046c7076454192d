#define ERROR_IMPLEMENTATION
#include "common/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/utf8.h"

enum {
    BYTES_KEPT_AT_EACH_END = 1000 // bytes, of a message that does not fit
};

// The cause comes last, after the path that made the message too long.
static void keep_ends(struct error *error, str whole)
{
    snprintf(error->message, sizeof error->message, "%.*s…%.*s",
             STR_ARG(utf8_take(whole, BYTES_KEPT_AT_EACH_END)),
             STR_ARG(utf8_take_last(whole, BYTES_KEPT_AT_EACH_END)));
}

// The old message may be one of the arguments.
PRINTF_LIKE(3, 0)
static void describe(struct error *error, enum error_kind kind, const char *format,
                     va_list arguments)
{
    struct error next;
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(next.message, sizeof next.message, format, arguments);
    char *whole = NULL;
    if (length >= (int)sizeof next.message && vasprintf(&whole, format, again) == length) {
        keep_ends(&next, (str){whole, (size_t)length});
        free(whole);
    }
    va_end(again);
    memcpy(error->message, next.message, strlen(next.message) + 1);
    error->kind = kind;
    error->signal = 0;
}

bool error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, ERROR_OTHER, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_kind(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, kind, format, arguments);
    va_end(arguments);
    return false;
}

bool error_set_interrupted(struct error *error, int signal)
{
    error_set_kind(error, ERROR_INTERRUPTED, "interrupted");
    error->signal = signal;
    return false;
}

bool error_wrap(struct error *error, const char *format, ...)
{
    if (error->kind == ERROR_INTERRUPTED)
        return false;
    va_list arguments;
    va_start(arguments, format);
    describe(error, error->kind, format, arguments);
    va_end(arguments);
    return false;
}

bool error_system(struct error *error, const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    describe(error, ERROR_OTHER, format, arguments);
    va_end(arguments);
    return error_set(error, "%s: %s", error->message, cause);
}
