// After the line "# ninja log vN", each line is one output of a command that succeeded:
//
//     START <tab> END <tab> STAMP <tab> OUTPUT <tab> HASH OF THE COMMAND
//
// The first two are milliseconds since that run of ninja began. Runs follow each other with nothing
// between them; ninja_runs.c tells them apart.
#include "build_time/ninja/ninja_log.h"

#include <inttypes.h>

#include "build_time/ninja/ninja_runs.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "common/base/quantity.h"
#include "common/base/utf8.h"
#include "common/formats/csv.h"

#define HEADER "# ninja log v"

enum {
    OLDEST_VERSION = 5,
    NEWEST_VERSION = 7,
};

// September 2001. An earlier stamp is in some other unit, or made up by a reproducible build.
#define EARLIEST_STAMP_NS INT64_C(1000000000000000000)

bool ninja_log_recognizes(str head)
{
    return str_starts(str_trim(head), HEADER);
}

// These would make a run that built nothing look like the last build.
static bool is_housekeeping(str output)
{
    return str_ends(output, ".ninja") ||
           STR_IS_ANY(path_name(output), "cmake.verify_globs", "clean", "clean.additional");
}

static bool read_time(str *line, int64_t *time_ns)
{
    int64_t milliseconds = 0;
    bool ok = str_to_count(str_trim(str_next(line, '\t')), &milliseconds) &&
              milliseconds <= MAX_DURATION_NS / NS_PER_MS;
    *time_ns = ok ? milliseconds * NS_PER_MS : 0;
    return ok;
}

static bool read_entry(struct ninja_log *log, str line, struct arena *arena)
{
    struct log_entry entry = {0};
    if (!read_time(&line, &entry.start_ns) || !read_time(&line, &entry.end_ns) ||
        entry.end_ns < entry.start_ns)
        return false;
    if (!str_to_count(str_next(&line, '\t'), &entry.stamp_ns) ||
        entry.stamp_ns < EARLIEST_STAMP_NS || entry.stamp_ns > 4 * EARLIEST_STAMP_NS)
        entry.stamp_ns = 0;
    str output = str_next(&line, '\t'), hash = str_trim(line);
    if (!output.length || !hash.length)
        return false;
    entry.output = path_normalize(arena, output);
    const uint64_t identity[] = {hash_key(hash), (uint64_t)entry.start_ns, (uint64_t)entry.end_ns};
    entry.command = hash_key((str){(const char *)identity, sizeof identity});
    if (!is_housekeeping(output))
        VEC_PUSH(&log->entries, entry);
    return true;
}

bool ninja_log_parse(struct ninja_log *log, str text, struct arena *arena, struct error *error)
{
    *log = (struct ninja_log){0};
    size_t first_fault = 0;
    for (size_t number = 1; text.length; number++) {
        str line = str_trim(csv_next_line(&text));
        if (str_cut_prefix(&line, HEADER)) {
            if (!str_to_count(line, &log->version) || log->version < OLDEST_VERSION ||
                log->version > NEWEST_VERSION)
                return error_set(error, "a ninja log of version %.*s, but kernkit reads %d to %d",
                                 STR_ARG(utf8_take(line, 20)), OLDEST_VERSION, NEWEST_VERSION);
        } else if (line.length && line.data[0] != '#' && !read_entry(log, line, arena)) {
            // ninja passes over such a line too: a run that is killed can leave half of one.
            first_fault = first_fault ? first_fault : number;
        }
    }
    if (!log->version)
        return error_set(error, "it does not begin with \"" HEADER "N\"");
    if (!log->entries.count && first_fault)
        return error_set(error, "line %zu is not five fields between tabs", first_fault);
    bool has_times = false;
    VEC_EACH (entry, &log->entries)
        has_times |= entry->end_ns > 0;
    if (log->entries.count && !has_times)
        return error_set(error, "all times in this ninja log are 0, as samurai writes them");
    ninja_runs_assign(log);
    return true;
}
