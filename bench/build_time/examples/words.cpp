// Every unit needs the same costly instantiation, which may have a lambda among its arguments.
#include "words.hpp"

#if defined(APPLIED) && UNIT == 0 && defined(WITH_LAMBDA)
bool has_words(const char *text)
{
    return any_word(text, [](long length) { return length > 0; });
}
#elif defined(APPLIED) && UNIT == 0
template bool any_word(const char *, PlainTest);
#endif

__attribute__((used)) static bool check(const char *text, PlainTest test)
{
#ifdef WITH_LAMBDA
    return has_words(text + UNIT);
#else
    return any_word(text + UNIT, test);
#endif
}
