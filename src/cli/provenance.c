#include "cli/provenance.h"

#include <time.h>

#include "common/base/argv.h"
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"
#include "common/project/project.h"

enum {
    MAX_ARGUMENTS_WIDTH = 80
};

struct input_extent {
    const char *folder; // the deepest that holds all files; null if there are none
    int64_t newest_ns;
};

const char *provenance_command(const char *name, const string_list *arguments, struct arena *arena)
{
    if (!arguments || !arguments->count)
        return arena_printf(arena, "kernkit %s", name);
    const char *text = utf8_printable(arena, str_from(argv_join(arguments, arena)));
    return arena_printf(arena, "kernkit %s %s", name,
                        shorten_middle(str_from(text), MAX_ARGUMENTS_WIDTH, arena));
}

// A file's time changes with each copy, so only a recorded start is given to the minute.
static const char *format_date(int64_t time_ns, bool is_recorded, struct arena *arena)
{
    const time_t seconds = time_ns / NS_PER_S;
    struct tm parts;
    if (seconds <= 0 || !gmtime_r(&seconds, &parts))
        return NULL;
    const char *day =
        arena_printf(arena, "%d-%02d-%02d", 1900 + parts.tm_year, 1 + parts.tm_mon, parts.tm_mday);
    if (!is_recorded)
        return day;
    return arena_printf(arena, "%s %02d:%02d UTC", day, parts.tm_hour, parts.tm_min);
}

static void add_input(struct input_extent *extent, const char *path, int64_t modified_ns,
                      struct arena *arena)
{
    if (path[0] != '/')
        return;
    extent->newest_ns = MAX(extent->newest_ns, modified_ns);
    if (!extent->folder)
        extent->folder = arena_copy(arena, path_folder(str_from(path)));
    while (strcmp(extent->folder, "/") != 0 && !path_is_within(path, extent->folder))
        extent->folder = arena_copy(arena, path_folder(str_from(extent->folder)));
}

static struct provenance describe(const char *command, const struct input_extent *extent,
                                  struct arena *arena)
{
    struct provenance provenance = {.command = command,
                                    .date = format_date(extent->newest_ns, false, arena)};
    if (extent->folder)
        provenance.project = path_name(str_from(project_find_root(extent->folder, arena))).data;
    return provenance;
}

struct provenance provenance_of_build(const char *command, const struct profile *profile,
                                      struct arena *arena)
{
    struct input_extent extent = {0};
    VEC_EACH (input, &profile->inputs)
        if (!input->stream)
            add_input(&extent, input->absolute, input->modified_ns, arena);
    struct provenance provenance = describe(command, &extent, arena);
    if (profile->build.root && *profile->build.root)
        provenance.project = path_name(str_from(profile->build.root)).data;
    int64_t start_us = INT64_MAX;
    VEC_EACH (recorded, &profile->commands)
        if (recorded->start_us > 0)
            start_us = MIN(start_us, recorded->start_us);
    if (start_us < INT64_MAX / NS_PER_US)
        provenance.date = format_date(start_us * NS_PER_US, true, arena);
    return provenance;
}

struct provenance provenance_of_files(const char *command, const string_list *paths,
                                      struct arena *arena)
{
    struct input_extent extent = {0};
    VEC_EACH (path, paths)
        if (file_is_regular(*path))
            add_input(&extent, path_absolute(arena, *path), file_modified_ns(*path), arena);
    return describe(command, &extent, arena);
}
