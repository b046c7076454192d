// A function that can fail returns false and describes the cause in the caller's `struct error`.
#pragma once

#include <stdbool.h>

#include "common/base/memory.h"

// What a caller may branch on. It never looks into the message.
enum error_kind {
    ERROR_OTHER,
    ERROR_INTERRUPTED,    // by `signal`. Pass it up: no caller recovers from this one.
    ERROR_NOT_INSTALLED,  // a program to run
    ERROR_COMMAND_FAILED, // it ran, and its status was not 0
    ERROR_ALREADY_EXISTS,
};

struct error {
    enum error_kind kind;
    int signal;
    char message[4096];
};

// All return false, for `return error_set(...)`. A message that does not fit keeps its two ends.
// error_system appends the text of errno.
PRINTF_LIKE(2, 3) bool error_set(struct error *error, const char *format, ...);
PRINTF_LIKE(2, 3) bool error_system(struct error *error, const char *format, ...);
PRINTF_LIKE(3, 4)
bool error_set_kind(struct error *error, enum error_kind kind, const char *format, ...);
bool error_set_interrupted(struct error *error, int signal);

// Rewords an error that is already set, and keeps its kind. Its message may be an argument.
// An interruption stays as it is.
PRINTF_LIKE(2, 3) bool error_wrap(struct error *error, const char *format, ...);

// clang's analyzer sees one file at a time. This tells it that these return false.
#if defined(__clang_analyzer__) && !defined(ERROR_IMPLEMENTATION)
static inline bool error_result(bool result)
{
    (void)result;
    return false;
}
#define error_set(...) error_result(error_set(__VA_ARGS__))
#define error_system(...) error_result(error_system(__VA_ARGS__))
#define error_set_kind(...) error_result(error_set_kind(__VA_ARGS__))
#define error_set_interrupted(...) error_result(error_set_interrupted(__VA_ARGS__))
#define error_wrap(...) error_result(error_wrap(__VA_ARGS__))
#endif
