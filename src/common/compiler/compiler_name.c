// This file is also part of the preloaded library, so it calls nothing but libc.
#include "common/compiler/compiler_name.h"

#include "common/base/memory.h"
#include "common/base/str.h"

static const char *const compilers[] = {
    "cc",    "c++",  "gcc", "g++",   "clang", "clang++", "amdclang", "amdclang++",
    "hipcc", "nvcc", "nvc", "nvc++", "icx",   "icpx",    "icc",      "icpc",
};

static const char *const caches[] = {"ccache", "sccache", "buildcache", "distcc", "icecc"};

// What follows the last dash, or all of `text`.
static str last_word(str text)
{
    size_t start = text.length;
    while (start && text.data[start - 1] != '-')
        start--;
    return (str){text.data + start, text.length - start};
}

static bool is_text(str text, const char *other)
{
    return strlen(other) == text.length && strncmp(text.data, other, text.length) == 0;
}

bool compiler_name_is_known(const char *name)
{
    str stem = {name, strlen(name)};
    str last = last_word(stem);
    if (last.length < stem.length && *last.data >= '0' && *last.data <= '9')
        stem.length -= last.length + 1;
    last = last_word(stem);
    if (strstr(name, "-linux") || is_text(last, "gcc") || is_text(last, "g++"))
        stem = last;
    for (size_t i = 0; i < COUNT_OF(compilers); i++)
        if (is_text(stem, compilers[i]))
            return true;
    return compiler_name_is_cache(name);
}

bool compiler_name_is_cache(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        if (strcmp(name, caches[i]) == 0)
            return true;
    return false;
}
