// Finds the tokens of a printed C++ name whose brackets must not be counted as nesting.
#pragma once

#include "common/base/str.h"

// The length of such a token at `at`, or 0: an operator's name, an arrow, a character or string
// literal, or a placeholder such as "(anonymous namespace)" or "(lambda at file:3:4)".
size_t cxx_name_token_length(str name, size_t at);
