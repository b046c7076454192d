#include "build_time/advice/header_use.h"

#include <strings.h>

#include "common/base/path.h"

enum {
    MIN_CLUE_LENGTH = 3
};

// The name of the header, and that of its folder if it is a library's.
struct clues {
    str words[2];
};

static struct clues find_clues(const struct profile *profile, uint32_t header)
{
    str path = profile_text(profile, profile->headers.items[header].name),
        folder = path_name(path_folder(path));
    bool is_telling = profile_is_system_path(profile, path) && !str_is(folder, "include") &&
                      !str_contains(path, "/c++/");
    return (struct clues){{path_stem(path_name(path)), is_telling ? folder : STR("")}};
}

static bool has_clue(const struct clues *clues, str name)
{
    for (size_t i = 0; i < COUNT_OF(clues->words); i++) {
        str clue = clues->words[i];
        for (size_t at = 0; clue.length >= MIN_CLUE_LENGTH && at + clue.length <= name.length; at++)
            if (strncasecmp(name.data + at, clue.data, clue.length) == 0)
                return true;
    }
    return false;
}

static void mark_by_place(const struct profile *profile, uint32_t header, bool *families)
{
    struct map inside = {0}; // the header, and those that it is the first to include
    bool *below = memory_zeroed(profile->include_tree.count, sizeof *below);
    for (size_t i = 0; i < profile->include_tree.count; i++) {
        const struct branch *branch = &profile->include_tree.items[i];
        below[i] = branch->row == header || (branch->parent != NO_INDEX && below[branch->parent]);
        // What the standard library brings along, anything else would have brought too.
        bool is_shared =
            branch->row != header &&
            str_contains(profile_text(profile, profile->headers.items[branch->row].name), "/c++/");
        if (below[i] && !is_shared)
            map_put(&inside, profile->headers.items[branch->row].name, 0);
    }
    struct map verdicts = {0};
    VEC_EACH (row, &profile->templates) {
        uint32_t verdict = row->location ? map_get(&verdicts, row->location) : false;
        if (verdict == MAP_ABSENT) {
            name_id file =
                names_intern(profile->names, location_file(profile_text(profile, row->location)));
            map_put(&verdicts, row->location, verdict = map_get(&inside, file) != MAP_ABSENT);
        }
        families[row->family] |= verdict;
    }
    map_free(&verdicts);
    map_free(&inside);
    free(below);
}

struct signs signs_find(const struct profile *profile, uint32_t header, struct arena *arena)
{
    struct signs signs = {ARENA_ARRAY(arena, bool, profile->families.count),
                          ARENA_ARRAY(arena, bool, profile->function_families.count), 0};
    const struct clues clues = find_clues(profile, header);
    mark_by_place(profile, header, signs.families);
    for (size_t i = 0; i < profile->families.count; i++) {
        signs.families[i] |=
            has_clue(&clues, profile_text(profile, profile->families.items[i].name));
        signs.count += signs.families[i];
    }
    for (size_t i = 0; i < profile->function_families.count; i++) {
        name_id name = profile->function_families.items[i].name;
        uint32_t family = map_get(&profile->families.by_name, name);
        str text = profile_text(profile, name);
        signs.function_families[i] = (family != MAP_ABSENT && signs.families[family]) ||
                                     (has_clue(&clues, text) && !str_starts(text, "_GLOBAL_"));
    }
    return signs;
}

// Merely parsing a header instantiates some of its templates, but makes no code from them.
bool signs_show_use(const struct signs *signs, const struct profile *profile,
                    const struct unit *unit, int64_t header_ns)
{
    int64_t template_ns = 0;
    VEC_EACH (index, &unit->passes) {
        const struct compiler_pass *pass = &profile->passes.items[*index];
        VEC_EACH (cost, &pass->costs[ROW_FUNCTION_FAMILY])
            if (signs->function_families[cost->row])
                return true;
        VEC_EACH (cost, &pass->costs[ROW_FAMILY])
            template_ns += signs->families[cost->row] ? cost->self_ns : 0;
    }
    return template_ns > header_ns / 4;
}
