#include "build_time/import/step_index.h"

#include "build_time/model/database.h"
#include "common/base/hash.h"
#include "common/base/path.h"

static const char *absolute_output(const struct schedule *schedule, const struct step *step,
                                   struct arena *arena)
{
    return path_normalize(arena, str_from(path_join(arena, schedule->directory, step->output)));
}

// An object without its extension is not to be taken for a program of that name.
static uint64_t stem_key(str object_or_stem)
{
    return database_object_key(object_or_stem) ^ 1;
}

// By where it is, and by its name in the build folder, which holds when that folder has moved.
struct map step_index_make(const struct schedule *schedule)
{
    struct map steps = {0};
    struct arena arena = {0};
    for (size_t i = 0; i < schedule->steps.count; i++) {
        const struct step *step = &schedule->steps.items[i];
        if (step->kind == STEP_PHONY)
            continue;
        str output = str_from(step->output),
            absolute = str_from(absolute_output(schedule, step, &arena));
        map_get_or_put(&steps, hash_key(absolute), i);
        map_get_or_put(&steps, hash_key(output), i);
        if (step->kind == STEP_COMPILE) {
            map_get_or_put(&steps, stem_key(absolute), i);
            map_get_or_put(&steps, stem_key(path_stem(absolute)), i);
        }
    }
    arena_free(&arena);
    return steps;
}

uint32_t step_index_find(const struct map *steps, const char *directory, const char *output)
{
    uint32_t step = map_get(steps, hash_key(str_from(output)));
    if (step == NO_INDEX && directory)
        step = map_get(steps, hash_key(path_below(str_from(output), str_from(directory))));
    return step;
}

uint32_t step_index_find_stem(const struct map *steps, str absolute_stem)
{
    return map_get(steps, stem_key(absolute_stem));
}
