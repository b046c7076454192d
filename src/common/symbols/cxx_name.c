#include "common/symbols/cxx_name.h"

#include "common/base/memory.h"

// Longest first.
static const char *const bracketed_operators[] = {
    "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "[]", "<", ">", ",",
};

static size_t operator_length(str rest)
{
    size_t keyword = strlen("operator");
    str symbol = str_drop(rest, keyword);
    // clang prints operator< of int as "operator<<int>".
    if (str_starts(symbol, "<<") && symbol.length > 2 && char_is_word(symbol.data[2]))
        return keyword + 1;
    for (size_t i = 0; i < COUNT_OF(bracketed_operators); i++)
        if (str_starts(symbol, bracketed_operators[i]))
            return keyword + strlen(bracketed_operators[i]);
    return 0;
}

// The demangler's 'lambda'(int) and Microsoft's `anonymous namespace' also end with a quote.
static size_t literal_length(str rest)
{
    char close = (char)(rest.data[0] == '`' ? '\'' : rest.data[0]);
    for (size_t i = 1; i < MIN(rest.length, 256); i += rest.data[i] == '\\' ? 2 : 1)
        if (rest.data[i] == close)
            return i + 1;
    return 0;
}

// The path in a placeholder can have brackets of its own, but only its end follows a digit.
static size_t placeholder_length(str rest)
{
    if (!str_starts(rest, "(lambda") && !str_starts(rest, "(anonymous") &&
        !str_starts(rest, "(unnamed"))
        return 0;
    size_t close = str_find(rest, ")");
    if (close == STR_NOT_FOUND || !str_contains(str_take(rest, close), " at "))
        return close + 1;
    for (size_t i = close; i < MIN(rest.length, close + 4096); i++)
        if (rest.data[i] == ')' && char_is_digit(rest.data[i - 1]) &&
            str_contains(str_drop(str_take(rest, i), i - 5), ":"))
            return i + 1;
    return close + 1;
}

size_t cxx_name_atom_length(str name, size_t at)
{
    str rest = str_drop(name, at);
    switch (rest.data[0]) {
    case 'o':
        return str_starts(rest, "operator") && !(at && char_is_word(name.data[at - 1]))
                   ? operator_length(rest)
                   : 0;
    case '-':
        return str_starts(rest, "->") ? 2 : 0;
    case '\'':
    case '"':
    case '`':
        return literal_length(rest);
    case '(':
        return placeholder_length(rest);
    case '<': // Microsoft's
        return str_starts(rest, "<lambda_") && (!at || name.data[at - 1] == ':')
                   ? str_find(rest, ">") + 1
                   : 0;
    default:
        return 0;
    }
}
