// A test program holds many cases, since each program takes seconds to compile. Its first argument
// names the case, and the second is passed to that case.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define EXPECT(...)                                                                                \
    ((__VA_ARGS__)                                                                                 \
         ? (void)0                                                                                 \
         : (std::fprintf(stderr, "%s:%d: check failed: %s\n", __FILE__, __LINE__, #__VA_ARGS__),   \
            std::exit(99)))

struct Case {
    const char *name;
    void (*run)();
    Case *next;
    static Case *first;
    Case(const char *name, void (*run)()) : name(name), run(run), next(first)
    {
        first = this;
    }
};
Case *Case::first;
static const char *argument = "";

#define CASE(name)                                                                                 \
    static void name();                                                                            \
    static Case name##_case(#name, name);                                                          \
    static void name()

int main(int argc, char **argv)
{
    argument = argc > 2 ? argv[2] : "";
    for (Case *item = Case::first; item; item = item->next) {
        if (argc > 1 && !std::strcmp(argv[1], item->name)) {
            item->run();
            std::puts("done");
            return 0;
        }
    }
    return 98;
}
