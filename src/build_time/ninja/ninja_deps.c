// Reads .ninja_deps. After "# ninjadeps\n" and the version, the file is a series of records made of
// 32-bit words. The first word of each is its size in bytes, with the top bit set for a list:
//
//     a path     its bytes, padded with NULs, and a check word. Paths are numbered from 0.
//     a list     the number of an output, its 64-bit mtime, and the numbers of its inputs. It
//                replaces any earlier list of that output.
#include "build_time/ninja/ninja_deps.h"

#include "common/base/hash.h"
#include "common/base/path.h"

#define IS_LIST 0x80000000U

enum {
    DEPS_VERSION = 4, // since ninja 1.9
};

struct deps_reader {
    struct schedule *schedule;
    const struct map *by_output;
    struct names *names;
    VEC(name_id) paths;
};

// Returns 0 past the end.
static uint32_t take_word(str *bytes)
{
    uint32_t word = 0;
    if (bytes->length >= sizeof word)
        memcpy(&word, bytes->data, sizeof word);
    *bytes = str_drop(*bytes, sizeof word);
    return word;
}

static void read_path(struct deps_reader *deps, str record)
{
    struct arena arena = {0};
    str path = str_take(record, strnlen(record.data, record.length - sizeof(uint32_t)));
    VEC_PUSH(&deps->paths, names_intern(deps->names, str_from(path_normalize(&arena, path))));
    arena_free(&arena);
}

static bool is_source(str path)
{
    return STR_IS_ANY(path_extension(path), ".c", ".cc", ".cpp", ".cxx", ".cu", ".hip");
}

static void read_list(struct deps_reader *deps, str record)
{
    uint32_t output = take_word(&record);
    if (output >= deps->paths.count)
        return;
    uint32_t index =
        map_get(deps->by_output, hash_key(names_text(deps->names, deps->paths.items[output])));
    if (index == NO_INDEX)
        return;
    struct step *step = &deps->schedule->steps.items[index];
    step->headers.count = 0;
    record = str_drop(record, sizeof(int64_t)); // the mtime
    while (record.length) {
        uint32_t input = take_word(&record);
        if (input < deps->paths.count &&
            !is_source(names_text(deps->names, deps->paths.items[input])))
            VEC_PUSH(&step->headers, deps->paths.items[input]);
    }
}

void ninja_deps_read(str content, struct schedule *schedule, const struct map *by_output,
                     struct names *names)
{
    if (!str_cut_prefix(&content, "# ninjadeps\n"))
        return;
    uint32_t version = take_word(&content);
    if (version != DEPS_VERSION)
        return;

    struct deps_reader deps = {.schedule = schedule, .by_output = by_output, .names = names};
    for (;;) {
        uint32_t head = take_word(&content);
        uint32_t size = head & ~IS_LIST;
        if (size < sizeof head || size > content.length)
            break;
        if (head & IS_LIST)
            read_list(&deps, str_take(content, size));
        else
            read_path(&deps, str_take(content, size));
        content = str_drop(content, size);
    }
    VEC_FREE(&deps.paths);
}
