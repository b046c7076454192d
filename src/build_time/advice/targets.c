// Which units are compiled alike, and which end up in one program or library.
#include "build_time/advice/rules.h"
#include "build_time/model/kernels.h"
#include "build_time/model/source_index.h"
#include "common/base/hash.h"
#include "common/base/path.h"

uint64_t unit_command_key(const struct profile *profile, const struct unit *unit)
{
    if (unit->command == NO_INDEX)
        return 0;
    const struct compile_command *command = &profile->commands.items[unit->command];
    struct buffer text = {0};
    buffer_printf(&text, "%s %lld", command->compiler, (long long)command->flags_digest);
    VEC_EACH (flag, &command->flags)
        buffer_printf(&text, " %s", *flag);
    uint64_t key = hash_key((str){text.data, text.length});
    buffer_free(&text);
    return key;
}

bool unit_defines_main(const struct profile *profile, const struct unit *unit)
{
    struct source_index *sources = kernels_sources(profile_kernels(profile));
    source_index_select(sources, unit);
    return source_index_function(sources, STR("main"), false);
}

uint32_t unit_consumer(const struct profile *profile, const struct unit *unit)
{
    if (unit->step == NO_INDEX || !profile->schedules.items[unit->schedule].has_graph)
        return NO_INDEX;
    const struct schedule *schedule = &profile->schedules.items[unit->schedule];
    VEC_EACH (dependent, &schedule->steps.items[unit->step].dependents)
        if (schedule->steps.items[*dependent].kind == STEP_LINK)
            return *dependent;
    return NO_INDEX;
}

uint64_t unit_target_key(const struct profile *profile, const struct unit *unit)
{
    // A cubin, PTX or a shared library is loaded by itself.
    str object = str_from(unit->object ? unit->object : "");
    if (object.length && !STR_IS_ANY(path_extension(object), ".o", ".obj"))
        return 0;
    // CMake keeps a target's objects below CMakeFiles/TARGET.dir.
    size_t end = str_find(object, ".dir/");
    if (end != STR_NOT_FOUND)
        return hash_key(str_take(object, end));
    uint32_t consumer = unit_consumer(profile, unit);
    if (consumer != NO_INDEX)
        return map_pair(unit->schedule + 1, consumer);
    size_t links = 0;
    VEC_EACH (command, &profile->commands)
        links += command->is_link;
    return links <= 1;
}
