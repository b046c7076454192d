#pragma once

#include <algorithm>
#include <map>
#include <sstream>
#include <vector>

template <typename Test> bool any_word(const char *text, Test test)
{
    std::istringstream stream(text);
    std::map<std::string, std::vector<long>> places;
    for (std::string word; stream >> word;)
        places[word].push_back(stream.tellg());
    std::vector<std::pair<std::string, std::vector<long>>> sorted(places.begin(), places.end());
    std::stable_sort(sorted.begin(), sorted.end(), std::greater<>());
    return !sorted.empty() && test(sorted[0].second[0]);
}

using PlainTest = bool (*)(long);
#if defined(APPLIED) && !defined(WITH_LAMBDA)
extern template bool any_word(const char *, PlainTest);
#endif

#if defined(WITH_LAMBDA) && !defined(APPLIED)
inline bool has_words(const char *text)
{
    return any_word(text, [](long length) { return length > 0; });
}
#else
bool has_words(const char *text);
#endif
