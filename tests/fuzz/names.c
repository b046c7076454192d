// Each line is a name. Any name has a family and can be demangled or refused, and shortened names
// fit their width and stay as distinct as they were. Any name can be asked for.
#include "build_time/model/query.h"
#include "build_time/model/trace_name.h"
#include "common/base/argv.h"
#include "common/base/utf8.h"
#include "common/report/shorten.h"
#include "common/report/width.h"
#include "common/symbols/demangle.h"
#include "common/symbols/family.h"
#include "fuzz.h"

enum {
    MAX_NAMES = 16
};

static void check_name(str name, struct arena *arena)
{
    struct buffer scratch = {0};
    str family = family_of_name(name), stem = name;
    CHECK(family.data >= name.data && family.data + family.length <= name.data + name.length);
    family_of_symbol(name, &scratch);
    free(demangle(name.data, name.length, DEMANGLE_WHOLE));
    CHECK(trace_name_take_arch(&stem).length + stem.length <= name.length);
    buffer_free(&scratch);

    string_list words = {0}, again = {0};
    argv_split(name, arena, &words);
    argv_split(str_from(argv_join(&words, arena)), arena, &again);
    CHECK(words.count == again.count);
    for (size_t i = 0; i < words.count; i++)
        CHECK(strcmp(words.items[i], again.items[i]) == 0);
    VEC_FREE(&words);
    VEC_FREE(&again);
}

static void check_queries(const char **names, size_t count, struct arena *arena)
{
    for (size_t i = 0; i < count; i++) {
        struct query query = query_parse(names[i], arena);
        for (size_t j = 0; j < count; j++) {
            enum match match = query_match(&query, str_from(names[j]));
            CHECK(query.is_tag || query.mark || match != MATCH_WHOLE ||
                  !strcmp(names[i], names[j]));
            CHECK(query.is_tag || query.mark || match == MATCH_WHOLE || i != j);
        }
    }
}

static void check_shortening(const char **names, size_t count, size_t width, bool are_paths,
                             struct arena *arena)
{
    const char *shorter[MAX_NAMES];
    memcpy((void *)shorter, (const void *)names, count * sizeof *names);
    (are_paths ? shorten_paths : shorten_code)(shorter, count, width, arena);
    for (size_t i = 0; i < count; i++) {
        CHECK(width_of(str_from(shorter[i])) <= width);
        for (size_t j = 0; j < i; j++)
            CHECK(strcmp(names[i], names[j]) == 0 || strcmp(shorter[i], shorter[j]) != 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *names[MAX_NAMES];
    size_t count = 0;
    for (str rest = {size ? (const char *)data : "", size}; rest.length && count < MAX_NAMES;
         count++) {
        str name = str_next(&rest, '\n');
        check_name(name, &arena);
        names[count] = utf8_printable(&arena, name);
    }
    check_queries(names, count, &arena);
    check_shortening(names, count, 16 + size % 60, false, &arena);
    check_shortening(names, count, 16 + size % 60, true, &arena);
    arena_free(&arena);
    return 0;
}
