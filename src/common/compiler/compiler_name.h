// Tells a compiler by its file's name.
#pragma once

#include <stdbool.h>

// "clang++-19", "x86_64-linux-gnu-gcc-12", "arm-none-eabi-g++" or a cache, but not "clang-format"
// or "gcc-ar".
bool compiler_name_is_known(const char *name);

// A launcher that would serve a compile from a cache, or send it to another machine.
bool compiler_name_is_cache(const char *name);
